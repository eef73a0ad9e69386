#include "core/base/system/disk.h"
#include "tests/cli/control_fixture.h"
#include "tests/support/mcp_agent.h"

namespace sandpiper::test {

/// `sandpiperctl mcp` through the official client, and `approvals` beside it.
class McpTest : public ControlFixture
{
    Q_OBJECT

    Result<void> makeSession(const std::string &kind = "local")
    {
        m_session = SP_TRY(desk->create(kind));
        m_address = m_session->info().address().c_str();
        return {};
    }

    std::string rulesFile() const { return desk->scratch("rules.json"); }
    QJsonArray waiting() { return control({"approvals", "ls", "--json"}).array(); }

    std::string record() const
    {
        std::string all;
        for (const ActivityEvent &event : desk->activity(m_session->info()))
            all += std::string(nameOf(event.actor)) + ": " + event.summary + " → " + event.outcome() + "\n";
        return all;
    }

    std::shared_ptr<SessionHandle> m_session;
    QString m_address;

private Q_SLOTS:
    void initTestCase() { SP_SKIP_IF(McpAgent::whyUnavailable() + Desk().addHost("local")); }

    void theToolsWorkOnAnyHost_data()
    {
        QTest::addColumn<QString>("kind");
        for (const char *kind : {"local", "docker", "sandboxd-run", "ssh"})
            QTest::newRow(kind) << kind;
    }

    void theToolsWorkOnAnyHost()
    {
        QFETCH(QString, kind);
        SP_SKIP_IF(desk->addHost(kind.toStdString()));
        SP_MUST(makeSession(kind.toStdString()));
        McpAgent agent(*desk, {m_address, "--preset", "permissive"});
        QCOMPARE(agent.call("write_file", {{"path", "src/a.py"}, {"content", "hello\n\nhello\n"}}),
                 "Wrote 3 lines to src/a.py"s);
        QCOMPARE(agent.call("ls", {{"path", "src"}}), "Contents of src:\n  a.py (13 bytes)"s);
        QCOMPARE(agent.call("read_file", {{"path", "src/a.py"}, {"limit", 1}}), "     1\thello\n\n... (2 more lines)"s);
        QCOMPARE(agent.call("read_file", {{"path", "src/a.py"}, {"hashes", true}}), "1:5d|hello\n2:d4|\n3:5d|hello"s);
        QJsonObject edit = {{"path", "src/a.py"}, {"old_string", "hello"}, {"new_string", "bye"}};
        SP_CONTAINS(agent.call("edit_file", edit), "! Error: old_string was found 2 times");
        QCOMPARE(agent.call("hashline_edit", {{"path", "src/a.py"},
                                              {"start_line", 1},
                                              {"start_hash", "5d"},
                                              {"end_line", 2},
                                              {"new_content", "one"}}),
                 "Edited src/a.py: Replaced 2 line(s) with 1 line(s) at line 1"s);
        QCOMPARE(agent.call("execute", {{"command", "cd src; echo two >>a.py; echo key >.env; exit 3"}}).substr(0, 19),
                 "! Permission denied"s);
        QCOMPARE(agent.call("execute", {{"command", "echo two >>src/a.py; echo said; exit 3"}}),
                 "Command failed (exit code 3):\nsaid\n"s);
        SP_CONTAINS(agent.call("edit_file", edit), "! Error: src/a.py has changed since you last read it");
        SP_CONTAINS(agent.call("read_file", {{"path", "src/a.py"}}), "two");
        QCOMPARE(agent.call("edit_file", edit), "Edited src/a.py: replaced 1 occurrence(s)"s);

        SP_MUST(shell(*m_session, "cd src; echo bye secret >.env; ln -s .env plain; ln -s .env.new dangling"));
        for (const char *tool : {"read_file", "grep", "execute"}) {
            const QString argument = tool == "execute"s ? "command" : "path";
            QJsonObject arguments = {{argument, tool == "execute"s ? "cat src/plain" : "src/plain"}};
            if (tool == "grep"s)
                arguments["pattern"] = "bye";
            SP_CONTAINS(agent.call(tool, arguments), "! Permission denied");
        }
        SP_CONTAINS(agent.call("write_file", {{"path", "src/dangling"}, {"content", ""}}), "! Permission denied");
        QCOMPARE(
            agent.call("grep",
                       {{"pattern", "b.e"}, {"path", "src"}, {"output_mode", "content"}, {"ignore_hidden", false}}),
            "Matches for 'b.e':\n  src/a.py:2: bye"s);
        QCOMPARE(agent.call("glob", {{"pattern", "*.py"}, {"path", "src"}}),
                 "Found 1 file(s) matching '*.py':\n  src/a.py"s);
        SP_CONTAINS(agent.call("execute", {{"command", "sleep 500"}, {"timeout", 1}}), "exit code 124");
        QCOMPARE(contains(agent.tools(), " kill_shell "), m_session->info().abilities.has(Ability::Background));
        SP_CONTAINS(record(), "agent: sleep 500 → timed out");
        SP_CONTAINS(record(), "/src/plain → Permission denied by rule 1");
    }

