#pragma once

#include "core/base/formats/json.h"
#include "core/model/hosts/images.h"

/// How a runtime is built. `base` is the engine's description of its base image.
namespace sandpiper::engine {

constexpr std::string_view runtimeRepository = "localhost/sandpiper-runtime:";

/// A Dockerfile in which no shell reads a package's name.
[[nodiscard]] std::string recipeOf(const Runtime &runtime, JsonView base);

/// Changes with the recipe and with the base's contents, and with nothing else.
[[nodiscard]] std::string tagOf(const Runtime &runtime, JsonView base);

} // namespace sandpiper::engine
