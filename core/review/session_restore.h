#pragma once

#include "core/gate/session_workspace.h"
#include "core/workspace/history/restore.h"
#include <variant>

/// Reviewing a session's work. Only a restore changes the session; the rest read it as its handle does.
namespace sandpiper {

struct RestoreRequest
{
    std::variant<Version, Side> target;
    std::set<std::string> chosen;         ///< Paths from the work directory. If none, all.
    std::shared_ptr<const Snapshot> seen; ///< The current state as the operator was shown it, if they were.
};

struct RestoreReport : RestoreOutcome
{
    std::optional<Checkpoint> undo; ///< Restoring this checkpoint undoes the restore; nullopt if nothing was done.
    std::set<std::string> touched;  ///< The paths to restore for that, leaving alone what was done elsewhere since.
    std::string effectOnBranch;     ///< See effectOnBranch().
};

/// Returns whether a restore would change a folder that the user supplied, and so needs their consent.
[[nodiscard]] bool holdsUsersFiles(const SessionInfo &session);

/// Returns what restoring the earlier side of a comparison would do. The steps point into the comparison's snapshots.
[[nodiscard]] Result<std::vector<RestoreStep>> previewRestore(const SessionInfo &session, const Comparison &comparison,
                                                              const std::set<std::string> &chosen);

/// Returns a sentence on what a restore means for the sandbox's branch, or an empty string if it has no repository.
[[nodiscard]] std::string effectOnBranch(const Side &target, const Side &present);

/// Returns the request that undoes one hunk of a change, if the file is still as the comparison has it.
[[nodiscard]] Result<RestoreRequest> requestToRevert(const Comparison &comparison, const Change &change,
                                                     const std::string &hunk);

/// Restores the workspace, after taking a checkpoint of its current state. Open the session with FileView::Live.
[[nodiscard]] Result<RestoreReport> restoreWorkspace(const std::shared_ptr<SessionHandle> &session,
                                                     const RestoreRequest &request, const Call &call);

/// Returns what differs from the image outside the work directory, without the folders that only hold such changes.
/// Returns nullopt if the host cannot say.
[[nodiscard]] Result<std::optional<std::vector<ImageChange>>> changesOutsideWorkspace(SessionHandle &session,
                                                                                      const Call &call);

} // namespace sandpiper
