#include "core/backends/engine/api/engine_client.h"
#include "core/backends/engine/api/events.h"
#include "core/backends/engine/api/frames.h"
#include "core/backends/engine/containers/container.h"
#include "core/backends/engine/containers/container_exposures.h"
#include "core/backends/engine/containers/container_settings.h"
#include "core/gate/host_images.h"
#include "core/gate/session_handle.h"
#include "tests/support/canned_server.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"
#include "tests/support/front_door.h"
#include "tests/support/onlooker.h"

#include <random>

namespace sandpiper::test {

/// Answers of engines that are older, newer or sicker than those that the rig has.
class EngineAnswersTest : public QObject
{
    Q_OBJECT

    static std::string version(const std::string &newest, const std::string &oldest)
    {
        return CannedServer::ok(json("{'Version': 'x', 'ApiVersion': '") + newest + json("', 'MinAPIVersion': '")
                                + oldest + "\"}");
    }

    static Result<std::string> probe(const std::string &answer)
    {
        Desk desk;
        const CannedServer server(desk.scratch("engine.sock"), {{"/version", answer}});
        return desk.fleet().test({"canned", "unix://" + desk.scratch("engine.sock")}, {});
    }

    static Usage usage(const std::string &text)
    {
        const Json stats = Json::parse(text);
        return engine::usageFromStats(stats);
    }

    static std::string rememberedCommandIn(const std::string &container)
    {
        const Json actor = {{"ID", container}, {"Attributes", {{"execID", "in-" + container}}}};
        const Json event = {{"Type", "container"},
                            {"Action", "exec_start: make " + container},
                            {"Actor", actor},
                            {"time", epochMilliseconds(now()) / 1000}};
        return event.dump() + "\n";
    }

    static size_t timesRecorded(Desk &desk, const std::string &text)
    {
        return desk.fleet().journal().search({.text = text}).value_or(std::vector<ActivityEvent>()).size();
    }

private Q_SLOTS:
    void agreesOnAVersionWithOldAndNewEngines()
    {
        QCOMPARE(SP_MUST(probe(version("1.35", "1.12"))), "Docker x, API 1.35"s);
        QCOMPARE(SP_MUST(probe(version("1.52", "1.44"))), "Docker x, API 1.47"s);
        QCOMPARE(SP_MUST(probe(version("1.70", "1.60"))), "Docker x, API 1.60"s);
        SP_REFUSED(Unsupported, probe(version("1.24", "1.12")));
    }

