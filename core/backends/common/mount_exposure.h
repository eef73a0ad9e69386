#pragma once

#include "core/model/sessions/session.h"

namespace sandpiper {

/// What a sandbox gains by having this path of its host, judged by the path alone. Nothing for an ordinary folder.
[[nodiscard]] std::optional<Exposure> exposureByMounting(const std::string &hostPath, bool isWritable);

/// The same for capabilities that it is given, and for the container runtime's usual ones if it keeps those.
[[nodiscard]] std::vector<Exposure> exposuresByCapabilities(const std::vector<std::string> &added, bool keepsUsual);

} // namespace sandpiper
