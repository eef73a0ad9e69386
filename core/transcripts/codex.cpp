#include "core/base/formats/shell_syntax.h"
#include "core/base/text.h"
#include "core/transcripts/json_entries.h"

namespace sandpiper::transcripts {

namespace {

std::string codexCommandIn(JsonView command)
{
    return command.isList() ? scriptAmong(command.texts()).value_or(commandLine(command.texts())) : command.text();
}

/// Some versions write each message in two forms, of which only one has an id.
void takeCodexMessage(Entry::Kind kind, Timestamp at, const std::string &text, Transcript &transcript)
{
    const std::vector<Entry> &entries = transcript.entries();
    if (trimmed(text).empty()
        || (!entries.empty() && entries.back().kind == kind && at - entries.back().at < 1s
            && entries.back().text == firstBytes(trimmed(text), Transcript::maxTextBytes)))
        return;
    const std::string id = formatUtc(at) + fingerprint(text);
    if (kind == Entry::Prompt)
        transcript.prompt(id, at, text);
    else
        transcript.reply(id, at, text);
}

std::string filesInPatch(const std::string &patch)
{
    std::vector<std::string> files;
    for (const std::string &line : split(patch, '\n')) {
        if (const size_t colon = line.find(" File: "); line.starts_with("*** ") && colon != std::string::npos)
            files.push_back(line.substr(line.find(':', colon) + 2));
    }
    return joined(files, ", ");
}

void takeCodexItem(JsonView payload, Timestamp at, Transcript &transcript)
{
    const JsonView item = payload["item"];
    const std::string type = item["type"].text();
    const std::string id = item["id"].text();
    const Timestamp began = payload.has("started_at_ms") ? timeOf(payload["started_at_ms"]) : at;
    const bool hasFailed = item["status"].text() == "failed" || item["status"].text() == "declined";
    if (type == "UserMessage" || type == "AgentMessage") {
        takeCodexMessage(type == "UserMessage" ? Entry::Prompt : Entry::Reply, at, textOf(item["content"]), transcript);
    } else if (type == "CommandExecution") {
        transcript.finish(transcript.command(id, began, codexCommandIn(item["command"])), at,
                          item["aggregated_output"].text(), item["exit_code"].integer(), hasFailed);
    } else if (type == "FileChange") {
        std::vector<std::string> files;
        for (const auto &[file, change] : item["changes"].textMap())
            files.push_back(file);
        transcript.finish(transcript.tool(id, began, "Edit", joined(files, ", ")), at, {}, std::nullopt, hasFailed);
    }
}

void takeCodexCall(JsonView payload, Timestamp at, Transcript &transcript)
{
    const std::string name = payload["name"].text();
    const std::string id = payload["call_id"].text();
    const Json parsed = parseJson(payload["arguments"].text()).value_or(Json());
    const JsonView arguments = parsed;
    if (name == "exec_command" || name == "shell" || name == "shell_command")
        transcript.command(id, at, codexCommandIn(arguments[arguments.has("cmd") ? "cmd" : "command"]));
    else if (name == "apply_patch")
        transcript.tool(id, at, "Edit", filesInPatch(payload["input"].text() + arguments["input"].text()));
    // These two only wrap the calls that have entries of their own.
    else if (name != "exec" && name != "wait")
        transcript.tool(id, at, name, targetIn(arguments));
}

void takeCodexOutput(JsonView payload, Timestamp at, Transcript &transcript)
{
    Entry *call = transcript.call(payload["call_id"].text());
    const std::string text = textOf(payload["output"]);
    constexpr std::string_view label = "\nOutput:\n";
    const size_t body = text.find(label);
    const std::string_view heading = std::string_view(text).substr(0, body);
    if (!call || call->end || (call->kind == Entry::Command && contains(heading, "Process running")))
        return;
    const std::optional<int> exitCode =
        numberAfter(contains(heading, "exited with code ") ? "exited with code " : "Exit code: ", heading);
    transcript.finish(*call, at, body == std::string::npos ? text : text.substr(body + label.size()),
                      call->kind == Entry::Command ? exitCode : std::nullopt, false);
}

} // namespace

void takeCodexLine(JsonView line, Transcript &transcript)
{
    const JsonView payload = line["payload"];
    const std::string kind = line["type"].text();
    const std::string type = payload["type"].text();
    const Timestamp at = timeOf(line["timestamp"]);
    transcript.isRecognised |= kind == "session_meta" || kind == "event_msg" || kind == "response_item";
    if (transcript.folder.empty())
        transcript.folder = payload["cwd"].text();

    if (type == "item_completed") {
        takeCodexItem(payload, at, transcript);
    } else if (kind == "event_msg" && (type == "user_message" || type == "agent_message")) {
        takeCodexMessage(type == "user_message" ? Entry::Prompt : Entry::Reply, at, payload["message"].text(),
                         transcript);
    } else if (type == "function_call" || type == "custom_tool_call") {
        takeCodexCall(payload, at, transcript);
    } else if (type == "function_call_output" || type == "custom_tool_call_output") {
        takeCodexOutput(payload, at, transcript);
    } else if (type == "token_count" && !payload["info"].isNull()) {
        // The same counts may be written again, and then the running total is the same too.
        const JsonView last = payload["info"]["last_token_usage"];
        transcript.countTokens(toJsonText(payload["info"]["total_token_usage"]["total_tokens"].copy()),
                               last["input_tokens"].integer(), last["output_tokens"].integer());
    }
}

} // namespace sandpiper::transcripts
