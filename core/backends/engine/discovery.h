#pragma once

#include "core/base/system/environment.h"
#include "core/model/hosts/host_config.h"

namespace sandpiper::engine {

/// Finds the engine that the docker command would use, as "docker", and this user's Podman, as "podman". Reads files
/// only. `systemRun` is the folder of the machine's own sockets.
[[nodiscard]] std::vector<FoundHost> findEngines(const Environment &environment,
                                                 const std::string &systemRun = "/var/run");

/// Returns every named Docker context.
[[nodiscard]] std::vector<FoundHost> dockerContexts(const Environment &environment);

} // namespace sandpiper::engine
