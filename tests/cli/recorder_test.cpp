#include "tests/cli/record_fixture.h"
#include "tests/support/front_door.h"
#include "tests/support/onlooker.h"
#include "tests/support/scripted_model.h"

#include <csignal>
#include <random>

namespace sandpiper::test {

/// The real recorder, with no window open.
class RecorderTest : public RecordFixture
{
    Q_OBJECT

    static constexpr const char *agentLabel = "'Labels': {'dev.lcode.sandbox': '1'}";

    QJsonObject status()
    {
        return QJsonDocument::fromJson(control({"recorder", "status", "--json"}).output.c_str()).object();
    }
    pid_t recorder() { return status()["pid"].toInt(); }
    void letRunStartIt() { variables << "SANDPIPER_NO_RECORDER="; }

    QJsonObject usage()
    {
        for (const QJsonValueRef row : control({"usage", "--json"}).array()) {
            if (row.toObject()["name"] == box.section('/', 1))
                return row.toObject();
        }
        return {};
    }

    QJsonArray checkpoints() { return control({"checkpoint", box, "--list", "--json"}).array(); }

    Result<std::string> startOthers(Outsider &agent, const QString &host, const std::string &settings)
    {
        const std::string name = uniqueName();
        box = host + "/" + name.c_str();
        return agent.start(name, json("{"s + agentLabel + settings + "}"));
    }

private Q_SLOTS:
    void aRemovalIsNotRecordedAsWork()
    {
        letRunStartIt();
        SP_MUST(outside(
            "project",
            "for n in $(seq 60); do mkdir d$n; (cd d$n; touch $(seq 100)); done; git add .; git commit -qm many"));
        SP_SUCCEEDS(runScript("echo work >new"));
        SP_EVENTUALLY(checkpoints().size() > 1);
        SP_SUCCEEDS(control({"rm", box, "--yes"}));
        SP_SUCCEEDS(control({"recorder", "stop"}));
        QCOMPARE(checkpoints().last().toObject()["occasion"].toString(), "before-removal");
        SP_SUCCEEDS(control({"take", box, "--branch", "work"}));
        QCOMPARE(SP_MUST(outside("project", "git diff --name-only HEAD work")), "new\n"s);
    }

    void runStartsOneRecorderUntilItIsTurnedOff()
    {
        letRunStartIt();
        QCOMPARE(control({"recorder", "status"}).status, 1);
        SP_CONTAINS(runScript("true").errors, "Started the recorder");
        SP_EVENTUALLY(recorder() > 0);
        const pid_t first = recorder();
        QVERIFY(!contains(runScript("true").errors, "recorder"));
        SP_CONTAINS(control({"recorder", "start", "--at-login"}).errors, "already");
        QCOMPARE(recorder(), first);
        SP_CONTAINS(SP_MUST(outside("home", "cat .config/autostart/*.desktop")), "watch --background");

        SP_SUCCEEDS(control({"recorder", "stop", "--for-good"}));
        QVERIFY(!contains(runScript("true").errors, "recorder"));
        QCOMPARE(control({"watch", "--background"}).status, 0);
        QVERIFY(!status()["running"].toBool(true) && !status()["enabled"].toBool(true)
                && !status()["at_login"].toBool(true));

        SP_SUCCEEDS(control({"recorder", "start"}));
        writeFile(desk->scratch("sandpiper/preferences.json"),
                  json("\xef\xbb\xbf{'version': 1, ' Recorder': ' OFF '}\r\n"));
        SP_BECOMES(recorder(), 0);
    }

    void itEndsWithItsDataFolder()
    {
        SP_SUCCEEDS(control({"recorder", "start"}));
        const std::string process = "/proc/" + std::to_string(recorder()) + "/cmdline";
        SP_MUST(outside("", "mv sandpiper gone"));
        SP_EVENTUALLY(readFile(process, kibibyte).value_or("").empty());
        QVERIFY(!fileExists(desk->scratch("sandpiper/recorder")));
    }

    void anUpgradeReplacesIt()
    {
        const std::string built = QCoreApplication::applicationDirPath().toStdString();
        SP_MUST(outside("", "mkdir bin; cp " + built + "/sandpiperctl " + built + "/sandpiper-init bin"));
        SP_SUCCEEDS(control({"recorder", "start"}, {}, desk->scratch("bin/sandpiperctl").c_str()));
        const QJsonValue since = status()["since"];
        SP_MUST(outside("bin", "cp sandpiperctl new; mv new sandpiperctl"));
        SP_EVENTUALLY(status()["since"].isString() && status()["since"] != since);
        QCOMPARE(SP_MUST(realPath("/proc/" + std::to_string(recorder()) + "/exe")), desk->scratch("bin/sandpiperctl"));
    }

