#pragma once

#include "core/permissions/ruleset.h"

namespace sandpiper {

/// The four in the middle are pydantic-ai-backend's, and the others are our own.
inline constexpr std::array presetNames = {"coding",   "supervised", "default", "permissive",
                                           "readonly", "strict",     "hardened"};

[[nodiscard]] Result<Ruleset> presetNamed(std::string_view name);

} // namespace sandpiper