    void saysWhenSomethingElseAnswers()
    {
        SP_REFUSED(Malformed, probe(CannedServer::ok("<html>Sign in</html>")));
        SP_REFUSED(Malformed, probe(CannedServer::ok(json("{'ApiVersion': 141}"))));
        SP_REFUSED(Malformed, probe(CannedServer::ok(std::string(100'000, '['))));
        SP_REFUSED(Unreachable, probe("HTTP/1.1 200 OK\r\nContent-Length: 50\r\n\r\n{"));
        SP_REFUSED(Unreachable, probe(""));
    }

    void eventsOfEitherShapeUpdateTheRow_data()
    {
        QTest::addColumn<std::string>("event");
        QTest::newRow("only status and id") << json("{'status': 'start', 'id': 'abc', 'time': 1800000000}");
        QTest::newRow("only Action and Actor") << json(
            "{'Type': 'container', 'Action': 'start', 'Actor': {'ID': 'abc'}, 'timeNano': 1800000000000000000}");
        QTest::newRow("with an argument") << json(
            "{'Type': 'container', 'Action': 'health_status: healthy', 'Actor': {'ID': 'abc'}, 'time': 1800000000}");
    }

    void eventsOfEitherShapeUpdateTheRow()
    {
        QFETCH(std::string, event);
        Desk desk;
        const CannedServer server(
            desk.scratch("engine.sock"),
            {{"/version", version("1.52", "1.44")},
             {"/v1.47/containers/json", CannedServer::ok("[]")},
             {"/v1.47/events", CannedServer::ok("\n{\"Type\": \"network\", \"id\": \"n\"}\n" + event + "\n")},
             {"/v1.47/containers/abc/json",
              CannedServer::ok(json("{'Id': 'abc', 'Name': '/box', 'State': {'Status': 'running'}}"))}});
        SP_MUST(desk.fleet().saveHost({"canned", "unix://" + desk.scratch("engine.sock")}, {}, {}));
        const Onlooker onlooker(desk.fleet());
        SP_EVENTUALLY(onlooker.row("box").info.state == SessionState::Running);
    }

    void aDamagedContainerIsOneRowThatCanBeRemoved()
    {
        Desk desk;
        const std::string listed = "[{'Id': 'abc'}, {'Id': 'bad', 'Names': ['/broken'], 'State': 'exited', 'Labels': "
                                   "{'dev.lcode.sandbox': '1'}}]";
        CannedServer server(
            desk.scratch("engine.sock"),
            {{"/version", version("1.52", "1.44")},
             {"/containers/json", CannedServer::ok(json(listed))},
             {"/containers/abc/json", CannedServer::ok(json("{'Id': 'abc', 'Name': '/box'}"))},
             {"GET /v1.47/containers/b", FrontDoor::reply(500, json("{'message': 'RWLayer is unexpectedly nil'}"))},
             {"DELETE", CannedServer::ok("")}});
        server.switchAfter("DELETE", {{"/containers/json", CannedServer::ok("[]")}});
        SP_MUST(desk.fleet().saveHost({"canned", "unix://" + desk.scratch("engine.sock")}, {}, {}));
        const std::vector<SessionInfo> rows = SP_MUST(SP_MUST(desk.fleet().host("canned"))->list({}));
        QCOMPARE(rows.size(), 2U);
        QCOMPARE(rows[1].name + " " + rows[1].tool + " " + rows[1].trouble, "broken lcode damaged"s);
        SP_CONTAINS(rows[1].troubleDetail, "RWLayer");
        QVERIFY(!rows[1].exposures);
        SP_CONTAINS(errorText(rows[1].can(Ability::Commands)), "only be removed");
        SP_MUST(SP_MUST(desk.fleet().session("canned/broken", {}))->change(Ability::Remove, {}));
        QVERIFY(std::ranges::any_of(server.requests(), [](const std::string &line) {
            return line.starts_with("DELETE /v1.47/containers/bad");
        }));
    }

    void changingLimitsOnPodmanKeepsTheRestartPolicy()
    {
        Desk desk;
        FrontDoor podman(0);
        podman.answer("/version",
                      CannedServer::ok(json(
                          "{'ApiVersion': '1.41', 'Version': '5.4.2', 'Components': [{'Name': 'Podman Engine'}]}")));
        podman.answer("/containers/box/json",
                      CannedServer::ok(json("{'Id': 'box', 'Name': '/box', 'State': {'Status': 'running'}, "
                                            "'HostConfig': {'RestartPolicy': {'Name': 'always'}}}")));
        podman.answer("/update", CannedServer::ok("{}"));
        SP_MUST(desk.fleet().saveHost({"podman", "tcp://127.0.0.1:" + std::to_string(podman.port())}, {}, {}));
        ignoreFailure(SP_MUST(desk.fleet().session("podman/box", {}))->changeLimits({.cpus = 1.5}, {}));
        const std::string sent = podman.requests("/update").at(0);
        for (const std::string &part :
             {json("'RestartPolicy':{'Name':'always'}"), json("'CpuQuota':150000"), "User-Agent: Sandpiper\r\n"s})
            SP_CONTAINS(sent, part);
    }

    void aContainerIsFittedToTheUsersFoldersAndNeverTheReverse()
    {
        const auto request = [](const engine::EngineTraits &traits, const std::string &workspace) {
            Profile profile;
            profile.user = "1000:1000";
            const engine::EnginePlace place{
                [](const std::string &folder, const Call &) { return Result<std::string>(folder); }, true};
            const engine::ContainerSettings made =
                engine::containerSettingsFor({.image = "x", .workspace = workspace, .profile = profile}, traits, place,
                                             {})
                    .value();
            return toJsonText(made.request) + joined(made.weaknesses, " ");
        };
        SP_CONTAINS(request({.usesSelinux = true}, "/w"), "label=disable");
        SP_CONTAINS(request({.usesSelinux = true}, "/w"), "SELinux does not confine it");
        QVERIFY(!contains(request({.usesSelinux = true}, ""), "label=disable"));
        SP_CONTAINS(request({.remapsUsers = true}, "/w"), json("'UsernsMode':'host'"));
        SP_CONTAINS(request({.isPodman = true, .isRootless = true}, "/w"), "keep-id:uid=1000,gid=1000");
        SP_CONTAINS(request({.isRootless = true}, "/w"), "cannot write to your folders");
    }

    void rootlessPodmanInAVirtualMachineHasOnlyWhatWasDelegated()
    {
        Desk desk;
        const CannedServer server(
            desk.scratch("engine.sock"),
            {{"/version",
              CannedServer::ok(
                  json("{'ApiVersion': '1.41', 'Version': '5.4.2', 'Components': [{'Name': 'Podman Engine'}]}"))},
             {"/info",
              CannedServer::ok(json("{'Rootless': true, 'CgroupVersion': '2', 'KernelVersion': '1.0-other'}"))},
             {"/libpod/info", CannedServer::ok(json("{'host': {'cgroupControllers': ['memory', 'pids']}}"))}});
        engine::EngineClient client({.origin = "http://engine", .unixSocket = desk.scratch("engine.sock")},
                                    desk.environment());
        const engine::EngineTraits traits = SP_MUST(engine::EngineTraits::of(client, {}));
        QVERIFY(traits.limitsMemory && traits.limitsProcesses && !traits.limitsCpus && traits.isInVirtualMachine);
    }

    void newerWaysToLoosenAContainerAreExposures()
    {
        const Json facts = Json::parse(json("{'HostConfig': {'SecurityOpt': ['label=disable'], 'MaskedPaths': [], "
                                            "'DeviceRequests': [{'Count': -1}]}}"));
        const std::vector<Exposure> found = engine::exposuresOfContainer(facts, {});
        for (const auto kind : {Exposure::NoSelinux, Exposure::Unconfined, Exposure::Gpus})
            QCOMPARE(std::ranges::count(found, kind, &Exposure::kind), 1);
    }

    void podmansHealthChecksAreNewsOnlyWhenTheyChange()
    {
        Desk desk;
        std::string events;
        for (const std::string health : {"healthy", "healthy", "unhealthy", "unhealthy", "healthy"})
            events += json("{'Action': 'health_status', 'id': 'abc', 'time': 5, 'HealthStatus': '" + health + "'}\n");
        const CannedServer server(desk.scratch("engine.sock"),
                                  {{"/version", version("1.41", "1.24")}, {"/events", CannedServer::ok(events)}});
        engine::EngineClient client({.origin = "http://engine", .unixSocket = desk.scratch("engine.sock")},
                                    desk.environment());
        engine::EventStream stream = SP_MUST(engine::EventStream::open(client, {}, std::nullopt, {}));
        std::string news;
        while (const std::optional<engine::EngineEvent> event = SP_MUST(stream.next({})))
            news += event->lifecycle("e").value_or(ActivityEvent()).summary;
        QCOMPARE(news, "Became unhealthyBecame healthy"s);
    }

    void aBuildGetsTheProxiesOfDockersSettings()
    {
        Desk desk;
        writeFile(desk.scratch("home/.docker/config.json"),
                  json("{'proxies': {'default': {'httpProxy': 'http://proxy:3128'}, 'tcp://other:2376': {'httpProxy': "
                       "'x'}}}"));
        const CannedServer server(desk.scratch("engine.sock"),
                                  {{"/version", version("1.52", "1.44")},
                                   {"/images/json", CannedServer::ok("[]")},
                                   {"/images/base/json", CannedServer::ok(json("{'Id': 'sha256:1'}"))}});
        SP_MUST(desk.fleet().saveHost({"canned", "unix://" + desk.scratch("engine.sock")}, {}, {}));
        Runtime runtime{.name = "web", .base = "base"};
        runtime.system = {"git"};
        QVERIFY(!SP_MUST(desk.fleet().host("canned"))->imageMaker().make(runtime, [](const ImageProgress &) {}, {}));
        SP_CONTAINS(urlUnescaped(server.requests().back()),
                    json("buildargs={'HTTP_PROXY':'http://proxy:3128','http_proxy':'http://proxy:3128'}"));
    }

    void aLateReportOfOutOfMemoryExplainsTheKill()
    {
        Desk desk;
        const std::string dead = json("{'Id': 'abc', 'Name': '/box', 'State': {'Status': 'exited', 'ExitCode': 137,"
                                      "'OOMKilled': false, 'FinishedAt': '2027-01-15T08:00:00Z'}}");
        const CannedServer server(
            desk.scratch("engine.sock"),
            {{"/version", version("1.52", "1.44")},
             {"/containers/json", CannedServer::ok("[]")},
             {"/containers/abc/json", CannedServer::ok(dead)},
             {"/events", CannedServer::ok(json("{'status': 'die', 'id': 'abc', 'time': 1800000000}") + "\n"
                                          + json("{'status': 'oom', 'id': 'abc', 'time': 1800000001}") + "\n")}});
        SP_MUST(desk.fleet().saveHost({"canned", "unix://" + desk.scratch("engine.sock")}, {}, {}));
        QCOMPARE(engine::Container(Json::parse(dead)).info("canned", engine::ToolCatalog()).exitReason(), "Killed"s);
        const Onlooker onlooker(desk.fleet());
        SP_EVENTUALLY(onlooker.row("box").info.exitReason() == "Out of memory");
    }

    void aContainerThatIsBeingRemovedDoesNotFailTheList()
    {
        Desk desk;
        const std::map<std::string, std::string> afterwards = {
            {"/containers/stays/", CannedServer::ok(json("{'Id': 'stays', 'Name': '/stays'}"))}};
        CannedServer server(desk.scratch("engine.sock"),
                            {{"/version", version("1.41", "1.12")},
                             {"/containers/json", CannedServer::ok(json("[{'Id': 'going'}, {'Id': 'stays'}]"))},
                             {"/containers/going/", FrontDoor::reply(500, "")}});
        server.switchAfter("/containers/going/", afterwards);
        const auto host = desk.fleet().unsavedHost({"canned", "unix://" + desk.scratch("engine.sock")});
        const std::vector<SessionInfo> sessions = SP_MUST(host->list({}));
        QCOMPARE(sessions.size(), 1U);
        QCOMPARE(sessions.front().name, "stays"s);
    }

    void slowLookUpsCostNoHistory()
    {
        Desk desk;
        const Listener nothingBehind = listenOnLoopback();
        FrontDoor door(nothingBehind.port);
        door.answer("/version", version("1.41", "1.12"));
        door.answer("/events", CannedServer::ok(rememberedCommandIn("gone") + rememberedCommandIn("slow")
                                                + rememberedCommandIn("late")));
        door.answer("/containers/gone/", FrontDoor::reply(404, ""));
        door.answer("/containers/slow/", CannedServer::ok(json("{'Id': 'slow'}")));
        door.answer("/containers/late/", CannedServer::ok(json("{'Id': 'late'}")));
        door.answer("/exec/", "");
        SP_MUST(desk.fleet().saveHost({"far", "tcp://127.0.0.1:" + std::to_string(door.port())}, {}, {}));

        SP_MUST(SP_MUST(desk.fleet().host("far"))->catchUp({}, Call().within(3s)));
        QCOMPARE(timesRecorded(desk, "make"), 3U);
        QCOMPARE(door.requests("/exec/in-slow/").size(), 1U);
        QVERIFY(door.requests("/exec/in-gone/").empty());
    }

    void historyThatCouldNotBeReadIsAskedForAgain()
    {
        Desk desk;
        const Listener nothingBehind = listenOnLoopback();
        FrontDoor door(nothingBehind.port);
        const std::string refusal = FrontDoor::reply(500, "");
        door.answer("/version", version("1.41", "1.12"));
        door.answer("/containers/", CannedServer::ok("[]"));
        door.answer("&until=", refusal);
        SP_MUST(desk.fleet().saveHost({"far", "tcp://127.0.0.1:" + std::to_string(door.port())}, {}, {}));

        const Onlooker onlooker(desk.fleet());
        SP_EVENTUALLY(!door.requests("&until=").empty());
        door.answer("&until=", CannedServer::ok(rememberedCommandIn("box")));
        door.answer("/exec/", refusal);
        SP_EVENTUALLY(timesRecorded(desk, "make box") == 1);
    }

    void aChangeThatGetsNoAnswerIsNotSentAgain()
    {
        Desk desk;
        const CannedServer server(desk.scratch("engine.sock"), {{"/version", version("1.41", "1.12")}, {"POST", ""}});
        engine::EngineClient client({"http://engine", desk.scratch("engine.sock")});
        SP_REFUSED(Unreachable, client.post("/containers/abc/kill", {}, {}));
        QCOMPARE(server.requests().size(), 2U);
    }

    void aRemovalChecksTheNameToo()
    {
        const auto removeWhileTheNameGives = [](const std::string &holder) -> Result<void> {
            Desk desk;
            CannedServer server(desk.scratch("engine.sock"),
                                {{"/version", version("1.41", "1.12")},
                                 {"/containers/abc", CannedServer::ok(json("{'Id': 'abc', 'Name': '/beef'}"))}});
            server.switchAfter("DELETE", {{"/containers/beef/json", CannedServer::ok(json(holder))}});
            SP_TRY(desk.fleet().saveHost({"canned", "unix://" + desk.scratch("engine.sock")}, {}, {}));
            const auto host = SP_TRY(desk.fleet().host("canned"));
            const SessionInfo seen{.host = "canned", .id = "abc", .abilities = {Ability::Remove}};
            return SP_TRY(host->open(seen, FileView::Live))->change(Ability::Remove, {});
        };
        SP_CONTAINS(errorText(removeWhileTheNameGives("{'Id': 'def', 'Name': '/beef'}")), "beef was not contained");
        SP_MUST(removeWhileTheNameGives("{'Id': 'beef01', 'Name': '/other'}"));
    }

    void memoryLeavesOutTheCache()
    {
        QCOMPARE(usage(json("{'memory_stats': {'usage': 900, 'stats': {'inactive_file': 600}}}")).memoryBytes, 300U);
        QCOMPARE(
            usage(json("{'memory_stats': {'usage': 900, 'stats': {'inactive_file': 1, 'total_inactive_file': 500}}}"))
                .memoryBytes,
            400U);
        QCOMPARE(usage(json("{'memory_stats': {'usage': 900}}")).memoryBytes, 900U);
    }

    void emptyStatsAreUnknown()
    {
        for (const std::string &text :
             {"null"s, "{}"s,
              json("{'memory_stats': {}, 'pids_stats': {}, 'cpu_stats': {'cpu_usage': {'total_usage': 0}}}")}) {
            const Usage empty = usage(text);
            QVERIFY(!empty.memoryBytes && !empty.processes && !empty.cpuTime);
        }
    }

    void cpuComesFromOurOwnSamples()
    {
        Usage earlier = usage(json("{'cpu_stats': {'cpu_usage': {'total_usage': 1000000000}, 'system_cpu_usage': 5}}"));
        const Usage later =
            usage(json("{'cpu_stats': {'cpu_usage': {'total_usage': 2000000000}, 'system_cpu_usage': 6}}"));
        earlier.measuredAt = later.measuredAt - 2s;
        QCOMPARE(withCpuRate(later, earlier).cpuPercent, 50.0);
        QVERIFY(!withCpuRate(later, {}).cpuPercent);
        QVERIFY(!withCpuRate(earlier, later).cpuPercent);
    }

    void framesMayBeCutAnywhere()
    {
        const std::string frames =
            "\1\0\0\0\0\0\0\5caf\xc3\xa9\2\0\0\0\0\0\0\0\2\0\0\0\0\0\0\3err\1\0\0\0\0\0\1\0"s + std::string(256, 'x');
        std::mt19937 random(7);
        for (int round = 0; round < 50; ++round) {
            const auto inPieces = [&, source = Content::of(frames).source()](std::span<char> buffer, const Call &call) {
                return source(buffer.first(1 + random() % 12), call);
            };
            std::string output;
            std::string errors;
            SP_MUST(engine::FrameSplitter(collectInto(output, 999), collectInto(errors, 999)).drain(inPieces, {}));
            QCOMPARE(output, "café" + std::string(256, 'x'));
            QCOMPARE(errors, "err"s);
        }
        SP_REFUSED(Unreachable, engine::FrameSplitter({}, {}).drain(Content::of(frames.substr(0, 10)).source(), {}));
        SP_REFUSED(Malformed, engine::FrameSplitter({}, {}).drain(Content::of("plain text").source(), {}));
    }
};

SP_REGISTER_TEST(EngineAnswersTest)

} // namespace sandpiper::test

#include "engine_answers_test.moc"
