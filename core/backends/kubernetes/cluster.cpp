#include "core/backends/kubernetes/cluster.h"

#include "core/backends/kubernetes/pod_facts.h"
#include "core/base/text.h"

namespace sandpiper::kubernetes {

Result<std::string> learnVersion(Cluster &cluster, const Call &call)
{
    const Json answer = SP_TRY(cluster.api.get("/version", call));
    std::string version = JsonView(answer)["gitVersion"].text();
    const std::vector<std::string> numbers = split(version, '.');
    if (numbers.size() < 2)
        return fail(ErrorKind::Malformed, "What answers at this address is not Kubernetes.");
    constexpr int firstWithNewExec = 30;
    if (numbers[0] == "v1" && parseInteger<int>(numbers[1]) < firstWithNewExec)
        cluster.speaksOldExec = true;
    cluster.isVersionKnown = true;
    return version;
}

Result<void> learnExecProtocol(Cluster &cluster, const Call &call)
{
    return cluster.isVersionKnown ? Result<void>() : learnVersion(cluster, call).map([](const std::string &) {});
}

Result<Json> fetchPod(Cluster &cluster, const SessionInfo &session, const Call &call)
{
    Result<Json> pod = cluster.api.get(podsPath + "/" + urlEscaped(podNameOf(session)), call);
    if (failedWith(pod, ErrorKind::NotFound) && session.isAbleTo(Ability::Start))
        return fail(ErrorKind::NotFound, printable(session.name) + " is stopped, and has no pod.", {},
                    "Start it first.");
    if (failedWith(pod, ErrorKind::NotFound) || (pod && idOfPod(*pod) != session.id.substr(0, session.id.find(':'))))
        return fail(ErrorKind::NotFound, "The pod " + printable(podNameOf(session)) + " is gone.");
    return pod;
}

} // namespace sandpiper::kubernetes
