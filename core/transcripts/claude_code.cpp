#include "core/base/text.h"
#include "core/transcripts/json_entries.h"

#include <algorithm>
#include <array>

namespace sandpiper::transcripts {

namespace {

/// Claude Code writes its own notes as the user's messages, each in a tag.
bool isClaudeCodesNote(std::string_view text)
{
    return std::ranges::any_of(std::array{"<system-reminder>", "<local-command-", "<command-", "<task-notification>",
                                          "<bash-std", "[Request interrupted"},
                               [text](const char *start) { return text.starts_with(start); });
}

void takeClaudeCodeResults(JsonView content, Timestamp at, Transcript &transcript)
{
    for (const JsonView block : content.items()) {
        Entry *call = block["type"].text() == "tool_result" ? transcript.call(block["tool_use_id"].text()) : nullptr;
        if (!call)
            continue;
        std::string output = textOf(block["content"]);
        const bool hasFailed = block["is_error"].isTrue();
        std::optional<int> exitCode = call->kind == Entry::Command && !hasFailed ? std::optional(0) : std::nullopt;
        if (constexpr std::string_view label = "Exit code "; hasFailed && output.starts_with(label)) {
            exitCode = numberAfter(label, output);
            output.erase(0, std::min(output.find('\n'), output.size() - 1) + 1);
        }
        transcript.finish(*call, at, output, exitCode, hasFailed);
    }
}

} // namespace

void takeClaudeCodeLine(JsonView line, Transcript &transcript)
{
    const std::string type = line["type"].text();
    transcript.isRecognised |= !type.empty() && line["sessionId"].isText();
    if (transcript.folder.empty())
        transcript.folder = line["cwd"].text();
    if (type != "user" && type != "assistant")
        return;

    const JsonView message = line["message"];
    const Timestamp at = timeOf(line["timestamp"]);
    const std::string text = textOf(message["content"]);
    const std::string id = line["uuid"].isText() ? line["uuid"].text() : formatUtc(at) + type;
    // A subagent's conversation is with the agent, and not with a person.
    const bool isSpoken = !trimmed(text).empty() && !line["isSidechain"].isTrue() && !line["isMeta"].isTrue()
                          && !line["isCompactSummary"].isTrue();
    if (type == "user") {
        takeClaudeCodeResults(message["content"], at, transcript);
        if (isSpoken && !isClaudeCodesNote(text))
            transcript.prompt(id, at, text);
        return;
    }

    if (isSpoken)
        transcript.reply(id, at, text);
    for (const JsonView block : message["content"].items()) {
        if (block["type"].text() != "tool_use")
            continue;
        if (block["name"].text() == "Bash")
            transcript.command(block["id"].text(), at, block["input"]["command"].text());
        else
            transcript.tool(block["id"].text(), at, block["name"].text(), targetIn(block["input"]));
    }
    const JsonView usage = message["usage"];
    transcript.countTokens(
        message["id"].text(),
        sumOfCounts({usage["input_tokens"], usage["cache_creation_input_tokens"], usage["cache_read_input_tokens"]}),
        usage["output_tokens"].integer());
}

} // namespace sandpiper::transcripts
