#pragma once

#include "core/permissions/ruleset.h"

/// Rulesets in pydantic-ai-backend's JSON shape.
namespace sandpiper {

/// An unknown key is an error, so that a misspelt "rules" does not allow everything.
[[nodiscard]] Result<Ruleset> readRuleset(const std::string &file);

[[nodiscard]] std::string rulesetAsJson(const Ruleset &ruleset);

} // namespace sandpiper