    void anAgentsWholeNightIsOnRecord_data()
    {
        QTest::addColumn<QString>("host");
        QTest::addColumn<QString>("package");
        QTest::newRow("codex on local") << "local" << "openai-codex-cli-bin";
        QTest::newRow("codex on docker") << "docker" << "openai-codex-cli-bin";
        if (isVariantWanted("claude-agent-sdk"))
            QTest::newRow("claude-code on local") << "local" << "claude-agent-sdk";
    }

    void anAgentsWholeNightIsOnRecord()
    {
        QFETCH(QString, host);
        QFETCH(QString, package);
        SP_SKIP_IF(desk->addHost(host.toStdString())
                   + (folderOfAgent(package).isEmpty() ? "the rig has not installed the agent" : ""));
        const ScriptedModel model;
        letRunStartIt();
        variables << "PATH=" + folderOfAgent(package) + ":/usr/bin:/bin"
                  << QString("OPENAI_API_KEY=") + ScriptedModel::key << "OPENAI_BASE_URL=" + model.url() + "/v1"
                  << QString("ANTHROPIC_API_KEY=") + ScriptedModel::key << "ANTHROPIC_BASE_URL=" + model.url();
        writeFile(desk->scratch("project/job.sh"), "for n in $(seq 300); do /bin/sh -c \"exit $((n % 3))\" x$n; "
                                                   "done\necho 'total = 42' >src/total.py\necho all done\n");
        const QString task = "RUN<sh job.sh> please";
        SP_SUCCEEDS(runOn(host, {},
                          package.startsWith("claude") ? QStringList{"claude", "-p", task, "--allowedTools", "Bash"}
                                                       : QStringList{"codex", "exec", task}));
        SP_SUCCEEDS(control({"stop", box}));
        SP_BECOMES(entry("sh job.sh")["changed_files"].toInt(), 1);
        SP_SUCCEEDS(control({"rm", box, "--yes"}));

        QStringList story;
        for (const QJsonObject &event : events()) {
            if (event["actor"] == "agent" && event["kind"] != "connection")
                story << event["kind"].toString() + " " + event["source"].toString() + " "
                             + event["summary"].toString();
        }
        QCOMPARE(story.join('\n'),
                 "prompt agent-log " + task + "\ncommand observed sh job.sh\nreply agent-log The task is done.");
        QCOMPARE(entry("sh job.sh")["output"].toString().trimmed(), "all done");
        QVERIFY(entry(task)["input_tokens"].toInt() > 0);

        QHash<QString, QJsonObject> programs;
        for (const QJsonObject &event : events({"--processes"}))
            programs[event["summary"].toString()] = event;
        for (int number = 1; number <= 300; ++number)
            QVERIFY(endedWith(programs[QString("/bin/sh -c 'exit %1' x%2").arg(number % 3).arg(number)], number % 3));
        SP_CONTAINS(control({"diff", box, "--from", "first", "--to", "0s", "--patch"}).output, "+total = 42");
    }

    void anyMomentCanBeBroughtBack_data() { addHostsOnThisComputer(); }

    void anyMomentCanBeBroughtBack()
    {
        QFETCH(QString, host);
        SP_SKIP_IF(desk->addHost(host.toStdString()));
        SP_SUCCEEDS(control({"recorder", "start"}));
        SP_SUCCEEDS(create(host));
        QStringList moments;
        for (const char *script : {"echo one >a", "mkdir d; echo two >d/b; echo more >>a", "rm -r d"}) {
            SP_MUST(inside(script));
            SP_BECOMES(checkpoints().size(), moments.size() + 2);
            moments << formatUtc(now()).c_str();
        }
        SP_MUST(inside("cat a"));
        const auto counts = [this] {
            QString all;
            for (const QJsonObject &event : events({"--search", "PATH"}))
                all += QString::number(event["changed_files"].toInt());
            return all;
        };
        SP_BECOMES(counts(), "1210");

        // Automatic checkpoints must not hide work that nobody has reviewed.
        QCOMPARE(changes(), "added a\n"s);
        QCOMPARE(changes({"--from", "1h"}), "added a\n"s);
        QCOMPARE(changes({"--from", moments[0], "--to", moments[1]}), "modified a\nadded d/b\n"s);
        SP_SUCCEEDS(control({"restore", box, "--from", moments[1], "--yes"}));
        QCOMPARE(SP_MUST(inside("cat a d/b")), "one\nmore\ntwo\n"s);
        SP_EVENTUALLY(usage()["disk_bytes"].isDouble() && usage()["peak_memory_bytes"].toDouble() > 0);
    }

