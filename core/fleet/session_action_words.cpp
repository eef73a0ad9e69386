// What lifecycle actions are called and what they cost, as session_handle.h declares.

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/fleet/session_handle.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {
namespace {

std::string filesAfterStopping(const SessionInfo &session)
{
    if (!session.stopLoss.empty())
        return session.stopLoss;
    if (session.memoryFolders.empty())
        return "Its files are kept.";
    return "The files in " + printable(joined(session.memoryFolders, ", "))
           + " are in memory and are lost; the rest are kept.";
}

std::string lossBy(Ability action, const SessionInfo &session)
{
    const bool stops = action == Ability::Stop || action == Ability::Kill;
    if (session.isPooled() && action == Ability::Purge)
        return session.purge;
    if (session.isPooled() && stops)
        return "Its programs are ended, and files outside " + printable(session.workDir)
               + " may be lost. Its next use wakes it.";
    if (action == Ability::Start && session.state == SessionState::Closed && session.runtime.empty())
        return "Its runtime and tenant are not known, so it gets the default runtime and no tenant. To choose them, "
               "make a "
               "new sandbox with its id instead.";
    if (stops && session.removedOnStop)
        return "It removes itself when it stops. " + session.removal;
    if (action == Ability::Kill)
        return "Its programs are ended with no chance to save. " + filesAfterStopping(session);
    // Losing a scratch folder is what stopping means; losing the work itself needs asking.
    const auto holdsTheWork = [&session](const std::string &folder) { return path::isWithin(session.workDir, folder); };
    if (stops && (!session.stopLoss.empty() || std::ranges::any_of(session.memoryFolders, holdsTheWork)))
        return filesAfterStopping(session);
    if (action != Ability::Remove && action != Ability::Purge)
        return {};

    const bool destroysMore = action == Ability::Purge && !session.purge.empty();
    return (session.isAbleTo(Ability::Kill) ? "It is killed first. " : "")
           + (destroysMore ? session.purge : session.removal);
}

} // namespace

std::string actionName(Ability action, const SessionInfo &session)
{
    switch (action) {
    case Ability::Start:
        return std::string(verbToRun(session.state));
    case Ability::Stop:
        return session.isPooled() ? "Hibernate" : "Stop";
    case Ability::Pause:
        return "Pause";
    case Ability::Kill:
        return "Kill";
    case Ability::Archive:
        return "Archive";
    case Ability::Purge:
        return "Purge";
    default:
        return session.isPooled() ? "Close" : "Remove";
    }
}

std::string consequenceOf(Ability action, const SessionInfo &session)
{
    if (std::string loss = destructionBy(action, session); !loss.empty())
        return loss;
    return actionName(action, session) + ". "
           + (action == Ability::Stop ? filesAfterStopping(session) : "No file is deleted.");
}

std::string destructionBy(Ability action, const SessionInfo &session)
{
    std::string loss = lossBy(action, session);
    if (session.keeper.empty())
        return loss;
    const std::string whose = session.keptSession.empty() ? "" : " as its session " + printable(session.keptSession);
    return fmt::format("{} manages this container{}, and is not told: it is better done there.{}{}", session.keeper,
                       whose, loss.empty() ? "" : " ", loss);
}

} // namespace sandpiper
