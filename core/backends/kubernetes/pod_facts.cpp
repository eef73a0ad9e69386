#include "core/backends/kubernetes/pod_facts.h"

#include "core/backends/kubernetes/agent_sandbox.h"
#include "core/backends/kubernetes/pod_exposures.h"
#include "core/backends/kubernetes/volume_reader.h"
#include "core/base/path.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace sandpiper::kubernetes {
namespace {

constexpr const char *podBlindSpot =
    "Kubernetes does not report the commands that are run in a pod, so only your own are listed.";

JsonView namedIn(JsonView list, const std::string &name)
{
    static const Json nothing;
    const std::vector<JsonView> items = list.items();
    const auto found = std::ranges::find(items, name, [](JsonView item) { return item["name"].text(); });
    return found == items.end() ? JsonView(nothing) : *found;
}

JsonView statusOf(JsonView pod, JsonView container)
{
    const JsonView status = namedIn(pod["status"]["containerStatuses"], container["name"].text());
    return status.isNull() ? namedIn(pod["status"]["initContainerStatuses"], container["name"].text()) : status;
}

/// Returns the containers that run for as long as the pod. Among the init containers, those are its sidecars.
std::vector<JsonView> lastingContainersOf(JsonView pod)
{
    std::vector<JsonView> all = pod["spec"]["containers"].items();
    std::ranges::copy_if(pod["spec"]["initContainers"].items(), std::back_inserter(all),
                         [](JsonView init) { return init["restartPolicy"].text() == "Always"; });
    return all;
}

JsonView mainContainerOf(JsonView pod)
{
    const JsonView containers = pod["spec"]["containers"];
    for (const std::string &name : {pod["metadata"]["annotations"]["kubectl.kubernetes.io/default-container"].text(),
                                    std::string(sandboxContainer)}) {
        if (const JsonView found = namedIn(containers, name); !found.isNull())
            return found;
    }
    return containers.items().empty() ? containers[""] : containers.items().front();
}

std::string toolOfLabels(const std::map<std::string, std::string> &labels, const LabelSelector &selector)
{
    const auto value = [&labels](const char *key) { return labels.contains(key) ? labels.at(key) : ""; };
    if (labels.contains(sandboxLabel))
        return value(profileLabel) == "sandboxd" ? "sandboxd" : "Sandpiper";
    if (value("app") == "pab-sandbox")
        return "pydantic-ai";
    if (value("app") == "sandbox")
        return "llm-sandbox";
    if (labels.contains("agents.x-k8s.io/sandbox-name-hash"))
        return "agent-sandbox";
    return selector.matches(labels) ? "by label" : "";
}

void addState(SessionInfo &info, JsonView pod, JsonView container)
{
    const JsonView state = statusOf(pod, container)["state"];
    const JsonView ended = state["terminated"];
    const std::string phase = pod["status"]["phase"].text();
    if (!pod["metadata"]["deletionTimestamp"].isNull())
        info.state = SessionState::Removing;
    else if (!ended.isNull() || phase == "Failed" || phase == "Succeeded")
        info.state = SessionState::Stopped;
    else if (!state["running"].isNull())
        info.state = SessionState::Running;
    else
        info.state = phase == "Unknown" ? SessionState::Unknown : SessionState::Starting;
    info.stateSince =
        parseTimestamp(ended.isNull() ? state["running"]["startedAt"].text() : ended["finishedAt"].text());
    info.exitCode = ended["exitCode"].integer();
    info.outOfMemory = ended["reason"].text() == "OOMKilled";
    PendingReason why = pendingReasonOf(pod, container);
    info.trouble = std::move(why.words);
    info.troubleDetail = std::move(why.message);
    if (info.state == SessionState::Starting && pod["spec"].has("schedulingGates"))
        info.stage = "held back";
    else if (info.state == SessionState::Starting && state["waiting"]["reason"].text() == "PodInitializing")
        info.stage = "initialising";
}

SessionTraits traitsOfAnyPod()
{
    using enum Ability;
    SessionTraits traits;
    traits.blindSpot = podBlindSpot;
    traits.explainMissing({Pause, Archive}, "Kubernetes cannot pause or archive a pod.");
    traits.explainMissing({Limits}, "A pod's limits cannot be changed after it is created.");
    traits.explainMissing({StoredFiles}, "A pod's files can be read only while it runs.");
    return traits;
}

void addLifecycle(SessionInfo &info, SessionTraits &traits, JsonView pod, const std::vector<Mount> &mounts)
{
    using enum Ability;
    info.abilities.add({Remove, Purge});
    if (!controllerOf(pod, "Sandbox").isNull())
        return describeAsSandbox(info, traits, mounts, pod["metadata"]["labels"].has(warmSpareLabel));
    const bool isOurs = pod["metadata"]["labels"].has(sandboxLabel);
    const bool hasClaim = std::ranges::count(mounts, "persistentVolumeClaim", &Mount::kind) > 0;
    if (isOurs && hasClaim) {
        info.abilities.add({Start, Stop, Kill});
        traits.describeStopping(describeKeepingOnly(info.workDir), true);
        traits.describeRemoval("Its pod and its volume claim are deleted, with every file.");
        return;
    }
    std::string removal = hasClaim ? "The pod is deleted, with every file except those on its volume claims."
                                   : "The pod is deleted, with every file in it.";
    for (const JsonView owner : pod["metadata"]["ownerReferences"].items())
        removal += fmt::format(" Its {} may create a new pod.", printable(owner["kind"].text()));
    traits.describeRemoval(removal);
    traits.explainMissing({Start, Stop, Kill},
                          "Only a pod that Sandpiper made with a volume claim can be stopped and started.");
}

SessionInfo sessionOfContainer(JsonView pod, JsonView container, const Cluster &cluster)
{
    using enum Ability;
    const std::vector<Mount> mounts = mountsOf(pod, container);
    SessionInfo info{.host = cluster.hostName,
                     .id = idOfPod(pod),
                     .name = pod["metadata"]["name"].text(),
                     .runtime = container["image"].text(),
                     .workDir = path::resolve("/", container["workingDir"].text()),
                     .createdAt = parseTimestamp(pod["metadata"]["creationTimestamp"].text()),
                     .memoryLimit = limitsOf(pod, container).memory,
                     .exposures = exposuresOf(pod, container, mounts),
                     .abilities = {Commands, Terminal, LiveFiles, Logs, Usage, Processes, Signals, Background, Ports}};
    SessionTraits traits = traitsOfAnyPod();
    if (info.workDir == "/" && std::ranges::count(mounts, "/workspace", &Mount::target) > 0)
        info.workDir = "/workspace";
    addState(info, pod, container);
    if (container["name"].text() == mainContainerOf(pod)["name"].text()) {
        info.tool = toolOfLabels(pod["metadata"]["labels"].textMap(), cluster.selector);
        info.manager = info.tool == "sandboxd" ? info.tool : "";
        addLifecycle(info, traits, pod, mounts);
    } else {
        info.id += ":" + container["name"].text();
        info.name += ":" + container["name"].text();
        traits.explainMissing(Abilities::all(),
                              "It is one container of a pod, which is stopped and removed as a whole.");
    }
    info.traits = std::move(traits);
    return info;
}

} // namespace

