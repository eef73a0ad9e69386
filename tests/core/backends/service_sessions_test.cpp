#include "core/base/system/disk.h"
#include "core/base/units.h"
#include "core/gate/host_policy.h"
#include "core/workspace/command_console.h"
#include "tests/core/backends/service_fixture.h"
#include "tests/support/onlooker.h"
#include "tests/support/outsider.h"

#include <QDir>

namespace sandpiper::test {

/// Sessions on sandboxd: their lives, their stored workspaces and their commands.
class ServiceSessionsTest : public ServiceFixture
{
    Q_OBJECT

    std::string states()
    {
        std::set<std::string> each;
        for (const SessionInfo &session : host->list({}).value_or(std::vector<SessionInfo>()))
            each.insert(session.id + " " + std::string(nameOf(session.state)));
        return joined({each.begin(), each.end()}, ", ");
    }

    Eviction foresee(Ability action, const std::string &id)
    {
        return evictionBy(action, find(id).value()->info(), host->capacity({}).value().value(), host->list({}).value());
    }

private Q_SLOTS:
    void initTestCase_data() { addReleases({"sandboxd-exec", "sandboxd-between", "sandboxd-run"}); }

    void opensSleepsWakesClosesAndPurges()
    {
        RealService &service = start(crowded());
        const SessionInfo first =
            SP_MUST(host->create({.name = "first", .runtime = "small", .tenant = "acme"}, {})).info;
        QCOMPARE(first.memoryLimit, 64 * mebibyte);
        QCOMPARE(first.idleTimer.endsAt, *first.idleTimer.lastActive + 30min);
        SP_MUST(shell(*SP_MUST(find("first")), "echo kept >file"));
        SP_REFUSED(Exists, host->create({.name = "first"}, {}));
        SP_REFUSED(Invalid, host->create({.name = "../first"}, {}));
        SP_REFUSED(Invalid, host->create({.runtime = "nope"}, {}));

        const auto stale = SP_MUST(find("first"));
        SP_MUST(host->create({.name = "second"}, {}));
        QCOMPARE(states(), "first hibernated, second running"s);
        SP_REFUSED(Conflict, shell(*stale, "true"));
        QCOMPARE(foresee(Ability::Start, "first").hibernatedId, "second"s);
        SP_MUST(SP_MUST(find("first"))->change(Ability::Start, {}));
        QCOMPARE(states(), "first running, second hibernated"s);

        SP_MUST(SP_MUST(find("first"))->change(Ability::Remove, {}));
        QCOMPARE(states(), "first closed, second hibernated"s);
        QCOMPARE(SP_MUST(contentsOf(*SP_MUST(find("first")), "/workspace/file")), "kept\n"s);
        SP_MUST(SP_MUST(find("first"))->change(Ability::Start, {}));
        QCOMPARE(SP_MUST(find("first"))->info().runtime, "small"s);
        QCOMPARE(SP_MUST(find("first"))->info().tenant, "acme"s);
        QCOMPARE(states(), "first running, second hibernated"s);

        SP_MUST(SP_MUST(find("first"))->change(Ability::Purge, {}));
        QCOMPARE(states(), "second hibernated"s);
        QVERIFY(!fileExists(service.workspace("first")));
        SP_REFUSED(NotFound, find("first"));
        for (const char *step :
             {"host: Opened\n", "host: Hibernated\n", "operator: Wake\n", "host: Woke\n", "operator: Close\n",
              "host: Closed\n", "host: Opened again under the same id\n", "host: Removed\n"})
            SP_CONTAINS(record("first"), step);
    }

    void namesWhomAnOpeningWouldClose()
    {
        RealService &service = start(crowded({{"MAX_OPEN_SESSIONS", "3"}, {"MAX_SESSIONS_PER_TENANT", "1"}}));
        service.open("unseen");
        service.ask("DELETE", "/sessions/unseen");
        for (const char *id : {"oldest", "middle"})
            service.open(id);
        service.open("newest", "acme");
        QCOMPARE(states(), "middle hibernated, newest running, oldest hibernated"s);
        SP_CONTAINS(evictionByOpening(SP_MUST(host->capacity({})).value(), SP_MUST(host->list({})), "acme").refusal,
                    "acme");

        const Eviction foreseen = foresee(Ability::Purge, "unseen");
        QCOMPARE(foreseen.closedId, "oldest"s);
        QCOMPARE(foreseen.hibernatedId, "newest"s);
        SP_CONTAINS(states(), "unseen closed");
        SP_MUST(SP_MUST(find("unseen"))->change(Ability::Purge, {}));
        QCOMPARE(states(), "middle hibernated, newest hibernated, oldest closed"s);

        // Another process knows of it too, until its workspace goes.
        const auto listedElsewhere = [&] {
            Fleet other(desk->environment());
            return other.reload() ? other.host(kind).value()->list({}).value().size() : 0;
        };
        QCOMPARE(listedElsewhere(), 3U);
        SP_MUST(removeTree(service.workspace("oldest")));
        QCOMPARE(listedElsewhere(), 2U);
    }

