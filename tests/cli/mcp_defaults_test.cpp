#include "tests/cli/control_fixture.h"
#include "tests/support/mcp_agent.h"

namespace sandpiper::test {

/// What an agent meets under `sandpiperctl mcp` when nothing is configured, and how far each answer reaches.
class McpDefaultsTest : public ControlFixture
{
    Q_OBJECT

    Result<void> makeSession(const std::string &name, const std::string &script = "true")
    {
        m_session = SP_TRY(desk->create("local", {.name = name}));
        return shell(*m_session, script).map([](const std::string &) {});
    }

    QJsonArray waiting() { return control({"approvals", "ls", "--json"}).array(); }

    /// Answers the one call that waits, and gives what the agent or the operator is told.
    std::string answer(McpAgent &agent, QStringList words)
    {
        if (!QTest::qWaitFor([&] { return waiting().size() == 1; }, waitTimeout))
            return "nothing waited";
        words.insert(1, waiting().at(0)["id"].toString());
        const Reply reply = control(QStringList{"approvals"} + words);
        return reply.status == 0 ? agent.result() : reply.errors;
    }

    static QJsonObject command(const QString &line) { return {{"command", line}}; }
    static QJsonObject file(const QString &name, const QString &text = "x")
    {
        return {{"path", name}, {"content", text}};
    }
    static bool wasAsked(const std::string &result) { return contains(result, "nobody approved it"); }

    std::shared_ptr<SessionHandle> m_session;

private Q_SLOTS:
    void initTestCase() { SP_SKIP_IF(McpAgent::whyUnavailable() + Desk().addHost("local")); }

    void aTypicalTaskNeedsAtMostThreeAnswersAndMeetsNoDenial()
    {
        SP_MUST(makeSession("work", "mkdir src tests build; echo API_KEY=hunter2 >.env; echo API_KEY= >.env.example; "
                                    "echo 'def reset(token): pass' >src/password_reset.py; echo '# App' >README.md; "
                                    "echo 'x = 1' >src/secrets.py; echo 'process.env.PORT' >src/credentials.js"));
        const auto edit = [](const char *name, const char *from, const char *to) {
            return QJsonObject{{"path", name}, {"old_string", from}, {"new_string", to}};
        };
        const std::vector<std::pair<QString, QJsonObject>> steps = {
            {"ls", {}},
            {"read_file", {{"path", "README.md"}}},
            {"glob", {{"pattern", "**/*.py"}}},
            {"grep", {{"pattern", "reset"}}},
            {"read_file", {{"path", "src/password_reset.py"}}},
            {"read_file", {{"path", "src/secrets.py"}}},
            {"read_file", {{"path", ".env.example"}}},
            {"execute", command("git init -q . && git status --short")},
            {"execute", command("git checkout -b fix/password-reset")},
            {"execute", command("grep -rn password src | head -20")},
            {"execute", command("grep -rn process.env src")},
            {"execute", command("cat src/credentials.js; wc -l src/*")},
            {"execute", command("/usr/bin/env python3 --version")},
            {"write_file", file("tests/test_password_reset.py", "assert True\n")},
            {"execute", command("python3 -m pytest -k password 2>&1 | tail -5")},
            {"edit_file", edit("src/password_reset.py", "pass", "return token")},
            {"execute", command("python3 -c 'for row in []: print(row.key)'")},
            {"edit_file", edit(".env.example", "API_KEY=", "API_KEY=\nRESET_TTL=60")},
            {"execute", command("cat > src/config.js <<'EOF'\n// It's read from .env\nconst e = process.env\nEOF")},
            {"execute", command("echo .env >> .gitignore")},
            {"execute", command("git check-ignore .env")},
            {"execute", command("sed -i 's/App/Shop/' README.md")},
            {"execute", command("find . -name '*.py' -not -path './.git/*' | xargs wc -l")},
            {"execute", command("cd src && ls -la && cd ..")},
            {"execute", command("rm -rf build && mkdir -p /tmp/out")},
            {"run_in_background", command("sleep 1")},
            {"execute", command("git add -A && git diff --cached --stat")},
            {"execute", command("git commit -m \"Fix password reset, and ignore .env\"")},
            {"execute", command("git log --oneline -3")},
            {"execute", command("git push origin HEAD")},
        };
        QCOMPARE(steps.size(), 30U);
        McpAgent agent(*desk, {"local/work", "--ask-timeout", "1s"});
        std::vector<std::string> asked;
        for (const auto &[tool, arguments] : steps) {
            const std::string result = agent.call(tool, arguments);
            if (wasAsked(result))
                asked.push_back(arguments["command"].toString().toStdString());
            else
                QVERIFY2(!result.starts_with("! "), result.c_str());
        }
        QCOMPARE(joined(asked, "; "), "git push origin HEAD"s);
    }

