#pragma once

#include "core/permissions/ruleset.h"

namespace sandpiper {

/// pydantic-ai-backend's "default", "permissive", "readonly" and "strict", or our own "hardened".
[[nodiscard]] Result<Ruleset> presetNamed(std::string_view name);

} // namespace sandpiper
