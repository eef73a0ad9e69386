#pragma once

#include "core/model/session.h"

namespace sandpiper {

/// What a sandbox gains by having this path of its host, judged by the path alone. Nothing for an ordinary folder.
[[nodiscard]] std::optional<Exposure> exposureByMounting(const std::string &hostPath, bool isWritable);

} // namespace sandpiper
