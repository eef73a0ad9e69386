#pragma once

#include "core/model/activity.h"
#include "core/permissions/rule_judge.h"

namespace sandpiper {

/// How two rulesets decide one call that agents made.
struct DryRunRow
{
    ToolOperation operation = ToolOperation::Read;
    std::string target;
    size_t times = 0;
    Decision before;
    Decision after;

    [[nodiscard]] bool differs() const { return before.action != after.action; }
};

/// Returns a row for each distinct agent call among `events`: those that the rulesets decide differently first, then
/// those that would not be allowed, then the commonest. `workDirOf` returns the folder that an event's relative paths
/// start from.
[[nodiscard]] Result<std::vector<DryRunRow>> dryRun(const Ruleset &before, const Ruleset &after,
                                                    const std::vector<ActivityEvent> &events,
                                                    const std::function<std::string(const ActivityEvent &)> &workDirOf,
                                                    const Call &call);

} // namespace sandpiper
