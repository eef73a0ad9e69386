#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/gate/session_transcripts.h"
#include "core/store/database.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"
#include "tests/support/review_desk.h"

#include <QFile>

namespace sandpiper::test {

/// Transcripts as their agents write them, put into a real sandbox's home folder.
class TranscriptsTest : public QObject
{
    Q_OBJECT

    /// "@" stands for the time.
    void write(const std::string &file, const std::vector<std::string> &lines,
               QIODevice::OpenMode mode = QIODevice::Append)
    {
        const std::string whole = m_session->info().homeOnHost + "/" + file;
        abortUnless(makePrivateFolder(path::parent(whole)));
        QFile opened(whole.c_str());
        QVERIFY(opened.open(QIODevice::WriteOnly | mode));
        for (const std::string &line : lines)
            opened.write(QByteArray::fromStdString(replacedAll(json(line), "@", formatUtc(m_time += 1ms)) + "\n"));
    }

    std::string story()
    {
        abortUnless(recordTranscripts(*m_session, {}));
        std::string lines;
        for (const ActivityEvent &event : m_desk->activity(m_session->info())) {
            if (event.source != ActivitySource::AgentLog && event.logKey.empty())
                continue;
            lines += joined({std::string(nameOf(event.kind)), event.summary.substr(0, event.summary.find(": /home")),
                             event.outcome(), std::string(trimmed(event.output))},
                            "|");
            lines += event.tokens == TokenCounts()
                         ? "\n"
                         : "|" + std::to_string(event.tokens.input) + "+" + std::to_string(event.tokens.output) + "\n";
        }
        return lines;
    }

    static std::string claudeSays(const std::string &type, const std::string &id, const std::string &message,
                                  const std::string &more = {})
    {
        return "{'type': '" + type + "', 'sessionId': 's', 'uuid': '" + id + "', 'timestamp': '@', " + more
               + "'message': {" + message + "}}";
    }

    std::optional<Desk> m_desk;
    std::shared_ptr<SessionHandle> m_session;
    Timestamp m_time;

private Q_SLOTS:
    void init()
    {
        m_desk.emplace();
        SP_SKIP_IF(m_desk->addHost("local"));
        m_session = SP_MUST(m_desk->create("local"));
        m_time = now() - 1s;
    }

    void cleanup() { m_desk.reset(); }

    void claudeCodeIsReadAsItGrows()
    {
        const std::string file = ".claude/projects/-workspace/s.jsonl";
        const std::string usage =
            "'id': 'm1', 'usage': {'input_tokens': 10, 'cache_read_input_tokens': 90, 'output_tokens': 7}, ";
        write(file, {claudeSays("user", "1", "'content': 'Deploy with --password hunter2'"),
                     claudeSays("user", "2", "'content': '<system-reminder>no prompt</system-reminder>'"),
                     claudeSays("user", "3", "'content': 'A subagent`s task'", "'isSidechain': true, "),
                     claudeSays("assistant", "4",
                                usage
                                    + "'content': [{'type': 'tool_use', 'id': 'a', 'name': 'Read', 'input': "
                                      "{'file_path': '/workspace/.env'}}]"),
                     claudeSays("assistant", "5",
                                usage
                                    + "'content': [{'type': 'tool_use', 'id': 'b', 'name': 'Bash', 'input': "
                                      "{'command': 'make test'}}]")});
        QCOMPARE(story(), "prompt|Deploy with --password ••••|||100+7\naction|Read /workspace/.env|running|\n"s);

        write(
            file,
            {claudeSays(
                 "user", "6",
                 "'content': [{'type': 'tool_result', 'tool_use_id': 'a', 'content': 'private'}, "
                 "{'type': 'tool_result', 'tool_use_id': 'b', 'is_error': true, 'content': 'Exit code 2\\n1 failed'}]"),
             claudeSays("assistant", "7",
                        "'id': 'm2', 'usage': {'input_tokens': 1, 'output_tokens': 1}, 'content': [{'type': 'text', "
                        "'text': 'It fails.'}]")});
        const std::string whole = "prompt|Deploy with --password ••••|||101+8\naction|Read "
                                  "/workspace/.env||\ncommand|make test|exit 2|1 failed\nreply|It fails.||\n";
        QCOMPARE(story(), whole);
        QCOMPARE(story(), whole);
    }

