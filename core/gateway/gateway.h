#pragma once

#include "core/base/system/environment.h"
#include "core/model/sessions/session.h"

/// A sandbox with a gateway has no network of its own. Its programs reach a Proxy, which runs on this computer for as
/// long as the sandbox does.
namespace sandpiper::gateway {

/// What sends a sandbox's programs to the proxy.
[[nodiscard]] std::map<std::string, std::string> variables();

/// Fills the folder that the sandbox mounts at door::folder, unless that is done. Its parent must be private.
[[nodiscard]] Result<void> prepare(const std::string &folder);

/// Call it just before the sandbox starts, each time. It prepares the folder too, and ends by itself if the sandbox
/// does not.
[[nodiscard]] Result<void> launch(const std::string &folder, const SessionInfo &session, const NetworkAccess &access,
                                  const Folders &own);

/// For the Overview of a sandbox that is running.
[[nodiscard]] Fact stateOf(const std::string &folder);

} // namespace sandpiper::gateway