    void bothErasOfTheProtocolHearOfProgress()
    {
        SP_MUST(makeSession());
        writeFile(rulesFile(), json("{'default': 'allow'}"));
        McpAgent modern(*desk, {m_address, "--ruleset", rulesFile().c_str()});
        McpAgent legacy(*desk, {m_address, "--ruleset", rulesFile().c_str()}, "legacy");
        for (McpAgent *agent : {&modern, &legacy})
            agent->begin("execute", {{"command", "sleep 7; echo done"}});
        for (const auto &[agent, version] : {std::pair(&modern, "2026-07-28"), {&legacy, "2025-11-25"}}) {
            QCOMPARE(agent->result(), "done\n"s);
            QCOMPARE(agent->last["version"].toString(), version);
            QVERIFY(agent->last["reports"].toInt() > 0);
            SP_CONTAINS(agent->tools(), " execute ");
        }
    }

    void batchesSubscriptionsAndUnknownVersionsAreAnswered()
    {
        SP_MUST(makeSession());
        writeFile(rulesFile(), json("{'default': 'allow'}"));
        const auto ask = [this](const std::string &line) {
            return control({"mcp", m_address, "--ruleset", rulesFile().c_str()}, json(line) + "\n");
        };
        QCOMPARE(ask("[{'id': 1, 'method': 'ping'}, {'method': 'notifications/initialized'}, {'id': 2, 'method': "
                     "'tools/call', 'params': {'name': 'ls'}}]")
                     .array()
                     .size(),
                 2);
        SP_CONTAINS(ask("{'id': 1, 'method': 'tools/list', 'params': {'_meta': "
                        "{'io.modelcontextprotocol/protocolVersion': '2099-01-01'}}}")
                        .output,
                    "-32022");

        QProcess server;
        server.setProcessEnvironment(desk->processEnvironment());
        server.start(program(), {"mcp", m_address, "--ruleset", rulesFile().c_str()});
        server.write(json("{'id': 7, 'method': 'subscriptions/listen', 'params': {'notifications': "
                          "{'toolsListChanged': true}}}\n")
                         .c_str());
        SP_EVENTUALLY(server.canReadLine());
        SP_CONTAINS(server.readLine().toStdString(), "subscriptions/acknowledged");
        writeFile(rulesFile(), json("{'default': 'allow', 'execute': {'default': 'deny'}}"));
        SP_EVENTUALLY(server.canReadLine());
        const std::string changed = server.readLine().toStdString();
        QVERIFY(contains(changed, "tools/list_changed") && contains(changed, json("subscriptionId':7")));
        server.closeWriteChannel();
        QVERIFY(server.waitForFinished());
    }

