#include "core/monitor/session_row.h"

#include "core/base/secrets/masking.h"
#include "core/base/text.h"

#include <algorithm>

namespace sandpiper {

std::optional<AgentState> SessionRow::agentState() const
{
    if (!question.empty())
        return AgentState::Waiting;
    const KeptTerminal *terminal = work ? work->agentTerminal() : nullptr;
    if (!terminal || (terminal->isRunning && (staleSince || info.state != SessionState::Running)))
        return std::nullopt;
    return terminal->status.state;
}

std::string SessionRow::agentNote() const
{
    return !question.empty() || !agentState() ? question : work->agentTerminal()->status.note;
}

const Approval *SessionRow::oldestOf(const std::vector<Approval> &approvals) const
{
    const auto oldest = std::ranges::find_if(approvals, [this](const Approval &approval) {
        return approval.host == info.host && (approval.session == info.name || approval.session == info.id);
    });
    return oldest == approvals.end() ? nullptr : &*oldest;
}

void SessionRow::noteApprovals(const std::vector<Approval> &approvals)
{
    question.clear();
    if (const Approval *oldest = oldestOf(approvals))
        question = (oldest->operation == Approval::connect ? "Reach " : "Allow " + oldest->operation + ": ")
                   + shortened(maskSecrets(firstBytes(oldest->target, 4096)), 200) + "?";
}

bool SessionRow::isOn(const std::string &host) const
{
    return info.host == host || std::ranges::count(parts, host, &SessionAddress::host) > 0;
}

bool SessionRow::awaitsReview() const
{
    const std::optional<ChangeCount> &changes = figures.changes;
    if (!changes || changes->files == 0 || figures.reviewedAt >= changes->at || !work || work->agent.empty())
        return false;
    return agentState() == AgentState::Done || info.state != SessionState::Running;
}

bool SessionRow::isAsleep() const
{
    const bool isSuspended = info.state == SessionState::Stopped && info.traits->hasController;
    return !staleSince && (info.state == SessionState::Hibernated || info.state == SessionState::Paused || isSuspended);
}

std::optional<Milliseconds> SessionRow::idleTime(Timestamp at) const
{
    const bool running = info.state == SessionState::Running;
    if (staleSince || info.state == SessionState::Closed
        || (running && !info.idleTimer.lastActive && !info.traits->blindSpot.empty()))
        return std::nullopt;
    // Nobody sees what is typed into a terminal, or what an agent starts there.
    if (running && work && std::ranges::any_of(work->terminals, &KeptTerminal::isRunning))
        return std::nullopt;
    if (info.idleTimer.lastActive)
        return std::max(at - *info.idleTimer.lastActive, 0ms);
    if (running && lastCommand && lastCommand->phase == Phase::Running && lastCommand->at >= info.stateSince)
        return 0ms;

    std::optional<Timestamp> active = info.stateSince;
    if (lastCommand)
        active = std::max<std::optional<Timestamp>>(active, lastCommand->at + lastCommand->duration.value_or(0ms));
    return active ? std::optional(std::max(at - *active, 0ms)) : std::nullopt;
}

std::optional<Milliseconds> SessionRow::timeLeft(Timestamp at) const
{
    if (staleSince || !info.idleTimer.endsAt)
        return std::nullopt;
    return std::max(*info.idleTimer.endsAt - at, 0ms);
}

std::optional<std::uint64_t> SessionRow::memoryLimit() const
{
    return usage && usage->memoryLimit ? usage->memoryLimit : info.memoryLimit;
}

std::optional<double> SessionRow::memoryShare() const
{
    if (!usage || !usage->memoryBytes || !memoryLimit())
        return std::nullopt;
    return std::min(1.0, static_cast<double>(*usage->memoryBytes) / static_cast<double>(*memoryLimit()));
}

bool SessionRow::isNearMemoryLimit() const
{
    return memoryShare() >= 0.85;
}

std::string SessionRow::failure() const
{
    constexpr int aborted = 134;
    constexpr int segmentationFault = 139;
    if (!info.trouble.empty())
        return info.trouble;
    if (info.outOfMemory || lostProcessToMemory)
        return "out of memory";
    if (info.exitCode == aborted || info.exitCode == segmentationFault)
        return "crashed";
    return isFailedExit(info.exitCode.value_or(0)) ? "failed" : "";
}

std::string SessionRow::concern() const
{
    if (std::string what = failure(); !what.empty())
        return what;
    if (info.isNetworkCut || lostContainment)
        return !info.isNetworkCut                   ? "no longer cut"
               : info.state == SessionState::Paused ? "quarantined"
                                                    : "network cut";
    if (const std::optional<AgentState> state = agentState();
        state == AgentState::Waiting || state == AgentState::Failed)
        return std::string(nameOf(*state));
    if (info.state == SessionState::Running && info.danger())
        return "not contained";
    if (hasGrowingDisk || usesCpuForLong)
        return hasGrowingDisk ? "disk growing" : "high CPU";
    if (closesUnexported)
        return "not exported";
    return isNearMemoryLimit() ? "near limit" : "";
}

} // namespace sandpiper
