#include "core/model/hosts/capacity.h"

#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {
namespace {

Occupancy occupancyOf(const std::vector<SessionInfo> &sessions)
{
    Occupancy occupancy;
    for (const SessionInfo &session : sessions)
        occupancy.add(session);
    return occupancy;
}

const SessionInfo *idlestOf(const std::vector<SessionInfo> &sessions, SessionState state)
{
    const SessionInfo *idlest = nullptr;
    for (const SessionInfo &session : sessions) {
        const bool fits = session.state == state && session.idleTimer.lastActive;
        if (fits && (!idlest || session.idleTimer.lastActive < idlest->idleTimer.lastActive))
            idlest = &session;
    }
    return idlest;
}

Eviction evictionByWaking(const Capacity &capacity, const std::vector<SessionInfo> &sessions)
{
    if (!capacity.running || occupancyOf(sessions).running < *capacity.running)
        return {};
    const std::string full =
        fmt::format("The service has reached its limit of {} running sandboxes", *capacity.running);
    const SessionInfo *idlest = idlestOf(sessions, SessionState::Running);
    if (!idlest || !capacity.hibernateAfter)
        return {.refusal = full + " and cannot hibernate any, so it will refuse."};

    const Milliseconds idle = now() - *idlest->idleTimer.lastActive;
    if (idle < *capacity.hibernateAfter)
        return {.refusal = fmt::format("{}. It will refuse until a session has been idle for {}, and then hibernate "
                                       "that session: {} has been idle longest.",
                                       full, formatDuration(*capacity.hibernateAfter), printable(idlest->name))};
    return {.hibernates = fmt::format("{}, so this may hibernate {} (idle for {}), which ends its programs.", full,
                                      printable(idlest->name), formatAge(idle)),
            .hibernatedId = idlest->id};
}

} // namespace

std::string Capacity::fateOfWorkspace() const
{
    if (!workspaceLife)
        return "is kept";
    return fmt::format("is deleted {} after its sandbox last started, which may mean immediately",
                       formatDuration(*workspaceLife));
}

void Occupancy::add(const SessionInfo &session)
{
    if (session.state == SessionState::Closed)
        return;
    ++open;
    // A service does not know of a pause, and counts that sandbox against its limit.
    if (session.state == SessionState::Running || session.state == SessionState::Paused)
        ++running;
    if (!session.tenant.empty())
        ++openByTenant[session.tenant];
}

std::string Eviction::text() const
{
    std::vector<std::string> sentences = {closes, hibernates, refusal};
    std::erase(sentences, "");
    return joined(sentences, " ");
}

void Eviction::suppose(const std::string &id, std::vector<SessionInfo> &sessions) const
{
    for (SessionInfo &session : sessions) {
        if (session.id == closedId) {
            session.state = SessionState::Closed;
        } else if (session.id == hibernatedId || (session.id == id && refusal.empty())) {
            session.state = session.id == id ? SessionState::Running : SessionState::Hibernated;
            session.idleTimer = {.lastActive = now()};
        }
    }
}

Eviction evictionByOpening(const Capacity &capacity, const std::vector<SessionInfo> &sessions,
                           const std::string &tenant, const std::string &id)
{
    // The service refuses an id that is open before it makes any room.
    if (const auto same = std::ranges::find(sessions, id, &SessionInfo::id);
        same != sessions.end() && same->state != SessionState::Closed)
        return {};
    Occupancy occupancy = occupancyOf(sessions);
    Eviction eviction = evictionByWaking(capacity, sessions);
    if (capacity.open && occupancy.open >= *capacity.open) {
        const std::string full = fmt::format("The service has reached its limit of {} open sessions", *capacity.open);
        const SessionInfo *sleeper = idlestOf(sessions, SessionState::Hibernated);
        if (!sleeper)
            return {.refusal = full + " and none is hibernated, so it will refuse."};
        // The service does this first, and so even if it then refuses.
        eviction.closes = fmt::format(
            "{}, so it will close {}, the hibernated session that has been idle longest. That workspace {}.", full,
            printable(sleeper->name), capacity.fateOfWorkspace());
        eviction.closedId = sleeper->id;
        --occupancy.openByTenant[sleeper->tenant];
    }
    if (!tenant.empty() && capacity.perTenant && occupancy.openByTenant[tenant] >= *capacity.perTenant) {
        eviction.hibernates.clear();
        eviction.hibernatedId.clear();
        eviction.refusal =
            fmt::format("The tenant {} has reached its limit of {} open sessions, so the service will refuse.",
                        printable(tenant), *capacity.perTenant);
    }
    return eviction;
}

Eviction evictionBy(Ability action, const SessionInfo &session, const Capacity &capacity,
                    const std::vector<SessionInfo> &sessions)
{
    if (session.state == SessionState::Closed && (action == Ability::Start || action == Ability::Purge))
        return evictionByOpening(capacity, sessions, action == Ability::Start ? session.tenant : "");
    if (session.state == SessionState::Hibernated && action == Ability::Start)
        return evictionByWaking(capacity, sessions);
    return {};
}

} // namespace sandpiper
