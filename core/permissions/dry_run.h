#pragma once

#include "core/model/activity.h"
#include "core/permissions/rule_judge.h"

namespace sandpiper {

/// What two rulesets make of one thing that agents did.
struct DryRunRow
{
    ToolOperation operation = ToolOperation::Read;
    std::string target;
    size_t times = 0;
    Decision before;
    Decision after;

    [[nodiscard]] bool differs() const { return before.action != after.action; }
};

/// One for each different call of an agent's among `events`: those that differ first, then those that would not be
/// allowed, then the commonest. `workDirOf` gives what an event's relative paths start from.
[[nodiscard]] Result<std::vector<DryRunRow>> dryRun(const Ruleset &before, const Ruleset &after,
                                                    const std::vector<ActivityEvent> &events,
                                                    const std::function<std::string(const ActivityEvent &)> &workDirOf,
                                                    const Call &call);

} // namespace sandpiper
