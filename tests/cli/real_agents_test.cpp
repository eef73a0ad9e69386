#include "tests/cli/run_fixture.h"
#include "tests/support/scripted_model.h"

namespace sandpiper::test {

/// The real agents, each started by one command, against a scripted model.
class RealAgentsTest : public RunFixture
{
    Q_OBJECT

    static constexpr const char *task = "RUN<echo 'total = 42' | tee src/total.py> please";

    /// Sets up the user's environment as it would be for that agent and that model.
    std::string install(const QString &package, const ScriptedModel &model)
    {
        const QString folder = folderOfAgent(package);
        variables << "PATH=" + folder + ":/usr/bin:/bin";
        // Without this setting of the user's, mini-swe-agent ends at the first reply that it cannot price.
        writeFile(desk->scratch("home/.config/mini-swe-agent/.env"), "MSWEA_COST_TRACKING=ignore_errors\n");
        if (package == "claude-agent-sdk")
            variables << QString("ANTHROPIC_API_KEY=") + ScriptedModel::key << "ANTHROPIC_BASE_URL=" + model.url();
        else
            variables << QString("OPENAI_API_KEY=") + ScriptedModel::key << "OPENAI_BASE_URL=" + model.url() + "/v1";
        return folder.isEmpty() ? "the rig has not installed " + package.toStdString() : "";
    }

    static void addAgent(const char *name, const char *host, const char *package, const QStringList &argv)
    {
        if (isVariantWanted(package))
            QTest::addRow("%s on %s", name, host) << QString(name) << QString(host) << QString(package) << argv;
    }

    static void addAgentColumns()
    {
        for (const char *column : {"agent", "host", "package"})
            QTest::addColumn<QString>(column);
        QTest::addColumn<QStringList>("argv");
    }

    static void addAgentsWithATask(std::initializer_list<const char *> hostsForCodex)
    {
        addAgentColumns();
        for (const char *host : hostsForCodex)
            addAgent("codex", host, "openai-codex-cli-bin", {"codex", "exec", task});
        addAgent("mini-swe-agent", "local", "mini-swe-agent",
                 {"mini", "-y", "--exit-immediately", "-m", "openai/gpt-4o", "-t", task});
        addAgent("claude-code", "local", "claude-agent-sdk", {"claude", "-p", task, "--allowedTools", "Bash"});
    }

private Q_SLOTS:
    void doesATaskInOneCommand_data() { addAgentsWithATask({"local", "docker", "podman"}); }

    void doesATaskInOneCommand()
    {
        QFETCH(QString, agent);
        QFETCH(QString, host);
        QFETCH(QString, package);
        QFETCH(QStringList, argv);
        ScriptedModel model;
        SP_SKIP_IF(desk->addHost(host.toStdString()) + install(package, model));
        const Reply reply = runOn(host, {}, argv);
        QVERIFY2(reply.status == 0, (reply.output + reply.errors + model.requests()).c_str());
        QCOMPARE(changes(), "modified src/total.py\n"s);
        QCOMPARE(SP_MUST(inside("cat src/total.py")), "total = 42\n"s);
        QCOMPARE(listed()["agent"].toString(), agent);
        QCOMPARE(agentState(), "done");
        QVERIFY(!contains(model.requests(), " 401"));
        QCOMPARE(SP_MUST(outside("sandpiper", "grep -rlas "s + ScriptedModel::key + " . || :")), ""s);
    }

    void theModelIsWhereItsSettingsSay_data() { addAgentsWithATask({"local"}); }

    void theModelIsWhereItsSettingsSay()
    {
        QFETCH(QString, package);
        QFETCH(QStringList, argv);
        ScriptedModel model;
        SP_SKIP_IF(install(package, model));
        variables.removeLast();
        variables << QString("COMPANY_KEY=") + ScriptedModel::key << "OTHER=another-key";
        const std::string url = model.url().toStdString();
        writeFile(desk->scratch("home/.claude/settings.json"), json("{'env': {'ANTHROPIC_BASE_URL': '" + url + "'}}"));
        writeFile(desk->scratch("home/.config/mini-swe-agent/.env"),
                  "MSWEA_COST_TRACKING=ignore_errors\r\n# OPENAI_API_BASE=http://old.invalid\r\nOPENAI_API_BASE=" + url
                      + "/v1\r\n");
        writeFile(
            desk->scratch("home/.codex/config.toml"),
            "model_provider = 'company'\n[model_providers.unused]\nname = 'U'\nbase_url = 'http://unused.invalid'\n"
            "[model_providers.company]\nname = 'C'\nbase_url = '"
                + url + "/v1'\nenv_key = 'COMPANY_KEY'\n");
        const Reply reply = runOn("local", {"--key", "OTHER=https://other.invalid"}, argv);
        QVERIFY2(reply.status == 0, (reply.output + reply.errors + model.requests()).c_str());
        QCOMPARE(changes(), "modified src/total.py\n"s);
    }

    void itsOwnInterfaceWaitsAndIsAnswered_data()
    {
        addAgentColumns();
        const QString asking = "RUN<echo ASK; rm -rf build; echo 'total = 42' | tee src/total.py> please";
        addAgent("codex", "local", "openai-codex-cli-bin", {"codex", asking});
        addAgent("claude-code", "local", "claude-agent-sdk", {"claude", "--permission-mode", "default", asking});
    }

    void itsOwnInterfaceWaitsAndIsAnswered()
    {
        QFETCH(QString, package);
        QFETCH(QStringList, argv);
        ScriptedModel model;
        SP_SKIP_IF(install(package, model));
        SP_SUCCEEDS(runOn("local", {"--detach"}, argv));
        QTRY_VERIFY2_WITH_TIMEOUT(listed()["agent_note"].toString().contains("total = 42"), screen().c_str(),
                                  waitTimeout);
        QCOMPARE(agentState(), "waiting");
        SP_COMES_TO_CONTAIN(screen(), "1. Yes");
        // The question ignores keys for its first moments.
        QTRY_VERIFY2_WITH_TIMEOUT(contains(screen(), "The task is done.") || type("\r").status != 0, screen().c_str(),
                                  waitTimeout);
        SP_BECOMES(listed()["agent_note"].toString(), "The task is done.");
        QCOMPARE(agentState(), "done");
        QCOMPARE(changes(), "modified src/total.py\n"s);
    }
};

SP_REGISTER_TEST(RealAgentsTest)

} // namespace sandpiper::test

#include "real_agents_test.moc"
