#include "core/backends/kubernetes/inventory.h"

#include "core/backends/kubernetes/agent_sandbox.h"
#include "core/backends/kubernetes/pod_facts.h"
#include "core/backends/kubernetes/volume_reader.h"
#include "core/base/text.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace sandpiper::kubernetes {
namespace {

const SessionInfo *firstNamed(const Inventory::ByName &known, const std::string &name)
{
    const auto found = known.find(name);
    return found == known.end() ? nullptr : &found->second.front();
}

} // namespace

const Inventory::Kind Inventory::podKind = {podsPath, {}, &Inventory::m_pods, sessionsOfPod};
const Inventory::Kind Inventory::claimKind = {
    claimsPath, std::string("labelSelector=") + sandboxLabel + "&", &Inventory::m_claims,
    [](JsonView claim, const Cluster &cluster) { return std::vector{sessionOfClaim(claim, cluster)}; }};
const Inventory::Kind Inventory::sandboxKind = {
    sandboxesPath, {}, &Inventory::m_sandboxes, [](JsonView sandbox, const Cluster &cluster) {
        return std::vector{sessionOfSandbox(sandbox, cluster)};
    }};
const Inventory::Kind Inventory::sandboxClaimKind = {
    sandboxClaimsPath, {}, &Inventory::m_sandboxClaims, [](JsonView claim, const Cluster &) {
        return std::vector{sessionOfSandboxClaim(claim)};
    }};

void Inventory::add(const Kind &kind, JsonView object, const Cluster &cluster)
{
    std::vector<SessionInfo> described = kind.describe(object, cluster);
    const std::string name = described.front().name;
    (this->*kind.known)[name] = std::move(described);
}

Result<void> Inventory::addAll(const Kind &kind, Cluster &cluster, const Call &call)
{
    return cluster.api.list(
                          kind.path, kind.query, [&](JsonView object) { add(kind, object, cluster); }, call)
        .map([](const std::string &) {});
}

Result<void> Inventory::addSandboxes(Cluster &cluster, const Call &call)
{
    hasSandboxKinds = SP_TRY(hasAgentSandbox(cluster, call));
    if (!hasSandboxKinds)
        return {};
    for (const Kind *kind : {&sandboxKind, &sandboxClaimKind}) {
        // The claims are an extension, which need not be installed.
        if (const Result<void> listed = addAll(*kind, cluster, call); failedWith(listed, ErrorKind::Denied))
            shortfall += listed.error().message + " ";
        else if (!failedWith(listed, ErrorKind::NotFound))
            SP_TRY(listed);
    }
    return {};
}

Result<Inventory> Inventory::fetch(Cluster &cluster, const Call &call)
{
    Inventory all;
    SP_TRY(all.addAll(podKind, cluster, call));
    // A host that makes no claims need not be allowed to see them.
    if (const Result<void> listed = all.addAll(claimKind, cluster, call);
        cluster.claimSize || !failedWith(listed, ErrorKind::Denied))
        SP_TRY(listed);
    SP_TRY(all.addSandboxes(cluster, call));
    return all;
}

Result<Inventory> Inventory::fetchNamed(Cluster &cluster, const std::string &name, const Call &call)
{
    Inventory some;
    const auto addPod = [&](const std::string &podName) -> Result<void> {
        const Result<Json> pod = cluster.api.get(podsPath + "/" + urlEscaped(podName), call);
        if (failedWith(pod, ErrorKind::NotFound))
            return {};
        return pod.map([&](const Json &found) { some.add(podKind, found, cluster); });
    };
    SP_TRY(addPod(name));
    if (const SessionInfo *pod = firstNamed(some.m_pods, name)) {
        if (isAgentSandbox(*pod))
            SP_TRY(some.addSandboxes(cluster, call));
        return some;
    }

    const Result<Json> claim = cluster.api.get(claimsPath + "/" + urlEscaped(name), call);
    if (!failedWith(claim, ErrorKind::NotFound) && (!failedWith(claim, ErrorKind::Denied) || cluster.claimSize))
        SP_TRY(claim);
    if (claim && JsonView(*claim)["metadata"]["labels"].has(sandboxLabel))
        some.add(claimKind, *claim, cluster);
    else
        SP_TRY(some.addSandboxes(cluster, call));
    if (!some.sessionsNamed(name).empty())
        SP_TRY(addPod(readerNameOf(name)));
    return some;
}

