#pragma once

#include "core/gate/session_handle.h"
#include "core/recorder/change_times.h"
#include "core/workspace/history/scan.h"

namespace sandpiper {

/// Follows one session's files while it is in use. It records what changed and when and, where contents may be copied,
/// takes a checkpoint of it. Only one thread may use it at a time.
class WorkspaceRecorder
{
public:
    /// Returns whether the session's contents may be copied. On other people's hosts they may be tenants' data, so that
    /// is the user's choice.
    [[nodiscard]] static bool copiesContentsOf(const SessionHandle &session, bool hostAllows);

    /// Returns whether the kernel has reported writes that follow() has not taken yet. Safe to call from any thread.
    [[nodiscard]] bool hasNews() const;
    /// Starts to watch the files if they are on this computer, or takes the kernel's reports. `quietUntil` is when
    /// hasNews() was last false.
    void follow(SessionHandle &session, Timestamp quietUntil, const Call &call);

    /// Returns whether every write is being reported.
    [[nodiscard]] bool isWatching() const { return m_watcher && m_isWatchedSinceScan; }
    /// Returns whether it will be from the next comparison on.
    [[nodiscard]] bool hasStartedWatching() const { return m_watcher && !m_isWatchedSinceScan; }
    /// Returns when the first and the last write since the last comparison were reported, if there were any.
    [[nodiscard]] const std::optional<ChangeWatcher::Span> &writes() const { return m_writes; }

    /// Compares the files with their last recorded state, and records the changes. `since` stands in for the time of
    /// the last comparison if there has been none.
    [[nodiscard]] Result<void> compare(const std::shared_ptr<SessionHandle> &session, bool copiesContents,
                                       Timestamp since, const Call &call);
    /// Returns the total size of the files at the last comparison, if there was one.
    [[nodiscard]] std::optional<std::uint64_t> bytes() const { return m_bytes; }

private:
    struct State
    {
        Checkpoint checkpoint;
        std::shared_ptr<const Snapshot> snapshot;
    };

    [[nodiscard]] Result<void> takeCheckpoint(SessionHandle &session, const Checkpoints &checkpoints,
                                              ChangePeriod period, int recorded, const Call &call);
    [[nodiscard]] Result<void> takeListing(SessionHandle &session, const Checkpoints &checkpoints, ChangePeriod period,
                                           const Call &call);
    [[nodiscard]] Result<Snapshot> scan(SessionHandle &session, const ScanOptions &options, const ChangePeriod &period,
                                        bool isWhole, const Call &call) const;
    [[nodiscard]] Result<void> record(SessionHandle &session, const std::vector<Difference> &differences,
                                      ChangePeriod period, int before, int after);

    mutable std::mutex m_mutex; ///< Held while `m_watcher` is replaced.
    std::optional<ChangeWatcher> m_watcher;
    Deadline m_nextWatch;
    std::set<std::string> m_mountPoints; ///< Paths of the workspace at which the sandbox sees another folder.
    bool m_isWatchedSinceScan = false;
    std::optional<ChangeWatcher::Span> m_writes;

    State m_latest;
    State m_base; ///< The latest that is stored whole.
    std::optional<std::uint64_t> m_bytes;
};

} // namespace sandpiper
