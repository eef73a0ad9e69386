#include "core/backends/kubernetes/agent_sandbox.h"

#include "core/backends/kubernetes/pod_facts.h"
#include "core/backends/kubernetes/pod_maker.h"
#include "core/base/path.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper::kubernetes {
namespace {

std::string podNameOfSandbox(JsonView sandbox)
{
    const std::string given = sandbox["metadata"]["annotations"]["agents.x-k8s.io/pod-name"].text();
    return given.empty() ? sandbox["metadata"]["name"].text() : given;
}

std::optional<Timestamp> shutdownTimeOf(JsonView sandbox)
{
    return parseTimestamp(sandbox["spec"]["shutdownTime"].text());
}

JsonView readinessOf(JsonView sandbox)
{
    static const Json none;
    for (const JsonView condition : sandbox["status"]["conditions"].items()) {
        if (condition["type"].text() == "Ready")
            return condition;
    }
    return none;
}

bool hasExpired(JsonView sandbox)
{
    return readinessOf(sandbox)["reason"].text() == "SandboxExpired";
}

std::string describeSuspending(const std::vector<std::string> &kept, const std::string &workDir)
{
    if (kept.empty())
        return "It has no volume, so its pod is deleted with every file.";
    const bool keepsWork =
        std::ranges::any_of(kept, [&workDir](const std::string &folder) { return path::isWithin(workDir, folder); });
    return describeKeepingOnly(joined(kept, " and "))
           + (keepsWork ? "" : " The work directory, " + printable(workDir) + ", is not on a volume.");
}

Result<void> setMode(Cluster &cluster, JsonView sandbox, const char *mode, const Call &call)
{
    // With the uid, the cluster refuses the change if another Sandbox has taken the name.
    const Json patch = {{"metadata", {{"uid", sandbox["metadata"]["uid"].text()}}},
                        {"spec", {{"operatingMode", mode}}}};
    SP_TRY(
        cluster.api.send("PATCH", sandboxesPath + "/" + urlEscaped(sandbox["metadata"]["name"].text()), patch, call));
    return {};
}

/// Waits until the Sandbox has a pod, or has none.
Result<void> awaitController(Cluster &cluster, const SessionInfo &session, bool wantsPod, const Call &call)
{
    const Deadline giveUpAt = Deadline::clock::now() + 90s;
    for (Milliseconds pause = 50ms; Deadline::clock::now() < giveUpAt; pause = std::min(pause + 10ms, 1000ms)) {
        const Result<Json> pod = fetchPod(cluster, session, call);
        if (!failedWith(pod, ErrorKind::NotFound))
            SP_TRY(pod);
        if (wantsPod ? pod && !JsonView(*pod)["metadata"].has("deletionTimestamp") : !pod)
            return {};
        sleepFor(pause, call.stop);
    }
    return fail(ErrorKind::Failed,
                fmt::format("The cluster took the change, but {} {}.", printable(session.name),
                            wantsPod ? "has no pod yet" : "still has its pod"),
                {}, "Check that agent-sandbox's controller is running.");
}

} // namespace

Result<bool> hasAgentSandbox(Cluster &cluster, const Call &call)
{
    // Asking for the objects would not tell, because a Role is checked before the kind is looked up.
    const Result<Json> group = cluster.api.get("/apis/agents.x-k8s.io/v1beta1", call);
    if (failedWith(group, ErrorKind::NotFound) || failedWith(group, ErrorKind::Denied))
        return false;
    return group.map([](const Json &) { return true; });
}