std::vector<SessionInfo> Inventory::sessions() const
{
    std::set<std::string_view> names;
    for (const ByName *known : {&m_pods, &m_claims, &m_sandboxes}) {
        for (const std::string &name : std::views::keys(*known))
            names.insert(name);
    }
    std::vector<SessionInfo> all;
    all.reserve(names.size());
    for (const std::string_view name : names)
        std::ranges::move(sessionsNamed(std::string(name)), std::back_inserter(all));

    // For a moment, a Sandbox and its pod may disagree about the pod's name.
    std::set<std::string> withPods;
    for (const std::vector<SessionInfo> &sessions : std::views::values(m_pods)) {
        if (isAgentSandbox(sessions.front()))
            withPods.insert(sessions.front().id);
    }
    std::erase_if(all, [&](const SessionInfo &one) { return withPods.contains(one.id) && !m_pods.contains(one.name); });
    return all;
}

std::vector<SessionInfo> Inventory::sessionsNamed(const std::string &name) const
{
    std::vector<SessionInfo> found = m_pods.contains(name) ? m_pods.at(name) : std::vector<SessionInfo>();
    for (const SessionInfo *podless : {firstNamed(m_claims, name), firstNamed(m_sandboxes, name)}) {
        if (!podless)
            continue;
        auto session = std::ranges::find(found, podless->id, &SessionInfo::id);
        if (session == found.end()) {
            session = found.insert(session, *podless);
            const SessionInfo *reader = firstNamed(m_pods, readerNameOf(name));
            if (reader && reader->id == readerOf(*podless).id && reader->state == SessionState::Running)
                session->abilities.add({Ability::StoredFiles});
        }
        if (!isAgentSandbox(*podless))
            continue;

        // The Sandbox knows first that it has been claimed, or is being suspended.
        session->tool = podless->tool;
        if (session->state == SessionState::Removing && podless->state == SessionState::Stopped)
            session->stage = "suspending";
        else if (session->tool.empty() || session->stage == warmSpareStage)
            session->stage = podless->stage;
        session->idleTimer = podless->idleTimer;
        const SessionInfo *claim = firstNamed(m_sandboxClaims, name);
        if (claim && claim->idleTimer.endsAt
            && claim->idleTimer.endsAt < session->idleTimer.endsAt.value_or(Timestamp::max()))
            session->idleTimer = claim->idleTimer;
    }
    return found;
}

std::vector<SessionInfo> Inventory::sessionsWithId(const std::string &id) const
{
    for (const ByName *known : {&m_pods, &m_sandboxes}) {
        for (const auto &[name, sessions] : *known) {
            if (sessions.front().id != id)
                continue;
            std::vector<SessionInfo> found = sessionsNamed(name);
            std::erase_if(found, [&id](const SessionInfo &one) { return !one.id.starts_with(id); });
            return found;
        }
    }
    return {};
}

std::optional<ActivityEvent> Inventory::activityOf(JsonView event) const
{
    const JsonView about = event["involvedObject"];
    const std::string name = about["name"].text();
    // The journal is for agents' sandboxes, and not for all that a namespace runs.
    for (const SessionInfo &session : sessionsNamed(name)) {
        if (session.tool.empty())
            continue;
        // The id of a sandbox that can be stopped outlasts its pods, so those are told apart by time.
        ActivityEvent activity = activityOfEvent(event, session);
        const SessionInfo *lasting = firstNamed(isAgentSandbox(session) ? m_sandboxes : m_claims, name);
        const bool outlastsPods = isAgentSandbox(session) || session.id.ends_with("-" + name);
        if (session.id == about["uid"].text()
            || (outlastsPods && activity.at >= (lasting ? *lasting : session).createdAt))
            return activity;
    }
    return std::nullopt;
}

} // namespace sandpiper::kubernetes
