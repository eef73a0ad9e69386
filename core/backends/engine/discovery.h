#pragma once

#include "core/base/environment.h"
#include "core/model/host_config.h"

namespace sandpiper {

/// The engine that the docker command would use, as "docker", and this user's Podman, as "podman". Reads files only.
/// `systemRun` is where the machine's own sockets are.
[[nodiscard]] std::vector<FoundHost> findEngines(const Environment &environment,
                                                 const std::string &systemRun = "/var/run");

/// Every named Docker context.
[[nodiscard]] std::vector<FoundHost> dockerContexts(const Environment &environment);

} // namespace sandpiper
