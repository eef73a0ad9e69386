#include "core/base/text.h"
#include "core/transcripts/json_entries.h"

namespace sandpiper::transcripts {

namespace {

void takeGeminiCall(JsonView call, Timestamp asked, Transcript &transcript)
{
    const std::string id = call["id"].text();
    const bool isCommand = call["name"].text() == "run_shell_command";
    Entry &entry = isCommand ? transcript.command(id, asked, call["args"]["command"].text())
                             : transcript.tool(id, asked, call["name"].text(), targetIn(call["args"]));
    const std::string status = call["status"].text();
    if (status != "success" && status != "error" && status != "cancelled")
        return;

    std::string result;
    for (const JsonView part : call["result"].items()) {
        const JsonView response = part["functionResponse"]["response"];
        result += response["output"].text() + response["error"].text();
    }
    // The result's last lines are Gemini CLI's own, and name the exit code if there was a failure.
    constexpr std::string_view label = "\nExit Code: ";
    const size_t place = result.rfind(label);
    std::optional<int> exitCode = isCommand && status == "success" ? std::optional(0) : std::nullopt;
    if (isCommand && place != std::string::npos)
        exitCode = numberAfter(label, std::string_view(result).substr(place));
    transcript.finish(entry, timeOf(call["timestamp"]),
                      call["resultDisplay"].isText() ? call["resultDisplay"].text() : result, exitCode,
                      status != "success");
}

/// A message is written again whenever it changes.
void takeGeminiMessage(JsonView message, Transcript &transcript)
{
    const std::string id = message["id"].text();
    const Timestamp at = timeOf(message["timestamp"]);
    const std::string text = textOf(message[message.has("displayContent") ? "displayContent" : "content"]);
    const bool hasText = !trimmed(text).empty();
    if (message["type"].text() == "user" && hasText)
        transcript.prompt(id, at, text);
    if (message["type"].text() != "gemini")
        return;

    if (hasText)
        transcript.reply(id, at, text);
    for (const JsonView call : message["toolCalls"].items())
        takeGeminiCall(call, at, transcript);
    const JsonView tokens = message["tokens"];
    transcript.countTokens(id, tokens["input"].integer(), sumOfCounts({tokens["output"], tokens["thoughts"]}));
}

} // namespace

/// What was rewound has still happened, so those lines are ignored.
void takeGeminiLine(JsonView line, Transcript &transcript)
{
    transcript.isRecognised |= line["sessionId"].isText() && line["projectHash"].isText();
    takeGeminiMessage(line, transcript);
    for (const JsonView message : (line.has("$set") ? line["$set"] : line)["messages"].items())
        takeGeminiMessage(message, transcript);
}

} // namespace sandpiper::transcripts
