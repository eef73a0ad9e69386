#include "tests/cli/run_fixture.h"
#include "tests/support/front_door.h"

#include <csignal>

namespace sandpiper::test {

/// Terminals that go on without Sandpiper, what their agents tell, and their servers.
class KeptTerminalsTest : public RunFixture
{
    Q_OBJECT

    /// Runs tmux on a server of the desk's own, as the user's real terminal.
    std::string tmux(const QStringList &arguments)
    {
        return control(QStringList{"-S", "tmux.socket", "-f", "/dev/null"} + arguments, {}, "tmux").output;
    }

private Q_SLOTS:
    void anAgentOutlivesItsClientsAndIsJoinedAgain_data() { addHostsOnThisComputer(); }

    void anAgentOutlivesItsClientsAndIsJoinedAgain()
    {
        QFETCH(QString, host);
        SP_SKIP_IF(desk->addHost(host.toStdString()));
        const Reply started = runScript(
            "seq 500; while read -r word; do echo got-$word; [ $word != quit ] || exit 7; done", {"--detach"}, host);
        QCOMPARE(started.output, box.toStdString() + "\n");
        QProcess killed;
        QProcess watching;
        for (QProcess *client : {&killed, &watching}) {
            start(*client, {"attach", box});
            QVERIFY(client->waitForReadyRead(waitTimeout));
        }
        killed.write("one\n");
        SP_COMES_TO_CONTAIN(screen(), "got-one");
        killed.kill();
        QVERIFY(killed.waitForFinished(waitTimeout));
        QVERIFY(!contains(screen(), "\n2\n") && control({"screen", "--scrollback", box}).output.starts_with("1\n2\n"));
        QVERIFY(listed()["idle_seconds"].isNull() && listed()["agent_state"].isNull());
        SP_FAILS_WITH("read-only", control({"--read-only", "attach", box}, "never\n"));

        QCOMPARE(control({"attach", box}, "quit\n").status, 7);
        QVERIFY(watching.waitForFinished(waitTimeout));
        SP_CONTAINS(watching.readAll().toStdString(), "500\none\ngot-one\nquit\ngot-quit\n");
        QCOMPARE(agentState(), "failed");
        SP_SUCCEEDS(control({"stop", box}));
        QVERIFY(screen().ends_with("got-quit\n"));
        QCOMPARE(control({"attach", box}).status, 7);
    }

    void endingATerminalNamesWhatRunsInIt_data() { addHostsOnThisComputer(); }

    void endingATerminalNamesWhatRunsInIt()
    {
        QFETCH(QString, host);
        SP_SKIP_IF(desk->addHost(host.toStdString()));
        SP_SUCCEEDS(create(host));
        SP_FAILS_WITH("has no terminal open", control({"attach", box}));
        QCOMPARE(control({"attach", "--new", "--detach", box}).output, "1\n"s);
        QCOMPARE(control({"attach", "--new", "--detach", box}).output, "2\n"s);
        SP_SUCCEEDS(type("sleep 500\n"));
        SP_COMES_TO_CONTAIN(inside("cat /proc/[0-9]*/cmdline | tr '\\0' ' '").value_or(""), "sleep 500");
        SP_FAILS_WITH("“sleep 500” is running in it", control({"terminals", box, "--end", "2"}));
        SP_SUCCEEDS(control({"terminals", box, "--end", "1"}));
        SP_SUCCEEDS(control({"terminals", box, "--end", "2", "--yes"}));
        QVERIFY(control({"terminals", box, "--json"}).array().isEmpty());
        SP_EVENTUALLY(!contains(inside("cat /proc/[0-9]*/cmdline | tr '\\0' ' '").value_or(""), "sleep 500"));
    }

    void aStoppedSandboxIsNoFailureAndLeavesNoKeeper_data() { addHostsOnThisComputer(); }

    void aStoppedSandboxIsNoFailureAndLeavesNoKeeper()
    {
        QFETCH(QString, host);
        SP_SKIP_IF(desk->addHost(host.toStdString()));
        SP_SUCCEEDS(runScript("printf '\\a'; sleep 500", {"--detach"}, host));
        SP_BECOMES(agentState(), "waiting");
        const QString keeper = "sandpiper-terminal " + listed()["id"].toString();
        QVERIFY(runProgram("pgrep", {"-f", keeper}));
        SP_SUCCEEDS(control({"stop", box}));
        SP_EVENTUALLY(!runProgram("pgrep", {"-f", keeper}));
        QCOMPARE(agentState(), "unknown");
    }

