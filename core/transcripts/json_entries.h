#pragma once

#include "core/base/formats/json.h"
#include "core/transcripts/transcript.h"

namespace sandpiper::transcripts {

// Include this from source files only, like json.h.

/// Each of these takes one line of that agent's transcript.
void takeClaudeCodeLine(JsonView line, Transcript &transcript);
void takeCodexLine(JsonView line, Transcript &transcript);
void takeGeminiLine(JsonView line, Transcript &transcript);

/// Returns a string as it is, or the texts of a list of parts, one on each line.
[[nodiscard]] std::string textOf(JsonView content);
/// Returns what a tool was used on, by the names that the agents give to that argument.
[[nodiscard]] std::string targetIn(JsonView arguments);
/// Returns the number that follows the first `label` in the text.
[[nodiscard]] std::optional<int> numberAfter(std::string_view label, std::string_view text);
/// Reads RFC 3339, or milliseconds since 1970. Anything else gives that year's start.
[[nodiscard]] Timestamp timeOf(JsonView time);
/// Adds up counts of tokens, of which any may be missing or absurd.
[[nodiscard]] std::int64_t sumOfCounts(std::initializer_list<JsonView> counts);

} // namespace sandpiper::transcripts
