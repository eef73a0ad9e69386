#pragma once

#include "core/backends/engine/containers/container.h"

/// The gateway of a container that has an allowlist. The list is a label, and so lasts as long as the container.
namespace sandpiper::engine {

constexpr const char *allowlistLabel = "sandpiper.allowlist";

/// Holds a folder for each of this engine's containers that has a gateway.
[[nodiscard]] std::string gatewaysFolderOf(const Engine &engine);

/// If a request to create a container has that label, adds what leads to a gateway. Gives the folder made for it.
[[nodiscard]] Result<std::optional<std::string>> addGateway(Json &request, const Engine &engine);

/// Nothing unless this user's Sandpiper made it: an image can bring any label with it.
[[nodiscard]] std::optional<std::string> gatewayFolderOf(const Container &container, const Engine &engine);

/// These two do nothing for a container that has none.
[[nodiscard]] Result<void> launchGatewayOf(const Container &container, const Engine &engine);
void removeGatewayOf(const Container &container, const Engine &engine);

} // namespace sandpiper::engine
