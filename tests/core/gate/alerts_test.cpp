#include "core/base/system/disk.h"
#include "core/base/units.h"
#include "core/monitor/alerts.h"
#include "core/review/session_export.h"
#include "core/store/preferences.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"
#include "tests/support/onlooker.h"
#include "tests/support/outsider.h"

namespace sandpiper::test {

class AlertsTest : public QObject
{
    Q_OBJECT

    static std::string preferencesFile(Desk &desk) { return desk.fleet().folders().settings + "/preferences.json"; }

private Q_SLOTS:
    void tellsOnceUntilItHasStayedAway()
    {
        const Alert full{Alert::NearLimit, {"h", "a"}, "86%"};
        const Alert fuller{Alert::NearLimit, {"h", "a"}, "90%"};
        const Timestamp start = now();
        AlertDeduplicator news;
        QCOMPARE(news.among({full}, {}, start).size(), 1U);
        QVERIFY(news.among({fuller}, {}, start + 1h).empty());
        QVERIFY(news.among({}, {}, start + 1h + 9min).empty());
        QVERIFY(news.among({full}, {}, start + 1h + 9min).empty());
        QVERIFY(news.among({}, {}, start + 2h).empty());
        QCOMPARE(news.among({full}, {}, start + 2h).size(), 1U);
        QVERIFY(news.among({{Alert::HostLost, {"h"}}}, {Alert::HostLost}, start + 2h).empty());
    }

    void anOldDeathOrAHostThatNeverAnsweredIsNoAlert()
    {
        SessionRow row{{.state = SessionState::Stopped, .tool = "x", .stateSince = now(), .outOfMemory = true}};
        QCOMPARE(alertsFor(row, {}, now()).size(), 1U);
        QVERIFY(alertsFor(row, {}, now() + 1h).empty());
        row.closesUnexported = true;
        QCOMPARE(alertsFor(row, {}, now()).size(), 2U);
        HostStatus host{.health = HostHealth::Offline, .problem = Error()};
        QVERIFY(alertsFor(host, {}, {}, now()).empty());
        host.lastSeen = now();
        QVERIFY(alertsFor(host, {}, {}, now()).empty());
        QCOMPARE(alertsFor(host, {}, {}, now() + 1min).size(), 1U);
    }

    void failuresAndWaysOutNeedAttentionButAStopDoesNot()
    {
        for (const auto &[code, concern] :
             {std::pair(0, ""), {1, "failed"}, {137, ""}, {139, "crashed"}, {143, ""}, {255, "failed"}})
            QCOMPARE((SessionRow{{.state = SessionState::Stopped, .exitCode = code}}).concern(), std::string(concern));
        SessionRow privileged{{.state = SessionState::Running, .exposures = std::vector{Exposure()}}};
        QCOMPARE(privileged.concern(), "not contained"s);
        privileged.info.state = SessionState::Stopped;
        QVERIFY(privileged.concern().empty());
    }

