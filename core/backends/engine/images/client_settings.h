#pragma once

#include "core/base/call.h"
#include "core/base/system/environment.h"

#include <map>

namespace sandpiper::engine {

// What the docker and podman commands send with a request, from the user's own settings. An engine keeps none of it.

/// Returns the folder that has Docker's config.json and contexts.
[[nodiscard]] std::string dockerFolder(const Environment &environment);

/// Returns the value of X-Registry-Auth for the image's own registry, or an empty string if the user has no log-in
/// there.
[[nodiscard]] Result<std::string> registryLoginFor(const std::string &image, bool isPodman,
                                                   const Environment &environment, const Call &call);

/// Returns the proxy variables for a build on the engine at `url`.
[[nodiscard]] std::map<std::string, std::string> buildProxiesFor(const std::string &url,
                                                                 const Environment &environment);

} // namespace sandpiper::engine
