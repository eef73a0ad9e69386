#include "core/base/system/disk.h"
#include "core/gate/host_permissions.h"
#include "core/permissions/presets.h"
#include "core/protocol/exact_wire.h"
#include "tests/core/service/served_fixture.h"
#include "tests/support/mcp_agent.h"

namespace sandpiper::test {

class ServedRulesTest : public ServedFixture
{
    Q_OBJECT

    /// With the console as its operator, and a session "a" that has a secret and a link to it.
    Result<void> startUnder(const Ruleset &rules, const QStringList &flags = {})
    {
        RealService &service =
            start({{"OPERATOR_TOKEN", operatorToken}, {RealService::flags, flags.join(' ').toStdString()}});
        m_sessionToken = service.open("a");
        service.run("a",
                    "echo hunter2 >.env; ln -s .env plain; mkdir -p keep/.ssh; touch keep/.ssh/id; echo hunter1 >open");
        const PermissionManager permissions(desk->fleet());
        return permissions.save({host->name(), true}, rules, SP_TRY(permissions.read({host->name(), true}, {})), {});
    }

    std::vector<Approval> waiting() { return host->permissions().waiting({}).value_or(std::vector<Approval>()); }

    std::string m_sessionToken;

private Q_SLOTS:
    void noRouteGetsRoundTheRules()
    {
        Ruleset rules = SP_MUST(presetNamed("permissive"));
        rules.operations[ToolOperation::List].rules = rules.operations[ToolOperation::Glob].rules = {{"**/.env"}};
        SP_MUST(startUnder(rules));
        const std::string runId = "'run_id': '" + randomHex(32) + "'";
        for (const std::string file : {"/workspace/.env", "/workspace/plain", "/workspace/keep/../.env"}) {
            const std::string body = "{'path': '" + file
                                     + "', 'old_string': 'hunter2', 'new_string': '', 'content_b64': '', "
                                       "'command': 'cat<"
                                     + file + "', 'argv': ['cat', '" + file + "'], " + runId + "}";
            for (const std::string route : {"read", "write", "edit", "exec", "run"})
                SP_CONTAINS(post("/sessions/a/" + route, body).body, "Permission denied");
            QCOMPARE(post("/sessions/a/read_bytes", body).body, json("{'content_b64':''}"));
            for (const std::string &route : {"/sessions/a/files/read"s, "/sessions/a/files/write?path=" + file,
                                             "/workspaces/a/read"s, "/workspaces/a/read_bytes"s})
                QVERIFY2(post(route, body).status >= 400, route.c_str());
        }
        SP_CONTAINS(post("/sessions/a/files/remove", "{'path': '/workspace/keep'}").body, "Permission denied");
        for (const std::string route :
             {"/sessions/a/ls", "/sessions/a/glob", "/sessions/a/grep", "/workspaces/a/tree"}) {
            const std::string pattern = route.ends_with("glob") ? "*" : "hunter";
            const std::string found =
                post(route, "{'path': '.', 'pattern': '" + pattern + "', 'ignore_hidden': false}").body;
            QVERIFY2(contains(found, "open") && !contains(found, ".env"), found.c_str());
        }

        const std::shared_ptr<SessionHandle> asOperator = SP_MUST(host->find("a", {}));
        QCOMPARE(SP_MUST(shell(*asOperator, "cat .env; ls keep/.ssh")), "hunter2\nid\n"s);
        SP_MUST(SP_MUST(asOperator->openTerminal({}, {}))->close({}));
        SP_MUST(desk->fleet().saveHost(
            {"agent", desk->service().url(), false, {{token_option::variable, serviceTokenVariable}}}, {}, {}));
        SP_CONTAINS(errorText(SP_MUST(SP_MUST(desk->fleet().host("agent"))->find("a", {}))->openTerminal({}, {})),
                    "operator's token");
    }

    void noRouteGetsRoundAQuestion()
    {
        Ruleset rules = SP_MUST(presetNamed("permissive"));
        for (const ToolOperation operation : {ToolOperation::Read, ToolOperation::Write})
            rules.operations[operation].rules = {{"keep/**", Permission::Ask}};
        rules.operations[ToolOperation::Execute].rules = {{"touch *"}};
        SP_MUST(startUnder(rules));
        desk->service().run("a", "cd keep; echo hunter3 >a; cd ..; ln -s keep kl");
        const std::string found = post("/sessions/a/grep", "{'pattern': 'hunter', 'path': '.'}").body;
        QVERIFY2(contains(found, "hunter1") && !contains(found, "hunter3"), found.c_str());

        for (const auto &[route, body] : {std::pair("files/remove", "{'path': '/workspace/keep'}"),
                                          {"files/read", "{'path': '/workspace/kl/a'}"},
                                          {"files/read", "{'path': '/workspace/keep/../keep/a'}"},
                                          {"files/write?path=/workspace/kl/a", "x"},
                                          {"grep", "{'pattern': 'hunter', 'path': 'kl/a'}"}}) {
            std::future<Reply> reply = postMeanwhile("/sessions/a/"s + route, body);
            SP_EVENTUALLY(waiting().size() == 1);
            SP_MUST(PermissionManager(desk->fleet()).answer(waiting().front(), Answer::Deny, {}));
            SP_CONTAINS(reply.get().body, "Permission denied by the operator");
        }
        for (const std::string argv :
             {"'sh', '-c', 'touch x', 'sh'", "'/usr/bin/bash', '-o', 'pipefail', '-lc', 'touch x'"})
            SP_CONTAINS(post("/sessions/a/run", "{'argv': [" + argv + "], 'run_id': '" + randomHex(32) + "'}").body,
                        "Permission denied");
    }

