#pragma once

#include "core/agent/guarded_workspace.h"
#include "core/base/formats/json.h"

namespace sandpiper::service {

/// One request to an exact route.
struct ExactUse
{
    GuardedWorkspace &workspace;
    Files &files;
    const std::vector<std::string> &paths;
    JsonView body;
    size_t maxReadBytes = 0;

    [[nodiscard]] const std::string &file() const { return paths.front(); }
};

} // namespace sandpiper::service