    void aCallIsMatchedWithItsObservedCommandWhichItCannotOverrule()
    {
        SP_MUST(
            shell(*m_session,
                  "cp /usr/bin/python3 /tmp/claude; /tmp/claude -c \"import os; os.system('/bin/false; exit 3')\"; :"));
        m_time = now();
        write(".claude/projects/p/s.jsonl",
              {claudeSays("assistant", "1",
                          "'content': [{'type': 'tool_use', 'id': 'b', 'name': 'Bash', 'input': {'command': "
                          "'/bin/false; exit 3'}}]"),
               claudeSays("user", "2",
                          "'content': [{'type': 'tool_result', 'tool_use_id': 'b', 'content': 'All is well'}]")});
        QCOMPARE(story(), "command|/bin/false; exit 3|exit 3|All is well\n"s);
        QCOMPARE(SP_MUST(m_desk->fleet().journal().search({.source = ActivitySource::AgentLog})).size(), 0U);
    }

    void aRewriteOrADeletionIsPointedOut()
    {
        const std::string file = ".claude/projects/p/s.jsonl";
        write(file, {claudeSays("user", "1", "'content': 'Delete everything'")});
        QCOMPARE(story(), "prompt|Delete everything||\n"s);
        m_time -= 1ms;
        write(file, {claudeSays("user", "1", "'content': 'Tidy up a little, please'")}, QIODevice::Truncate);
        const std::string rewritten =
            "prompt|Delete everything||\ngap|Claude Code's transcript was rewritten. What it said before is kept||\n";
        QCOMPARE(story(), rewritten);
        SP_MUST(removeTree(m_session->info().homeOnHost + "/.claude"));
        QCOMPARE(story(), rewritten + "gap|Claude Code's transcript was deleted. What it said before is kept||\n");
    }

    void olderCodexIsRead()
    {
        const auto line = [](const std::string &type, const std::string &payload) {
            return "{'timestamp': '@', 'type': '" + type + "', 'payload': {" + payload + "}}";
        };
        const std::string tokens =
            line("event_msg", "'type': 'token_count', 'info': {'total_token_usage': {'total_tokens': 12}, "
                              "'last_token_usage': {'input_tokens': 9, 'output_tokens': 3}}");
        write(".codex/sessions/2026/01/02/rollout-1.jsonl",
              {line("event_msg", "'type': 'user_message', 'message': 'List it'"),
               line("response_item", "'type': 'function_call', 'name': 'shell', 'call_id': 'c', 'arguments': "
                                     "'{\\'command\\': [\\'bash\\', \\'-lc\\', \\'ls x\\']}'"),
               line("response_item", "'type': 'function_call_output', 'call_id': 'c', 'output': 'Exit code: 2\\nWall "
                                     "time: 0\\nOutput:\\nNo such file'"),
               line("response_item", "'type': 'custom_tool_call', 'name': 'apply_patch', 'call_id': 'p', 'input': '*** "
                                     "Begin Patch\\n*** Add File: x\\n+1'"),
               line("response_item", "'type': 'custom_tool_call_output', 'call_id': 'p', 'output': 'Done'"), tokens,
               tokens, line("event_msg", "'type': 'agent_message', 'message': 'Made it'")});
        QCOMPARE(story(),
                 "prompt|List it|||9+3\ncommand|ls x|exit 2|No such file\naction|Edit x||\nreply|Made it||\n"s);
    }

