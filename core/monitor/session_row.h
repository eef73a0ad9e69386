#pragma once

#include "core/model/activity.h"
#include "core/model/sessions/session.h"

namespace sandpiper {

struct UsagePoint
{
    Timestamp at;
    std::optional<double> cpuPercent;
    std::optional<std::uint64_t> memoryBytes;
};

/// All that is known about a session: what its host says, what was measured and what the journal has.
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

    /// Since its last command ended or its state changed. Unknown where commands cannot be seen.
    [[nodiscard]] std::optional<Milliseconds> idleTime(Timestamp at) const;

    /// Until its host closes it for being idle. Zero once that is due.
    [[nodiscard]] std::optional<Milliseconds> timeLeft(Timestamp at) const;

    /// The one in force if that was measured, else the one declared. Nothing means no limit.
    [[nodiscard]] std::optional<std::uint64_t> memoryLimit() const;

    /// The share of its memory limit in use, from 0 to 1.
    [[nodiscard]] std::optional<double> memoryShare() const;

    [[nodiscard]] bool isNearMemoryLimit() const;

    /// What has gone wrong with it: "out of memory", "crashed", "failed". Empty if nothing has.
    [[nodiscard]] std::string failure() const;

    /// Why an operator should look at it: a failure, "not contained", "near limit". Empty if there is no reason.
    [[nodiscard]] std::string concern() const;
};

} // namespace sandpiper