    void aContainerThatRemovesItselfLeavesItsRecord()
    {
        SP_SKIP_IF(desk->addHost("docker"));
        SP_SUCCEEDS(control({"recorder", "start"}));
        SP_COMES_TO_CONTAIN(control({"activity", "docker"}).output, "Began watching");
        Outsider agent("docker");
        SP_MUST(startOthers(agent, "docker",
                            ", 'Cmd': ['sh', '-c', 'echo API_KEY=abc123; echo FATAL; echo why >&2; exit 9'], "
                            "'HostConfig': {'AutoRemove': true}"));
        SP_COMES_TO_CONTAIN(timeline(), "Removed");
        SP_BECOMES(control({"logs", box}).output, "API_KEY=••••\nFATAL\n"s);
        QCOMPARE(control({"logs", box}).errors, "why\n"s);
        QCOMPARE(events({"--failed"}).value(0)["exit_code"].toInt(), 9);
        SP_EVENTUALLY(usage()["cpu_seconds"].toDouble() > 0 && usage()["peak_memory_bytes"].toDouble() > 0);
    }

    void itKeepsNoContainerFromRemovingItself()
    {
        SP_SKIP_IF(desk->addHost("docker"));
        SP_SUCCEEDS(control({"recorder", "start"}));
        Outsider agent("docker");
        constexpr int count = 40;
        for (int round = 0; round < count; ++round)
            SP_MUST(startOthers(agent, "docker", ", 'Cmd': ['echo', 'brief'], 'HostConfig': {'AutoRemove': true}"));
        const std::shared_ptr<HostHandle> host = SP_MUST(desk->fleet().host("docker"));
        const auto isLeft = [](const SessionInfo &session) { return session.traits->removedOnStop; };
        SP_EVENTUALLY(std::ranges::none_of(host->list({}).value(), isLeft));
    }

    void anothersContainerIsSampledAndItsTranscriptRead()
    {
        SP_SKIP_IF(desk->addHost("podman"));
        SP_SUCCEEDS(control({"recorder", "start"}));
        Outsider agent("podman");
        const std::string id = SP_MUST(startOthers(agent, "podman", ""));
        SP_BECOMES(checkpoints().size(), 1);
        const std::string line = json("{'type': 'user', 'sessionId': 's', 'uuid': 'u', 'timestamp': '"
                                      + formatUtc(now()) + "', 'message': {'content': 'Fix it'}}");
        SP_MUST(agent.run(id, "mkdir -p ~/.claude/projects/p; echo '" + line
                                  + "' >~/.claude/projects/p/s.jsonl; echo new >made; (sleep 4242 >/dev/null 2>&1 &)"));
        SP_BECOMES(entry("sleep 4242")["source"].toString(), "sampled");
        SP_BECOMES(checkpoints().size(), 2);
        SP_BECOMES(SP_MUST(desk->fleet().journal().search({.kind = ActivityKind::Prompt})).size(), 1U);
        QCOMPARE(entry("Fix it")["source"].toString(), "agent-log");
    }

    void onAnotherHostOnlyNamesAreKept()
    {
        SP_SKIP_IF(desk->addHost("ssh-docker"));
        SP_SUCCEEDS(control({"recorder", "start"}));
        SP_COMES_TO_CONTAIN(control({"activity", "ssh-docker"}).output, "Began watching");
        Outsider agent("docker");
        const std::string id = SP_MUST(startOthers(agent, "ssh-docker", ""));
        SP_MUST(agent.run(id, "echo tenants | tr a-z A-Z >ledger"));
        SP_BECOMES(events({"--search", "tenants"}).value(0)["changed_files"].toInt(), 1);
        QCOMPARE(checkpoints().size(), 0);
        QCOMPARE(SP_MUST(outside("sandpiper", "find checkpoints -name contents.sqlite; grep -rl TENANTS . || :")), ""s);
    }

    void aServiceIsNeitherWokenNorAskedTwice()
    {
        SP_SKIP_IF(desk->addHost("sandboxd-run"));
        desk->service().open("night");
        FrontDoor door(desk->service().port());
        SP_MUST(desk->fleet().saveHost(
            {"sandboxd-run", door.url(), false, {{token_option::variable, serviceTokenVariable}}}, "sandboxd-run", {}));
        SP_SUCCEEDS(control({"recorder", "start"}));
        SP_EVENTUALLY(!door.requests("/events").empty());

        desk->service().run("night", "echo tenants >ledger");
        const auto changedFiles = [this] {
            const std::vector<ActivityEvent> found = desk->fleet().journal().search({.onlyWithChanges = true}).value();
            return found.size();
        };
        SP_BECOMES(changedFiles(), 1U);
        SP_EVENTUALLY(control({"usage", "--by", "tenant", "--json"}).array().at(0)["peak_memory_bytes"].toDouble() > 0);
        QCOMPARE(door.requests("POST /sessions").size(), 0U);

        // Each would ask every two seconds.
        const Onlooker window(desk->fleet(), Monitor::Role::Window);
        QTest::qWait(4000);
        door.forgetRequests();
        QTest::qWait(8000);
        QVERIFY(door.requests("GET /sessions HTTP").size() <= 6);
    }