    void saysWhenASessionAndItsWorkspaceWillGo()
    {
        RealService &service = start(crowded({{"MAX_SESSIONS", "2"}, {"WORKSPACE_TTL", "3600"}}));
        service.open("before");
        SP_MUST(host->policy().apply(SP_MUST(host->policy().read({})), {{"idle_timeout", 7200.0}}, {}));
        service.open("later");
        std::map<std::string, Milliseconds> allowed;
        for (const SessionInfo &session : SP_MUST(host->list({})))
            allowed[session.id] = session.idleTimer.endsAt.value() - session.idleTimer.lastActive.value();
        QCOMPARE(allowed["before"], 30min);
        QCOMPARE(allowed["later"], 2h);
        SP_CONTAINS(destructionBy(Ability::Remove, SP_MUST(find("before"))->info()), "/workspace is deleted 1 h after");
    }

    void readsTheStoredWorkspaceWithoutDisturbing()
    {
        RealService &service = start(crowded({{"MAX_READ_BYTES", "500000"}}));
        const std::string bytes = arbitraryBytes(300'000);
        service.open("asleep");
        service.open("awake");
        for (const char *id : {"asleep", "awake"}) {
            const std::string root = service.workspace(id);
            writeFile(root + "/dir/da ta?", bytes);
            writeFile(root + "/empty", "");
            writeFile(root + "/large", bytes + bytes);
            writeFile(desk->scratch("secret"), "private");
            QVERIFY(QFile::link(desk->scratch("secret").c_str(), (root + "/link").c_str()));
            const double before = service.lastActivityOf(id);

            const auto session = SP_MUST(find(id));
            QCOMPARE(SP_MUST(session->list("/workspace", {})).entries.size(), 3U);
            QVERIFY(SP_MUST(contentsOf(*session, "/workspace/dir/da ta?")) == bytes);
            QCOMPARE(SP_MUST(session->stat("/workspace/dir/da ta?", {})).size, bytes.size());
            QCOMPARE(SP_MUST(contentsOf(*session, "/workspace/empty")), ""s);
            SP_REFUSED(NotFound, contentsOf(*session, "/workspace/missing"));
            SP_REFUSED(NotFound, session->list("/workspace/missing/deeper", {}));
            SP_REFUSED(Invalid, session->list("/workspace/empty", {}));
            SP_REFUSED(Invalid, contentsOf(*session, "/workspace/dir"));
            SP_REFUSED(TooLarge, contentsOf(*session, "/workspace/large"));
            SP_REFUSED(Unsupported, contentsOf(*session, "/workspace/link"));
            // The service would answer with the workspace's own "empty".
            SP_REFUSED(Unsupported, contentsOf(*session, "/empty"));
            QCOMPARE(service.lastActivityOf(id), before);
        }
        SP_REFUSED(Conflict, SP_MUST(find("asleep"))->write("/workspace/new", Content::of("x"), {}));
        QCOMPARE(service.stateOf("asleep"), "hibernated"s);
    }

    void saysWhatToConfigureWithoutAWorkspaceRoot()
    {
        RealService &service = start({{"WORKSPACE_ROOT", ""}});
        service.open("one");
        const double before = service.lastActivityOf("one");
        SP_CONTAINS(errorText(SP_MUST(find("one"))->list("/workspace", {})), "SANDBOXD_WORKSPACE_ROOT");
        SP_CONTAINS(destructionBy(Ability::Remove, SP_MUST(find("one"))->info()), "All its files are deleted");
        QCOMPARE(service.lastActivityOf("one"), before);

        const auto live = SP_MUST(find("one", FileView::Live));
        const std::string bytes = arbitraryBytes(900'000);
        for (const char *file : {"/workspace/data", "/tmp/in-memory"}) {
            SP_MUST(live->write(file, Content::of(bytes), {}));
            QVERIFY(SP_MUST(contentsOf(*live, file)) == bytes);
        }
        QCOMPARE(SP_MUST(live->list("/workspace", {})).entries.size(), 1U);
        QCOMPARE(states(), "one running"s);
        SP_MUST(live->change(Ability::Remove, {}));
        QCOMPARE(states(), ""s);
    }

    void aSessionsOwnTokenReachesThatSessionAlone()
    {
        RealService &service = start(crowded());
        const std::string token = service.open("mine");
        service.open("theirs");
        SP_MUST(desk->fleet().saveHost({"own", service.url(), false, {{"session", "mine"}}}, {}, {},
                                       NewToken{token, TokenPlace::File}));
        host = SP_MUST(desk->fleet().host("own"));
        QCOMPARE(states(), "mine hibernated"s);
        SP_REFUSED(NotFound, find("theirs"));
        SP_REFUSED(Unsupported, host->policy().read({}));
        SP_REFUSED(Denied, host->create({}, {}));
        SP_REFUSED(Unsupported, SP_MUST(find("mine"))->list("/workspace", {}));

        SP_MUST(SP_MUST(find("mine"))->change(Ability::Start, {}));
        const auto live = SP_MUST(find("mine", FileView::Live));
        SP_MUST(live->write("/workspace/file", Content::of("written"), {}));
        QCOMPARE(SP_MUST(shell(*live, "cat file")), "written"s);
        SP_MUST(live->change(Ability::Remove, {}));
        SP_CONTAINS(errorText(host->list({})), "expires when that session closes");
    }

    void theConsoleCarriesItsFolderAndMarksWhatWasCut()
    {
        start({{"EXECUTE_TIMEOUT", "3"}}).open("one");
        const auto session = SP_MUST(find("one"));
        ConsoleReply reply =
            runConsoleLine(*session, {}, "mkdir \"it's here\" && cd \"it's here\"; printf half; exit 3", {});
        QCOMPARE(SP_MUST(reply.outcome).exitCode, 3);
        QCOMPARE(reply.output, "half"s);
        QCOMPARE(reply.folder, "/workspace/it's here"s);
        reply = runConsoleLine(*session, reply.folder, "pwd; echo $# # a comment", {});
        QCOMPARE(reply.output, "/workspace/it's here\n0\n"s);
        reply = runConsoleLine(*session, reply.folder, "if then (", {});
        QCOMPARE(SP_MUST(reply.outcome).exitCode, 2);
        reply = runConsoleLine(*session, reply.folder, "rmdir \"$PWD\"", {});
        reply = runConsoleLine(*session, reply.folder, "touch /workspace/ran", {});
        QVERIFY(!fileExists(desk->service().workspace("one") + "/ran"));
        QCOMPARE(reply.folder, "/workspace"s);

        reply = runConsoleLine(*session, {}, "(sleep 0.2; echo late) & cd /tmp", {});
        QCOMPARE(reply.folder, "/tmp"s);

        QVERIFY(SP_MUST(runConsoleLine(*session, {}, "yes | head -c 12000000", {}).outcome).truncated);
        QCOMPARE(SP_MUST(runConsoleLine(*session, {}, "sleep 30", {}).outcome).ending(), "timed out"s);
    }

    void measuresOnlyWhileSomeoneLooksAndKnowsItsContainer()
    {
        RealService &service = start();
        const std::string id = uniqueName();
        service.open(id);
        service.open("unwatched");
        Onlooker onlooker(desk->fleet());
        onlooker.monitor().setInterest({{kind, id}});
        SP_EVENTUALLY(onlooker.row(id).usage.has_value());
        QCOMPARE(onlooker.row(id).usage->memoryLimit, gibibyte);
        QVERIFY(!onlooker.row("unwatched").usage);
        QCOMPARE(onlooker.host(kind).capacity.value().running, 20);

        SP_SKIP_IF(desk->addHost("docker"));

        const std::vector<SessionInfo> containers = SP_MUST(SP_MUST(desk->fleet().host("docker"))->list({}));
        const auto container = std::ranges::find(containers, id, &SessionInfo::serviceSessionId);
        QVERIFY(container != containers.end());
        SP_CONTAINS(destructionBy(Ability::Pause, *container), "is not told");
    }
};

SP_REGISTER_TEST(ServiceSessionsTest)

} // namespace sandpiper::test

#include "service_sessions_test.moc"
