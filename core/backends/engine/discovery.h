#pragma once

#include "core/base/system/environment.h"
#include "core/model/hosts/host_config.h"

namespace sandpiper::engine {

/// The engine that the docker command would use, as "docker", and this user's Podman, as "podman". Reads files only.
/// `systemRun` is where the machine's own sockets are.
[[nodiscard]] std::vector<FoundHost> findEngines(const Environment &environment,
                                                 const std::string &systemRun = "/var/run");

/// Every named Docker context.
[[nodiscard]] std::vector<FoundHost> dockerContexts(const Environment &environment);

} // namespace sandpiper::engine
