#include "core/backends/kubernetes/pod_exposures.h"

#include "core/backends/common/mount_exposure.h"
#include "core/backends/kubernetes/pod_facts.h"
#include "core/base/text.h"

#include <algorithm>

namespace sandpiper::kubernetes {
namespace {

void addPodPrivileges(std::vector<Exposure> &found, JsonView pod, JsonView container)
{
    const JsonView own = container["securityContext"];
    const auto setting = [&](const char *key) {
        return own[key].isNull() ? pod["spec"]["securityContext"][key] : own[key];
    };
    // With no user named it is the image's, which the cluster does not tell. Most are root.
    const std::optional<std::int64_t> user = setting("runAsUser").integer();
    const bool isRoot = user ? *user == 0 : !setting("runAsNonRoot").isTrue();
    if (isRoot)
        found.push_back({Exposure::Root, user ? "" : ", unless its image names another user"});
    if (own["privileged"].isTrue()) {
        found.push_back({Exposure::Privileged});
        return;
    }

    const bool dropsAll = contains(lowercase(joined(own["capabilities"]["drop"].texts(), " ")) + " ", "all ");
    std::ranges::copy(exposuresByCapabilities(own["capabilities"]["add"].texts(), isRoot && !dropsAll),
                      std::back_inserter(found));
    if (setting("seccompProfile")["type"].text() == "Unconfined")
        found.push_back({Exposure::Unconfined, "seccomp"});
    if (setting("appArmorProfile")["type"].text() == "Unconfined")
        found.push_back({Exposure::Unconfined, "apparmor"});
    if (own["allowPrivilegeEscalation"].isNull() || own["allowPrivilegeEscalation"].isTrue())
        found.push_back({Exposure::GainsPrivileges});
}

} // namespace

std::vector<Exposure> exposuresOf(JsonView pod, JsonView container, const std::vector<Mount> &mounts)
{
    const JsonView spec = pod["spec"];
    std::vector<Exposure> found;
    addPodPrivileges(found, pod, container);
    for (const Mount &mount : mounts) {
        if (const auto exposure =
                mount.kind == "hostPath" ? exposureByMounting(mount.source, mount.writable) : std::nullopt)
            found.push_back(*exposure);
        if (mount.target == "/var/run/secrets/kubernetes.io/serviceaccount")
            found.push_back({Exposure::ClusterToken, spec["serviceAccountName"].text()});
    }
    if (spec["hostPID"].isTrue())
        found.push_back({Exposure::HostProcesses, "the node's processes"});
    if (spec["hostIPC"].isTrue())
        found.push_back({Exposure::HostProcesses, "the node's memory segments"});
    if (!limitsOf(pod, container).memory)
        found.push_back({Exposure::NoMemoryLimit});
    if (spec["hostNetwork"].isTrue())
        found.push_back({Exposure::HostNetwork});
    else
        found.push_back({Exposure::OpenNetwork,
                         wantsNoNetwork(pod)
                             ? "the cluster's network, unless the cluster enforces its NetworkPolicy; Verify tests this"
                             : "the cluster's network, as far as NetworkPolicies allow"});
    std::ranges::sort(found);
    return found;
}

bool wantsNoNetwork(JsonView pod)
{
    return pod["metadata"]["labels"][networkLabel].text() == "none";
}

} // namespace sandpiper::kubernetes
