#include "core/base/units.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <span>

namespace sandpiper {
namespace {

struct Unit
{
    std::string_view spellings;
    double factor;
};

/// Parses a number and a unit, and multiplies them. A number alone has the first unit.
std::optional<double> parseQuantity(std::string_view text, std::span<const Unit> units)
{
    // This is far beyond any real size or time, and still exact in a double.
    constexpr double maxSize = 9e15;

    text = trimmed(text);
    double number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
    if (error != std::errc() || !std::isfinite(number) || std::signbit(number))
        return std::nullopt;

    const std::string written = lowercase(trimmed({end, text.end()}));
    for (const Unit &unit : units) {
        const std::vector<std::string> spellings = split(unit.spellings, ' ');
        if (written.empty() || std::ranges::find(spellings, written) != spellings.end())
            return number * unit.factor <= maxSize ? std::optional(number * unit.factor) : std::nullopt;
    }
    return std::nullopt;
}

} // namespace

Result<std::uint64_t> parseSize(std::string_view text)
{
    static constexpr std::array units = {
        Unit{"b byte bytes", 1},       Unit{"k kb ki kib", kibibyte},        Unit{"m mb mi mib", mebibyte},
        Unit{"g gb gi gib", gibibyte}, Unit{"t tb ti tib", 1024 * gibibyte},
    };
    if (const auto bytes = parseQuantity(text, units))
        return static_cast<std::uint64_t>(*bytes);
    return fail(ErrorKind::Invalid, fmt::format("“{}” is not a valid size.", printable(text)), {},
                "Write it like 512m or 1.5 GiB.");
}

Result<Milliseconds> parseDuration(std::string_view text)
{
    static constexpr std::array units = {
        Unit{"s sec secs second seconds", 1e3},
        Unit{"ms", 1},
        Unit{"m min mins minute minutes", 60e3},
        Unit{"h hr hour hours", 3600e3},
        Unit{"d day days", 86400e3},
    };
    // Keeps every deadline made from a duration within the clock's range.
    constexpr double maxLength = 100 * 365 * 86400e3;

    // "1h30m" has two terms: one ends where a digit follows its unit. Only a term that is alone can do without one.
    std::optional<double> milliseconds = 0;
    std::string_view rest = text;
    for (bool isFirst = true; milliseconds && (isFirst || !rest.empty()); isFirst = false) {
        const size_t unit = rest.find_first_not_of("0123456789. \t\r\n");
        const std::string_view term = rest.substr(0, rest.find_first_of("0123456789", unit));
        const std::optional<double> part =
            isFirst || unit != std::string_view::npos ? parseQuantity(term, units) : std::nullopt;
        milliseconds = part ? std::optional(*milliseconds + *part) : std::nullopt;
        rest.remove_prefix(term.size());
    }
    if (milliseconds && *milliseconds <= maxLength)
        return Milliseconds(std::llround(*milliseconds));
    return fail(ErrorKind::Invalid, fmt::format("“{}” is not a valid duration.", printable(text)), {},
                "Write it like 90s, 10m or 1.5h.");
}

std::string formatSize(std::uint64_t bytes)
{
    static constexpr std::array names = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    auto value = static_cast<double>(bytes);
    size_t unit = 0;
    for (; value >= 1023.5; ++unit)
        value /= 1024;
    const bool showTenths = value < 9.95 && std::llround(value * 10) % 10 != 0;
    return fmt::format("{:.{}f} {}", value, showTenths ? 1 : 0, names.at(unit));
}

std::string formatAge(Milliseconds age)
{
    if (age < 1min)
        return fmt::format("{} s", std::max(age, 0ms) / 1s);
    if (age < 1h)
        return fmt::format("{} min", age / 1min);
    if (age < 24h)
        return fmt::format("{} h", age / 1h);
    return fmt::format("{} d", age / 24h);
}

std::string formatDuration(Milliseconds duration)
{
    const Milliseconds unit = duration < 1h ? 1min : duration < 24h ? 1h : 24h;
    const Milliseconds nextUnit = duration < 1h ? Milliseconds(1s) : duration < 24h ? 1min : 1h;
    const bool showsRest = duration >= unit && duration < 10 * unit && duration % unit >= nextUnit;
    return formatAge(duration) + (showsRest ? " " + formatAge(duration % unit) : "");
}

std::string formatElapsed(Milliseconds elapsed)
{
    if (elapsed < 1s)
        return fmt::format("{} ms", elapsed.count());
    if (elapsed < 10s)
        return fmt::format("{:.1f} s", std::chrono::duration<double>(elapsed).count());
    return formatAge(elapsed);
}

Result<double> parsePercent(std::string_view text)
{
    const std::string_view digits = trimmed(text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0)));
    double percent = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), percent, std::chars_format::fixed);
    if (error != std::errc() || end != digits.end() || !std::isfinite(percent) || percent < 0)
        return fail(ErrorKind::Invalid, "“" + printable(text) + "” is not a percentage.", {},
                    "Write it like 50 or 50%.");
    return percent;
}

} // namespace sandpiper