Json podOfSandbox(JsonView sandbox)
{
    const JsonView about = sandbox["metadata"];
    const JsonView pattern = sandbox["spec"]["podTemplate"];
    const auto objectIn = [](JsonView value) { return value.copy().is_object() ? value.copy() : Json::object(); };
    const Json owner = {{"apiVersion", "agents.x-k8s.io/v1beta1"},
                        {"kind", "Sandbox"},
                        {"name", about["name"].text()},
                        {"uid", about["uid"].text()},
                        {"controller", true}};
    Json pod = {{"metadata", objectIn(pattern["metadata"])}, {"spec", objectIn(pattern["spec"])}};
    pod["metadata"].update({{"name", podNameOfSandbox(sandbox)},
                            {"creationTimestamp", about["creationTimestamp"].text()},
                            {"ownerReferences", Json::array({owner})}});
    if (!pod["spec"]["volumes"].is_array())
        pod["spec"]["volumes"] = Json::array();
    for (const JsonView claim : sandbox["spec"]["volumeClaimTemplates"].items()) {
        const std::string name = claim["metadata"]["name"].text();
        pod["spec"]["volumes"].push_back(
            {{"name", name}, {"persistentVolumeClaim", {{"claimName", name + "-" + about["name"].text()}}}});
    }
    return pod;
}

SessionInfo sessionOfSandbox(JsonView sandbox, const Cluster &cluster)
{
    using enum Ability;
    const Json pod = podOfSandbox(sandbox);
    const SessionInfo running = sessionsOfPod(pod, cluster).front();
    const std::vector<Mount> mounts = mountsOf(pod, containerOf(pod, {}));
    const bool hasVolume = std::ranges::count(mounts, "persistentVolumeClaim", &Mount::kind) > 0;
    const JsonView ready = readinessOf(sandbox);
    SessionInfo info{
        .host = running.host,
        .id = running.id,
        .name = running.name,
        .state = SessionState::Stopped,
        .runtime = running.runtime,
        .workDir = running.workDir,
        .createdAt = running.createdAt,
        .memoryLimit = running.memoryLimit,

        .abilities = {Remove, Purge, Commands, Terminal, LiveFiles, Usage, Processes, Signals, Background, Ports}};
    if (!sandbox["metadata"]["deletionTimestamp"].isNull())
        info.state = SessionState::Removing;
    else if (hasExpired(sandbox))
        info.stage = "expired";
    else if (sandbox["spec"]["operatingMode"].text() == "Suspended")
        info.stage = "suspended";
    else
        info.state = SessionState::Starting;
    if (info.state == SessionState::Stopped)
        info.stateSince = parseTimestamp(ready["lastTransitionTime"].text());
    if (info.state == SessionState::Stopped && hasVolume)
        info.abilities.add({MountVolume});
    if (!hasExpired(sandbox))
        info.idleTimer.endsAt = shutdownTimeOf(sandbox);
    if (ready["reason"].text() == "ReconcilerError") {
        info.trouble = "controller failed";
        info.troubleDetail = ready["message"].text();
    }

    SessionTraits traits = traitsWithoutPod();
    describeAsSandbox(info, traits, mounts,
                      !controllerOf(sandbox, "SandboxWarmPool").isNull()
                          || sandbox["metadata"]["labels"].has(warmSpareLabel));
    info.traits = std::move(traits);
    return info;
}

SessionInfo sessionOfSandboxClaim(JsonView claim)
{
    return {.name = claim["status"]["sandbox"]["name"].text(),
            .idleTimer = {.endsAt = parseTimestamp(claim["spec"]["lifecycle"]["shutdownTime"].text())}};
}

void describeAsSandbox(SessionInfo &info, SessionTraits &traits, const std::vector<Mount> &mounts, bool isSpare)
{
    using enum Ability;
    std::vector<std::string> kept;
    for (const Mount &mount : mounts) {
        if (mount.kind == "persistentVolumeClaim")
            kept.push_back(mount.target);
    }
    if (info.workDir == "/" && !kept.empty())
        info.workDir = kept.front();
    info.tool = isSpare ? "" : "agent-sandbox";
    if (isSpare && info.state != SessionState::Removing)
        info.stage = warmSpareStage;
    info.abilities.add({Start, Stop});
    traits.expires = true;
    traits.hasController = true;
    traits.explainMissing({Kill}, "A Sandbox is stopped by its controller. Suspend it instead.");
    traits.describeStopping(describeSuspending(kept, info.workDir), true);
    if (kept.empty())
        traits.explainMissing({MountVolume}, "It has no volume, so it keeps no files while it is suspended.");
    traits.action(Stop).verb = "Suspend";
    traits.action(Start).verb = "Resume";
    traits.describeRemoval(
        std::string("The Sandbox is deleted, with any SandboxClaim for it, its pod and its own volumes.")
        + (isSpare ? " Its pool makes another." : ""));
}