    void credentialFilesStayIn()
    {
        SP_MUST(makeSession("work", "mkdir sub; for f in .env prod.env sub/.env; do echo API_KEY=hunter2 >$f; done; "
                                    "echo 'machine h login me password hunter2' >.netrc; ln -s .netrc plain; "
                                    "echo https://me:hunter2@host >.git-credentials; echo hunter3 >open; "
                                    "echo hunter2AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA | tee id_rsa >tls.key"));
        McpAgent agent(*desk, {"local/work", "--ask-timeout", "1s"});
        for (const QString name : {".env", "prod.env", "sub/.env", ".netrc", ".git-credentials", "id_rsa", "plain"}) {
            SP_CONTAINS(agent.call("read_file", {{"path", name}}), "! Permission denied by");
            SP_CONTAINS(agent.call("grep", {{"pattern", "."}, {"path", name}}), "! Permission denied by");
            SP_CONTAINS(agent.call("execute", command("base64 " + name)), "! Permission denied by");
        }
        for (const char *line : {"base64 .e*", "base64 */.e?v", "cd sub && base64 .en*", "cp prod.env copy",
                                 "base64 <id_rsa", "echo .env | xargs base64", "git show HEAD:.env", "tar cf - ~/.ssh",
                                 "grep -f .env open", "python3 -c \"print(open('tls.key').read())\"", "grep -e x .env"})
            QVERIFY2(agent.call("execute", command(line)).starts_with("! Permission denied by"), line);
        for (const char *line :
             {"grep -rn hunter .", "grep -h hunter .[a-z]* *", "find . -maxdepth 1 -type f | xargs cat"}) {
            const std::string output = agent.call("execute", command(line));
            QVERIFY2(contains(output, "hunter3") && !contains(output, "hunter2"), output.c_str());
        }
        QCOMPARE(agent.call("grep", {{"pattern", "hunter"}, {"ignore_hidden", false}}),
                 "Files containing 'hunter':\n  open"s);
        QCOMPARE(agent.call("glob", {{"pattern", "*"}}), "Found 1 file(s) matching '*':\n  open"s);
        QVERIFY(wasAsked(agent.call("write_file", file(".env"))));
        QVERIFY(wasAsked(agent.call("execute", command("echo x >.env"))));
    }

    void deniedCredentialsAreMaskedInAnyFolder_data() { theDefaultsHoldOnOtherHosts_data(); }

    void deniedCredentialsAreMaskedInAnyFolder()
    {
        QFETCH(QString, kind);
        SP_SKIP_IF(desk->addHost(kind.toStdString()));
        const auto session = SP_MUST(desk->create(kind.toStdString()));
        SP_MUST(shell(*session, "mkdir -p a/b; for n in $(seq 25); do echo API_KEY=hunter2-$n >a/b/$n.env; done; "
                                "{ seq 20000; echo DB_PASSWORD=hunter2-last; } >a/.env; "
                                "echo TEST_PASSWORD=hunter3 >a/b/fixture"));
        McpAgent agent(*desk, {session->info().address().c_str(), "--ask-timeout", "1s"});
        const QJsonObject search = command("grep -rh hunter a");
        std::string output = agent.call("execute", search);
        QVERIFY2(contains(output, "TEST_PASSWORD=hunter3") && !contains(output, "hunter2"), output.c_str());

        // With more than can be checked, nothing that might be a credential is shown.
        SP_MUST(shell(*session, "seq 200000 >a/b/large.tfstate"));
        output = agent.call("execute", search);
        QVERIFY2(contains(output, "TEST_PASSWORD=") && !contains(output, "hunter"), output.c_str());
        SP_CONTAINS(output, "could not all be checked");
    }

    void theDefaultsHoldOnOtherHosts_data()
    {
        QTest::addColumn<QString>("kind");
        for (const char *kind : {"docker", "sandboxd-run"})
            QTest::newRow(kind) << kind;
    }

