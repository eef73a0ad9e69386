#pragma once

#include "core/base/system/environment.h"
#include "core/gateway/network_store.h"
#include "core/model/sessions/session.h"

/// A sandbox with a gateway has no network of its own. Its programs reach a Proxy, which runs on this computer for as
/// long as the sandbox does.
namespace sandpiper::gateway {

/// Returns a sandbox's environment variables, with those that point its programs at the proxy.
[[nodiscard]] std::map<std::string, std::string> withVariables(std::map<std::string, std::string> own);

/// Fills the folder that the sandbox mounts at door::folder, unless that is done. Its parent must be private.
[[nodiscard]] Result<void> prepare(const std::string &folder);

/// Prepares the folder and starts the gateway, which uses the proxies that `environment` names. Call it just before
/// each start of the sandbox. The gateway exits by itself if the sandbox does not start.
[[nodiscard]] Result<void> launch(const Settings &settings, const SessionInfo &session, const Environment &environment);

/// Saves a change and, if the gateway is running, waits until it is in force there.
[[nodiscard]] Result<void> changeRules(const Settings &settings, const NetworkChange &change, const Call &call);
/// Cuts or restores the network, reads the rules back, and returns a sentence on what the gateway does now.
[[nodiscard]] Result<std::string> setCut(const Settings &settings, bool isCut, const Call &call);

/// Returns the rules to show. If they cannot be read, the gateway refuses everything, so they show as cut.
[[nodiscard]] NetworkRules rulesInForce(const Settings &settings);

/// Describes the gateway's state, for the Overview of a running sandbox.
[[nodiscard]] Fact stateOf(const std::string &folder);

/// Deletes the gateway's folders.
[[nodiscard]] Result<void> remove(const std::string &folder);

} // namespace sandpiper::gateway