    void ceilingsImagesAndOtherEncodings()
    {
        SP_MUST(makeSession());
        const std::string picture = "\x89PNG\r\n" + arbitraryBytes(1000);
        const std::string pdf =
            "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj 2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj "
            "3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 99]/Contents 4 0 R/Resources<</Font<</F<</Type/Font"
            "/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj 4 0 obj<</Length 34>>stream\nBT /F 9 Tf 9 50 Td "
            "(Findings)Tj ET\n"
            "endstream endobj\ntrailer<</Root 1 0 R>>\n%%EOF\n";
        for (const auto &[name, bytes] : {std::pair("p.png", picture),
                                          {"r.pdf", pdf},
                                          {"b.bin", arbitraryBytes(999)},
                                          {"w.txt", "\xff\xfe"
                                                    "a\0\r\0\n\0b\0\r\0\n\0"s}})
            SP_MUST(m_session->write("/workspace/"s + name, Content::of(bytes), {}));
        SP_MUST(shell(*m_session, "for n in $(seq 130); do echo line >f$n; done; seq 100000 >long"));

        McpAgent agent(*desk, {m_address, "--preset", "permissive"});
        QVERIFY(agent.call("read_file", {{"path", "p.png"}}) == "image/png:" + picture);
        SP_CONTAINS(agent.call("read_file", {{"path", "r.pdf"}}), "Findings");
        SP_CONTAINS(agent.call("read_file", {{"path", "b.bin"}}), "! Error: This is a binary file");
        SP_CONTAINS(agent.call("edit_file", {{"path", "w.txt"}, {"old_string", "a\nb"}, {"new_string", "c\nd"}}),
                    "replaced 1");
        QCOMPARE(SP_MUST(contentsOf(*m_session, "/workspace/w.txt")), "\xff\xfe"
                                                                      "c\0\r\0\n\0d\0\r\0\n\0"s);
        QVERIFY(agent.call("glob", {{"pattern", "/workspace/f*"}}).ends_with("... and 30 more"));
        QVERIFY(agent.call("grep", {{"pattern", "^line"}}).ends_with("... and 80 more"));
        QVERIFY(agent.call("read_file", {{"path", "long"}, {"limit", 100000}}).size() < 200'100);
        QCOMPARE(agent.call("execute", {{"command", "cat long"}}).substr(100'000), "\n\n... (output truncated)"s);
        SP_CONTAINS(agent.call("read_file", {{"path", "long"}, {"offset", -1}}), "! Error: offset must be");
        SP_CONTAINS(agent.call("grep", {{"pattern", "("}}), "! Error: “(” is not a valid regular expression");

        SP_CONTAINS(agent.call("run_in_background", {{"command", "cat x.pem"}}), "! Permission denied");
        SP_CONTAINS(agent.call("run_in_background", {{"command", "echo begun; sleep 500"}}), "shell id 1");
        SP_EVENTUALLY(agent.call("list_shells").starts_with("[1] running"));
        std::string heard;
        SP_EVENTUALLY(contains(heard.append(agent.call("read_output", {{"shell_id", "1"}})), "[1] running\nbegun\n"));
        SP_CONTAINS(agent.call("kill_shell", {{"shell_id", "1"}}), "has ended");
        QCOMPARE(agent.call("read_output", {{"shell_id", "1"}}), "[1] killed\n(no new output)"s);
        SP_MUST(m_session->change(Ability::Stop, {}));
        SP_CONTAINS(agent.call("execute", {{"command", "true"}}), "! Unavailable");
    }

    void aLineEditKeepsLineEndsAndDoesNotCountAsReading()
    {
        SP_MUST(makeSession());
        McpAgent agent(*desk, {m_address, "--preset", "permissive"});
        SP_CONTAINS(agent.call("write_file", {{"path", "w"}, {"content", "a\r\nb\r\n"}}), "Wrote");
        const std::string hashed = agent.call("read_file", {{"path", "w"}, {"hashes", true}});
        QVERIFY(!contains(hashed, "\r"));
        SP_MUST(shell(*m_session, "printf c >>w"));
        const QString hash = hashed.substr(2, 2).c_str();
        SP_CONTAINS(agent.call("hashline_edit",
                               {{"path", "w"}, {"start_line", 1}, {"start_hash", hash}, {"new_content", "X\nY"}}),
                    "Edited");
        QCOMPARE(SP_MUST(shell(*m_session, "cat w")), "X\r\nY\r\nb\r\nc"s);
        SP_CONTAINS(agent.call("edit_file", {{"path", "w"}, {"old_string", "b"}, {"new_string", "d"}}), "has changed");
    }

    void anAskReachesAPersonAndAnEditGovernsTheNextCall()
    {
        SP_MUST(makeSession());
        writeFile(rulesFile(), json("{'default': 'ask'}"));
        McpAgent agent(*desk, {m_address, "--ruleset", rulesFile().c_str()});
        const auto answer = [&](QStringList words) {
            if (!QTest::qWaitFor([&] { return waiting().size() == 1; }, waitTimeout))
                return "nothing waited"s;
            words << waiting().at(0)["id"].toString();
            const std::string errors = control(QStringList{"approvals"} + words).errors;
            return errors.empty() ? agent.result() : errors;
        };
        const QJsonObject command = {{"command", "echo [a]*"}};
        agent.begin("execute", command);
        SP_CONTAINS(answer({"deny"}), "! Permission denied by the operator");
        agent.begin("execute", command);
        QCOMPARE(answer({"allow"}), "[a]*\n"s);
        agent.begin("execute", command);
        QCOMPARE(answer({"allow", "--always"}), "[a]*\n"s);
        QCOMPARE(agent.call("execute", command), "[a]*\n"s);
        QVERIFY(control({"policy", "check", "--ruleset", rulesFile().c_str(), "execute", "echo a; rm x"})
                    .output.starts_with("ask"));
        SP_CONTAINS(record(), "operator: Always allow: execute echo [a]*");

        agent.begin("execute", {{"command", "echo " + QString(600, 'x')}});
        SP_CONTAINS(answer({"allow", "--always"}), "cannot become a rule");
        SP_CONTAINS(answer({"allow"}), "xxx");

        agent.begin("write_file", {{"path", "note"}, {"content", "x"}});
        SP_EVENTUALLY(waiting().size() == 1);
        SP_CONTAINS(control({"--read-only", "approvals", "allow", waiting().at(0)["id"].toString()}).errors,
                    "read-only");
        SP_MUST(shell(*m_session, "ln -s other note"));
        SP_CONTAINS(answer({"allow"}), "a link that was changed");

        writeFile(rulesFile(), json("{'default': 'allow', 'execute': {'default': 'deny', 'rules': [{'pattern': '**', "
                                    "'action': 'allow'}]}}"));
        QCOMPARE(agent.tools(), " ls read_file write_file edit_file hashline_edit glob grep "s);
        SP_CONTAINS(agent.call("execute", command), "! Permission denied");
        writeFile(rulesFile(), "{");
        SP_CONTAINS(agent.call("ls"), "! Permission denied while the operator's rules cannot be read");
    }

    void aRequestGoesWithItsTimeOrItsAsker()
    {
        SP_MUST(makeSession());
        const std::string call = json("{'jsonrpc': '2.0', 'id': 7, 'method': 'tools/call', 'params': {'name': "
                                      "'execute', 'arguments': {'command': 'touch x'}}}\n");
        const std::string output =
            control({"mcp", m_address, "--ask-timeout", "1s", "--preset", "default"}, "[\n" + call).output;
        SP_CONTAINS(output, "-32700");
        SP_CONTAINS(output, "nobody approved it within 1 s");

        QProcess server;
        start(server, {"mcp", m_address, "--preset", "default"});
        const auto send = [&server](const std::string &line) {
            return server.write(line.c_str()) > 0 && server.waitForBytesWritten();
        };
        QVERIFY(send(call));
        SP_EVENTUALLY(waiting().size() == 1);
        QVERIFY(send(json("{'jsonrpc': '2.0', 'method': 'notifications/cancelled', 'params': {'requestId': 7}}\n")));
        SP_EVENTUALLY(contains(record(), "withdrawn"));
        QVERIFY(send(replacedAll(call, "7", "8")));
        SP_EVENTUALLY(waiting().size() == 1);
        server.kill();
        server.waitForFinished();
        QVERIFY(waiting().isEmpty());
        SP_REFUSED(NotFound, m_session->stat("/workspace/x", {}));
    }

    void anAgentCannotBeGivenItsOwnRules()
    {
        writeFile(desk->scratch("project/rules.json"), "{}");
        const auto session = SP_MUST(desk->create("local", {.workspace = desk->scratch("project")}));
        SP_CONTAINS(control({"mcp", session->info().address().c_str(), "--ruleset", "project/rules.json"}).errors,
                    "could change its own rules");
        QCOMPARE(control({"host", "add", "all", ("file://" + desk->scratch("")).c_str()}).status, 0);
        SP_CONTAINS(
            control({"mcp", "local/" + QString(session->info().name.c_str()), "--mount", "/x=all/sandpiper"}).errors,
            "could change its own rules");
    }

    void mountsGoByTheLongestPrefixAndADocumentIsAFolder()
    {
        SP_MUST(makeSession());
        SP_SKIP_IF(RealService::whyUnavailable());
        const QString document = desk->scratch("state.json").c_str();
        const auto python = [&](const QString &code) {
            const QString script = "import json, sys; from pydantic_ai_backends import StateBackend; " + code;
            return control({"-c", script, document}, {},
                           qEnvironmentVariable("SANDPIPER_TEST_SANDBOXD") + "/0.2.37/bin/python")
                .output;
        };
        python("s = StateBackend(); s.write_bytes('/d/all.bin', bytes(range(256))); s.write_bytes('/a.txt', b'in "
               "doc\\r\\n'); s.make_dir('/e'); "
               "json.dump({'files': s.files, 'directories': sorted(s.directories)}, open(sys.argv[1], 'w'))");
        QCOMPARE(control({"host", "add", "doc", "file://" + document}).status, 0);
        QCOMPARE(control({"cat", "doc/state", "d/all.bin"}).output, arbitraryBytes(256));
        const auto other = SP_MUST(desk->create("local"));
        SP_MUST(shell(*other, "echo in other >a.txt; mkdir doc; echo in shadow >doc/a.txt; ln -s /etc/passwd out; echo "
                              "x >.env; ln -s /workspace/.env plain"));

        McpAgent agent(*desk, {m_address, "--preset", "permissive", "--mount", "/data/doc=doc/state", "--mount",
                               ("/data=" + other->info().address()).c_str()});
        QCOMPARE(agent.call("grep", {{"pattern", "^in"}, {"path", "/data"}, {"output_mode", "content"}}),
                 "Matches for '^in':\n  /data/a.txt:1: in other\n  /data/doc/a.txt:1: in doc"s);
        SP_CONTAINS(agent.call("ls", {{"path", "/"}}), "data/");
        SP_CONTAINS(agent.call("read_file", {{"path", "/data/out"}}), "leads out");
        SP_CONTAINS(agent.call("read_file", {{"path", "/data/plain"}}), "! Permission denied");
        SP_CONTAINS(agent.call("write_file", {{"path", "/data/doc/new/é.txt"}, {"content", "a\n"}}), "Wrote");
        SP_CONTAINS(agent.call("read_file", {{"path", "/data/nope"}}), "! Error: /data/nope does not exist");
        SP_CONTAINS(agent.call("write_file", {{"path", "new/"}, {"content", ""}}), "names a folder");
        SP_MUST(other->change(Ability::Purge, {}));
        SP_CONTAINS(agent.call("ls", {{"path", "/data"}}), "/data is unreachable. " + other->info().address());
        QCOMPARE(agent.call("execute", {{"command", "echo still"}}), "still\n"s);
        QCOMPARE(
            python(
                "s = StateBackend(**json.load(open(sys.argv[1]))); "
                "print(s.read_bytes('/new/é.txt'), s.read_bytes('/d/all.bin') == bytes(range(256)), s.is_dir('/e'))"),
            "b'a\\n' True True\n"s);
        writeFile(document.toStdString(), json("{'files': {'/a': {'content': 3}}}"));
        SP_CONTAINS(control({"ps", "doc"}).errors, "not a StateBackend document");
    }
};

SP_REGISTER_TEST(McpTest)

} // namespace sandpiper::test

#include "mcp_test.moc"