    void signalsTellTheState()
    {
        SP_SUCCEEDS(runScript("printf '\\033]0;⠋ thinking\\a'; read a; printf '\\033]9;Which file?\\a'; read a; read a;"
                              "echo '{\"last_assistant_message\": \"Fixed \\\"it\\\".\\\\nMore\"}' | setsid -w sh "
                              "/etc/sandpiper/report done; read a",
                              {"--detach"}));
        SP_BECOMES(agentState(), "working");
        SP_SUCCEEDS(type("\n"));
        SP_BECOMES(listed()["agent_note"].toString(), "Which file?");
        QCOMPARE(control({"ps", "--json", "--filter", "state:waiting agent:sh"}).array().size(), 1);
        SP_SUCCEEDS(type("\n"));
        SP_BECOMES(agentState(), "working");
        SP_SUCCEEDS(type("\n"));
        SP_BECOMES(agentState(), "done");
        QCOMPARE(listed()["agent_note"].toString(), "Fixed \"it\".");
    }

    void aClientThatStopsReadingHoldsNothingUp()
    {
        SP_SUCCEEDS(runScript("read a; seq 400000; echo finished; read a", {"--detach"}));
        QProcess client;
        start(client, {"-qc", program() + " attach " + box, "/dev/null"}, "script");
        QVERIFY(client.waitForReadyRead(waitTimeout));
        kill(static_cast<pid_t>(client.processId()), SIGSTOP);
        SP_SUCCEEDS(type("\n"));
        SP_COMES_TO_CONTAIN(screen(), "finished");
        kill(static_cast<pid_t>(client.processId()), SIGCONT);
        std::string seen;
        SP_EVENTUALLY(contains(seen.append(client.readAll().toStdString()), "finished"));
        SP_SUCCEEDS(type("\n"));
        QVERIFY(client.waitForFinished(waitTimeout));
    }

    void aFullScreenProgramComesBackOnARealTerminal()
    {
        SP_SUCCEEDS(runScript(
            "echo before; printf '\\033]52;c;c3RvbGVu\\a'; vim.basic -u NONE src/total.py; echo after; read a",
            {"--detach"}));
        SP_COMES_TO_CONTAIN(screen(), "total = 1");
        const auto endServer = qScopeGuard([this] { tmux({"kill-server"}); });
        tmux({"new-session", "-d", "-x", "90", "-y", "20",
              program() + " attach " + box + "; echo left $?; " + program() + " attach " + box});
        SP_COMES_TO_CONTAIN(tmux({"capture-pane", "-p"}), "total = 1\n~\n");
        tmux({"send-keys", "A", "0", "Escape", ":w", "Enter"});
        SP_COMES_TO_CONTAIN(inside("cat src/total.py").value_or(""), "total = 10");
        tmux({"send-keys", "C-]"});
        SP_COMES_TO_CONTAIN(tmux({"capture-pane", "-p", "-S", "-100"}), "left 0");
        SP_COMES_TO_CONTAIN(tmux({"capture-pane", "-p"}), "total = 10\n~\n");
        tmux({"send-keys", ":q", "Enter"});
        SP_COMES_TO_CONTAIN(tmux({"capture-pane", "-p"}), "before\nafter\n");
    }

    void aServerOnTheSandboxsLoopbackIsForwarded_data()
    {
        addHostsOnThisComputer();
        for (const char *kind : {"ssh", "kubernetes"})
            QTest::newRow(kind) << kind;
    }

    void aServerOnTheSandboxsLoopbackIsForwarded()
    {
        QFETCH(QString, host);
        SP_SKIP_IF(desk->addHost(host.toStdString()));
        if (host == "ssh")
            box = "ssh/host";
        else
            SP_SUCCEEDS(create(host));
        const QString port = QString::number(listenOnLoopback().port);
        QProcess server;
        start(server, {"exec", box, "--", "sh", "-c",
                       "cd $(mktemp -d); seq 200000 >numbers; exec busybox httpd -f -p 127.0.0.1:" + port});
        SP_COMES_TO_CONTAIN(control({"ports", box}).output, port.toStdString());

        QProcess forward;
        start(forward, {"forward", box, port});
        QVERIFY(forward.waitForReadyRead(waitTimeout));
        const std::string url = forward.readLine().trimmed().toStdString();
        const std::string localPort = url.substr(url.rfind(':') + 1);
        QCOMPARE(SP_MUST(outside("", "for n in 1 2 3 4; do curl -s " + url + "/numbers | tail -n 1 & done; wait")),
                 "200000\n200000\n200000\n200000\n"s);
        QCOMPARE(SP_MUST(outside("", "ss -Hltn 'sport = " + localPort + "' | awk '{print $4}'")),
                 "127.0.0.1:" + localPort + "\n");
        SP_FAILS_WITH("already in use", control({"forward", box, port + ":" + localPort.c_str()}));
        for (QProcess *process : {&forward, &server}) {
            process->terminate();
            QVERIFY(process->waitForFinished(waitTimeout));
        }
        QVERIFY(!outside("", "curl -s " + url));
    }
};

SP_REGISTER_TEST(KeptTerminalsTest)

} // namespace sandpiper::test

#include "kept_terminals_test.moc"
