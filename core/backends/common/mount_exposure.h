#pragma once

#include "core/model/sessions/session.h"

namespace sandpiper {

/// Returns the exposure caused by mounting this host path, judged by the path alone, or nullopt for an ordinary folder.
[[nodiscard]] std::optional<Exposure> exposureByMounting(const std::string &hostPath, bool isWritable);

/// Returns the exposures caused by the added capabilities and, if `keepsUsual`, by the container runtime's default
/// ones.
[[nodiscard]] std::vector<Exposure> exposuresByCapabilities(const std::vector<std::string> &added, bool keepsUsual);

} // namespace sandpiper