std::vector<Mount> mountsOf(JsonView pod, JsonView container)
{
    std::vector<Mount> mounts;
    for (const JsonView mount : container["volumeMounts"].items()) {
        const JsonView volume = namedIn(pod["spec"]["volumes"], mount["name"].text());
        Mount &added = mounts.emplace_back(
            Mount{mount["mountPath"].text(), mount["name"].text(), "volume", !mount["readOnly"].isTrue()});
        for (const auto &[kind, value] : volume.textMap())
            added.kind = kind == "name" ? added.kind : kind;
        if (added.kind == "hostPath")
            added.source = volume["hostPath"]["path"].text();
        if (added.kind == "persistentVolumeClaim")
            added.source = volume[added.kind]["claimName"].text();
        if (volume["emptyDir"]["medium"].text() == "Memory")
            added.kind = "tmpfs";
    }
    return mounts;
}

std::vector<SessionInfo> sessionsOfPod(JsonView pod, const Cluster &cluster)
{
    std::vector<SessionInfo> sessions;
    for (const JsonView container : lastingContainersOf(pod))
        sessions.push_back(sessionOfContainer(pod, container, cluster));
    // No real pod lacks containers, and callers count on there being one.
    if (sessions.empty())
        sessions.push_back(sessionOfContainer(pod, mainContainerOf(pod), cluster));
    std::ranges::stable_sort(sessions, {}, [](const SessionInfo &one) { return contains(one.name, ":"); });
    return sessions;
}