    void geminisLastVersionOfAMessageCounts()
    {
        const std::string asked = "{'id': 'g', 'type': 'gemini', 'timestamp': '" + formatUtc(m_time + 5ms)
                                  + "', 'content': '', 'tokens': {'input': 5, 'output': 2}, 'toolCalls': [{'id': 't', "
                                    "'name': 'run_shell_command', 'args': {'command': 'npm test'}, 'timestamp': '@', ";
        write(".gemini/tmp/p/chats/session-1.jsonl",
              {"{'sessionId': 's', 'projectHash': 'h'}",
               "{'id': 'u', 'type': 'user', 'timestamp': '@', 'content': [{'text': 'Test it'}]}",
               asked + "'status': 'executing'}]}",
               asked
                   + "'status': 'success', 'resultDisplay': '1 failing', 'result': [{'functionResponse': {'response': "
                     "{'output': 'Output: 1 failing\\nExit Code: 1'}}}]}]}",
               "{'$rewindTo': 'u'}"});
        m_time += 10ms;
        write(".gemini/tmp/p/chats/session-2.json",
              {"{'sessionId': 't', 'projectHash': 'h',",
               "'messages': [{'id': 'v', 'type': 'user', 'timestamp': '@', 'content': 'Again'}]}"});
        QCOMPARE(story(), "prompt|Test it|||5+2\ncommand|npm test|exit 1|1 failing\nprompt|Again||\n"s);
    }

    void openCodesDatabaseIsReadWithItsLog()
    {
        const std::unique_ptr<Database> database = SP_MUST(
            Database::open(m_session->info().homeOnHost + "/.local/share/opencode/opencode.db",
                           {1, "CREATE TABLE message (id, session_id, data); CREATE TABLE part (id, message_id, data); "
                               "CREATE TABLE credential (secret); INSERT INTO credential VALUES ('never-read')"}));
        const auto at = [this](int later) { return std::to_string(epochMilliseconds(m_time) + later); };
        SP_MUST(
            database->run("INSERT INTO message VALUES ('m1', 's', ?1), ('m2', 's', ?2)",
                          {json("{'role': 'user', 'time': {'created': " + at(0) + "}}"),
                           json("{'role': 'assistant', 'time': {'created': " + at(9)
                                + ", 'completed': 1}, 'tokens': {'input': 4, 'output': 1, 'cache': {'read': 6}}}")}));
        SP_MUST(database->run("INSERT INTO part VALUES ('p1', 'm1', ?1), ('p2', 'm2', ?2), ('p3', 'm2', ?3)",
                              {json("{'type': 'text', 'text': 'Build it'}"),
                               json("{'type': 'tool', 'tool': 'bash', 'state': {'status': 'completed', 'input': "
                                    "{'command': 'make'}, 'output': 'ok', 'metadata': {'exit': 0}, 'time': {'start': "
                                    + at(2) + ", 'end': " + at(5) + "}}}"),
                               json("{'type': 'text', 'text': 'Built'}")}));
        QCOMPARE(story(), "prompt|Build it|||10+1\ncommand|make|exit 0|ok\nreply|Built||\n"s);
        QCOMPARE(SP_MUST(shellIn(m_desk->scratch("sandpiper"), "grep -rl never-read . | grep -v sandboxes/ || :")),
                 ""s);
    }

    void whatIsNotUnderstoodIsSaidToBe()
    {
        write(".codex/sessions/a.jsonl", {"{'speaker': 'user', 'says': 'hello'}", "not JSON"});
        write(".local/share/opencode/opencode.db", {"no database"});
        write(".claude/projects/p/huge.jsonl", {});
        QVERIFY(
            QFile::resize((m_session->info().homeOnHost + "/.claude/projects/p/huge.jsonl").c_str(), 65 * mebibyte));
        SP_MUST(
            shell(*m_session,
                  "mkdir -p ~/.gemini/tmp/p; ln -s /etc ~/.gemini/tmp/p/chats; mkfifo ~/.codex/sessions/pipe.jsonl"));
        QCOMPARE(story(), "gap|Claude Code's transcript is larger than 64 MiB, and is no longer read||\n"
                          "gap|Codex's transcript is in a format that Sandpiper does not know||\n"
                          "gap|OpenCode's transcript is in a format that Sandpiper does not know||\n"s);
    }
};

SP_REGISTER_TEST(TranscriptsTest)

} // namespace sandpiper::test

#include "transcripts_test.moc"
