#include "core/transcripts/formats.h"

#include "core/transcripts/json_entries.h"

namespace sandpiper::transcripts {

Transcript readLines(TranscriptFormat format, std::string_view bytes, size_t from)
{
    const auto take = format == TranscriptFormat::ClaudeCode ? takeClaudeCodeLine
                      : format == TranscriptFormat::Codex    ? takeCodexLine
                                                             : takeGeminiLine;
    Transcript transcript;
    for (size_t end = bytes.find('\n', from); end != std::string_view::npos;
         from = end + 1, end = bytes.find('\n', from)) {
        if (end - from > maxLineBytes)
            continue;
        transcript.moveTo(from);
        const Json line = parseJson(bytes.substr(from, end - from)).value_or(Json());
        take(line, transcript);
    }
    return transcript;
}

Transcript readGeminiDocument(std::string_view bytes)
{
    Transcript transcript;
    const Json document = bytes.size() > 2 * maxLineBytes ? Json() : parseJson(bytes).value_or(Json());
    takeGeminiLine(document, transcript);
    return transcript;
}

} // namespace sandpiper::transcripts
