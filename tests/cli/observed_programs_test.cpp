#include "tests/cli/record_fixture.h"

#include <csignal>

namespace sandpiper::test {

/// What the observer records of the programs in sandboxes on this computer. No recorder runs.
class ObservedProgramsTest : public RecordFixture
{
    Q_OBJECT

private Q_SLOTS:
    void everyProgramIsRecorded_data() { addHostsOnThisComputer(); }

    void everyProgramIsRecorded()
    {
        QFETCH(QString, host);
        SP_SKIP_IF(desk->addHost(host.toStdString()));
        SP_SUCCEEDS(create(host));
        // The engine also tells of other containers' commands, such as those of this test's last run.
        const std::string words = "last-" + randomHex(8);
        const QString script = "mkdir sub; cd sub; for n in $(seq 200); do /bin/sh -c \"exit $((n % 5))\" x$n; done; "
                               "/bin/sh -c '/bin/sh -c \"kill -9 \\$\\$\" killed; exit 7' outer; /no/such/program; "
                               "echo "
                               + QString(words.c_str()) + "; exit 3";
        QCOMPARE(control({"exec", box, "--", "sh", "-c", script}).status, 3);

        const QJsonObject command = events({"--failed"}).value(0);
        QCOMPARE(command["source"].toString() + " " + command["actor"].toString(), "observed operator");
        QCOMPARE(command["exit_code"].toInt(), 3);
        SP_CONTAINS(command["output"].toString().toStdString(), words + "\n");
        QCOMPARE(events({"--failed"}).size(), 1);

        QHash<QString, QJsonObject> programs;
        for (const QJsonObject &event : events({"--processes"})) {
            if (event["kind"] == "process")
                programs[event["summary"].toString().section(' ', -1)] = event;
        }
        for (int number = 1; number <= 200; ++number) {
            const QJsonObject program = programs[QString("x%1").arg(number)];
            QCOMPARE(program["summary"].toString(), QString("/bin/sh -c 'exit %1' x%2").arg(number % 5).arg(number));
            QVERIFY(endedWith(program, number % 5));
            QCOMPARE(program["folder"].toString(), "/workspace/sub");
            QCOMPARE(program["parent"], command["id"]);
        }
        QVERIFY(endedWith(programs["killed"], 137));
        QCOMPARE(programs["killed"]["parent"], programs["outer"]["id"]);
        QCOMPARE(programs["outer"]["programs"].toInt(), 1);
        QVERIFY(!programs.contains("/no/such/program"));

        SP_SUCCEEDS(control({"rm", box, "--yes"}));
        SP_CONTAINS(timeline(), "x200");
        SP_EVENTUALLY(helpers("sandpiper-observer").isEmpty());
        SP_SUCCEEDS(control({"forget", box, "--yes"}));
        QCOMPARE(SP_MUST(outside("sandpiper", "cat journal.sqlite* | grep -ac 'x177\\|" + words + "' || :")), "0\n"s);
    }

    void anOlderKernelStillTellsOfFailures()
    {
        SP_SUCCEEDS(create("local"));
        const QString script = "/bin/sh -c 'exit 7' bad; /bin/true good; python3 -c 'import os, threading; "
                               "threading.Thread(target=os._exit, args=[5]).start()' thread; exit 0";
        // With this, the kernel gives its version as 2.6.
        SP_SUCCEEDS(control({"--uname-2.6", program(), "exec", box, "--", "sh", "-c", script}, {}, "setarch"));
        QHash<QString, QJsonValue> codes;
        for (const QJsonObject &event : events({"--processes"}))
            codes[event["summary"].toString().section(' ', -1)] = event["exit_code"];
        QCOMPARE(codes["bad"].toInt(), 7);
        QCOMPARE(codes["thread"].toInt(), 5);
        QVERIFY(codes.contains("good") && codes["good"].toInt(0) == 0);
    }

    void whatOutlivesItsCommandIsStillRecorded()
    {
        SP_SUCCEEDS(create("local"));
        SP_MUST(inside("(setsid sh -c 'sleep 0.3; /bin/echo from a daemon' >/dev/null 2>&1 &)"));
        SP_EVENTUALLY(endedWith(entry("/bin/echo from a daemon"), 0));

        SP_SUCCEEDS(control({"exec", box, "--background", "--", "sh", "-c", "/bin/echo in a job; exit 4"}));
        SP_BECOMES(entry("Start in the background: sh -c '/bin/echo in a job; exit 4'")["exit_code"].toInt(-1), 4);
        QCOMPARE(entries("/bin/echo in a job").size(), 1);
        QVERIFY(!contains(control({"job", "ls", box}).output, "observer"));
    }

    void whatIsTypedIntoAShellIsACommand_data() { addHostsOnThisComputer(); }

    void whatIsTypedIntoAShellIsACommand()
    {
        QFETCH(QString, host);
        SP_SKIP_IF(desk->addHost(host.toStdString()));
        SP_SUCCEEDS(create(host));
        SP_SUCCEEDS(control({"attach", box, "--new", "--detach"}));
        type("/bin/sh -c '/bin/echo inner; exit 2'\r");
        SP_BECOMES(entry("/bin/sh -c '/bin/echo inner; exit 2'")["exit_code"].toInt(-1), 2);
        const QJsonObject command = entry("/bin/sh -c '/bin/echo inner; exit 2'");
        QCOMPARE(command["kind"].toString() + " " + command["actor"].toString(), "command operator");
        QCOMPARE(entry("/bin/echo inner")["parent"], command["id"]);
    }

