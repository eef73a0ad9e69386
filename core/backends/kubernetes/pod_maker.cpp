#include "core/backends/kubernetes/pod_maker.h"

#include "core/backends/common/pinned_images.h"
#include "core/backends/kubernetes/pod_exposures.h"
#include "core/backends/kubernetes/pod_facts.h"
#include "core/base/formats/document.h"
#include "core/base/text.h"
#include "core/policy/profile_store.h"

#include <fmt/format.h>
#include <re2/re2.h>

namespace sandpiper::kubernetes {
namespace {

constexpr int recipeVersion = 1;
constexpr Milliseconds maxStartTime = 5min;

/// This is long enough for a cluster to add a node.
constexpr Milliseconds maxUnscheduledTime = 2min;

/// What a sandbox's pod is made from, each time. A claim keeps this and not a manifest, so that whoever can edit the
/// claim cannot have an operator start a pod with the node's folders or privileges.
struct Recipe
{
    std::string name;
    std::string id;
    std::string image;
    std::string workDir;
    Profile profile;
    bool hasClaim = false;
};

Json labelsFor(const Recipe &recipe)
{
    Json labels = {{sandboxLabel, recipe.id}};
    if (checkKubeName(recipe.profile.name))
        labels[profileLabel] = recipe.profile.name;
    if (recipe.profile.network.kind == NetworkAccess::None)
        labels[networkLabel] = "none";
    return labels;
}

Json containerFor(const Recipe &recipe)
{
    const Profile &profile = recipe.profile;
    Json container = {{"name", sandboxContainer},
                      {"image", recipe.image},
                      {"imagePullPolicy", "IfNotPresent"},
                      {"command", idleCommand()},
                      {"workingDir", recipe.workDir},
                      {"securityContext",
                       {{"allowPrivilegeEscalation", !profile.blocksNewPrivileges},
                        {"readOnlyRootFilesystem", profile.hasReadOnlyRoot},
                        {"capabilities", {{"add", profile.addedCapabilities}}}}}};
    if (profile.dropsCapabilities)
        container["securityContext"]["capabilities"]["drop"] = {"ALL"};
    // Memory is reserved in full. CPU is not, since a sandbox mostly waits.
    if (profile.limits.memory)
        container["resources"]["limits"]["memory"] = std::to_string(*profile.limits.memory);
    const double cpus = profile.limits.cpus.value_or(std::numeric_limits<double>::infinity());
    const auto millicores = [](double count) { return fmt::format("{}m", std::max(std::llround(count * 1000), 1LL)); };
    container["resources"]["requests"]["cpu"] =
        millicores(std::min(profile.cpuShares ? *profile.cpuShares / 1024.0 : 0.05, cpus));
    if (profile.limits.cpus)
        container["resources"]["limits"]["cpu"] = millicores(cpus);

    std::map<std::string, std::string> variables = profile.environment;
    variables.try_emplace("LANG", "C.UTF-8");
    for (const auto &[name, value] : variables)
        container["env"].push_back({{"name", name}, {"value", replacedAll(value, "$", "$$")}});
    return container;
}

Json manifestFor(const Recipe &recipe)
{
    const Profile &profile = recipe.profile;
    Json container = containerFor(recipe);
    Json volumes;
    const auto mount = [&](const std::string &target, const char *kind, const Json &source) {
        const std::string name = fmt::format("volume-{}", volumes.size());
        volumes.push_back({{"name", name}, {kind, source}});
        container["volumeMounts"].push_back({{"name", name}, {"mountPath", target}});
    };
    if (recipe.hasClaim)
        mount(recipe.workDir, "persistentVolumeClaim", {{"claimName", recipe.name}});
    else
        mount(recipe.workDir, "emptyDir", Json::object());
    for (const auto &[folder, size] : profile.memoryFolders)
        mount(folder, "emptyDir", {{"medium", "Memory"}, {"sizeLimit", std::to_string(size)}});

    Json security = {{"seccompProfile", {{"type", "RuntimeDefault"}}}};
    if (const std::vector<std::string> ids = split(profile.user, ':'); !ids.empty()) {
        const int user = *parseInteger<int>(ids.front());
        const int group = *parseInteger<int>(ids.back());
        security.update({{"runAsUser", user}, {"runAsGroup", group}, {"fsGroup", group}, {"runAsNonRoot", user != 0}});
    }
    // On cgroup v2, one command that runs out of memory ends the whole container. A restart keeps the workspace.
    Json spec = {{"containers", Json::array({container})},
                 {"volumes", volumes},
                 {"securityContext", security},
                 {"restartPolicy", "Always"},
                 {"automountServiceAccountToken", false},
                 {"enableServiceLinks", false},
                 {"terminationGracePeriodSeconds", 10}};
    if (!profile.ociRuntime.empty())
        spec["runtimeClassName"] = profile.ociRuntime;
    return {{"apiVersion", "v1"},
            {"kind", "Pod"},
            {"metadata", {{"name", recipe.name}, {"labels", labelsFor(recipe)}}},
            {"spec", spec}};
}

Json claimFor(const Recipe &recipe, const Cluster &cluster)
{
    const Json kept = {{"version", recipeVersion},
                       {"image", recipe.image},
                       {"work_dir", recipe.workDir},
                       {"profile_name", recipe.profile.name},
                       {"profile", profileAsJson(recipe.profile)}};
    Json spec = {{"accessModes", {"ReadWriteOnce"}},
                 {"resources", {{"requests", {{"storage", std::to_string(*cluster.claimSize)}}}}}};
    if (!cluster.storageClass.empty())
        spec["storageClassName"] = cluster.storageClass;
    return {{"apiVersion", "v1"},
            {"kind", "PersistentVolumeClaim"},
            {"metadata",
             {{"name", recipe.name},
              {"labels", labelsFor(recipe)},
              {"annotations", {{recipeAnnotation, toJsonText(kept)}}}}},
            {"spec", spec}};
}

std::string networkPolicyNameOf(JsonView pod)
{
    return "sandpiper-" + fingerprint(idOfPod(pod));
}

Result<void> removeNetworkPolicyOf(Cluster &cluster, JsonView pod, const Call &call)
{
    if (!wantsNoNetwork(pod))
        return {};
    const Result<Json> removed =
        cluster.api.send("DELETE", networkPoliciesPath + "/" + networkPolicyNameOf(pod), {}, call);
    return failedWith(removed, ErrorKind::NotFound) ? Result<void>() : removed.map([](const Json &) {});
}

std::string remedyFor(const PendingReason &why, const Cluster &cluster)
{
    if (why.lacksVolume)
        return cluster.storageClass.empty()
                   ? "Check that the cluster has a default storage class, or give the host one."
                   : "Check that the storage class “" + printable(cluster.storageClass) + "” exists and has room.";
    return contains(why.message, "executable file not found") ? "Its image needs sh and sleep." : "";
}

Result<SessionInfo> runRecipe(Cluster &cluster, const Recipe &recipe, const Call &call)
{
    const Json pod = SP_TRY(runPod(cluster, manifestFor(recipe), call));
    return sessionsOfPod(pod, cluster).front();
}

Failure nameIsTaken(const std::string &name)
{
    return fail(ErrorKind::Exists, "There is already a pod or a volume claim named “" + name + "”.", {},
                "Choose another name.");
}

} // namespace

Result<Json> awaitRunning(Cluster &cluster, const std::string &name, const Call &call)
{
    const Deadline began = Deadline::clock::now();
    for (Milliseconds pause = 50ms; true; pause = std::min(pause + 10ms, 1000ms)) {
        Json pod = SP_TRY(cluster.api.get(podsPath + "/" + name, call));
        const std::vector<SessionInfo> sessions = sessionsOfPod(pod, cluster);
        const SessionState state = sessions.front().state;
        if (state == SessionState::Running)
            return pod;
        const PendingReason why = pendingReasonOf(pod, containerOf(pod, {}));
        const Milliseconds maxDuration = JsonView(pod)["spec"].has("nodeName") ? maxStartTime : maxUnscheduledTime;
        if (why.isLasting || state != SessionState::Starting || Deadline::clock::now() - began > maxDuration)
            return fail(ErrorKind::Failed,
                        why.words.empty() ? "The pod did not start." : "The pod did not start: " + why.words + ".",
                        why.message, remedyFor(why, cluster));
        sleepFor(pause, call.stop);
    }
}

Result<void> removeObject(Cluster &cluster, const std::string &collection, JsonView object, Json options,
                          const Call &call)
{
    const std::string name = object["metadata"]["name"].text();
    const std::string uid = object["metadata"]["uid"].text();
    const std::string target = collection + "/" + urlEscaped(name);
    options["preconditions"]["uid"] = uid;
    Result<Json> present = cluster.api.send("DELETE", target, options, call);
    if (!present && !failedWith(present, ErrorKind::NotFound))
        return Failure(present.error());
    const Call waiting = call.within(90s);
    for (Milliseconds pause = 50ms; !failedWith(present, ErrorKind::NotFound); pause = std::min(pause + 10ms, 1000ms)) {
        if (!sleepFor(pause, call.stop) || !waiting.check())
            return fail(ErrorKind::Failed,
                        "The cluster accepted the deletion of " + printable(name)
                            + ", but Sandpiper could not confirm that it is gone.",
                        {}, "Its node may be offline, or a finalizer may be blocking the deletion.");
        present = cluster.api.get(target, waiting);
        if (present && JsonView(*present)["metadata"]["uid"].text() != uid)
            break;
    }
    return {};
}

Result<std::vector<std::string>> checkPodSpec(const SandboxSpec &spec)
{
    const Profile profile = spec.chosenProfile();
    const auto refuse = [](const std::string &what) {
        return fail(ErrorKind::Unsupported, "A pod cannot have " + what + ".");
    };
    if (!spec.name.empty())
        SP_TRY(checkKubeName(spec.name));
    if (profile.mountsProject || !profile.mounts.empty())
        return refuse("a folder of this computer");
    if (!spec.workspace.empty())
        return fail(ErrorKind::Invalid, "A pod cannot work in a folder of this computer.");
    if (profile.network.hasAllowlist() || !spec.engine.network.empty())
        return refuse("an allowlist or a network by name");
    if (!RE2::FullMatch(profile.user, R"((\d{1,9}(:\d{1,9})?)?)"))
        return refuse("a user by name, only one by number");
    if (spec.image.empty())
        return fail(ErrorKind::Invalid, "A pod needs an image.", {},
                    "Choose an image that the cluster's nodes can pull.");
    if (profile.needsPinnedImage && !isPinnedImage(spec.image))
        return imageNotPinned(spec.image, profile);

    std::vector<std::string> weaknesses;
    if (profile.limits.processes)
        weaknesses.emplace_back("A pod has no limit on processes of its own; only its node's limit applies.");
    if (profile.network.kind == NetworkAccess::None)
        weaknesses.emplace_back(
            "Its network is blocked only if the cluster enforces NetworkPolicies. Verify tests this.");
    if (profile.removedOnStop)
        weaknesses.emplace_back("It does not remove itself when it stops.");
    return weaknesses;
}

Json idleCommand()
{
    return {"sh", "-c", "trap 'exit 0' TERM; while sleep 0; do sleep 86400 & wait; done"};
}

Result<Json> runPod(Cluster &cluster, const Json &manifest, const Call &call)
{
    const std::string name = manifest.at("metadata").at("name");
    if (wantsNoNetwork(manifest)) {
        const Json policy = {
            {"apiVersion", "networking.k8s.io/v1"},
            {"kind", "NetworkPolicy"},
            {"metadata", {{"name", networkPolicyNameOf(manifest)}, {"labels", manifest["metadata"]["labels"]}}},
            {"spec",
             {{"podSelector", {{"matchLabels", {{sandboxLabel, manifest["metadata"]["labels"][sandboxLabel]}}}}},
              {"policyTypes", Json::array({"Ingress", "Egress"})}}}};
        if (const Result<Json> made = cluster.api.send("POST", networkPoliciesPath, policy, call);
            !failedWith(made, ErrorKind::Exists))
            SP_TRY(made);
    }
    // The request is not cancelled halfway, because that would leave a pod that nobody knows of.
    const Result<Json> made = cluster.api.send("POST", podsPath, manifest, {});
    const bool wasRefused = failedWith(made, ErrorKind::Denied) || failedWith(made, ErrorKind::Invalid);
    if (wasRefused)
        ignoreFailure(removeNetworkPolicyOf(cluster, manifest, {}));
    if (failedWith(made, ErrorKind::Exists))
        return nameIsTaken(name);
    SP_TRY(made);
    Result<Json> running = awaitRunning(cluster, name, call);
    if (!running)
        ignoreFailure(removePod(cluster, *made, 1s, Call().within(ApiClient::requestTimeout)));
    return running;
}

Result<SessionInfo> createSandbox(Cluster &cluster, const SandboxSpec &spec, const Call &call)
{
    const Recipe recipe{spec.chosenName(),    randomHex(12),
                        spec.image,           spec.engine.workDir.empty() ? "/workspace" : spec.engine.workDir,
                        spec.chosenProfile(), cluster.claimSize.has_value()};
    for (const std::string &collection : {podsPath, claimsPath}) {
        if (cluster.api.get(collection + "/" + recipe.name, call))
            return nameIsTaken(recipe.name);
    }
    SP_TRY(call.check());
    const Json claim =
        recipe.hasClaim ? SP_TRY(cluster.api.send("POST", claimsPath, claimFor(recipe, cluster), {})) : Json();
    Result<SessionInfo> made = runRecipe(cluster, recipe, call);
    if (!made && recipe.hasClaim)
        ignoreFailure(removeClaim(cluster, claim, Call().within(ApiClient::requestTimeout)));
    return made;
}

Result<Json> podOfClaim(JsonView claim)
{
    const JsonView about = claim["metadata"];
    const Json stored = parseJson(about["annotations"][recipeAnnotation].text()).value_or(Json());
    SP_TRY(checkVersion(stored, "The recipe on its volume claim", recipeVersion));
    const JsonView kept = stored;
    const Profile profile = SP_TRY(profileFromJson(kept["profile_name"].text(), kept["profile"].text()));
    const Recipe recipe{about["name"].text(),
                        about["labels"][sandboxLabel].text(),
                        kept["image"].text(),
                        kept["work_dir"].text(),
                        profile,
                        true};
    SP_TRY(checkPodSpec({.name = recipe.name, .image = recipe.image, .profile = profile}));
    return manifestFor(recipe);
}

Result<SessionInfo> startFromClaim(Cluster &cluster, JsonView claim, const Call &call)
{
    const Json pod = SP_TRY(runPod(cluster, SP_TRY(podOfClaim(claim)), call));
    return sessionsOfPod(pod, cluster).front();
}

Result<void> removePod(Cluster &cluster, JsonView pod, std::chrono::seconds grace, const Call &call)
{
    SP_TRY(removeObject(cluster, podsPath, pod, {{"gracePeriodSeconds", grace.count()}}, call));
    return removeNetworkPolicyOf(cluster, pod, call);
}

Result<void> removeClaim(Cluster &cluster, JsonView claim, const Call &call)
{
    SP_TRY(removeObject(cluster, claimsPath, claim, Json::object(), call));
    return removeNetworkPolicyOf(cluster, claim, call);
}

} // namespace sandpiper::kubernetes