std::string describeKeepingOnly(const std::string &folders)
{
    return "Only " + printable(folders) + " is kept: the pod is deleted, with every other file.";
}

SessionTraits traitsWithoutPod()
{
    SessionTraits traits = traitsOfAnyPod();
    traits.explainMissing({Ability::Logs}, "A stopped sandbox has no pod, so it has no logs. Start it first.");
    traits.storedFilesWritable = false;
    return traits;
}

SessionInfo sessionOfClaim(JsonView claim, const Cluster &cluster)
{
    using enum Ability;
    const JsonView about = claim["metadata"];
    const Json recipe = parseJson(about["annotations"][recipeAnnotation].text()).value_or(Json());
    const std::string workDir = path::resolve("/", JsonView(recipe)["work_dir"].text());
    SessionTraits traits = traitsWithoutPod();
    traits.describeStopping(describeKeepingOnly(workDir), false);
    traits.describeRemoval("Its volume claim is deleted, with every file.");
    return {.host = cluster.hostName,
            .id = idOfPod(claim),
            .name = about["name"].text(),
            .state = about["deletionTimestamp"].isNull() ? SessionState::Stopped : SessionState::Removing,
            .tool = toolOfLabels(about["labels"].textMap(), cluster.selector),
            .runtime = JsonView(recipe)["image"].text(),
            .workDir = workDir,
            .createdAt = parseTimestamp(about["creationTimestamp"].text()),
            .abilities = {Start, Stop, Kill, Remove, Purge, Commands, Terminal, LiveFiles, Usage, Processes, Signals,
                          Background, Ports, MountVolume},
            .traits = std::move(traits)};
}

std::string podNameOf(const SessionInfo &session)
{
    return session.name.substr(0, session.name.find(':'));
}

std::string idOfPod(JsonView pod)
{
    // A Sandbox keeps its id from one pod to the next.
    if (const JsonView sandbox = controllerOf(pod, "Sandbox"); !sandbox.isNull())
        return sandbox["uid"].text();
    // The id includes the name, because whoever copies a pod copies its labels.
    const JsonView about = pod["metadata"];
    if (about["labels"].has(readerLabel) && !sandboxReadBy(about["name"].text()).empty())
        return about["labels"][readerLabel].text();
    const std::string ours = about["labels"][sandboxLabel].text();
    return ours.empty() ? about["uid"].text() : ours + "-" + about["name"].text();
}

JsonView controllerOf(JsonView object, const std::string &kind)
{
    static const Json none;
    for (const JsonView owner : object["metadata"]["ownerReferences"].items()) {
        if (owner["controller"].isTrue() && owner["kind"].text() == kind
            && contains(owner["apiVersion"].text(), "agents.x-k8s.io/"))
            return owner;
    }
    return none;
}

