#include "core/monitor/alerts.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

namespace sandpiper {
namespace {

/// A host that is back sooner than this has only restarted.
constexpr Milliseconds minOutage = 10s;

bool isNearlyFull(std::int64_t used, std::optional<std::int64_t> limit)
{
    return used > 0 && limit && static_cast<double>(used) >= 0.9 * static_cast<double>(*limit);
}

/// A call that waits for approval has a notification of its own.
std::optional<Alert> agentAlertFor(const SessionRow &row, Timestamp at)
{
    const std::optional<AgentState> state = row.agentState();
    if (!state || state == AgentState::Working || !row.question.empty())
        return std::nullopt;
    const Work &work = *row.work;
    const AgentStatus &status = work.agentTerminal()->status;
    if (state != AgentState::Waiting && status.since < at - AlertDeduplicator::quietTime)
        return std::nullopt;
    const char *what = state == AgentState::Waiting ? "is waiting for you"
                       : state == AgentState::Done  ? "is done"
                                                    : "has failed";
    const std::string text = fmt::format("{} {} in {}, on {}{}{}", work.agentTitle, what, row.info.address(),
                                         path::name(work.project), work.branch.empty() ? "" : " (" + work.branch + ")",
                                         status.note.empty() ? "." : ": " + status.note);
    return Alert{state == AgentState::Waiting ? Alert::AgentWaiting : Alert::AgentFinished, row.info.key(),
                 printable(text), status.since};
}

} // namespace

std::vector<Alert> alertsFor(const SessionRow &row, Timestamp at)
{
    const SessionInfo &info = row.info;
    std::vector<Alert> alerts;
    if (row.staleSince || info.tool.empty())
        return alerts;
    const auto add = [&](Alert::Kind kind, const std::string &what) {
        alerts.push_back({kind, info.key(), info.address() + " " + what});
    };
    // The session keeps this flag until it is removed, and must not raise an alert at every start of Sandpiper.
    if (info.outOfMemory && info.stateSince > at - AlertDeduplicator::quietTime)
        add(Alert::OutOfMemory, "ran out of memory.");
    else if (row.lostProcessToMemory)
        add(Alert::OutOfMemory, "ran out of memory, and one of its processes was killed.");
    if (row.closesUnexported)
        add(Alert::AboutToClose, fmt::format("closes in {}, and has not been exported since its agent last worked.",
                                             formatDuration(row.timeLeft(at).value_or(0ms))));
    if (row.isNearMemoryLimit())
        add(Alert::NearLimit, fmt::format("uses {:.0f}% of its {} of memory.", 100 * row.memoryShare().value_or(0),
                                          formatSize(row.memoryLimit().value_or(0))));
    if (std::optional<Alert> alert = agentAlertFor(row, at))
        alerts.push_back(std::move(*alert));
    return alerts;
}

std::optional<Alert> alertFor(const HostStatus &host, const Occupancy &occupancy, Timestamp at)
{
    const auto alert = [&name = host.entry.config.name](Alert::Kind kind, const std::string &what) {
        return Alert{kind, {name}, printable(name) + " " + what};
    };
    if (host.problem && host.lastSeen && at - *host.lastSeen > minOutage)
        return alert(Alert::HostLost, "is offline. " + printable(host.problem->message));
    if (host.health != HostHealth::Live || !host.capacity)
        return std::nullopt;
    const Capacity &maximum = *host.capacity;
    if (isNearlyFull(occupancy.open, maximum.open))
        return alert(Alert::PoolNearlyFull,
                     fmt::format("has {} of its {} sessions open.", occupancy.open, *maximum.open));
    if (isNearlyFull(occupancy.running, maximum.running))
        return alert(Alert::PoolNearlyFull,
                     fmt::format("has {} of its {} sessions running.", occupancy.running, *maximum.running));
    return std::nullopt;
}

std::vector<Alert> AlertDeduplicator::among(const std::vector<Alert> &present, const std::set<Alert::Kind> &muted,
                                            Timestamp at)
{
    std::vector<Alert> news;
    for (const Alert &alert : present) {
        const bool isNew = m_lastSeen.insert_or_assign({alert.kind, alert.subject, alert.since}, at).second;
        if (isNew && !muted.contains(alert.kind))
            news.push_back(alert);
    }
    std::erase_if(m_lastSeen, [at](const auto &seen) { return at - seen.second >= quietTime; });
    return news;
}

} // namespace sandpiper
