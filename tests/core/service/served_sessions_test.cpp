#include "core/base/system/disk.h"
#include "tests/core/service/served_fixture.h"
#include "tests/support/onlooker.h"
#include "tests/support/outsider.h"

namespace sandpiper::test {

class ServedSessionsTest : public ServedFixture
{
    Q_OBJECT

    static constexpr const char *waitForGo = "{'command': 'until [ -e go ]; do sleep 0.05; done; echo went'}";

    /// The container of the session, as the engine lists it. It has no id if there is none.
    SessionInfo containerOf(const std::string &id)
    {
        for (const SessionInfo &one :
             desk->fleet().host("docker").value()->list({}).value_or(std::vector<SessionInfo>())) {
            if (one.serviceSessionId == id)
                return one;
        }
        return {};
    }

private Q_SLOTS:
    void aRunningSessionKeepsItsIdleTimeThroughARestart()
    {
        Desk own;
        SP_SKIP_IF(own.addHost("sandboxd-own-local", {{"IDLE_TIMEOUT", "1800"}, {"CLEANUP_INTERVAL", "1"}}));
        own.service().open("earlier");
        own.service().stop();
        own.service().set("IDLE_TIMEOUT", "1");
        own.service().start();
        own.service().open("later");
        SP_EVENTUALLY(own.service().stateOf("later") != "running");
        QCOMPARE(own.service().stateOf("earlier"), "running"s);
    }

    void aServiceOnLocalClaimsNoImage()
    {
        const QJsonArray runtimes = start().ask("GET", "/policy").value("runtimes").toArray();
        QVERIFY(!runtimes.isEmpty());
        for (const auto &runtime : runtimes)
            QCOMPARE(runtime.toObject().value("image"), QJsonValue(""));
    }

    void hibernationNeverInterruptsACommand()
    {
        RealService &service =
            start({{"MAX_SESSIONS", "1"}, {"EVICT_IDLE_AFTER", "0"}, {"IDLE_TIMEOUT", "1"}, {"CLEANUP_INTERVAL", "1"}});
        QCOMPARE(put("/policy", "{'idle_timeout': 3}").status, 200);
        service.open("busy");
        std::future<Reply> command = postMeanwhile("/sessions/busy/exec", waitForGo);
        SP_EVENTUALLY(runningIn("busy") == 1);
        QCOMPARE(post("/sessions", "{}").status, 429);
        QCOMPARE(post("/sessions/busy/hibernate").status, 409);
        SP_EVENTUALLY(service.ask("GET", "/sessions/busy").value("idle_seconds").toDouble() > 4.5);
        // A short timeout holds only while closing is awaited, so that a slow engine or disk closes nothing.
        QCOMPARE(put("/policy", "{'idle_timeout': 3600}").status, 200);
        writeFile(service.workspace("busy") + "/go", "");
        SP_CONTAINS(command.get().body, "went");

        service.open("next");
        QCOMPARE(service.stateOf("busy"), "hibernated"s);
        QCOMPARE(put("/policy", "{'idle_timeout': 1}").status, 200);
        service.open("last");
        for (const char *session : {"busy", "next", "last"})
            SP_EVENTUALLY(service.stateOf(session) == "closed");
        QVERIFY(fileExists(service.workspace("busy") + "/go"));

        QCOMPARE(put("/policy", "{'idle_timeout': 3600}").status, 200);
        service.open("kept");
        writeFile(service.workspace("not a session") + "/file", "");
        QCOMPARE(put("/policy", "{'workspace_ttl': 0}").status, 200);
        std::future<Reply> holding = postMeanwhile("/sessions/kept/exec", waitForGo);
        SP_EVENTUALLY(!fileExists(service.workspace("busy")));
        QVERIFY(fileExists(service.workspace("not a session")));
        writeFile(service.workspace("kept") + "/go", "");
        SP_CONTAINS(holding.get().body, "went");
    }

