#include "core/backends/kubernetes/pod_examination.h"

#include "core/backends/kubernetes/pod_commands.h"
#include "core/backends/kubernetes/pod_exposures.h"
#include "core/backends/kubernetes/pod_facts.h"
#include "core/backends/kubernetes/pod_maker.h"

#include <fmt/format.h>

namespace sandpiper::kubernetes {
namespace {

// These scripts use whichever suitable program the image has. $1 is the address; both end with 127 if it has none.
constexpr const char *podListenScript =
    R"sh(mkdir -p /dev/shm/probe && cd /dev/shm/probe && echo reached >mark || exit 1
if command -v python3; then python3 -m http.server 8765 & elif command -v httpd; then httpd -f -p 8765 & else exit 127; fi >/dev/null 2>&1 </dev/null
sleep 1)sh";
constexpr const char *podKnockScript = R"sh(
command -v python3 >/dev/null && exec python3 -c "import sys, urllib.request as u
print(u.build_opener(u.ProxyHandler({})).open(sys.argv[1], timeout=3).read())" "$1"
exec wget -q -O - "$1")sh";

void copyKeys(const Json &from, Json &to, std::initializer_list<const char *> keys)
{
    for (const char *key : keys) {
        if (from.contains(key))
            to[key] = from[key];
    }
}

/// Leaves out the pod's labels, by which a Service or a controller would take the probe sandbox for one of its own.
Json probePodOf(const Json &pod, const SessionInfo &session, bool keepsPolicy)
{
    const Json spec = pod.value("spec", Json::object());
    Json container = {{"name", sandboxContainer}, {"command", idleCommand()}, {"imagePullPolicy", "IfNotPresent"}};
    // The pod ends by itself, even if Sandpiper is killed meanwhile.
    Json kept = {{"restartPolicy", "Never"},
                 {"activeDeadlineSeconds", 300},
                 {"automountServiceAccountToken", false},
                 {"enableServiceLinks", false}};
    copyKeys(containerOf(pod, session).copy(), container, {"image", "securityContext", "resources"});
    copyKeys(spec, kept,
             {"securityContext", "runtimeClassName", "hostNetwork", "hostPID", "hostIPC", "hostUsers", "nodeSelector",
              "tolerations", "imagePullSecrets", "resources"});
    for (const Fact &variable : detailsOf(pod, containerOf(pod, session)).environment) {
        if (variable.name == "HOME")
            container["env"].push_back({{"name", variable.name}, {"value", variable.value}});
    }
    for (const Json &volume : spec.value("volumes", Json::array())) {
        for (const JsonView mount : containerOf(pod, session)["volumeMounts"].items()) {
            if (!volume.contains("emptyDir") || JsonView(volume)["name"].text() != mount["name"].text())
                continue;
            const std::string name = fmt::format("volume-{}", kept["volumes"].size());
            kept["volumes"].push_back({{"name", name}, {"emptyDir", volume["emptyDir"]}});
            container["volumeMounts"].push_back({{"name", name}, {"mountPath", mount["mountPath"].text()}});
        }
    }
    kept["containers"] = Json::array({container});
    Json labels = {{sandboxLabel, randomHex(12)}};
    if (keepsPolicy && wantsNoNetwork(pod))
        labels[networkLabel] = "none";
    return {{"apiVersion", "v1"},
            {"kind", "Pod"},
            {"metadata", {{"name", throwAwayName()}, {"labels", labels}}},
            {"spec", kept}};
}

/// A probe sandbox with no network policy, for as long as this lives.
class ControlPod
{
public:
    ControlPod(const std::shared_ptr<Cluster> &cluster, Json running)
        : pod(std::move(running))
        , commands(cluster, sessionsOfPod(pod, *cluster).front())
        , m_cluster(*cluster)
    {}
    ControlPod(const ControlPod &) = delete;
    ~ControlPod() { ignoreFailure(removePod(m_cluster, pod, 1s, Call().within(ApiClient::requestTimeout))); }

