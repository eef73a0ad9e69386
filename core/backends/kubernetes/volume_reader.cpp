#include "core/backends/kubernetes/volume_reader.h"

#include "core/backends/kubernetes/pod_facts.h"
#include "core/backends/kubernetes/pod_maker.h"
#include "core/base/text.h"

#include <fmt/format.h>

namespace sandpiper::kubernetes {
namespace {

constexpr std::string_view readerSuffix = "-volume-reader";

Json readerPodFor(const SessionInfo &sandbox, JsonView pod, JsonView owner)
{
    const JsonView original = containerOf(pod, {});
    Json security = {
        {"allowPrivilegeEscalation", false}, {"readOnlyRootFilesystem", true}, {"capabilities", {{"drop", {"ALL"}}}}};
    for (const char *key : {"runAsUser", "runAsGroup", "runAsNonRoot", "seccompProfile", "seLinuxOptions"}) {
        for (const JsonView given : {pod["spec"]["securityContext"][key], original["securityContext"][key]}) {
            if (!given.isNull())
                security[key] = given.copy();
        }
    }
    // Root needs this to read other users' files.
    if (JsonView(security)["runAsUser"].integer().value_or(0) == 0 && !JsonView(security)["runAsNonRoot"].isTrue())
        security["capabilities"]["add"] = {"DAC_OVERRIDE"};
    Json container = {
        {"name", sandboxContainer},
        {"image", original["image"].text()},
        {"imagePullPolicy", "IfNotPresent"},
        {"command", idleCommand()},
        {"securityContext", security},
        {"resources",
         {{"limits", {{"memory", "256Mi"}, {"cpu", "1"}}}, {"requests", {{"memory", "16Mi"}, {"cpu", "10m"}}}}}};
    Json spec = {{"restartPolicy", "Never"},
                 {"activeDeadlineSeconds", volumeReaderLifetime / 1s},
                 {"automountServiceAccountToken", false},
                 {"enableServiceLinks", false}};
    for (const char *key : {"runtimeClassName", "nodeSelector", "tolerations", "imagePullSecrets"}) {
        if (!pod["spec"][key].isNull())
            spec[key] = pod["spec"][key].copy();
    }

    for (const JsonView volume : pod["spec"]["volumes"].items()) {
        if (!volume.has("persistentVolumeClaim"))
            continue;
        const std::string name = volume["name"].text();
        spec["volumes"].push_back(
            {{"name", name},
             {"persistentVolumeClaim",
              {{"claimName", volume["persistentVolumeClaim"]["claimName"].text()}, {"readOnly", true}}}});
        for (const JsonView mount : original["volumeMounts"].items()) {
            if (mount["name"].text() == name)
                container["volumeMounts"].push_back({{"name", name},
                                                     {"mountPath", mount["mountPath"].text()},
                                                     {"subPath", mount["subPath"].text()},
                                                     {"readOnly", true}});
        }
    }
    spec["containers"] = Json::array({container});
    const Json reference = {{"apiVersion", owner["apiVersion"].text()},
                            {"kind", owner["kind"].text()},
                            {"name", owner["metadata"]["name"].text()},
                            {"uid", owner["metadata"]["uid"].text()}};
    return {{"apiVersion", "v1"},
            {"kind", "Pod"},
            {"metadata",
             {{"name", readerNameOf(sandbox.name)},
              {"labels", {{readerLabel, readerOf(sandbox).id}}},
              {"ownerReferences", Json::array({reference})}}},
            {"spec", spec}};
}

} // namespace

std::string readerNameOf(const std::string &sandboxName)
{
    return sandboxName + std::string(readerSuffix);
}

std::string sandboxReadBy(const std::string &podName)
{
    return podName.ends_with(readerSuffix) ? podName.substr(0, podName.size() - readerSuffix.size()) : "";
}

SessionInfo readerOf(const SessionInfo &sandbox)
{
    return {.host = sandbox.host,
            .id = "reader-" + fingerprint(sandbox.id),
            .name = readerNameOf(sandbox.name),
            .workDir = sandbox.workDir};
}

Result<void> startReader(Cluster &cluster, const SessionInfo &sandbox, const Json &pod, JsonView owner,
                         const Call &call)
{
    SP_TRY(removeReader(cluster, sandbox, call));
    return runPod(cluster, readerPodFor(sandbox, pod, owner), call).map([](const Json &) {});
}

Result<void> removeReader(Cluster &cluster, const SessionInfo &sandbox, const Call &call)
{
    const Result<Json> reader = fetchPod(cluster, readerOf(sandbox), call);
    if (failedWith(reader, ErrorKind::NotFound))
        return {};
    return reader.and_then([&](const Json &pod) { return removePod(cluster, pod, 1s, call); });
}

} // namespace sandpiper::kubernetes