    void thePlaceOfASessionThatIsSeenGoneIsFree()
    {
        RealService &service = start({{"MAX_SESSIONS", "1"}});
        service.open("s0");
        for (int round = 0; round < 5; ++round) {
            const std::string old = "/sessions/s" + std::to_string(round);
            std::future<Reply> closing = std::async(std::launch::async, [&] { return service.send("DELETE", old); });
            while (service.send("GET", old).status == 200)
                continue;
            QVERIFY(!service.open("s" + std::to_string(round + 1)).empty());
            QCOMPARE(closing.get().status, 204);
        }
    }

    void aStopOrAClosingEndsACommand()
    {
        RealService &service = start();
        service.open("a");
        const std::string runId = randomHex(32);
        const std::string run = "{'argv': ['sleep', '500'], 'run_id': '" + runId + "'}";
        QCOMPARE(post("/sessions/a/runs/" + runId + "/stop").status, 204);
        SP_CONTAINS(post("/sessions/a/run", run).body, json("'exit_code':143"));

        std::future<Reply> command = postMeanwhile("/sessions/a/run", run);
        SP_EVENTUALLY(runningIn("a") == 1);
        service.ask("DELETE", "/sessions/a");
        QCOMPARE(command.get().status, 410);
    }

    void sessionsAndPolicyOutlastAKill()
    {
        RealService &service = start();
        const std::string token = service.open("awake", "acme");
        service.open("asleep");
        service.run("awake", "echo kept >/tmp/memory");
        QCOMPARE(post("/sessions/asleep/hibernate").status, 204);
        QCOMPARE(put("/policy", "{'max_sessions': 7, 'cpus': 0.5, 'runtimes': {'small': {'pids_limit': 99}}}").status,
                 200);
        const QJsonObject policy = service.ask("GET", "/policy");

        service.kill();
        service.start();
        QCOMPARE(service.ask("GET", "/policy"), policy);
        QCOMPARE(service.stateOf("asleep"), "hibernated"s);
        SP_CONTAINS(post("/sessions/awake/exec", "{'command': 'cat /tmp/memory'}", token).body, "kept");
        QCOMPARE(service.ask("GET", "/sessions/awake/events").value("latest_seq").toInt(), 2);

        // A variable that has been changed since is the newer word.
        service.stop();
        service.set("CPUS", "0.75");
        service.start();
        QCOMPARE(service.ask("GET", "/policy").value("cpus").toDouble(), 0.75);
        QCOMPARE(service.ask("GET", "/policy").value("max_sessions").toInt(), 7);
        QCOMPARE(service.ask("GET", "/sessions/awake").value("tenant").toString(), "acme");
    }

    void aPolicyChangeIsAllOrNothing()
    {
        const std::string overrides = desk->scratch("overrides.json");
        writeFile(overrides, json("\xef\xbb\xbf{'execute_timeout': 1}\r\n"));
        RealService &service = start({{"POLICY_OVERRIDES", overrides}, {"CLEANUP_INTERVAL", "1"}});
        const QJsonObject before = service.ask("GET", "/policy");
        for (const char *wrong : {"'runtimes': {'none': {}}", "'idle_timeout': null", "'mem_limit': 'lots'",
                                  "'cpus': 1e999", "'pids_limit': 20.5"})
            QVERIFY2(put("/policy", "{'max_sessions': 3, "s + wrong + "}").status / 100 == 4, wrong);
        QCOMPARE(service.ask("GET", "/policy"), before);

        service.open("a");
        QVERIFY(service.run("a", "sleep 500").value("timed_out").toBool());
        writeFile(overrides, json("{'max_sessions': 0}"));
        SP_EVENTUALLY(post("/sessions", "{}").status == 429);
    }