    void aHostThatNeedsAPasswordIsMarked()
    {
        SP_SKIP_IF(desk->addHost("ssh"));
        desk->sshd().configure("PubkeyAuthentication no\n");
        writeFile(desk->scratch("askpass"), "#!/bin/sh\ntouch " + desk->scratch("asked") + "\n");
        SP_MUST(outside("", "chmod +x askpass"));
        variables << "DISPLAY=:0" << "SSH_ASKPASS_REQUIRE=force" << ("SSH_ASKPASS=" + desk->scratch("askpass")).c_str();
        SP_SUCCEEDS(controlWithVariables({"recorder", "start"}));
        SP_COMES_TO_CONTAIN(control({"recorder", "status"}).output, "Not recorded: ssh.");
        QVERIFY(!fileExists(desk->scratch("asked")));
    }

    void killingItLosesNothingUnmarkedAndStoresNothingTwice()
    {
        SP_SKIP_IF(desk->addHost("docker"));
        SP_SUCCEEDS(control({"recorder", "start"}));
        Outsider agent("docker");
        const std::string id = SP_MUST(startOthers(
            agent, "docker",
            ", 'Cmd': ['sh', '-c', 'for n in $(seq 150); do echo line $n; sleep 0.05; done; exec sleep 999']"));
        const QString container = box;
        SP_SUCCEEDS(create("local"));

        constexpr int rounds = 10;
        std::mt19937 random(20);
        for (int round = 0; round < rounds; ++round) {
            SP_MUST(inside(QString("/bin/echo %1 >file%1").arg(round).toStdString()));
            SP_MUST(agent.run(id, "echo round " + std::to_string(round)));
            QTest::qWait(static_cast<int>(random() % 400));
            const pid_t process = recorder();
            QVERIFY(process > 0);
            kill(process, SIGKILL);
            SP_BECOMES(recorder(), 0);
            SP_SUCCEEDS(control({"recorder", "start"}));
        }

        const auto changedOnce = [this] {
            return std::ranges::count(events({"--search", "echo file"}), 1,
                                      [](const QJsonObject &one) { return one["changed_files"].toInt(); });
        };
        SP_BECOMES(changedOnce(), rounds);
        for (int round = 0; round < rounds; ++round)
            QCOMPARE(entries(QString("/bin/echo %1").arg(round)).size(), 1);
        QVERIFY(checkpoints().size() <= rounds + 1);

        box = container;
        SP_BECOMES(events({"--search", "echo round", "--source", "host"}).size(), rounds);
        SP_CONTAINS(timeline(), "Not watching for");
        SP_COMES_TO_CONTAIN(control({"logs", box}).output, "line 150\n");
        const std::string printed = control({"logs", box}).output;
        agent.remove(id);
        SP_BECOMES(control({"logs", box}).output, printed);
        QCOMPARE(control({"logs", box, "--tail", "2"}).output, "line 149\nline 150\n"s);
        QVERIFY(entries("sleep 999").size() <= 1);
    }

    void automaticCheckpointsStayWithinTheBudget()
    {
        SP_SUCCEEDS(control({"recorder", "start"}));
        SP_SUCCEEDS(create("local"));
        for (int round = 0; round < 5; ++round) {
            const qsizetype before = checkpoints().size();
            SP_MUST(inside("head -c 4000000 /dev/urandom >big"));
            SP_BECOMES(checkpoints().size(), before + 1);
            if (round == 0)
                SP_SUCCEEDS(control({"checkpoint", box, "--label", "good"}));
        }
        writeFile(desk->scratch("sandpiper/preferences.json"), json("{'version': 2, 'disk_budget': '16 MiB'}"));
        SP_BECOMES(checkpoints().size(), 4);
        QCOMPARE(checkpoints().at(0)["number"].toInt(), 1);
        QCOMPARE(checkpoints().at(1)["label"].toString(), "good");
        SP_EVENTUALLY(diskUsedBy(desk->scratch("sandpiper/checkpoints")) < 13 * mebibyte);
        for (const QJsonValueRef kept : checkpoints())
            SP_SUCCEEDS(
                control({"restore", box, "--yes", "--from", QString::number(kept.toObject()["number"].toInt())}));
    }
};

SP_REGISTER_TEST(RecorderTest)

} // namespace sandpiper::test

#include "recorder_test.moc"