    void aContainerNearsItsLimit()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("docker"));
        const auto session = SP_MUST(desk.create("docker", {.memoryLimit = 64 * mebibyte}));
        Onlooker onlooker(desk.fleet());
        onlooker.monitor().setInterest({session->info().key()});
        SP_MUST(shell(*session, "dd if=/dev/zero of=/dev/shm/ballast bs=1048576 count=56"));
        SP_EVENTUALLY(contains(onlooker.alerts(), session->info().address() + " uses "));
        SP_CONTAINS(onlooker.alerts(), "% of its 64 MiB of memory.");
    }

    void aKillForMemoryIsToldWhetherTheSandboxLivesOnOrGoes()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("docker"));
        Outsider agent("docker");
        const std::string name = uniqueName();
        SP_MUST(agent.start(
            name,
            json(
                "{'Labels': {'dev.lcode.sandbox': '1'}, 'HostConfig': {'Memory': 33554432, 'MemorySwap': 33554432}}")));
        const Onlooker onlooker(desk.fleet());
        SP_EVENTUALLY(onlooker.row(name).info.state == SessionState::Running);
        SP_MUST(agent.run(name, "tail /dev/zero"));
        SP_EVENTUALLY(contains(onlooker.alerts(), name + " ran out of memory, and one of its processes"));
        QCOMPARE(onlooker.row(name).concern(), "out of memory"s);

        agent.remove(name);
        SP_EVENTUALLY(contains(onlooker.activeAlerts(), name + " ran out of memory, and is gone."));
    }

    void aServiceFillsUpClosesUnexportedWorkAndIsLost()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("sandboxd-own", {{"MAX_SESSIONS", "2"}, {"IDLE_TIMEOUT", "240"}}));
        desk.service().open("worked");
        desk.service().run("worked", "echo x >result");
        desk.service().open("unused");
        const Onlooker onlooker(desk.fleet());
        SP_EVENTUALLY(contains(onlooker.alerts(), "sandboxd-own has 2 of its 2 sessions"));
        SP_EVENTUALLY(contains(onlooker.alerts(), "sandboxd-own/worked closes in "));
        QCOMPARE(onlooker.row("worked").concern(), "not exported"s);
        QVERIFY(!contains(onlooker.alerts(), "unused"));

        const std::shared_ptr<SessionHandle> worked = SP_MUST(desk.reopen(onlooker.row("worked").info));
        Journal &journal = desk.fleet().journal();
        const auto failAtTheEnd = [](const ByteProducer &produce) -> Result<void> {
            TruncatingSink nothing;
            SP_TRY(produce(nothing.sink()));
            return fail(ErrorKind::Failed, "The disk is full.");
        };
        SP_REFUSED(Failed, exportSession(worked, journal, {ExportKind::Workspace}, failAtTheEnd, {}));
        for (const ActivityEvent &event : SP_MUST(journal.search({.host = "sandboxd-own"})))
            QVERIFY(event.summary != exportedSummary);
        SP_MUST(
            exportSession(worked, journal, {ExportKind::Workspace}, intoFile(desk.scratch("work"), Overwrite::No), {}));
        SP_EVENTUALLY(onlooker.row("worked").concern().empty());

        desk.service().kill();
        SP_EVENTUALLY(contains(onlooker.alerts(), "sandboxd-own is offline."));
        desk.service().start();
    }

    void oldActivityGoesOnlyIfAskedFor()
    {
        Desk desk;
        std::vector<ActivityEvent> events(Journal::maxDeletedAtOnce + 1,
                                          {.at = now() - 31 * 24h, .host = "h", .summary = "old"});
        events.push_back({.at = now() - 29 * 24h, .host = "h", .summary = "recent"});
        SP_MUST(desk.fleet().journal().record(events));
        const auto kept = [&desk] { return desk.fleet().journal().search({.host = "h", .limit = INT_MAX}).value(); };
        const Onlooker onlooker(desk.fleet());
        SP_EVENTUALLY(onlooker.host("local").health != HostHealth::Connecting);
        QCOMPARE(kept().size(), events.size());

        SP_MUST(savePreferences(desk.fleet().folders().settings, {.keepsActivityFor = std::chrono::days(30)}, {}));
        SP_EVENTUALLY(kept().size() == 1);
        QCOMPARE(kept().front().summary, "recent"s);
    }

    void preferencesReadAsPeopleWriteThem()
    {
        Desk desk;
        writeFile(preferencesFile(desk), json("\xef\xbb\xbf{'version': 1,\r\n'Theme': ' Dark', 'muted_alerts': "
                                              "['Host-Lost '], 'keep_activity': '90D'}"));
        const Preferences expected{2, {Alert::HostLost}, std::chrono::days(90)};
        QVERIFY(SP_MUST(loadPreferences(desk.fleet().folders().settings)) == expected);
        SP_MUST(savePreferences(desk.fleet().folders().settings, expected, {}));
        QVERIFY(SP_MUST(loadPreferences(desk.fleet().folders().settings)) == expected);
    }

    void preferencesThatCannotBeReadAreNamedAndLeftAlone()
    {
        Desk desk;
        for (const auto &[text, cause] : {std::pair("{'version': 4}", "newer"),
                                          {"{'version': 1, 'theme': 'pink'}", "theme"},
                                          {"{'version': 2, 'recorder': 'maybe'}", "on or off"},
                                          {"{'version': 2, 'disk_budget': '1 MiB'}", "16 MiB"},
                                          {"{'version': 1, 'muted_alerts': ['fire']}", "fire"},
                                          {"{'version': 1, 'keep_activity': '6 days'}", "7 days"},
                                          {"{'version': 1, 'keep_activity': '9 months'}", "7 days"},
                                          {"{'version': 1, 'keep_activty': '9 days'}", "keep_activty"}}) {
            writeFile(preferencesFile(desk), json(text));
            SP_CONTAINS(errorText(loadPreferences(desk.fleet().folders().settings)), cause);
            QVERIFY(!savePreferences(desk.fleet().folders().settings, {}, {}));
            QCOMPARE(SP_MUST(readFile(preferencesFile(desk), kibibyte)), json(text));
        }
    }
};

SP_REGISTER_TEST(AlertsTest)

} // namespace sandpiper::test

#include "alerts_test.moc"