    void containersAreKeptReplacedAndSwept()
    {
        SP_SKIP_IF(desk->addHost("docker"));
        const std::string id = uniqueName();
        RealService &service = start({{"PERSIST_CONTAINERS", "yes"},
                                      {"WORKSPACE_ROOT", ""},
                                      {"WORK_DIR", "/home/agent"},
                                      {"SANDBOX_UID", "1000"},
                                      {"CLEANUP_INTERVAL", "1"}},
                                     "sandboxd-own");
        service.open(id);
        QCOMPARE(service.run(id, "touch /dev/shm/x; id -u; pwd").value("stdout").toString(), "1000\n/home/agent\n");
        const SessionInfo container = containerOf(id);
        QCOMPARE(container.name, "sandboxd-" + id);
        QCOMPARE(container.memoryLimit, gibibyte);

        SP_MUST(SP_MUST(desk->reopen(container))->change(Ability::Kill, {}));
        QCOMPARE(service.run(id, "ls /dev/shm; echo back").value("stdout").toString(), "back\n");
        service.ask("DELETE", "/sessions/" + id);
        QCOMPARE(containerOf(id).state, SessionState::Stopped);
        QCOMPARE(put("/policy", "{'container_ttl': 0}").status, 200);
        SP_EVENTUALLY(containerOf(id).id.empty());

        service.open(id);
        Outsider("docker").remove(containerOf(id).id);
        QCOMPARE(post("/sessions/" + id + "/exec", "{'command': 'true'}").status, 410);
    }

    void plantedLinksLeadNowhere()
    {
        RealService &service = start();
        service.open("a");
        const std::string outside = desk->scratch("outside");
        writeFile(outside + "/file", "private");
        service.run("a",
                    "ln -s " + outside + " out; ln -s ../../b/workspace next; mkdir d; ln -s " + outside + " d/in");
        for (const std::string route : {"ls", "read", "read_bytes", "tree"}) {
            for (const std::string file : {"out", "out/file", "next", "d/in/file", "../../a"})
                QCOMPARE(post("/workspaces/a/" + route, "{'path': '" + file + "'}").status, 400);
        }
        for (const std::string route : {"read", "stat", "list", "mkdir", "remove"})
            QCOMPARE(post("/sessions/a/files/" + route, "{'path': '/workspace/out/file'}").status, 409);
        QCOMPARE(post("/sessions/a/files/write?path=/workspace/out/file", "changed").status, 409);
        QCOMPARE(post("/sessions/a/files/remove", "{'path': '/workspace/d'}").status, 204);
        service.ask("DELETE", "/sessions/a?purge=true");
        QVERIFY(!fileExists(service.workspace("a")));
        QCOMPARE(SP_MUST(readFile(outside + "/file", 100)), "private"s);
    }

    void theConsoleUsesWhatIsBeyondSandboxd()
    {
        RealService &service = start();
        service.open("unseen", "acme");
        service.ask("DELETE", "/sessions/unseen");
        const std::string token = service.open("a");
        const Onlooker onlooker(desk->fleet());
        SP_EVENTUALLY(onlooker.row("unseen").info.state == SessionState::Closed);
        QCOMPARE(onlooker.row("unseen").info.tenant, "acme"s);

        std::future<Reply> command = postMeanwhile("/sessions/a/exec", waitForGo);
        const auto latest = [&] { return onlooker.row("a").lastCommand.value_or(ActivityEvent()); };
        SP_EVENTUALLY(latest().phase == Phase::Running);
        QCOMPARE(latest().actor, Actor::Agent);
        const std::int64_t entry = latest().id;
        writeFile(service.workspace("a") + "/go", "");
        command.get();
        SP_EVENTUALLY(latest().exitCode == 0);
        QCOMPARE(latest().id, entry);

        post("/sessions/a/exec", "{'command': 'true'}", token);
        const QJsonArray events = service.ask("GET", "/sessions/a/events").value("events").toArray();
        QCOMPARE(events[0]["caller"].toString() + events[1]["caller"].toString(), "servicesession");
        SP_MUST(SP_MUST(host->find("a", {}))->change(Ability::Stop, {}));
        SP_EVENTUALLY(onlooker.row("a").info.state == SessionState::Hibernated);

        command = postMeanwhile("/sessions/a/exec", "{'command': 'sleep 500'}");
        SP_EVENTUALLY(latest().phase == Phase::Running);
        service.kill();
        SP_EVENTUALLY(latest().outcome() == "unknown");
        service.start();
    }
};

SP_REGISTER_TEST(ServedSessionsTest)

} // namespace sandpiper::test

#include "served_sessions_test.moc"
