#include "core/model/hosts/leftovers.h"

#include "core/model/sessions/examination.h"

#include <array>

namespace sandpiper {

std::string_view Leftover::kindName() const
{
    static constexpr std::array names = {"orphan", "probe", "stopped", "superseded-image", "folder", "closed"};
    return names.at(kind);
}

Ability Leftover::removal() const
{
    return kind == Probe || kind == Closed || (session && session->tool == "Sandpiper") ? Ability::Purge
                                                                                        : Ability::Remove;
}

std::optional<Leftover> asLeftover(const SessionInfo &session, const CleaningRules &rules)
{
    Leftover leftover{.id = session.id, .name = session.name, .session = session};
    if (isThrowAwayName(session.name) && session.createdAt && now() - *session.createdAt >= rules.grace) {
        leftover.kind = Leftover::Probe;
        leftover.reason = "Left by a Verify that did not finish";
        return leftover;
    }
    // What a service keeps is for that service to remove.
    const bool isAnAgents = !session.tool.empty() && session.manager.empty();
    if (!isAnAgents || session.state != SessionState::Stopped || !session.stateSince
        || now() - *session.stateSince < rules.stoppedFor)
        return std::nullopt;
    leftover.kind = Leftover::Stopped;
    leftover.reason = "Stopped for " + formatAge(now() - *session.stateSince);
    return leftover;
}

} // namespace sandpiper