    void theDefaultsHoldOnOtherHosts()
    {
        QFETCH(QString, kind);
        SP_SKIP_IF(desk->addHost(kind.toStdString()));
        m_session = SP_MUST(desk->create(kind.toStdString()));
        SP_MUST(shell(*m_session, "echo API_KEY=hunter2 >prod.env; echo mac >cafe\u0301"));
        const QString address = m_session->info().address().c_str();
        McpAgent agent(*desk, {address});
        SP_CONTAINS(agent.call("execute", command("cat p*")), "! Permission denied by");
        SP_CONTAINS(agent.call("execute", command("ls | xargs cat")), "API_KEY=••••");
        SP_CONTAINS(agent.call("read_file", {{"path", "caf\u00e9"}}), "mac");
        agent.begin("execute", command("git push"));
        QVERIFY(!answer(agent, {"allow", "--always"}).starts_with("! "));
        QVERIFY(!wasAsked(McpAgent(*desk, {address, "--ask-timeout", "1s"}).call("execute", command("git push"))));
        // Looking for what to mask is not the agent's doing.
        SP_MUST(SP_MUST(desk->fleet().host(kind.toStdString()))->catchUp(now() - 5min, {}));
        for (const ActivityEvent &event : desk->activity(m_session->info()))
            QVERIFY2(event.actor != Actor::Agent || !contains(event.summary, "prod.env"), event.summary.c_str());
    }

    void outsideASandboxChangesAreAskedAboutAndSavedRulesStillHold()
    {
        SP_SKIP_IF(desk->addHost("folder"));
        const QString folder = SP_MUST(desk->create("folder"))->info().address().c_str();
        QVERIFY(wasAsked(McpAgent(*desk, {folder, "--ask-timeout", "1s"}).call("write_file", file("a"))));

        SP_MUST(makeSession("work"));
        writeFile(desk->fleet().folders().settings + "/rulesets/default.json", json("{'default': 'deny'}"));
        SP_CONTAINS(McpAgent(*desk, {"local/work"}).call("ls"), "! Permission denied");
    }

    void alwaysHoldsForOneSessionUntilItIsRevoked()
    {
        SP_MUST(makeSession("other"));
        SP_MUST(makeSession("work"));
        const auto writesUnasked = [this](const QString &address) {
            McpAgent agent(*desk, {address, "--preset", "default", "--ask-timeout", "1s"});
            return agent.call("write_file", file("README.md")).starts_with("Wrote");
        };
        McpAgent agent(*desk, {"local/work", "--preset", "default"});
        agent.begin("write_file", file("README.md"));
        SP_CONTAINS(answer(agent, {"allow", "--always"}), "Wrote");
        QVERIFY(writesUnasked("local/work"));
        QVERIFY(!writesUnasked("local/other"));

        SP_CONTAINS(control({"approvals", "grants"}).output, "write /workspace/README.md");
        const QString id = control({"approvals", "grants", "--json"}).array().at(0)["id"].toString();
        QCOMPARE(control({"approvals", "revoke", id}).status, 0);
        QCOMPARE(control({"approvals", "revoke", id}).status, 1);
        QVERIFY(!writesUnasked("local/work"));

        agent.begin("write_file", file("README.md"));
        SP_CONTAINS(answer(agent, {"allow", "--always"}), "Wrote");
        SP_MUST(m_session->change(Ability::Purge, {}));
        SP_MUST(makeSession("work"));
        QVERIFY(!writesUnasked("local/work"));
    }

    void wideAnswersCoverWhatTheySayAndNoMore()
    {
        SP_MUST(makeSession("work", "ln -s /tmp out"));
        McpAgent agent(*desk, {"local/work", "--preset", "supervised"});
        agent.begin("write_file", file("a"));
        SP_CONTAINS(answer(agent, {"allow", "--prefix", "a"}), "not a command");
        SP_CONTAINS(answer(agent, {"allow", "--edits"}), "Wrote");
        agent.begin("execute", command("git status"));
        SP_CONTAINS(answer(agent, {"allow", "--edits"}), "not an edit");
        SP_CONTAINS(answer(agent, {"allow", "--prefix", "gi"}), "does not start with");
        SP_CONTAINS(answer(agent, {"allow", "--prefix", "git; rm"}), "one command");
        SP_CONTAINS(answer(agent, {"allow", "--prefix", ""}), "one command");
        QCOMPARE(waiting().at(0)["prefix"].toString(), "git status");
        QVERIFY(!answer(agent, {"allow", "--prefix", "git"}).starts_with("! "));

        McpAgent hasty(*desk, {"local/work", "--preset", "supervised", "--ask-timeout", "1s"});
        SP_CONTAINS(hasty.call("write_file", file("src/b")), "Wrote");
        SP_CONTAINS(hasty.call("edit_file", {{"path", "a"}, {"old_string", "x"}, {"new_string", "y"}}), "Edited");
        for (const char *name : {"/tmp/b", "out/b", ".git/hooks/pre-commit", ".env"})
            QVERIFY2(wasAsked(hasty.call("write_file", file(name))), name);
        for (const char *line : {"git log -1 'a; b' 2>&1", "git add . && git diff >/dev/null"})
            QVERIFY2(!hasty.call("execute", command(line)).starts_with("! "), line);
        for (const char *line : {"git log; touch x", "git log | sh", "git log\ntouch x", "git log & touch x", "gitk",
                                 "git log $(touch x)", "git log >x", "git log ${a:- #}; touch x", "git push"})
            QVERIFY2(wasAsked(hasty.call("execute", command(line))), line);
    }

