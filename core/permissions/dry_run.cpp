#include "core/permissions/dry_run.h"

#include "core/permissions/command_words.h"
#include "core/permissions/rulings.h"

#include <algorithm>

namespace sandpiper {
namespace {

using ToolCall = std::pair<ToolOperation, std::string>;

std::optional<ToolCall> toolCallIn(const ActivityEvent &event)
{
    using enum ToolOperation;
    const std::string &summary = event.summary;
    if (event.actor != Actor::Agent || summary.empty())
        return std::nullopt;
    if (event.kind == ActivityKind::Command)
        return ToolCall(Execute, scriptIn(shellWords(summary)).value_or(summary));

    // A guard's entries begin with the operation's name, and a service's reports of files with the same as a word.
    static const std::map<std::string, ToolOperation> words = {
        {"Read", Read}, {"Write", Write}, {"Delete", Write}, {"Edit", Edit}, {"List", List}};
    const std::string first = summary.substr(0, summary.find(' '));
    const std::string rest = summary.substr(std::min(first.size() + 1, summary.size()));
    if (const Result<ToolOperation> named = operationNamed(first); named && event.kind == ActivityKind::Decision)
        return ToolCall(*named, rest);
    if (words.contains(first) && event.kind == ActivityKind::Action)
        return ToolCall(words.at(first), rest);
    return std::nullopt;
}

} // namespace

Result<std::vector<DryRunRow>> dryRun(const Ruleset &before, const Ruleset &after,
                                      const std::vector<ActivityEvent> &events,
                                      const std::function<std::string(const ActivityEvent &)> &workDirOf,
                                      const Call &call)
{
    struct Tally
    {
        std::string workDir;
        size_t decided = 0;
        size_t done = 0;
    };
    std::map<ToolCall, Tally> tallies;
    for (const ActivityEvent &event : events) {
        if (const std::optional<ToolCall> made = toolCallIn(event)) {
            Tally &tally = tallies[*made];
            tally.workDir = workDirOf(event);
            ++(event.kind == ActivityKind::Decision ? tally.decided : tally.done);
        }
    }

    const RuleJudge old(before);
    const RuleJudge draft(after);
    std::vector<DryRunRow> all;
    for (const auto &[made, tally] : tallies) {
        SP_TRY(call.check());
        const auto &[operation, target] = made;
        // A call that was allowed is on record twice: as decided, and as done.
        all.push_back({operation, target, std::max(tally.decided, tally.done),
                       decideCall(old, operation, target, tally.workDir),
                       decideCall(draft, operation, target, tally.workDir)});
    }
    std::ranges::stable_sort(all, std::greater(), [](const DryRunRow &one) {
        return std::tuple(one.differs(), one.after.action != Permission::Allow, one.times);
    });
    return all;
}

} // namespace sandpiper
