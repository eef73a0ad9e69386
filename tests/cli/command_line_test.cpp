#include "core/base/system/disk.h"
#include "tests/cli/control_fixture.h"
#include "tests/support/outsider.h"

#include <QJsonObject>

#include <csignal>
#include <unistd.h>

namespace sandpiper::test {

class CommandLineTest : public ControlFixture
{
    Q_OBJECT

private Q_SLOTS:
    void everyOptionOfEveryKindOfHostHasAFlag()
    {
        const std::string flags = control({"--complete", "host", "add", "--"}).output;
        for (const HostKind &kind : Fleet::hostKinds()) {
            for (const HostOption &option : kind.options)
                SP_CONTAINS(flags, "--" + replacedAll(option.key, "_", "-") + "\n");
        }
    }

    void describesItselfToShellsAndMan()
    {
        QCOMPARE(control({"--complete", "--read-only", "sto"}).output, "stop\n"s);
        QCOMPARE(control({"--complete", "job", ""}).output, "ls\nread\nkill\n"s);
        QCOMPARE(control({"--complete", "exec", "local/a", "--ti"}).output, "--timeout\n"s);
        QCOMPARE(control({"--complete", "exec", "local/a", "--", "--ti"}).output, ""s);
        const std::string manual = control({"--manual"}).output;
        SP_CONTAINS(manual, "host add");
        SP_CONTAINS(manual, "\\-\\-timeout\\fR \\fIVALUE");
    }

    void asksOnATerminalAndRefusesWithoutOne()
    {
        SP_SKIP_IF(RealSshd::whyUnavailable());
        const RealSshd sshd({.lines = "PasswordAuthentication yes\nPubkeyAuthentication no"});
        writeFile(sshd.file("known_hosts"), "");
        QCOMPARE(control({"host", "add", "box", "ssh://box", "--ssh-config", sshd.configFile().c_str()}).status, 0);
        const Reply unknown = control({"host", "test", "box"}, "yes\n");
        QCOMPARE(unknown.status, 1);
        SP_CONTAINS(unknown.output, "failed   Host key");
        SP_CONTAINS(unknown.errors, "SHA256:");
        QCOMPARE(SP_MUST(readFile(sshd.file("known_hosts"), 100)), ""s);

        QProcess terminal;
        start(terminal, {"-qec", program() + " exec box/host -- echo in", "/dev/null"}, "script");
        QByteArray screen;
        for (const auto &[prompt, answer] : {std::pair{"yes or no: ", "yes"s}, {"Password: ", sshd.password()}}) {
            SP_EVENTUALLY(screen.append(terminal.readAll()).contains(prompt));
            terminal.write((answer + "\n").c_str());
        }
        QVERIFY(terminal.waitForFinished(waitTimeout));
        screen += terminal.readAll();
        QVERIFY2(screen.endsWith("Password: \r\nin\r\n"), screen.constData());
        SP_CONTAINS(control({"exec", "box/host", "--", "true"}).errors, "use a terminal");
    }

    void wrongUsageExitsWithTwo()
    {
        for (const QString line :
             {"", "frobnicate", "host", "stop", "stop box", "exec local/box", "ps --filter colour:red",
              "exec local/box --timeout soon -- true", "new local --memory lots"})
            QCOMPARE(control(line.split(' ', Qt::SkipEmptyParts)).status, 2);
        QCOMPARE(control({"--help"}).status, 0);
    }

    void oneFailingHostDoesNotHideTheOthers()
    {
        writeFile(desk->scratch("folders/\x1b[2Jproject/file"), "");
        QCOMPARE(control({"host", "add", "work", ("file://" + desk->scratch("folders")).c_str()}).status, 0);
        QCOMPARE(
            control({"host", "add", "down", ("unix://" + desk->scratch("none.sock")).c_str(), "--read-only"}).status,
            0);
        QCOMPARE(control({"host", "ls", "--json"}).array().size(), 3);

        const Reply listed = control({"ps"});
        QCOMPARE(listed.status, 1);
        SP_CONTAINS(listed.output, "work/\\x1b[2Jproject  folder, not isolated");
        SP_CONTAINS(listed.errors, "down: Nothing is listening");
        QCOMPARE(control({"host", "rm", "down"}).status, 0);
        QCOMPARE(control({"ps"}).status, 0);
    }

