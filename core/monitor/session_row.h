#pragma once

#include "core/model/activity.h"
#include "core/model/approval.h"
#include "core/model/sessions/session.h"
#include "core/model/sessions/work.h"
#include "core/store/session_figures.h"

namespace sandpiper {

struct UsagePoint
{
    Timestamp at;
    std::optional<double> cpuPercent;
    std::optional<std::uint64_t> memoryBytes;
};

/// Holds all that is known about a session: what its host says, what was measured and what the journal has.
struct SessionRow
{
    static constexpr Milliseconds historyKept = 5min;

    SessionInfo info;
    std::optional<Usage> usage;
    std::vector<UsagePoint> history; ///< Oldest first.
    std::optional<ActivityEvent> lastCommand;
    std::optional<Timestamp> staleSince; ///< When its host was last heard from, if it is out of reach now.
    bool closesUnexported = false;       ///< Soon, and its agent has worked since it was last exported.
    bool lostProcessToMemory = false;    ///< Within the last few minutes, whether or not it went on running.
    std::shared_ptr<const Work> work;    ///< Null if nothing is known of any.
    std::string question;                ///< The oldest of its calls that waits for approval, in words.
    SessionFigures figures;
    std::vector<SessionAddress> parts; ///< The names that it has on other hosts, as a container.
    bool usesCpuForLong = false;       ///< These two are set while their alerts are open and not silenced.
    bool hasGrowingDisk = false;
    bool lostContainment = false;

    /// Returns whether that host has the sandbox, under this name or another.
    [[nodiscard]] bool isOn(const std::string &host) const;
    /// Returns whether its agent has stopped working, and has changes that were neither reviewed nor taken.
    [[nodiscard]] bool awaitsReview() const;
    /// Returns whether its programs are frozen, or its next use would bring it back.
    [[nodiscard]] bool isAsleep() const;

    /// Returns the state of its agent, or nullopt if there is none or nothing tells. A call that waits for approval
    /// makes any session wait.
    [[nodiscard]] std::optional<AgentState> agentState() const;

    /// Returns what it waits for or last said, or else an empty string.
    [[nodiscard]] std::string agentNote() const;

    /// Returns the first of these calls that is the session's, or null if none is.
    [[nodiscard]] const Approval *oldestOf(const std::vector<Approval> &approvals) const;
    /// Sets `question` from all the calls that wait, oldest first.
    void noteApprovals(const std::vector<Approval> &approvals);

    /// Returns the time since the last command ended or the state changed, or nullopt if commands cannot be seen.
    [[nodiscard]] std::optional<Milliseconds> idleTime(Timestamp at) const;

    /// Returns the time until the host closes the session for being idle, or zero once that is due.
    [[nodiscard]] std::optional<Milliseconds> timeLeft(Timestamp at) const;

    /// Returns the measured memory limit, or else the declared one, or nullopt if there is no limit.
    [[nodiscard]] std::optional<std::uint64_t> memoryLimit() const;

    /// Returns the share of the memory limit in use, from 0 to 1.
    [[nodiscard]] std::optional<double> memoryShare() const;

    [[nodiscard]] bool isNearMemoryLimit() const;

    /// Returns what went wrong with the session: "out of memory", "crashed", "failed", or an empty string.
    [[nodiscard]] std::string failure() const;

    /// Returns why the session needs attention: a failure, "waiting", "not contained", "near limit" and the like, or an
    /// empty
    /// string.
    [[nodiscard]] std::string concern() const;
};

} // namespace sandpiper
