#include "tests/cli/sandbox_fixture.h"
#include "tests/support/mcp_agent.h"

#include <QRegularExpression>

namespace sandpiper::test {

class TextAndTracesTest : public SandboxFixture
{
    Q_OBJECT

private Q_SLOTS:
    void grepTakesAnEncodingAndSaysWhenItNeedsOne()
    {
        QCOMPARE(create("local").status, 0);
        SP_MUST(inside("printf 'Jos\\351\\n' >names"));
        const Reply unnamed = control({"grep", box, "Jos"});
        QCOMPARE(unnamed.output, "names:1:Jos\\xe9\n"s);
        SP_CONTAINS(unnamed.errors, "names is not valid UTF-8");
        SP_CONTAINS(unnamed.errors, "--encoding");

        SP_MUST(inside(R"(printf '[\\x80-\\xff] \351\n' >pattern)"));
        QCOMPARE(control({"grep", box, "-F", R"([\x80-\xff])"}).output, "pattern:1:[\\x80-\\xff] \\xe9\n"s);

        const Reply named = control({"grep", box, "José", "--encoding", "windows-1252"});
        QCOMPARE(named.output, "names:1:José\n"s);
        QCOMPARE(named.errors, ""s);
        const Reply unknown = control({"grep", box, "Jos", "--encoding", "klingon"});
        QVERIFY(unknown.status != 0);
        SP_CONTAINS(unknown.errors, "no encoding named “klingon”");
    }

    void anAgentsEditKeepsOtherBytes()
    {
        SP_SKIP_IF(McpAgent::whyUnavailable());
        QCOMPARE(create("local").status, 0);
        SP_MUST(inside("printf 'Jos\\351 and Ana\\n' >names"));
        McpAgent agent(*desk, {box, "--preset", "permissive"});
        const std::string read = agent.call("read_file", {{"path", "names"}});
        SP_CONTAINS(read, "Jos\\xe9 and Ana");
        SP_CONTAINS(read, "give the file's encoding");
        SP_CONTAINS(agent.call("edit_file", {{"path", "names"}, {"old_string", "Ana"}, {"new_string", "Bo"}}),
                    "Edited");
        QCOMPARE(SP_MUST(inside("cat names")), "Jos\xe9 and Bo\n"s);

        const QString western = "windows-1252";
        SP_CONTAINS(agent.call("read_file", {{"path", "names"}, {"encoding", western}}), "José and Bo");
        SP_CONTAINS(agent.call("edit_file",
                               {{"path", "names"}, {"old_string", "Bo"}, {"new_string", "Zoë"}, {"encoding", western}}),
                    "Edited");
        QCOMPARE(SP_MUST(inside("cat names")), "Jos\xe9 and Zo\xeb\n"s);
        SP_CONTAINS(agent.call("grep", {{"pattern", "Zoë"}}), "names is not valid UTF-8");
        SP_CONTAINS(agent.call("grep", {{"pattern", "Zoë"}, {"encoding", western}}), "Files containing");
        SP_CONTAINS(agent.call("write_file", {{"path", "new"}, {"content", "é"}, {"encoding", western}}), "Wrote");
        QCOMPARE(SP_MUST(inside("cat new")), "\xe9"s);
    }

    void aVerboseServiceTracesRequestsWithoutItsTokens()
    {
        const QString token = randomHex(32).c_str();
        QProcess service;
        start(service, {"SANDBOXD_PORT=0", "SANDBOXD_TOKEN=" + token, program(), "--verbose", "serve", "--on", "local"},
              "env");
        const auto stop = qScopeGuard([&service] {
            service.terminate();
            service.waitForFinished(waitTimeout);
        });
        QString trace;
        const auto traced = [&] { return trace += service.readAllStandardError(); };
        const QRegularExpression address("Serving at (http://[0-9.:]+)");
        SP_EVENTUALLY(traced().contains(address));
        const QString url = address.match(trace).captured(1);
        QCOMPARE(control({"host", "add", "mine", url, "--token-command", "echo " + token}).status, 0);
        QCOMPARE(control({"new", "mine", "--name", "one"}).status, 0);
        QCOMPARE(control({"exec", "mine/one", "--", "echo", token}).output, token.toStdString() + "\n");
        const std::string activity = control({"activity", "mine/one"}).output;
        QVERIFY2(contains(activity, "operator") && !contains(activity, "agent"), activity.c_str());
        QCOMPARE(control({"rm", "--yes", "--purge", "mine/one"}).status, 0);

        SP_EVENTUALLY(traced().contains("Answer DELETE /sessions/one"));
        QVERIFY2(trace.contains("echo ••••") && !trace.contains(token), qPrintable(trace));
        const std::string journal = control({"activity", "--json"}).output;
        QVERIFY2(contains(journal, R"(echo \u2022)") && !contains(journal, token.toStdString()), journal.c_str());
    }

    void verboseTracesRequestsWithoutSecrets_data()
    {
        QTest::addColumn<QString>("kind");
        QTest::addColumn<QString>("request");
        QTest::newRow("docker") << "docker" << "POST /v1.";
        QTest::newRow("sandboxd") << "sandboxd-run" << "POST /sessions/";
        QTest::newRow("kubernetes") << "kubernetes" << "/exec at https://";
        QTest::newRow("ssh") << "ssh" << "by SSH: logged in";
    }

    void verboseTracesRequestsWithoutSecrets()
    {
        QFETCH(QString, kind);
        QFETCH(QString, request);
        SP_SKIP_IF(desk->addHost(kind.toStdString()));
        const QString address = SP_MUST(desk->create(kind.toStdString()))->info().address().c_str();
        const QStringList command = {"exec", address, "--", "env", "API_KEY=hunter2hunter2", "true"};
        QCOMPARE(control(command).errors, ""s);

        const Reply traced = control(QStringList{"--verbose"} + command);
        QCOMPARE(traced.status, 0);
        SP_CONTAINS(traced.errors, request.toStdString());
        SP_CONTAINS(traced.errors, "Run on " + address.toStdString() + ": env ");
        QVERIFY2(!contains(traced.errors, "hunter2"), traced.errors.c_str());
        SP_CONTAINS(control({"exec", address, "--verbose", "--", "true"}).errors, request.toStdString());
        const QProcessEnvironment variables = desk->processEnvironment();
        for (const QString &name : variables.keys().filter("TOKEN"))
            QVERIFY2(variables.value(name).isEmpty() || !contains(traced.errors, variables.value(name).toStdString()),
                     qPrintable(name));
    }
};

SP_REGISTER_TEST(TextAndTracesTest)

} // namespace sandpiper::test

#include "text_and_traces_test.moc"
