#pragma once

#include "core/gate/session_handle.h"
#include "core/workspace/file_search.h"

namespace sandpiper {

struct FleetSearchReport
{
    size_t searched = 0; ///< Sessions.
    size_t matches = 0;
    bool isTruncated = false;
    /// The sessions and files that were not searched, as "HOST/SESSION" or "HOST/SESSION/FILE".
    std::vector<Omission> notSearched;
};

using FleetMatchSink = std::function<Result<void>(const SessionInfo &session, const FileMatch &match)>;

/// Searches the work directories of several sessions in turn, and wakes none. `maxMatches` counts for all together.
/// The call's progress counts the sessions done.
[[nodiscard]] Result<FleetSearchReport> searchSessions(const std::vector<std::shared_ptr<SessionHandle>> &sessions,
                                                       FileQuery query, const FleetMatchSink &found, const Call &call);

} // namespace sandpiper
