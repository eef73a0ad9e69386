#include "core/base/clock.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <array>
#include <ctime>

namespace sandpiper {
namespace {

std::string formatCalendar(Timestamp time, std::tm *(*split)(const std::time_t *, std::tm *), const char *pattern)
{
    const std::time_t seconds = std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
    std::tm fields{};
    split(&seconds, &fields);
    std::array<char, 64> text{};
    return {text.data(), std::strftime(text.data(), text.size(), pattern, &fields)};
}

} // namespace

Timestamp now()
{
    return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
}

Timestamp fromEpochMilliseconds(std::int64_t milliseconds)
{
    return Timestamp(std::chrono::milliseconds(milliseconds));
}

std::int64_t epochMilliseconds(Timestamp time)
{
    return time.time_since_epoch().count();
}

std::optional<Timestamp> fromEpochSeconds(std::int64_t seconds)
{
    constexpr std::int64_t year10000 = 253'402'300'800;
    if (seconds < 0 || seconds >= year10000)
        return std::nullopt;
    return fromEpochMilliseconds(seconds * 1000);
}

std::optional<Timestamp> parseTimestamp(std::string_view text)
{
    static const RE2 form(R"((\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d+))?(Z|[+-]\d\d:\d\d))");
    std::string whole;
    std::string fraction;
    std::string zone;
    if (!RE2::FullMatch(std::string(text), form, &whole, &fraction, &zone))
        return std::nullopt;

    std::tm fields{};
    if (!strptime((whole + zone).c_str(), "%Y-%m-%dT%H:%M:%S%z", &fields))
        return std::nullopt;
    const long offset = fields.tm_gmtoff;
    const std::int64_t seconds = timegm(&fields) - offset;
    if (seconds <= 0)
        return std::nullopt;
    fraction.resize(3, '0');
    return fromEpochMilliseconds(seconds * 1000 + std::stoi(fraction));
}

std::string formatUtc(Timestamp time)
{
    const std::int64_t fraction = (epochMilliseconds(time) % 1000 + 1000) % 1000;
    return fmt::format("{}.{:03}Z", formatCalendar(time, gmtime_r, "%Y-%m-%dT%H:%M:%S"), fraction);
}

std::string formatLocal(Timestamp time)
{
    return formatCalendar(time, localtime_r, "%Y-%m-%d %H:%M:%S");
}

} // namespace sandpiper
