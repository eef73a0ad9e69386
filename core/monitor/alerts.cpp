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
    if (state != AgentState::Waiting && status.since < at - AlertLog::quietTime)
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

const Alert *openOfKind(std::span<const Alert> open, Alert::Kind kind)
{
    const auto found = std::ranges::find(open, kind, &Alert::kind);
    return found == open.end() ? nullptr : &*found;
}

class SessionAlerts
{
public:
    SessionAlerts(const SessionRow &row, const AlertContext &context, Timestamp at)
        : m_row(row)
        , m_context(context)
        , m_at(at)
    {}

    std::vector<Alert> find() &&
    {
        checkEnding();
        checkCpu();
        checkMemory();
        checkDisk();
        checkContainment();
        checkWork();
        return std::move(m_alerts);
    }

private:
    void checkEnding()
    {
        // A session keeps these marks until it is removed, and must not raise an alert at every start of Sandpiper.
        const SessionInfo &info = m_row.info;
        const auto applies = [&](Alert::Kind kind) {
            return info.stateSince > m_at - AlertLog::quietTime || openOfKind(m_context.open, kind);
        };
        const Alert *earlier = openOfKind(m_context.open, Alert::OutOfMemory);
        if (info.outOfMemory && applies(Alert::OutOfMemory))
            add(Alert::OutOfMemory, "ran out of memory.");
        else if (m_row.lostProcessToMemory)
            add(Alert::OutOfMemory, "ran out of memory, and one of its processes was killed.");
        else if (earlier && m_at - earlier->raisedAt < AlertLog::quietTime)
            m_alerts.push_back(*earlier);

        if (const int code = info.exitCode.value_or(0);
            !info.outOfMemory && isFailedExit(code) && applies(Alert::FailedExit))
            add(Alert::FailedExit, fmt::format("ended with exit code {}.", code));
    }

    void checkCpu()
    {
        const AlertThresholds &limits = m_context.thresholds;
        const std::optional<double> percent = m_row.usage ? m_row.usage->cpuPercent : std::nullopt;
        // Another process may have seen it begin. It ends well below the threshold, or it would come and go near that.
        const bool goesOn = openOfKind(m_context.open, Alert::SustainedCpu) && m_row.info.state == SessionState::Running
                            && !m_row.info.isSandboxDown
                            && percent.value_or(limits.cpuPercent) >= 0.8 * limits.cpuPercent;
        if (goesOn || (m_context.busySince && m_at - *m_context.busySince >= limits.cpuFor))
            add(Alert::SustainedCpu, fmt::format("has used {:g}% of a core or more for over {}.", limits.cpuPercent,
                                                 formatDuration(limits.cpuFor)));
    }

    void checkMemory()
    {
        const Alert *earlier = openOfKind(m_context.open, Alert::NearLimit);
        if (m_row.isNearMemoryLimit())
            add(Alert::NearLimit,
                fmt::format("uses {:.0f}% of its {} of memory.", 100 * m_row.memoryShare().value_or(0),
                            formatSize(m_row.memoryLimit().value_or(0))));
        else if (earlier && !m_row.usage && m_row.info.isAbleTo(Ability::Usage))
            m_alerts.push_back(*earlier);
    }

    void checkDisk()
    {
        if (m_row.info.state == SessionState::Closed)
            return;
        const SessionFigures &figures = m_row.figures;
        const std::uint64_t size = figures.diskBytes.value_or(0);
        const std::uint64_t before = figures.diskHourBefore.value_or(size);
        if (size >= before + m_context.thresholds.diskGrowth && figures.diskMeasuredAt > m_at - 1h)
            add(Alert::GrowingDisk,
                fmt::format("has grown by {} within an hour, to {}.", formatSize(size - before), formatSize(size)));
        else if (const Alert *earlier = openOfKind(m_context.open, Alert::GrowingDisk); earlier && !figures.diskBytes)
            m_alerts.push_back(*earlier);
    }

    void checkContainment()
    {
        const bool applies = m_context.lostCutContainer || openOfKind(m_context.open, Alert::ContainmentEnded);
        if (applies && !m_row.info.isNetworkCut && m_row.info.state != SessionState::Closed)
            add(Alert::ContainmentEnded, "is no longer contained: the container whose network was cut is gone, and the "
                                         "next one has the usual network.");
    }

