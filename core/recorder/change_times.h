#pragma once

#include "core/recorder/change_watcher.h"
#include "core/store/file_changes.h"
#include "core/workspace/history/differences.h"

namespace sandpiper {

/// What is known of the time in which a workspace changed.
struct ChangePeriod
{
    ChangeWatcher::Span span;                           ///< From the last comparison to this one.
    std::map<std::string, ChangeWatcher::Span> watched; ///< What the kernel reported, if it was asked.
    std::vector<ActivityEvent> work;                    ///< What ran meanwhile.
};

/// Works out when each file changed. Where that is not known exactly, a file gets a guess within each command that may
/// have changed it. Folders and git's own records are left out.
[[nodiscard]] std::vector<FileChange> timesOfChanges(const std::vector<Difference> &differences,
                                                     const ChangePeriod &period);

} // namespace sandpiper