    const Json pod;
    PodCommands commands;

private:
    Cluster &m_cluster;
};

Result<bool> reaches(Commands &from, const std::string &address, const Call &call)
{
    TruncatingSink answer{kibibyte};
    const std::string url =
        fmt::format(fmt::runtime(contains(address, ":") ? "http://[{}]:8765/mark" : "http://{}:8765/mark"), address);
    SP_TRY(from.run({.argv = {"sh", "-c", podKnockScript, "sh", url},
                     .description = "Probe: the network",
                     .needsWorkDir = false,
                     .timeout = 4s,
                     .output = answer.sink()},
                    call));
    return contains(answer.bytes, "reached");
}

} // namespace

PodExamination::PodExamination(std::shared_ptr<Cluster> cluster, const SessionInfo &session)
    : m_cluster(std::move(cluster))
    , m_session(session)
{}

Result<Declaration> PodExamination::declaration(const Call &call)
{
    const Json pod = SP_TRY(fetchPod(*m_cluster, m_session, call));
    const JsonView container = containerOf(pod, m_session);
    const SessionDetails details = detailsOf(pod, container);
    return Declaration{fmt::format("Kubernetes {}; image {}", printable(SP_TRY(learnVersion(*m_cluster, call))),
                                   printable(container["image"].text())),
                       limitsOf(pod, container), details.mounts, details.environment,
                       exposuresOf(pod, container, details.mounts)};
}

Result<SessionInfo> PodExamination::makeProbeSandbox(const std::string &, const Call &call)
{
    const Json probeSandbox =
        SP_TRY(runPod(*m_cluster, probePodOf(SP_TRY(fetchPod(*m_cluster, m_session, call)), m_session, true), call));
    return sessionsOfPod(probeSandbox, *m_cluster).front();
}

Result<std::optional<NetworkTrial>> PodExamination::tryNetwork(Commands &probeSandbox, const Call &call)
{
    const Json pod = SP_TRY(fetchPod(*m_cluster, m_session, call));
    if (JsonView(pod)["spec"]["hostNetwork"].isTrue())
        return NetworkTrial{false, "It has its node's network."};
    if (!wantsNoNetwork(pod) && JsonView(pod)["metadata"]["labels"].has(sandboxLabel))
        return NetworkTrial{false, "It was made with a network."};
    if (!wantsNoNetwork(pod))
        return fail(ErrorKind::Unsupported,
                    "NetworkPolicies select the pod by its labels, which cannot be copied to a probe sandbox.");

    ControlPod listener(m_cluster, SP_TRY(runPod(*m_cluster, probePodOf(pod, m_session, false), call)));
    if (SP_TRY(
            listener.commands.run({.argv = {"sh", "-c", podListenScript}, .needsWorkDir = false, .timeout = 10s}, call))
            .exitCode
        != 0)
        return fail(ErrorKind::Unsupported, "The image has neither python3 nor httpd to listen with.");
    const std::string address = JsonView(listener.pod)["status"]["podIP"].text();
    if (SP_TRY(reaches(probeSandbox, address, call)))
        return NetworkTrial{false, "The probe sandbox reached another pod, at " + printable(address)
                                       + ": this cluster does not enforce its NetworkPolicy."};

    ControlPod control(m_cluster, SP_TRY(runPod(*m_cluster, probePodOf(pod, m_session, false), call)));
    if (!SP_TRY(reaches(control.commands, address, call)))
        return fail(
            ErrorKind::Failed,
            "The probe sandbox did not reach another pod, but neither did a control pod with no NetworkPolicy.");
    // The listener may only have been slow to start.
    if (SP_TRY(reaches(probeSandbox, address, call)))
        return NetworkTrial{false,
                            "The probe sandbox reached another pod: this cluster does not enforce its NetworkPolicy."};
    return NetworkTrial{true, "The probe sandbox could not reach another pod, although a control pod could. It can "
                              "still reach its own node."};
}

} // namespace sandpiper::kubernetes