    void anAgentsProgramsAreCommandsAndItsLastWordsAreKept()
    {
        writeFile(desk->scratch("project/agent.py"),
                  "import subprocess\nsubprocess.run(['/bin/echo', 'step'])\nprint('FATAL')\nexit(9)\n");
        QCOMPARE(runOn("local", {}, {"/usr/bin/python3", "agent.py"}).status, 9);
        SP_SUCCEEDS(control({"rm", box, "--yes"}));
        const QJsonObject agent = entry("/usr/bin/python3 agent.py");
        QVERIFY(agent["output"].toString().contains("FATAL"));
        const QJsonObject step = entry("/bin/echo step");
        QCOMPARE(step["kind"].toString() + " " + step["actor"].toString(), "command agent");
        QCOMPARE(step["parent"], agent["id"]);
    }

    void secretsStayOut()
    {
        variables << "DEPLOY_TOKEN=plain-looking-value";
        SP_SUCCEEDS(
            runScript("/bin/echo $DEPLOY_TOKEN --password hunter2 visible; /bin/true", {"--env", "DEPLOY_TOKEN"}));
        QCOMPARE(entries("/bin/echo •••• --password •••• visible").size(), 1);
        SP_MUST(inside("printf 'export A_TOKEN=plain-%s' looking-too >/tmp/env; . /tmp/env; /bin/true exported "
                       "$A_TOKEN; API_KEY=plain-looking-three; /bin/echo set $API_KEY"));
        QCOMPARE(entries("/bin/true exported ••••").size() + entries("/bin/echo set ••••").size(), 2);
        QCOMPARE(SP_MUST(outside("sandpiper", "cat journal.sqlite* | grep -ac 'plain-looking\\|hunter2' || :")),
                 "0\n"s);
    }

    /// A shell fails or crashes if a signal interrupts its execve or its exit, as one can interrupt any trapped call.
    void signalsDisturbNothing()
    {
        SP_SUCCEEDS(create("local"));
        QCOMPARE(SP_MUST(inside("for n in $(seq 700); do sh -c ': & exec /bin/true' || echo exec; sh -c ': & exit 0' "
                                "|| echo exit; done")),
                 ""s);
    }

    void aProgramWithoutALibraryIsSeen()
    {
        SP_SKIP_IF(QSysInfo::currentCpuArchitecture() == "x86_64" ? "" : "these programs are written for x86-64");
        writeFile(desk->scratch("project/bare.s"), ".globl _start\n_start: mov $60, %eax\nmov $5, %edi\nsyscall\n");
        SP_MUST(outside("project", "gcc -nostdlib -static -o bare bare.s"));
        QCOMPARE(runScript("./bare one; exit 0").status, 0);
        QCOMPARE(entry("./bare one")["exit_code"].toInt(), 5);
    }

    void theSandboxCannotSpoilTheRecord()
    {
        SP_SUCCEEDS(create("local"));
        writeFile(desk->scratch("junk.py"),
                  "import socket, os\ns = socket.socket(socket.AF_UNIX, "
                  "socket.SOCK_DGRAM)\ns.connect('/.sandpiper-observer/socket')\n"
                  "for n in range(3000): socket.send_fds(s, [b'TA0\\0' * (n % 50)], [0, 1, 2])\n");
        SP_SUCCEEDS(control({"put", box, desk->scratch("junk.py").c_str(), "junk.py"}));
        QCOMPARE(
            SP_MUST(inside("python3 junk.py; rm -f /.sandpiper-observer/* 2>/dev/null || echo kept; /bin/echo after")),
            "kept\nafter\n"s);
        QCOMPARE(entries("/bin/echo after").size(), 1);
        QVERIFY(QDir(QString("/proc/%1/fd").arg(helpers("sandpiper-observer").value(0))).count() < 30);
    }

    void aKilledObserverLeavesAGapAndStopsNothing()
    {
        SP_SUCCEEDS(
            runScript("n=0; until [ -e stop ]; do /bin/true $((n += 1)); done; /bin/echo finished", {"--detach"}));
        for (int kills = 1; kills <= 3; ++kills) {
            SP_BECOMES(helpers("sandpiper-observer").size(), 2);
            const auto gaps = [this] { return events({"--search", "interrupted"}).size(); };
            SP_BECOMES(gaps(), kills - 1);
            const pid_t observer = helpers("sandpiper-observer").front();
            kill(observer, SIGKILL);
            SP_BECOMES(gaps(), kills);
        }
        SP_MUST(inside("touch stop"));
        SP_BECOMES(agentState(), "done");
        QCOMPARE(screen(), "finished\n"s);
        SP_BECOMES(entries("/bin/echo finished").size(), 1);
    }

    void anObserverThatCannotStartIsAGap()
    {
        SP_SUCCEEDS(create("local"));
        SP_MUST(outside("sandpiper", "cd sandboxes/*/observer; mkdir launch"));
        QCOMPARE(SP_MUST(inside("echo works")), "works\n"s);
        SP_CONTAINS(timeline(), "are not being recorded");
        QCOMPARE(events({"--source", "observed"}).size(), 0);
    }
};

SP_REGISTER_TEST(ObservedProgramsTest)

} // namespace sandpiper::test

#include "observed_programs_test.moc"
