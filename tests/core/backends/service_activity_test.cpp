#include "tests/core/backends/service_fixture.h"
#include "tests/support/front_door.h"
#include "tests/support/onlooker.h"

#include <future>

namespace sandpiper::test {

/// What the journal makes of sandboxd's rings of events.
class ServiceActivityTest : public ServiceFixture
{
    Q_OBJECT

    qsizetype timesRecorded(const std::string &id, const char *text)
    {
        return QByteArray::fromStdString(record(id)).count(text);
    }

    /// As a second process does that starts with nothing in memory.
    Result<void> catchUpElsewhere()
    {
        Fleet other(desk->environment());
        SP_TRY(other.reload());
        return SP_TRY(other.host(kind))->catchUp({}, {});
    }

private Q_SLOTS:
    void initTestCase_data() { addReleases({"sandboxd-exec", "sandboxd-run"}); }

    void tellsOursFromTheAgentsWithoutDuplicates()
    {
        RealService &service = start();
        const Onlooker onlooker(desk->fleet());
        SP_MUST(service.playAgent("one", "acme", {"echo " + QString(serviceToken.c_str()), "exit 3"}));
        const auto live = SP_MUST(find("one", FileView::Live));
        const std::string lengthy =
            "echo \"it's\" " + std::string(150, 'x') + "éééééééééééééééééééééééééééééééééééééééééééééééééééééééééééé";
        SP_MUST(shell(*live, lengthy));
        SP_MUST(shell(*live, "true " + serviceToken));
        SP_MUST(live->write("/workspace/up", Content::of(arbitraryBytes(200'000)), {}));
        SP_MUST(contentsOf(*live, "/workspace/up"));
        SP_MUST(live->list("/workspace", {}));
        // The same command again is not ours.
        SP_MUST(shell(*live, "true twice"));
        service.ask("POST", "/sessions/one/exec", json("{'command': 'sh -c ") + "'true twice'\"}");
        service.ask("POST", "/sessions/one/run",
                    json("{'argv': ['sh', '-c', 'true twice'], 'run_id': '") + randomHex(32) + "\"}");

        SP_EVENTUALLY(timesRecorded("one", "agent: sh -c 'true twice'") == 1);
        SP_MUST(catchUpElsewhere());
        QVERIFY2(timesRecorded("one", "agent: ") == 4, record("one").c_str());
        QCOMPARE(timesRecorded("one", "operator: "), 4);
        SP_CONTAINS(record("one"), "agent: Write /workspace/plan.md\n");
        SP_CONTAINS(record("one"), " → exit 3\n");
        QCOMPARE(timesRecorded("one", serviceToken.c_str()), 0);
    }

    void hearsOfACommandThatEndsLongAfterTheClockMoved()
    {
        RealService &service = start();
        service.open("one");
        const Onlooker onlooker(desk->fleet());
        SP_EVENTUALLY(onlooker.isLive(kind));
        auto slow = std::async([&service] { return service.run("one", "sleep 6"); });
        SP_EVENTUALLY(onlooker.row("one").lastCommand.has_value());
        QVERIFY(onlooker.row("one").lastCommand->duration >= 6s);
        QCOMPARE(slow.get().value("exit_code"), 0);
        QCOMPARE(timesRecorded("one", "sleep 6"), 1);
    }

    void marksAnOverrunOnlyWhereEventsWereMissed()
    {
        RealService &service = start();
        service.open("one");
        service.open("other");
        const auto look = [&](int times) {
            for (int count = 0; count < times; ++count)
                service.ask("POST", kind == "sandboxd-run" ? "/sessions/one/files/stat" : "/sessions/one/read_bytes",
                            json("{'path': '/workspace/file'}"));
        };
        look(150);
        SP_MUST(catchUpElsewhere());
        look(150);
        SP_MUST(catchUpElsewhere());
        QCOMPARE(timesRecorded("one", "agent: "), 300);
        QCOMPARE(timesRecorded("one", "missing"), 0);

        look(210);
        SP_MUST(catchUpElsewhere());
        SP_MUST(catchUpElsewhere());
        const auto events = SP_MUST(desk->fleet().journal().search({.host = kind, .text = "missing"}));
        QCOMPARE(events.size(), 1U);
        QCOMPARE(events.front().kind, ActivityKind::Gap);
        QCOMPARE(timesRecorded("other", "missing"), 0);
    }

    void noticesAReusedIdAndARestart()
    {
        RealService &service = start();
        service.open("one");
        service.run("one", "echo first life");
        SP_MUST(host->catchUp({}, {}));
        service.ask("DELETE", "/sessions/one");
        service.open("one");
        service.run("one", "echo second life");

        const Onlooker onlooker(desk->fleet());
        SP_EVENTUALLY(timesRecorded("one", "second life") == 1);
        QCOMPARE(timesRecorded("one", "first life"), 1);
        QCOMPARE(timesRecorded("one", "Closed; its last operations may be missing"), 1);
        QCOMPARE(timesRecorded("one", "Opened again under the same id"), 1);

        service.stop();
        SP_EVENTUALLY(onlooker.row("one").staleSince.has_value());
        service.start();
        SP_EVENTUALLY(onlooker.isLive(kind));
        QCOMPARE(onlooker.row("one").info.state, SessionState::Closed);
        QCOMPARE(SP_MUST(desk->fleet().journal().search({.host = kind, .text = "restarted"})).size(), 1U);
    }

    void oneFailingRouteHidesNothingElse()
    {
        RealService &service = start();
        FrontDoor door(service.port());
        SP_MUST(desk->fleet().saveHost({"far", door.url(), false, {{token_option::variable, serviceTokenVariable}}}, {},
                                       {}));
        door.answer("/broken/events", FrontDoor::reply(500, ""));
        door.answer("/workspaces", FrontDoor::reply(403, ""));
        service.open("broken");
        service.open("sound");
        SP_MUST(shell(*SP_MUST(find("sound")), "echo under another name"));

        kind = "far";
        SP_MUST(SP_MUST(desk->fleet().host(kind))->catchUp({}, {}));
        SP_CONTAINS(record("broken"), "could not be read");
        SP_CONTAINS(record("sound"), "operator: sh -c 'echo under another name'");
    }

    void watchingAsksNothingThatChangesAnything()
    {
        RealService &service = start(crowded());
        FrontDoor door(service.port());
        SP_MUST(desk->fleet().saveHost({kind, door.url(), false, {{token_option::variable, serviceTokenVariable}}},
                                       kind, {}));
        service.open("asleep");
        service.open("awake");
        const Onlooker onlooker(desk->fleet());
        SP_EVENTUALLY(door.requests("GET /sessions HTTP").size() >= 4);
        QVERIFY(door.requests("usage").empty());
        QVERIFY(door.requests("POST /sessions").empty());
        QVERIFY(!door.requests("/events").empty());
    }
};

SP_REGISTER_TEST(ServiceActivityTest)

} // namespace sandpiper::test

#include "service_activity_test.moc"
