#pragma once

#include "core/backends/engine/containers/container.h"
#include "core/gateway/network_store.h"
#include "core/model/hosts/host.h"

/// The gateway of a container that has an allowlist. The list is a label, and so lasts as long as the container.
namespace sandpiper::engine {

constexpr const char *allowlistLabel = "sandpiper.allowlist";

/// The user's folder, for a container that has a Provision.
constexpr const char *projectLabel = "sandpiper.project";

/// As an entry of that label, this means that other places are asked about.
constexpr const char *askEntry = "?";

/// Returns the parent of the gateway folders, of which each container with a gateway has one.
[[nodiscard]] std::string gatewaysFolderOf(const Engine &engine);

/// If a request to create a container has the allowlist label, adds the settings for a gateway. Returns the gateway's
/// new folder. What is provided is moved into the gateway's private folder, and so lasts as long as the container.
[[nodiscard]] Result<std::optional<std::string>> addGateway(Json &request, const Engine &engine,
                                                            const std::optional<Provision> &provision);

/// Returns the container's gateway, or nullopt unless this user's Sandpiper made it: an image can carry any label.
[[nodiscard]] std::optional<gateway::Settings> gatewayOf(const Container &container, const Engine &engine);

/// Returns what the container may reach now. For another user's container, that is known only as of its creation.
[[nodiscard]] NetworkRules networkRulesOf(const Container &container, const std::optional<gateway::Settings> &gateway);

/// These two do nothing for a container that has no gateway.
[[nodiscard]] Result<void> launchGatewayOf(const Container &container, const Engine &engine);
void removeGatewayOf(const Container &container, const Engine &engine);

} // namespace sandpiper::engine