    void checkWork()
    {
        if (const std::optional<Timestamp> since = m_context.waitingSince;
            since && m_at - *since >= m_context.thresholds.approvalWait)
            add(Alert::ApprovalWaiting,
                fmt::format("has waited for approval for over {}. {}",
                            formatDuration(m_context.thresholds.approvalWait), printable(m_row.question)));
        if (m_row.closesUnexported)
            add(Alert::AboutToClose, fmt::format("closes in {}, and has not been exported since its agent last worked.",
                                                 formatDuration(m_row.timeLeft(m_at).value_or(0ms))));
        if (std::optional<Alert> alert = agentAlertFor(m_row, m_at))
            m_alerts.push_back(std::move(*alert));
    }

    void add(Alert::Kind kind, const std::string &what)
    {
        const SessionInfo &info = m_row.info;
        const std::string whose = info.tenant.empty() ? "" : " (tenant " + printable(info.tenant) + ")";
        m_alerts.push_back(
            {.kind = kind, .subject = info.key(), .text = info.address() + whose + " " + what, .tenant = info.tenant});
    }

    const SessionRow &m_row;
    const AlertContext &m_context;
    Timestamp m_at;
    std::vector<Alert> m_alerts;
};

} // namespace

std::vector<Alert> alertsFor(const SessionRow &row, const AlertContext &context, Timestamp at)
{
    if (row.staleSince)
        return {context.open.begin(), context.open.end()};
    return row.info.tool.empty() ? std::vector<Alert>() : SessionAlerts(row, context, at).find();
}

std::vector<Alert> alertsFor(const HostStatus &host, const Occupancy &occupancy, std::span<const Alert> open,
                             Timestamp at)
{
    std::vector<Alert> alerts;
    const auto add = [&, &name = host.entry.config.name](Alert::Kind kind, const std::string &what) {
        alerts.push_back({kind, {name}, printable(name) + " " + what});
    };
    // Nothing is known to have ended on a host that does not answer.
    if (host.health != HostHealth::Live) {
        alerts.assign(open.begin(), open.end());
        if (host.problem && host.lastSeen && at - *host.lastSeen > minOutage && !openOfKind(open, Alert::HostLost))
            add(Alert::HostLost, "is offline. " + printable(host.problem->message));
        return alerts;
    }

    const Capacity maximum = host.capacity.value_or(Capacity());
    if (isNearlyFull(occupancy.open, maximum.open))
        add(Alert::PoolNearlyFull,
            fmt::format("has {} of its {} sessions open.", occupancy.open, maximum.open.value_or(0)));
    else if (isNearlyFull(occupancy.running, maximum.running))
        add(Alert::PoolNearlyFull,
            fmt::format("has {} of its {} sessions running.", occupancy.running, maximum.running.value_or(0)));

    const Alert *restart = openOfKind(open, Alert::ServiceRestarted);
    if (host.restartedAt > at - AlertLog::quietTime || (restart && restart->raisedAt > at - AlertLog::quietTime))
        add(Alert::ServiceRestarted, "seems to have restarted: it came back without any of its sessions.");
    if (!host.drift.empty())
        add(Alert::PolicyDrift, "does not have the intended policy. " + printable(host.drift) + ".");
    else if (const Alert *drift = openOfKind(open, Alert::PolicyDrift); drift && !host.isDriftKnown)
        alerts.push_back(*drift);
    return alerts;
}

std::vector<Alert> AlertDeduplicator::among(const std::vector<Alert> &present, const std::set<Alert::Kind> &muted,
                                            Timestamp at)
{
    std::vector<Alert> news;
    for (const Alert &alert : present) {
        const bool isNew = m_lastSeen.insert_or_assign(alert.identity(), at).second;
        if (isNew && !alert.isQuiet() && !muted.contains(alert.kind))
            news.push_back(alert);
    }
    std::erase_if(m_lastSeen, [at](const auto &seen) { return at - seen.second >= AlertLog::quietTime; });
    return news;
}

} // namespace sandpiper