JsonView containerOf(JsonView pod, const SessionInfo &session)
{
    const size_t colon = session.name.find(':');
    if (colon == std::string::npos)
        return mainContainerOf(pod);
    const JsonView found = namedIn(pod["spec"]["containers"], session.name.substr(colon + 1));
    return found.isNull() ? namedIn(pod["spec"]["initContainers"], session.name.substr(colon + 1)) : found;
}

ResourceLimits limitsOf(JsonView pod, JsonView container)
{
    const auto limit = [&](const char *resource) {
        const std::optional<double> own = quantityIn(container["resources"]["limits"][resource]);
        return own > 0 ? own : quantityIn(pod["spec"]["resources"]["limits"][resource]);
    };
    const std::optional<double> memory = limit("memory");
    return {memory > 0 ? std::optional(static_cast<std::uint64_t>(*memory)) : std::nullopt, limit("cpu")};
}

SessionDetails detailsOf(JsonView pod, JsonView container)
{
    const JsonView status = statusOf(pod, container);
    const JsonView before = status["lastState"]["terminated"];
    std::vector<std::string> others;
    for (const JsonView one : lastingContainersOf(pod)) {
        if (one["name"].text() != container["name"].text())
            others.push_back(one["name"].text());
    }
    SessionDetails details{.facts = {{"The cluster said", pendingReasonOf(pod, container).message},
                                     {"Namespace", pod["metadata"]["namespace"].text()},
                                     {"Node", pod["spec"]["nodeName"].text()},
                                     {"Pod address", pod["status"]["podIP"].text()},
                                     {"Container", container["name"].text()},
                                     {"Other containers", joined(others, ", ")},
                                     {"Service account", pod["spec"]["serviceAccountName"].text()},
                                     {"Runtime class", pod["spec"]["runtimeClassName"].text()}},
                           .mounts = mountsOf(pod, container),
                           .limits = limitsOf(pod, container)};
    static const std::map<std::string, std::string> kinds = {
        {"persistentVolumeClaim", "claim"}, {"emptyDir", "scratch"},   {"hostPath", "node"}, {"configMap", "config"},
        {"projected", "cluster"},           {"downwardAPI", "cluster"}};
    for (Mount &mount : details.mounts)
        mount.kind = kinds.contains(mount.kind) ? kinds.at(mount.kind) : mount.kind;
    if (const std::int64_t restarts = status["restartCount"].integer().value_or(0); restarts > 0) {
        const bool ranOut = before["reason"].text() == "OOMKilled";
        details.facts.push_back(
            {"Restarts",
             fmt::format("{}. Last time: {}", restarts,
                         ranOut ? "Out of memory" : describeExit(before["exitCode"].integer().value_or(0)))});
    }
    for (const JsonView variable : container["env"].items())
        details.environment.push_back(
            {variable["name"].text(), variable.has("valueFrom") ? "(given by the cluster)" : variable["value"].text()});
    return details;
}

JsonView failingInitContainerOf(JsonView pod)
{
    static const Json none;
    const std::string phase = pod["status"]["phase"].text();
    if (phase != "Pending" && phase != "Failed")
        return none;
    for (const JsonView init : pod["status"]["initContainerStatuses"].items()) {
        const std::string waitsFor = init["state"]["waiting"]["reason"].text();
        const bool isStuck = !waitsFor.empty() && waitsFor != "PodInitializing" && waitsFor != "ContainerCreating";
        // A sidecar is one too, and is ended when the pod is.
        const bool isSidecar = namedIn(pod["spec"]["initContainers"], init["name"].text()).has("restartPolicy");
        if (isStuck || (!isSidecar && init["state"]["terminated"]["exitCode"].integer().value_or(0) != 0))
            return init;
    }
    return none;
}