    void treesAreJudgedFileByFile()
    {
        Ruleset rules = SP_MUST(presetNamed("permissive"));
        rules.operations[ToolOperation::List].rules = {{"**/.ssh/**"}, {"**/.ssh"}};
        rules.operations[ToolOperation::Read].rules.push_back({"open", Permission::Ask});
        rules.operations[ToolOperation::Write].rules.push_back({"keep/**"});
        SP_MUST(startUnder(rules));
        desk->service().run("a", "echo hunter3 >free; ln -s keep kl");
        SP_MUST(desk->fleet().saveHost(
            {"agent", desk->service().url(), false, {{token_option::variable, serviceTokenVariable}}}, {}, {}));
        const auto session = SP_MUST(SP_MUST(desk->fleet().host("agent"))->find("a", {}, FileView::Live));

        std::string seen;
        const auto note = [&seen](const std::string &file, const FileEntry &entry, const TreeVisitor::Reader &read) {
            seen += file + (entry.type == FileType::File ? "=" + readWholeFile(read, 99).value_or("refused\n") : "\n");
            return Result<void>();
        };
        SP_MUST(session->walk("/workspace", {.visit = note}, {}));
        QCOMPARE(seen, ".env=refused\nfree=hunter3\nkeep\nkl\nopen=refused\nplain\n"s);
        const Json paths = exact_wire::pathsToJson({"/workspace", "/workspace/plain", "/workspace/keep/../.env"});
        QCOMPARE(post("/sessions/a/exact/read_many", toJsonText({{"paths", paths}})).body,
                 json("{'contents_b64':[null,null]}"));

        const FileBatch batch{.items = {{"free"}, {"keep/new"}, {"kl/new"}, {"plain"}},
                              .replacesFiles = true,
                              .open = [](const FileBatch::Item &) { return Result<Content>(Content::of("new\n")); }};
        QCOMPARE(SP_MUST(session->apply("/workspace", batch, {})).size(), 3U);
        QCOMPARE(SP_MUST(shell(*SP_MUST(host->find("a", {})), "cat free .env; ls keep")), "new\nhunter2\n"s);
        QVERIFY(waiting().empty());
    }

    void agentToolsAreJudgedAsWhatTheyAre()
    {
        SP_SKIP_IF(McpAgent::whyUnavailable());
        Ruleset rules = SP_MUST(presetNamed("permissive"));
        rules.operations[ToolOperation::Read].rules.push_back({"open", Permission::Ask});
        rules.operations[ToolOperation::Execute] = {.otherwise = Permission::Deny};
        SP_MUST(startUnder(rules));
        SP_MUST(desk->fleet().saveHost(
            {"agent", desk->service().url(), false, {{token_option::variable, serviceTokenVariable}}}, {}, {}));
        writeFile(desk->scratch("all.json"), json("{'default': 'allow'}"));
        McpAgent agent(*desk, {"agent/a", "--ruleset", desk->scratch("all.json").c_str()});
        SP_CONTAINS(agent.call("write_file", {{"path", "src/f"}, {"content", "hunter4\n"}}), "Wrote");
        SP_CONTAINS(agent.call("edit_file", {{"path", "src/f"}, {"old_string", "4"}, {"new_string", "5"}}), "Edited");
        SP_CONTAINS(agent.call("read_file", {{"path", "src/f"}}), "hunter5");
        SP_CONTAINS(agent.call("read_file", {{"path", "nope"}}), "! Error: /workspace/nope does not exist");
        SP_CONTAINS(agent.call("read_file", {{"path", "plain"}}), "! Permission denied by rule 1");
        SP_CONTAINS(agent.call("ls"), "plain -> .env");
        SP_CONTAINS(agent.call("execute", {{"command", "true"}}), "Permission denied by the default for execute");
        const std::string found = agent.call("grep", {{"pattern", "hunter"}});
        QVERIFY2(found.starts_with("Files containing 'hunter':\n  src/f\nNot searched"), found.c_str());

        agent.begin("read_file", {{"path", "open"}});
        SP_EVENTUALLY(waiting().size() == 1);
        QCOMPARE(waiting().front().operation + " " + waiting().front().target, "read /workspace/open"s);
        SP_MUST(PermissionManager(desk->fleet()).answer(waiting().front(), Answer::Once, {}));
        SP_CONTAINS(agent.result(), "hunter1");
    }