    void worksASandboxFromBirthToRemoval()
    {
        SP_SKIP_IF(desk->addHost("local"));
        QCOMPARE(control({"new", "local", "--name", "box"}).output, "local/box\n"s);
        const QJsonObject row = control({"ps", "--json", "--usage"}).array().at(0).toObject();
        for (const char *key :
             {"host", "id", "name", "runtime", "tool", "idle_seconds", "memory_bytes", "cpu_percent", "pids"})
            QVERIFY2(row[key].isString() || row[key].isDouble(), key);
        for (const char *key : {"tenant", "exit_reason"})
            QVERIFY2(row[key].isNull(), key);
        // It has one only where this account can enforce it.
        QVERIFY(row["memory_limit_bytes"].isNull() || row["memory_limit_bytes"].toInteger() == qint64(gibibyte));
        QCOMPARE(row["state"], "running");

        const std::string bytes = arbitraryBytes(200'000);
        writeFile(desk->scratch("data"), bytes);
        QCOMPARE(control({"put", "local/box", "data", "."}).status, 0);
        SP_CONTAINS(control({"put", "local/box", "data", "."}).errors, "--force");
        QCOMPARE(control({"stop", "local/box"}).status, 0);
        QCOMPARE(control({"ls", "local/box", ".", "--json"}).array().at(0)["size"].toInt(), 200'000);
        QVERIFY(control({"cat", "local/box", "data"}).output == bytes);
        QCOMPARE(control({"get", "local/box", "data", "copy"}).status, 0);
        QVERIFY(SP_MUST(readFile(desk->scratch("copy"), bytes.size())) == bytes);
        QCOMPARE(control({"exec", "local/box", "--", "true"}).status, 125);
        QCOMPARE(control({"exec", "local/box", "--wake", "--", "true"}).status, 0);

        SP_CONTAINS(control({"rm", "local/box"}).errors, "every file in it are deleted");
        QCOMPARE(control({"--read-only", "rm", "--yes", "local/box"}).status, 1);
        QCOMPARE(control({"rm", "--yes", "local/box"}).status, 0);
        QCOMPARE(control({"ps", "--json"}).output, "[]\n"s);
        SP_CONTAINS(control({"activity", "local/box"}).output, "Upload /workspace/data");
        SP_CONTAINS(control({"forget", "local/box"}).errors, "--yes");
        QCOMPARE(control({"forget", "local/box", "--yes"}).status, 0);
        SP_CONTAINS(control({"activity", "local/box"}).errors, "no session named");
        QCOMPARE(control({"--read-only", "host", "add", "new", "file:///a"}).status, 1);
    }

    void execPassesEverythingOn()
    {
        SP_SKIP_IF(desk->addHost("local"));
        SP_MUST(desk->create("local", {.name = "box"}));
        const Reply reply =
            control({"exec", "local/box", "--", "sh", "-c", "cat; printf '<%s>' \"$@\"; echo e >&2; exit 9", "sh", "",
                     "[a,b]", "--help", "--"},
                    "in");
        QCOMPARE(reply.status, 9);
        QCOMPARE(reply.output, "in<><[a,b]><--help><-->"s);
        QCOMPARE(reply.errors, "e\n"s);
        QCOMPARE(control({"exec", "local/box", "--timeout", "0.2", "--", "sleep", "500"}).status, 124);
        QCOMPARE(control({"exec", "local/none", "--", "true"}).status, 125);

        const Reply typed = control({"shell", "local/box"}, "echo $((6*7)); exit 4\n");
        QCOMPARE(typed.status, 4);
        SP_CONTAINS(typed.output, "42");
    }

    void followersInSeveralProcessesRecordAnAgentsCommandOnce()
    {
        SP_SKIP_IF(desk->addHost("docker"));
        Outsider agent("docker");
        const std::string name = uniqueName();
        SP_MUST(agent.start(name, json("{'Cmd': ['sh', '-c', 'echo hello; exec sleep 500']}")));
        const QString address = ("docker/" + name).c_str();
        QVERIFY(!contains(control({"ps"}).output, name));
        SP_CONTAINS(control({"ps"}).errors, "--all shows them");
        SP_CONTAINS(control({"ps", "--all"}).output, name);
        QCOMPARE(control({"logs", address}).output, "hello\n"s);

        std::array<QProcess, 2> followers;
        for (QProcess &follower : followers)
            start(follower, {"activity", address, "--follow"});
        SP_MUST(agent.run(name, "TOKEN=hunter2 true; exit 6"));
        for (QProcess &follower : followers) {
            QByteArray printed;
            SP_EVENTUALLY(printed.append(follower.readAll()).contains("exit 6  "));
            kill(static_cast<pid_t>(follower.processId()), SIGINT);
            QVERIFY(follower.waitForFinished(waitTimeout));
        }

        const Reply found = control({"activity", address, "--json", "--search", "token"});
        QCOMPARE(found.array().size(), 1);
        QCOMPARE(found.array().at(0)["actor"], "agent");
        QVERIFY(!contains(found.output, "hunter2"));
        QCOMPARE(control({"pause", address}).status, 0);
        QCOMPARE(agent.fact(name, "/State/Paused"), "true"s);
    }

    void worksASandboxdServiceAndItsPolicy()
    {
        SP_SKIP_IF(RealService::whyUnavailable());
        RealService service("sandboxd-run",
                            {{"MAX_SESSIONS", "1"}, {"MAX_OPEN_SESSIONS", "2"}, {"EVICT_IDLE_AFTER", "0"}});
        const QStringList add = {"host", "add", "prod", service.url().c_str(), "--token-stdin"};
        SP_CONTAINS(control(add, serviceToken + "\r\n").errors, "add --yes");
        QCOMPARE(control(add + QStringList{"--yes"}, serviceToken + "\r\n").status, 0);

        QCOMPARE(control({"new", "prod", "--name", "one", "--runtime", "small", "--tenant", "acme"}).output,
                 "prod/one\n"s);
        QCOMPARE(control({"exec", "prod/one", "--", "sh", "-c", "cat >note; exit 4"}, "piped").status, 4);
        SP_CONTAINS(control({"new", "prod", "--name", "two"}).errors, "may hibernate one");
        const QJsonObject row = control({"ps", "prod", "--json"}).array().at(0).toObject();
        QCOMPARE(row["state"], "hibernated");
        QCOMPARE(row["tenant"], "acme");
        QVERIFY(row["closes_in_seconds"].toInt() > 1700);
        QCOMPARE(control({"cat", "prod/one", "note"}).output, "piped"s);
        QCOMPARE(control({"exec", "prod/one", "--", "true"}).status, 125);
        SP_CONTAINS(control({"new", "prod"}).errors, "will close one");
        QCOMPARE(service.stateOf("one"), "hibernated"s);
        QCOMPARE(control({"exec", "prod/one", "--wake", "--", "cat", "note"}).output, "piped"s);

        SP_CONTAINS(control({"policy", "set", "prod", "mem_limit=2 GiB", "--dry-run"}).output, "1 GiB → 2 GiB");
        QCOMPARE(control({"policy", "set", "prod", "mem_limit=2g", "idle_timeout=no limit"}).status, 1);
        SP_CONTAINS(control({"policy", "set", "prod", "workspace_ttl=1d"}).errors, "add --yes");
        QCOMPARE(service.ask("GET", "/policy")["mem_limit"], "1g");
        QCOMPARE(control({"policy", "set", "prod", "mem_limit=2g", "runtimes.small.cpus=0.5"}).status, 0);
        SP_CONTAINS(control({"policy", "get", "prod", "--json"}).output, json("'mem_limit': '2g'"));
        writeFile(desk->scratch("overrides.json"), control({"policy", "export", "prod"}).output);
        QCOMPARE(control({"policy", "revert", "prod"}).status, 0);
        QCOMPARE(service.ask("GET", "/policy")["mem_limit"], "1g");
        QCOMPARE(control({"policy", "import", "prod", "overrides.json"}).status, 0);
        QCOMPARE(control({"policy", "history", "prod", "--json"}).array().size(), 3);

        QCOMPARE(control({"rm", "prod/one", "--purge", "--yes"}).status, 0);
        QVERIFY(!fileExists(service.workspace("one")));
        QVERIFY(!contains(SP_MUST(readFile(desk->scratch("sandpiper/sandpiper.log"), 100'000)), serviceToken));
    }
};

SP_REGISTER_TEST(CommandLineTest)

} // namespace sandpiper::test

#include "command_line_test.moc"
