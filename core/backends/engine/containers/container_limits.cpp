#include "core/backends/engine/containers/container_limits.h"

#include "core/backends/engine/containers/container.h"

#include <cmath>

namespace sandpiper::engine {

Result<void> changeContainerLimits(EngineClient &client, const std::string &id, const ResourceLimits &wanted,
                                   const Call &call)
{
    const Container before = SP_TRY(Container::inspect(client, id, call));
    const ResourceLimits former = before.details().limits.value();
    if ((former.memory && !wanted.memory) || (former.cpus && !wanted.cpus))
        return fail(ErrorKind::Unsupported, "An engine cannot remove a memory or CPU limit.", {},
                    "Raise the limit instead.");

    Json request = {{"PidsLimit", wanted.processes.value_or(-1)}};
    if (wanted.memory)
        request.update({{"Memory", *wanted.memory}, {"MemorySwap", *wanted.memory}});
    // Podman takes a missing restart policy for none.
    const JsonView settings = JsonView(before.description())["HostConfig"];
    const bool isPodman = SP_TRY(client.version(call)).isPodman;
    if (isPodman)
        request["RestartPolicy"] = settings["RestartPolicy"].copy();
    // Docker refuses to have the limit in both of its forms, and Podman reads only the quota.
    constexpr int period = 100'000;
    if (wanted.cpus && (isPodman || settings["CpuQuota"].integer() > 0))
        request.update({{"CpuPeriod", period}, {"CpuQuota", std::llround(*wanted.cpus * period)}});
    else if (wanted.cpus)
        request["NanoCpus"] = std::llround(*wanted.cpus * 1e9);
    const Result<Json> answer = client.post("/containers/" + urlEscaped(id) + "/update", request, call);
    if (failedWith(answer, ErrorKind::NotFound))
        return fail(ErrorKind::Unsupported, "This engine cannot change a container's limits.", {},
                    "Podman supports this from version 5.1.");
    SP_TRY(answer);

    const ResourceLimits actual = SP_TRY(Container::inspect(client, id, call)).details().limits.value();
    if (actual.memory != wanted.memory || actual.processes != wanted.processes
        || std::abs(actual.cpus.value_or(0) - wanted.cpus.value_or(0)) > 1e-4)
        return fail(ErrorKind::Failed, "The engine accepted the change, but now reports " + actual.text() + ".");
    return {};
}

} // namespace sandpiper::engine