PendingReason pendingReasonOf(JsonView pod, JsonView container)
{
    const JsonView status = pod["status"];
    if (status["reason"].text() == "Evicted")
        return {"evicted", status["message"].text(), true};
    if (status["reason"].text() == "DeadlineExceeded")
        return {"out of time", status["message"].text(), true};
    if (status["phase"].text() == "Failed" && !status["reason"].text().empty())
        return {"refused by its node", status["message"].text(), true};
    for (const JsonView condition : status["conditions"].items()) {
        const std::string message = condition["message"].text();
        if (condition["type"].text() == "PodScheduled" && condition["reason"].text() == "Unschedulable")
            return contains(lowercase(message), "persistentvolume") ? PendingReason{"no volume", message, false, true}
                                                                    : PendingReason{"no node fits", message};
        if (condition["type"].text() == "DisruptionTarget" && condition["status"].text() == "True")
            return {condition["reason"].text() == "PreemptionByScheduler" ? "preempted" : "evicted", message, true};
    }

    static const std::map<std::string, std::string> words = {{"ErrImagePull", "image not pulled"},
                                                             {"ImagePullBackOff", "image not pulled"},
                                                             {"ErrImageNeverPull", "image missing"},
                                                             {"InvalidImageName", "bad image name"},
                                                             {"CreateContainerConfigError", "bad configuration"},
                                                             {"CreateContainerError", "cannot be made"},
                                                             {"RunContainerError", "cannot start"},
                                                             {"CrashLoopBackOff", "keeps crashing"}};
    if (const JsonView init = failingInitContainerOf(pod); !init.isNull()) {
        const std::string reason = init["state"]["waiting"]["reason"].text();
        return {"init failed",
                fmt::format("Its init container {}: {}.", init["name"].text(),
                            words.contains(reason) ? words.at(reason) : "it ended in failure"),
                true};
    }
    const JsonView own = statusOf(pod, container);
    const JsonView waiting = own["state"]["waiting"];
    if (!words.contains(waiting["reason"].text()))
        return {{}, own["state"]["terminated"]["message"].text()};
    const std::string lastWords = own["lastState"]["terminated"]["message"].text();
    const bool ranOut = own["lastState"]["terminated"]["reason"].text() == "OOMKilled";
    return {ranOut ? "out of memory" : words.at(waiting["reason"].text()),
            lastWords.empty() ? waiting["message"].text() : lastWords, true};
}

std::optional<double> quantityIn(JsonView value)
{
    static const std::map<std::string_view, double> units = {
        {"", 1},     {"n", 1e-9}, {"u", 1e-6},    {"m", 1e-3},    {"k", 1e3},     {"M", 1e6},     {"G", 1e9},
        {"T", 1e12}, {"P", 1e15}, {"Ki", 0x1p10}, {"Mi", 0x1p20}, {"Gi", 0x1p30}, {"Ti", 0x1p40}, {"Pi", 0x1p50}};
    const std::string text = value.text();
    double number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    const auto unit = units.find(std::string_view(end, text.data() + text.size()));
    if (error != std::errc() || unit == units.end() || !(number >= 0 && number * unit->second < 1e18))
        return std::nullopt;
    return number * unit->second;
}

ActivityEvent activityOfEvent(JsonView event, const SessionInfo &session)
{
    const std::string reason = event["reason"].text();
    const bool isPlain = reason == "Created" || reason == "Started";
    ActivityEvent activity = activityOf(session, ActivityKind::Lifecycle, Actor::Host,
                                        isPlain ? reason : reason + ": " + event["message"].text());
    for (const JsonView time : {event["metadata"]["creationTimestamp"], event["eventTime"], event["lastTimestamp"],
                                event["series"]["lastObservedTime"]})
        activity.at = parseTimestamp(time.text()).value_or(activity.at);
    // The kubelet gives whole seconds. With its fraction, the scheduler's event would come after those that it caused.
    activity.at = std::chrono::floor<std::chrono::seconds>(activity.at);
    activity.key = fmt::format("{}#{}", event["metadata"]["uid"].text(),
                               event["series"]["count"].integer().value_or(event["count"].integer().value_or(1)));
    return activity;
}

} // namespace sandpiper::kubernetes
