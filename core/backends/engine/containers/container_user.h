#pragma once

#include "core/backends/engine/containers/container.h"
#include "core/backends/engine/containers/container_settings.h"

namespace sandpiper::engine {

/// Lets the user of a new container write to its workspace and to a home folder, as far as the image's tools allow.
void prepareForUser(const std::shared_ptr<Engine> &engine, const SessionInfo &made, const ContainerSettings &settings,
                    const Call &call);

} // namespace sandpiper::engine
