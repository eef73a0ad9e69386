#include "core/model/sessions/commands.h"

namespace sandpiper {

Result<CommandOutcome> outcomeOfUnfinished(const Command &command, Error problem, bool hasEnded,
                                           const std::string &place, const Call &call)
{
    if (problem.kind == ErrorKind::TimedOut && command.timeout && call.check())
        return CommandOutcome{.mayStillRun = !hasEnded};
    return hasEnded ? Failure(std::move(problem))
                    : mayStillRun(std::move(problem), "The command may still be running " + place + ".");
}

Failure mayStillRun(Error problem, std::string explanation)
{
    problem.reason = ErrorReason::MayHaveRun;
    problem.remedy = std::move(explanation);
    return Failure(std::move(problem));
}

} // namespace sandpiper
