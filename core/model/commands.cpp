#include "core/model/commands.h"

namespace sandpiper {

Result<CommandOutcome> outcomeOfUnfinished(const Command &command, Error problem, bool hasEnded,
                                           const std::string &place, const Call &call)
{
    if (problem.kind == ErrorKind::TimedOut && command.timeout && call.check())
        return CommandOutcome{.mayStillRun = !hasEnded};
    if (!hasEnded)
        problem.remedy = "The command may still be running " + place + ".";
    return Failure(std::move(problem));
}

} // namespace sandpiper
