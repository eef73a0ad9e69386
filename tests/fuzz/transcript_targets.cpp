#include "core/base/system/disk.h"
#include "core/base/units.h"
#include "core/store/database.h"
#include "core/transcripts/formats.h"
#include "core/workspace/history/snapshot_delta.h"
#include "tests/fuzz/targets.h"

namespace sandpiper::fuzz {

namespace {

using namespace transcripts;

bool isSound(const Transcript &transcript)
{
    for (const Entry &entry : transcript.entries())
        require(entry.text.size() <= Transcript::maxTextBytes && entry.output.size() <= Transcript::maxTextBytes
                && entry.at <= entry.end.value_or(entry.at));
    return !transcript.entries().empty();
}

std::string openCodeSeed()
{
    const ScratchFolder folder = ScratchFolder::make().value();
    {
        const std::unique_ptr<Database> database = Database::open(folder.file("seed"), {}).value();
        for (const std::string &statement : std::vector<std::string>{
                 "PRAGMA journal_mode = DELETE", "PRAGMA page_size = 512",
                 "CREATE TABLE message (id, session_id, data)", "CREATE TABLE part (id, message_id, data)",
                 R"(INSERT INTO message VALUES ('m', 's', '{"role": "user", "time": {"created": 5}}'))",
                 R"(INSERT INTO part VALUES ('p', 'm', '{"type": "text", "text": "Hi"}'))", "VACUUM"})
            require(database->run(statement).has_value());
    }
    return readFile(folder.file("seed"), mebibyte).value();
}

bool readSnapshotDelta(const std::string &bytes)
{
    const Result<SnapshotDelta> delta = SnapshotDelta::fromBytes(bytes);
    if (delta)
        require(Snapshot::fromBytes(delta->appliedTo({.items = {{.file = "a"}, {.file = "b"}}}).toBytes()).has_value());
    return delta.has_value();
}

} // namespace

Targets transcriptTargets()
{
    const auto linesOf = [](TranscriptFormat format) {
        return [format](const std::string &bytes) { return isSound(transcripts::readLines(format, bytes + "\n")); };
    };
    return {
        {"claude-code-transcript",
         {linesOf(TranscriptFormat::ClaudeCode),
          {jsonSeed("{'type': 'user', 'uuid': '1', 'timestamp': '2026-01-02T03:04:05Z', 'message': {'content': 'Hi'}}\n"
                    "{'type': 'assistant', 'message': {'usage': {'input_tokens': 1}, 'content': [{'type': 'tool_use', "
                    "'id': 'a', 'name': 'Bash', 'input': {'command': 'ls'}}]}}\n"
                    "{'type': 'user', 'message': {'content': [{'type': 'tool_result', 'tool_use_id': 'a', 'is_error': "
                    "true, 'content': 'Exit code 1\\nno'}]}}")}}},
        {"codex-transcript",
         {linesOf(TranscriptFormat::Codex),
          {jsonSeed(
              "{'type': 'event_msg', 'timestamp': 17, 'payload': {'type': 'user_message', 'message': 'Hi'}}\n"
              "{'payload': {'type': 'custom_tool_call', 'name': 'apply_patch', 'call_id': 'c', 'input': '*** Add File: "
              "x'}}\n"
              "{'payload': {'type': 'function_call_output', 'call_id': 'c', 'output': 'Exit code: 1\\nOutput:\\nx'}}\n"
              "{'payload': {'type': 'item_completed', 'started_at_ms': 9, 'item': {'type': 'CommandExecution', "
              "'command': ['sh', '-c', 'ls'], 'exit_code': 0}}}")}}},
        {"gemini-transcript",
         {linesOf(TranscriptFormat::GeminiCli),
          {jsonSeed("{'id': 'u', 'type': 'user', 'content': [{'text': 'Hi'}]}\n"
                    "{'$set': {'messages': [{'id': 'g', 'type': 'gemini', 'tokens': {'input': 1}, 'toolCalls': "
                    "[{'name': 'run_shell_command', 'status': 'success', "
                    "'result': [{'functionResponse': {'response': {'output': '\\nExit Code: 1'}}}]}]}]}}")}}},
        {"opencode-database",
         {[](const std::string &bytes) {
              return isSound(readOpenCodeDatabase(realPath(fileWith(bytes)).value_or(""), Call().within(5s)));
          },
          {openCodeSeed()}}},
        {"snapshot-delta",
         {readSnapshotDelta, {SnapshotDelta{1, {"a"}, {.items = {{.file = "b"}, {.file = "c"}}}}.toBytes()}}},
    };
}

} // namespace sandpiper::fuzz