    void onlyTheOperatorAnswersOrChangesAnything()
    {
        SP_MUST(startUnder(SP_MUST(presetNamed("default"))));
        std::future<Reply> command = postMeanwhile("/sessions/a/exec", "{'command': 'echo *x'}");
        SP_EVENTUALLY(waiting().size() == 1);
        const Approval asked = waiting().front();
        QCOMPARE(asked.session + " " + asked.operation + " " + asked.target, "a execute echo *x"s);
        for (const auto &[token, status] : {std::pair(serviceToken, 403), {m_sessionToken, 401}, {"", 401}}) {
            QCOMPARE(post("/approvals/" + asked.id, "{'answer': 'once'}", token).status, status);
            QCOMPARE(desk->service().send("GET", "/approvals", {}, token).status, status);
            QCOMPARE(put("/ruleset", "{'ruleset': {'default': 'allow'}}", token).status, status);
            QCOMPARE(put("/policy", "{'max_sessions': 1}", token).status, status);
        }
        QCOMPARE(put("/policy", "{'max_sessions': 1}", operatorToken).status, 200);

        const PermissionManager permissions(desk->fleet());
        const Ruleset seen = SP_MUST(permissions.read({host->name(), true}, {}));
        SP_MUST(permissions.answer(asked, Answer::Always, {}));
        SP_CONTAINS(command.get().body, json("'exit_code':0"));
        SP_REFUSED(NotFound, permissions.answer(asked, Answer::Deny, {}));
        QVERIFY(permissions.read({host->name(), true}, {}) == seen);
        SP_REFUSED(Conflict, permissions.save({host->name(), true}, {}, Ruleset(), {}));

        desk->service().kill();
        desk->service().start();
        SP_CONTAINS(post("/sessions/a/exec", "{'command': 'echo *x'}").body, json("'exit_code':0"));
        command = postMeanwhile("/sessions/a/exec", "{'command': 'echo more x'}");
        SP_EVENTUALLY(waiting().size() == 1);
        SP_MUST(permissions.answer(waiting().front(), Answer::Deny, {}));
        SP_CONTAINS(command.get().body, "Permission denied by the operator");
    }

    void anAnswerHoldsForItsOwnSessionOnly()
    {
        SP_MUST(startUnder(SP_MUST(presetNamed("default"))));
        desk->service().open("b");
        const PermissionManager permissions(desk->fleet());
        const auto answered = [&](const std::string &id, const std::string &line, const ApprovalReply &reply) {
            std::future<Reply> command = postMeanwhile("/sessions/" + id + "/exec", "{'command': '" + line + "'}");
            if (!QTest::qWaitFor([&] { return waiting().size() == 1; }, waitTimeout))
                return "nothing waited"s;
            const Result<void> taken = permissions.answer(waiting().front(), reply, {});
            return taken ? command.get().body : taken.error().text();
        };
        SP_CONTAINS(answered("a", "echo one", {Answer::Prefix, "echo"}), "one");
        SP_CONTAINS(post("/sessions/a/exec", "{'command': 'echo two'}").body, "two");
        SP_CONTAINS(answered("a", "echo two; touch x", {Answer::Deny, "Not now"}), "who says: Not now");
        SP_CONTAINS(answered("b", "echo one", Answer::Deny), "Permission denied");

        QCOMPARE(desk->service().send("GET", "/grants", {}, serviceToken).status, 403);
        SP_MUST(permissions.revoke(permissions.grants({}).all.at(0), {}));
        SP_CONTAINS(answered("a", "echo three", Answer::Always), "three");
        QVERIFY(desk->service().send("DELETE", "/sessions/a?purge=true", {}, serviceToken).status < 300);
        desk->service().open("a");
        SP_CONTAINS(answered("a", "echo three", Answer::Deny), "Permission denied");
        SP_CONTAINS(put("/ruleset", "{'ruleset': {'read': {}, 'read': {}}}", operatorToken).body, "given twice");
    }

    void aCallThatIsNotAnsweredOrNoLongerWantedDoesNothing()
    {
        SP_MUST(startUnder({}, {"--ask-timeout", "3s"}));
        std::future<Reply> command = postMeanwhile("/sessions/a/exec", "{'command': 'touch late'}");
        SP_CONTAINS(command.get().body, "nobody approved it within 3 s");

        std::stop_source leave;
        command = std::async(std::launch::async, [&] {
            return desk->service().send("POST", "/sessions/a/files/write?path=/workspace/left", "x", serviceToken,
                                        {.stop = leave.get_token()});
        });
        SP_EVENTUALLY(waiting().size() == 1);
        leave.request_stop();
        SP_EVENTUALLY(runningIn("a") == 0);
        QVERIFY(waiting().empty());
        const QJsonArray events = desk->service().ask("GET", "/sessions/a/events").value("events").toArray();
        QVERIFY(!events.last()["detail"].toString().contains("nobody"));
        for (const char *name : {"/late", "/left"})
            QVERIFY(!fileExists(desk->service().workspace("a") + name));
    }
};

SP_REGISTER_TEST(ServedRulesTest)

} // namespace sandpiper::test

#include "served_rules_test.moc"
