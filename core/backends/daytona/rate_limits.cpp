#include "core/backends/daytona/rate_limits.h"

#include "core/base/text.h"
#include "core/base/units.h"

namespace sandpiper::daytona {
namespace {

constexpr Milliseconds maxHold = 10min;

/// Daytona ends the names of its headers with these.
constexpr std::array<std::pair<Quota, std::string_view>, 4> quotaSuffixes = {
    {{Quota::General, "-authenticated"},
     {Quota::Listing, "-sandbox-list"},
     {Quota::Creating, "-sandbox-create"},
     {Quota::Lifecycle, "-sandbox-lifecycle"}}};

std::optional<Milliseconds> delayIn(const std::string &value)
{
    if (const auto seconds = parseInteger<std::uint32_t>(trimmed(value)))
        return std::chrono::seconds(*seconds);
    const std::optional<Timestamp> moment = parseHttpDate(value);
    return moment ? std::optional(*moment - now()) : std::nullopt;
}

std::optional<Milliseconds> delayAskedBy(const HttpExchange &answer, const std::string &suffix)
{
    if (const std::optional<Milliseconds> delay = delayIn(answer.header("retry-after" + suffix)))
        return delay;
    const bool isUsedUp = answer.header("x-ratelimit-remaining" + suffix) == "0";
    return isUsedUp ? delayIn(answer.header("x-ratelimit-reset" + suffix)) : std::nullopt;
}

} // namespace

Result<void> RateLimits::await(Quota quota, const Call &call)
{
    std::unique_lock lock(m_mutex);
    const Deadline until =
        std::max(holdOn(quota).until, quota == Quota::Toolbox ? Deadline() : holdOn(Quota::General).until);
    lock.unlock();

    const auto left = std::chrono::ceil<Milliseconds>(until - Deadline::clock::now());
    if (left > maxWait || (left > 0ms && until > call.deadline))
        return fail(ErrorKind::Failed, "Daytona's rate limit has been reached, so nothing was done.", {},
                    "Try again in " + formatDuration(left + 1s) + ".");
    if (left > 0ms)
        sleepFor(left, call.stop);
    return call.check();
}

void RateLimits::learn(Quota quota, int status, const HttpExchange &answer)
{
    const std::scoped_lock lock(m_mutex);
    const auto hold = [this](Quota which, Milliseconds delay) {
        Deadline &until = holdOn(which).until;
        until = std::max(until, Deadline::clock::now() + std::min(delay, maxHold));
    };

    // An agent can answer in its toolbox's place, and must not hold up the rest of the host.
    if (quota != Quota::Toolbox) {
        for (const auto &[which, suffix] : quotaSuffixes) {
            if (const std::optional<Milliseconds> delay = delayAskedBy(answer, std::string(suffix)))
                hold(which, *delay);
        }
    }
    int &refusals = holdOn(quota).refusals;
    refusals = status == 429 ? std::min(refusals + 1, 6) : 0;
    if (const std::optional<Milliseconds> delay = delayAskedBy(answer, ""))
        hold(quota, *delay);
    if (refusals > 0)
        hold(quota, 500ms * (1 << refusals));
}

} // namespace sandpiper::daytona
