#include "core/gate/session_joins.h"

#include "core/base/call.h"
#include "core/base/text.h"

#include <algorithm>
#include <ranges>

namespace sandpiper {
namespace {

bool hasProcesses(const SessionInfo &container)
{
    return container.state == SessionState::Running || container.state == SessionState::Paused;
}

/// Two services may each have a session of one id, so a container must also fit the session's life.
bool couldRun(const SessionInfo &container, const SessionInfo &session)
{
    constexpr Milliseconds clockSlack = 1min;
    if (hasProcesses(container) && session.state != SessionState::Running)
        return false;
    return !session.createdAt || !container.stateSince || *container.stateSince >= *session.createdAt - clockSlack;
}

const SessionInfo *containerFor(const SessionInfo &session, std::vector<const SessionInfo *> containers)
{
    std::erase_if(containers, [&session](const SessionInfo *one) { return !couldRun(*one, session); });
    if (containers.empty() || std::ranges::count_if(containers, [](const auto *one) { return hasProcesses(*one); }) > 1)
        return nullptr;
    return std::ranges::max(containers, {},
                            [](const SessionInfo *one) { return std::pair(hasProcesses(*one), one->createdAt); });
}

SessionTraits traitsWithContainer(const SessionInfo &session, const SessionInfo &container)
{
    using enum Ability;
    SessionTraits traits = *session.traits;
    traits.isMeasuredOnDemand = false;
    if (!session.abilities.has(Terminal))
        traits.commands.choosesUser = container.traits->commands.choosesUser;
    if (container.state == SessionState::Paused)
        traits.action(Start) = {"Resume", "Its programs go on. " + traits.fateWhenResumed};
    traits.action(Pause) = {"Pause",
                            "Its programs are frozen. " + traits.fateWhenPaused
                                + " The service also closes it when its idle time is up.",
                            true};
    traits.action(Kill) = {"Kill",
                           "Its programs are ended with no chance to save. The session stays open, and its next "
                           "command gets a container with only the files that the service keeps.",
                           true};
    return traits;
}

SessionInfo withContainer(SessionInfo session, const SessionInfo &container)
{
    using enum Ability;
    Abilities lends = {Logs};
    if (!session.abilities.has(StoredFiles))
        lends.add({StoredFiles});
    if (hasProcesses(container)) {
        lends.add({Usage, Processes, Signals, CutNetwork, Pause, Kill});
        if (!session.abilities.has(Terminal))
            lends.add({Terminal});
        // After a pause the service goes on taking the container for dead for a while, and a command would delete it.
        if (session.isSandboxDown)
            lends.add({Commands, LiveFiles});
        if (container.state == SessionState::Paused)
            lends.add({Start});
        session.traits = traitsWithContainer(session, container);
        session.state = container.state;
        session.stateSince = container.stateSince;
        session.memoryLimit = container.memoryLimit;
        session.exposures = container.exposures;
        session.isSandboxDown = false;
        session.isNetworkCut = container.isNetworkCut;
        session.trouble.clear();
        session.troubleDetail.clear();
    } else if (session.isSandboxDown && container.exitCode) {
        noteContainerEnd(session,
                         {container.stateSince.value_or(Timestamp()), *container.exitCode, container.outOfMemory});
    }
    session.abilities.add(lends);
    session.container = {std::make_shared<const SessionInfo>(container), lends};
    return session;
}

void joinGroup(const std::vector<const SessionInfo *> &group, SessionJoins &joins)
{
    std::map<std::string, const SessionInfo *> firstById;
    std::vector<const SessionInfo *> containers;
    for (const SessionInfo *one : group) {
        if (one->isContainer && firstById.try_emplace(one->id, one).second)
            containers.push_back(one);
    }

    std::map<const SessionInfo *, std::vector<const SessionInfo *>> claims;
    for (const SessionInfo *one : group) {
        if (const SessionInfo *container = one->isContainer ? nullptr : containerFor(*one, containers))
            claims[container].push_back(one);
    }
    // One service may be a host twice, with different tokens. Then both sessions were made at the same moment.
    std::erase_if(claims, [](const auto &claim) {
        return std::ranges::any_of(claim.second,
                                   [&](const auto *one) { return one->createdAt != claim.second.front()->createdAt; });
    });
    for (const auto &[container, sessions] : claims) {
        for (const SessionInfo *session : sessions)
            joins.joined[session->key()] = withContainer(*session, *container);
    }

    for (const SessionInfo *one : group) {
        const SessionInfo *first = one->isContainer ? firstById.at(one->id) : one;
        if (const SessionInfo *owner = claims.contains(first) ? claims.at(first).front() : first; owner != one)
            joins.owners[one->key()] = owner->key();
    }
}

} // namespace

std::string joinKeyOf(const SessionInfo &session)
{
    if (!session.serviceSessionId.empty())
        return "/" + session.serviceSessionId;
    return session.isContainer ? session.id : "";
}

SessionJoins findJoins(std::span<const SessionInfo *const> sessions)
{
    std::map<std::string, std::vector<const SessionInfo *>> groups;
    for (const SessionInfo *session : sessions)
        groups[joinKeyOf(*session)].push_back(session);

    SessionJoins joins;
    for (const auto &[key, group] : groups) {
        if (!key.empty() && group.size() > 1)
            joinGroup(group, joins);
    }
    return joins;
}

void noteContainerEnd(SessionInfo &session, const JoinLog::Ending &ending)
{
    if (!session.isSandboxDown || ending.at < session.createdAt)
        return;
    session.stateSince = ending.at;
    session.exitCode = ending.exitCode;
    session.outOfMemory = ending.outOfMemory;
    session.trouble = ending.outOfMemory ? "out of memory" : lowercase(describeExit(ending.exitCode));
    session.troubleDetail =
        "Its container has ended. The next command gets a new one, with only the files that the service keeps.";
}

} // namespace sandpiper
