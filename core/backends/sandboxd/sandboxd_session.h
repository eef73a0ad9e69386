#pragma once

#include "core/backends/sandboxd/server.h"

namespace sandpiper::sandboxd {

[[nodiscard]] std::unique_ptr<Session> openSandboxdSession(std::shared_ptr<Server> server, const SessionInfo &info);

} // namespace sandpiper::sandboxd
