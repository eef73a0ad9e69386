#pragma once

#include "core/backends/engine/containers/container.h"

namespace sandpiper::engine {

/// Returns the parent of the observers' folders, of which each container that can be observed has one.
[[nodiscard]] std::string observersFolderOf(const Engine &engine);

/// Adds the mount for an observer to a request to create a container. Returns the observer's new folder.
[[nodiscard]] Result<std::string> addObserver(Json &request, const Engine &engine);
/// Returns the folder of the container's observer, or an empty string unless this user's Sandpiper gave it one.
[[nodiscard]] std::string observerFolderOf(const Container &container, const Engine &engine);

} // namespace sandpiper::engine
