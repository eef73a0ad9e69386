#pragma once

#include "core/backends/engine/engine.h"
#include "core/model/hosts/host.h"
#include "core/model/hosts/images.h"

namespace sandpiper::engine {

[[nodiscard]] std::unique_ptr<Session> openContainer(std::shared_ptr<Engine> engine, const SessionInfo &info);

/// Creates a container and starts it, or leaves nothing behind. `beforeStart` is given its id.
[[nodiscard]] Result<SessionInfo> runContainer(const std::shared_ptr<Engine> &engine, const std::string &name,
                                               Json settings, const Call &call,
                                               const std::function<Result<void>(const std::string &)> &beforeStart = {},
                                               const std::optional<Provision> &provision = std::nullopt,
                                               bool isObserved = false);

} // namespace sandpiper::engine
