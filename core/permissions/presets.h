#pragma once

#include "core/permissions/ruleset.h"

namespace sandpiper {

/// The last is our own, and the others are pydantic-ai-backend's.
inline constexpr std::array presetNames = {"default", "permissive", "readonly", "strict", "hardened"};

[[nodiscard]] Result<Ruleset> presetNamed(std::string_view name);

} // namespace sandpiper
