#pragma once

#include "core/gate/session_handle.h"

namespace sandpiper {

/// One of the things that a quarantine does.
struct QuarantineStep
{
    std::string title;
    Result<std::string> outcome; ///< Beforehand, what it will do or why it cannot. Afterwards, what came of it.
};

/// Returns a new place for a session's evidence, among Sandpiper's data.
[[nodiscard]] std::string evidenceFolderFor(const SessionHandle &session);
/// Fails if the session cannot be quarantined at all. Does no I/O.
[[nodiscard]] Result<void> checkQuarantine(const SessionHandle &session);
/// Returns what quarantine() would do. Does no I/O.
[[nodiscard]] std::vector<QuarantineStep> planQuarantine(const SessionHandle &session);
/// Saves the evidence in `folder`, and then cuts the network and pauses the session. A step that fails does not stop
/// the others, except that a session is not paused if its service could then delete files that were not saved. Fails
/// only if nothing was done. The call's progress counts the steps done.
[[nodiscard]] Result<std::vector<QuarantineStep>> quarantine(const std::shared_ptr<SessionHandle> &session,
                                                             const std::string &folder, const Call &call);

} // namespace sandpiper
