#pragma once

#include "core/base/formats/json.h"
#include "core/model/hosts/images.h"

/// How a runtime is built. `base` is the engine's description of its base image.
namespace sandpiper::engine {

constexpr std::string_view runtimeRepository = "localhost/sandpiper-runtime:";

/// Returns a Dockerfile in which no shell reads a package's name.
[[nodiscard]] std::string recipeOf(const Runtime &runtime, JsonView base);

/// Returns the image's tag, which depends only on the recipe and the base image's contents.
[[nodiscard]] std::string tagOf(const Runtime &runtime, JsonView base);

} // namespace sandpiper::engine
