#pragma once

#include "core/base/call.h"
#include "core/catalog/known_agents.h"
#include "core/transcripts/transcript.h"

namespace sandpiper::transcripts {

/// A longer line is skipped. Agents put whole requests and pictures on one line.
constexpr size_t maxLineBytes = size_t{8} * 1024 * 1024;

/// Reads the whole lines of a JSON Lines transcript that begin at `from` or later.
[[nodiscard]] Transcript readLines(TranscriptFormat format, std::string_view bytes, size_t from = 0);
/// Reads Gemini CLI's earlier format, which is one JSON object.
[[nodiscard]] Transcript readGeminiDocument(std::string_view bytes);
/// Reads a copy of OpenCode's database, with any write-ahead log beside it.
[[nodiscard]] Transcript readOpenCodeDatabase(const std::string &file, const Call &call);

} // namespace sandpiper::transcripts
