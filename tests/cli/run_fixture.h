#pragma once

#include "tests/cli/sandbox_fixture.h"

namespace sandpiper::test {

/// Agents that `sandpiperctl run` starts on the desk's folder "project".
class RunFixture : public SandboxFixture
{
    Q_OBJECT

protected:
    static void addHostsOnThisComputer()
    {
        QTest::addColumn<QString>("host");
        for (const char *kind : {"local", "docker", "podman"})
            QTest::newRow(kind) << kind;
    }

    /// Makes a repository with one commit, on main.
    Result<std::string> makeProject()
    {
        writeFile(desk->scratch("project/src/total.py"), "total = 1\n");
        return outside("project",
                       "git init -qb main; printf '.env\\nbuild/\\n' >.gitignore; git add .; git commit -qm First");
    }

    /// Runs sandpiperctl with `variables` added to its environment.
    Reply controlWithVariables(const QStringList &arguments, const std::string &input = {})
    {
        return control(variables + QStringList{program()} + arguments, input, "env");
    }

    /// Sets `box` to the address of the new sandbox.
    Reply runOn(const QString &host, QStringList flags, const QStringList &argv, const std::string &input = {})
    {
        if (host != "local" && !flags.contains("--image"))
            flags << "--image" << testImage().c_str();
        if (!flags.contains("--project"))
            flags << "--project" << "project";
        const QString name = uniqueName().c_str();
        adopt(host + "/" + name);
        return controlWithVariables(QStringList{"run", host, "--name", name} + flags + QStringList{"--"} + argv, input);
    }

    Reply runScript(const QString &script, const QStringList &flags = {}, const QString &host = "local")
    {
        return runOn(host, flags, {"sh", "-c", script});
    }

    QJsonObject listed()
    {
        return control({"ps", box.section('/', 0, 0), "--json", "--filter", "name:" + box.section('/', 1)})
            .array()
            .at(0)
            .toObject();
    }

    QString agentState() { return listed()["agent_state"].toString("unknown"); }
    std::string screen() { return control({"screen", box}).output; }

    /// Types into the agent's terminal, and detaches.
    Reply type(const std::string &keys) { return control({"attach", box}, keys + "\x1d"); }

    QStringList variables;

private Q_SLOTS:
    void init()
    {
        desk = std::make_unique<Desk>();
        variables = QStringList{"-u", "OPENAI_API_KEY",  "-u", "ANTHROPIC_API_KEY",
                                "-u", "OPENAI_BASE_URL", "-u", "ANTHROPIC_BASE_URL"};
        SP_SKIP_IF(desk->addHost("local"));
        SP_MUST(makeProject());
    }
};

} // namespace sandpiper::test

/// Waits until an expression of type std::string contains `part`.
#define SP_COMES_TO_CONTAIN(text, part) QTRY_VERIFY2_WITH_TIMEOUT(contains(text, part), (text).c_str(), waitTimeout)
#define SP_BECOMES(actual, expected) QTRY_COMPARE_WITH_TIMEOUT(actual, expected, waitTimeout)