bool isAgentSandbox(const SessionInfo &session)
{
    return session.traits->hasController;
}

std::string describeWarmPool(JsonView pool)
{
    return fmt::format("The warm pool {} has {} of {} spares ready. ", printable(pool["metadata"]["name"].text()),
                       pool["status"]["readyReplicas"].integer().value_or(0),
                       pool["spec"]["replicas"].integer().value_or(0));
}

std::string describeWarmPools(Cluster &cluster, const Call &call)
{
    std::string sentences;
    const auto take = [&sentences](JsonView pool) { sentences += describeWarmPool(pool); };
    ignoreFailure(cluster.api.list(warmPoolsPath, {}, take, call));
    return sentences;
}

Result<Json> fetchSandbox(Cluster &cluster, const SessionInfo &session, const Call &call)
{
    const auto isIt = [&session](JsonView sandbox) { return sandbox["metadata"]["uid"].text() == session.id; };
    Result<Json> found = cluster.api.get(sandboxesPath + "/" + urlEscaped(session.name), call);
    if (found ? isIt(*found) : !failedWith(found, ErrorKind::NotFound))
        return found;
    if (!SP_TRY(hasAgentSandbox(cluster, call)))
        return fail(ErrorKind::Unsupported, "This cluster's agent-sandbox is older than its API v1beta1.", {},
                    "Upgrade it, or use kubectl.");

    // A pod that was taken from a pool has another name than its Sandbox.
    found = noSuchSession(session.name);
    SP_TRY(cluster.api.list(
        sandboxesPath, {},
        [&](JsonView sandbox) {
            if (isIt(sandbox))
                found = sandbox.copy();
        },
        call));
    return found;
}

Result<void> changeSandbox(Cluster &cluster, const SessionInfo &session, Ability action, const Call &call)
{
    const Json fetched = SP_TRY(fetchSandbox(cluster, session, call));
    const JsonView sandbox = fetched;
    if (action == Ability::Start) {
        if (hasExpired(sandbox) && shutdownTimeOf(sandbox) <= now())
            return fail(ErrorKind::Conflict, printable(session.name) + " has expired.", {},
                        "To resume it, first give it a later shutdownTime with kubectl.");
        // The controller leaves a pod that has ended as it is.
        if (const Result<Json> pod = fetchPod(cluster, session, call);
            pod && sessionsOfPod(*pod, cluster).front().state == SessionState::Stopped)
            SP_TRY(removePod(cluster, *pod, 1s, call));
        SP_TRY(setMode(cluster, sandbox, "Running", call));
        SP_TRY(awaitController(cluster, session, true, call));
        return awaitRunning(cluster, session.name, call).map([](const Json &) {});
    }

    if (action == Ability::Stop) {
        SP_TRY(setMode(cluster, sandbox, "Suspended", call));
    } else {
        // A claim would make its Sandbox again.
        if (const JsonView claim = controllerOf(sandbox, "SandboxClaim"); !claim.isNull()) {
            const Json named = {{"metadata", {{"name", claim["name"].text()}, {"uid", claim["uid"].text()}}}};
            SP_TRY(removeObject(cluster, sandboxClaimsPath, named, Json::object(), call));
        }
        SP_TRY(removeObject(cluster, sandboxesPath, sandbox, Json::object(), call));
    }
    return awaitController(cluster, session, false, call);
}

} // namespace sandpiper::kubernetes
