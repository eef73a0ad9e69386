#pragma once

#include "core/base/system/environment.h"
#include "core/model/sessions/session.h"

/// A sandbox with a gateway has no network of its own. Its programs reach a Proxy, which runs on this computer for as
/// long as the sandbox does.
namespace sandpiper::gateway {

/// Returns the environment variables that point a sandbox's programs at the proxy.
[[nodiscard]] std::map<std::string, std::string> variables();

/// Fills the folder that the sandbox mounts at door::folder, unless that is done. Its parent must be private.
[[nodiscard]] Result<void> prepare(const std::string &folder);

/// Prepares the folder and starts the gateway. Call it just before each start of the sandbox. The gateway exits by
/// itself if the sandbox does not start.
[[nodiscard]] Result<void> launch(const std::string &folder, const SessionInfo &session, const NetworkAccess &access,
                                  const Folders &own);

/// Describes the gateway's state, for the Overview of a running sandbox.
[[nodiscard]] Fact stateOf(const std::string &folder);

} // namespace sandpiper::gateway
