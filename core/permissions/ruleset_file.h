#pragma once

#include "core/permissions/ruleset.h"

/// Rulesets in pydantic-ai-backend's JSON shape.
namespace sandpiper {

constexpr size_t maxRules = 200; ///< For each operation.
constexpr size_t maxPatternLength = 500;

/// Reads a ruleset's file. An unknown key is an error, so that a misspelt "rules" does not allow everything.
[[nodiscard]] Result<Ruleset> readRuleset(const std::string &file);

/// Parses a ruleset. `place` names the text in errors.
[[nodiscard]] Result<Ruleset> parseRuleset(std::string_view text, const std::string &place);

[[nodiscard]] std::string rulesetAsJson(const Ruleset &ruleset);

} // namespace sandpiper