    void theAgentIsToldWhoDecidedAndWhy()
    {
        SP_MUST(makeSession("work"));
        const std::string late = McpAgent(*desk, {"local/work", "--preset", "default", "--ask-timeout", "1s"})
                                     .call("execute", command("ls"));
        QVERIFY2(wasAsked(late) && !contains(late, "decided"), late.c_str());
        McpAgent agent(*desk, {"local/work", "--preset", "default"});
        agent.begin("execute", command("npm install"));
        SP_CONTAINS(answer(agent, {"deny", "--reason", "Use pnpm here"}), "by the operator, who says: Use pnpm here.");
    }

    void editsTakeMixedLineEnds()
    {
        SP_MUST(makeSession("work"));
        McpAgent agent(*desk, {"local/work", "--preset", "permissive"});
        const auto after = [&](const char *tool, QJsonObject arguments) {
            arguments["path"] = "m";
            std::ignore = agent.call("write_file", file("m", "one\r\ntwo\r\nstray\nlast\r\n"));
            const std::string result = agent.call(tool, arguments);
            return result.starts_with("Edited") ? contentsOf(*m_session, "/workspace/m").value_or("") : result;
        };
        const auto replacing = [&](const char *from, const char *to) {
            return after("edit_file", {{"old_string", from}, {"new_string", to}});
        };
        QCOMPARE(replacing("one\ntwo", "1\n2"), "1\r\n2\r\nstray\nlast\r\n"s);
        QCOMPARE(replacing("two\nstray\nlast", "2\n3\n4"), "one\r\n2\r\n3\n4\r\n"s);
        QCOMPARE(replacing("one", "one\nmore"), "one\r\nmore\r\ntwo\r\nstray\nlast\r\n"s);
        QCOMPARE(replacing("\ntwo\nstray", ""), "one\nlast\r\n"s);
        QCOMPARE(replacing("one\r\n", "one\n"), "one\ntwo\r\nstray\nlast\r\n"s);
        const QString hash =
            agent.call("read_file", {{"path", "m"}, {"hashes", true}, {"offset", 1}}).substr(2, 2).c_str();
        QCOMPARE(after("hashline_edit", {{"start_line", 2}, {"start_hash", hash}, {"new_content", "a\nb"}}),
                 "one\r\na\r\nb\r\nstray\nlast\r\n"s);
    }

    void aNameFromAnotherSystemIsFoundAndNotDuplicated()
    {
        SP_MUST(makeSession("work", "mkdir re\u0301sume\u0301; echo mac >re\u0301sume\u0301/cafe\u0301.txt; "
                                    "echo windows >\"$(printf 'na\\357ve.txt')\"; echo shot >'9.41\u202fAM.txt'"));
        McpAgent agent(*desk, {"local/work", "--preset", "permissive"});
        for (const auto &[name, text] : {std::pair("r\u00e9sum\u00e9/caf\u00e9.txt", "mac"),
                                         {"na\u00efve.txt", "windows"},
                                         {"9.41 AM.txt", "shot"}}) {
            SP_CONTAINS(agent.call("read_file", {{"path", name}}), text);
            SP_CONTAINS(agent.call("write_file", file(name, "new")), "Wrote");
        }
        SP_CONTAINS(agent.call("read_file", {{"path", printable("na\xefve.txt").c_str()}}), "new");
        SP_CONTAINS(agent.call("glob", {{"pattern", "caf\u00e9.*"}}), "Found 1 file");
        QCOMPARE(SP_MUST(shell(*m_session, "find . -type f -exec cat {} +; ls | wc -l")), "newnewnew3\n"s);

        writeFile(desk->scratch("rules.json"),
                  json("{'read': {'rules': [{'pattern': '**/caf\u00e9.txt', 'action': 'deny'}]}}"));
        McpAgent ruled(*desk, {"local/work", "--ruleset", desk->scratch("rules.json").c_str()});
        SP_CONTAINS(ruled.call("read_file", {{"path", "re\u0301sume\u0301/cafe\u0301.txt"}}), "! Permission denied");
    }
};

SP_REGISTER_TEST(McpDefaultsTest)

} // namespace sandpiper::test

#include "mcp_defaults_test.moc"
