#pragma once

#include "core/base/formats/json.h"
#include "core/model/hosts/host_config.h"

namespace sandpiper {

// Hosts as they are listed in hosts.json and in an export. Include this from source files only, like json.h.

/// `file` names the list in errors.
[[nodiscard]] Result<std::vector<HostConfig>> hostsFromJson(const std::vector<Json> &entries, const std::string &file);
[[nodiscard]] Json hostsAsJson(const std::vector<HostConfig> &hosts);

} // namespace sandpiper
