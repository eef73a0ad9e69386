#include "core/model/output_tail.h"
#include "core/observer/program_tree.h"
#include "core/recorder/change_times.h"
#include "core/store/journal_thinning.h"
#include "core/store/kept_output.h"
#include "core/store/usage_history.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"

namespace sandpiper::test {

/// The journal's usage, output and programs, and how they are kept within their limits.
class RecordStoresTest : public QObject
{
    Q_OBJECT

    static SessionInfo sessionNamed(const std::string &name, const std::string &tenant = {})
    {
        return {.host = "h", .id = name + "-id", .name = name, .tenant = tenant, .stateSince = now() - 1min};
    }

    static Result<void> recordPrograms(Journal &journal, const SessionInfo &session, const std::string &key, int count,
                                       Timestamp at)
    {
        ActivityEvent command = activityOf(session, ActivityKind::Command, Actor::Agent, key);
        command.at = at;
        command.source = ActivitySource::Observed;
        command.key = key;
        std::vector<ProgramReport> programs;
        programs.reserve(count);
        for (int serial = 1; serial <= count; ++serial)
            programs.push_back({key, serial, 0, at, "cc " + std::to_string(serial)});
        return ProgramLog(journal).record("h", {&command, 1}, programs);
    }

private Q_SLOTS:
    void cpuTimeIsCountedOnceWhoeverMeasures()
    {
        Desk desk;
        const UsageHistory history(desk.fleet().journal());
        SessionInfo one = sessionNamed("one", "acme");
        const SessionInfo two = sessionNamed("two", "acme");
        const Timestamp start = *one.stateSince;
        const auto reading = [start](const SessionInfo &session, Milliseconds later, std::chrono::seconds cpu,
                                     std::uint64_t memory) {
            return UsageReading{session, start + later, {.memoryBytes = memory, .cpuTime = cpu}};
        };
        std::vector readings = {reading(one, 10s, 4s, 100), reading(one, 20s, 9s, 300), reading(one, 19s, 8s, 200),
                                reading(two, 20s, 1s, 50)};
        one.stateSince = start + 30s;
        readings.push_back(reading(one, 40s, 2s, 100));
        readings.push_back({.session = one, .diskBytes = 7000});
        readings.push_back({.session = sessionNamed("unmeasured"), .diskBytes = 1});
        SP_MUST(history.record(readings));

        const auto checkTotals = [&](Timestamp since) {
            const std::vector<UsageTotal> totals = SP_MUST(history.totals("h", since, UsageGrouping::Session));
            QCOMPARE(totals.at(0).cpuSeconds, 11.0);
            QCOMPARE(totals.at(0).peakMemoryBytes, 300U);
            QCOMPARE(totals.at(0).diskBytes, 7000U);
            QVERIFY(!totals.at(2).cpuSeconds && !totals.at(2).peakMemoryBytes);
            const UsageTotal tenant = SP_MUST(history.totals({}, since, UsageGrouping::Tenant)).at(0);
            QCOMPARE(tenant.name, "acme"s);
            QCOMPARE(tenant.cpuSeconds, 12.0);
            QCOMPARE(tenant.peakMemoryBytes, 350U);
        };
        checkTotals(start);
        QCOMPARE(SP_MUST(history.stepsOf(one.key(), start, now(), 100)).at(0).cpuPercent, 40.0);

        SP_MUST(history.thin(now() + 60 * 24h));
        QVERIFY(SP_MUST(history.stepsOf(one.key(), start, now(), 100)).size() <= 2);
        checkTotals(start);
        SP_MUST(history.thin(now() + 500 * 24h));
        QVERIFY(SP_MUST(history.totals({}, start, UsageGrouping::Host)).empty());
    }

    void onlyTheLastMebibyteOfOutputIsKept()
    {
        Desk desk;
        const KeptOutput kept(desk.fleet().journal());
        std::string printed;
        for (int line = 0; line < 200'000; ++line)
            printed += "line " + std::to_string(line) + "\n";
        const SessionInfo session = sessionNamed("loud");
        SP_MUST(kept.append(session, std::vector{OutputPiece{false, printed}}, KeptOutput::Earlier::Keep));
        std::string read;
        SP_MUST(kept.read(session.key(), {.output = collectInto(read, mebibyte)}));
        QVERIFY(read.size() > 1000 * kibibyte && read.starts_with("line ") && printed.ends_with(read));
        SP_MUST(desk.fleet().journal().forget(session.key()));
        SP_REFUSED(NotFound, kept.read(session.key(), {}));
    }

    void aCutNeverExposesASecret()
    {
        std::string key = "-----BEGIN PRIVATE KEY-----\n";
        for (int line = 0; line < 200; ++line)
            key += std::string(64, 'Q') + "\n";
        QCOMPARE(maskedEndOf(key + "-----END PRIVATE KEY-----\ndone\n"), "\ndone\n"s);
        for (size_t padding = 4060; padding < 4110; ++padding)
            QVERIFY(!contains(maskedEndOf("TOKEN=abcdefghij " + std::string(padding, '.')), "hij"));
        QCOMPARE(maskedEndOf("a\0b"s), ""s);
    }

    void aFloodCostsOnlyItself()
    {
        Desk desk;
        Journal &journal = desk.fleet().journal();
        const SessionInfo quiet = sessionNamed("quiet");
        const SessionInfo loud = sessionNamed("loud");
        SP_MUST(journal.record(activityOf(loud, ActivityKind::Command, Actor::Agent, "from the host")));
        SP_MUST(recordPrograms(journal, quiet, "build", 2000, now() - 2h));
        SP_MUST(recordPrograms(journal, loud, "misdeed", 10, now() - 1h));
        SP_MUST(recordPrograms(journal, loud, "flood", 30'000, now()));
        const auto programsOf = [&journal](const SessionInfo &session) {
            return ProgramLog(journal).search({.host = "h", .session = session.name, .limit = INT_MAX}).value().size();
        };

        const JournalThinning thinning(journal);
        SP_MUST(thinning.fitInto(mebibyte / 2, {}));
        QVERIFY(SP_MUST(thinning.bytesUsed()) <= mebibyte / 2);
        QCOMPARE(programsOf(quiet), 2000U);
        QCOMPARE(programsOf(loud), 1010U);
        QCOMPARE(SP_MUST(journal.search({.kind = ActivityKind::Gap})).size(), 1U);

        SP_MUST(thinning.fitInto(0, {}));
        QCOMPARE(programsOf(quiet) + programsOf(loud), 0U);
        QCOMPARE(SP_MUST(journal.search({.kind = ActivityKind::Command})).at(0).summary, "from the host"s);
        SP_CONTAINS(SP_MUST(journal.search({.host = "h", .session = "quiet"})).at(0).summary, "disk budget");
    }

    void aChangeGoesToTheCommandsThatMayHaveMadeIt()
    {
        const Timestamp start = now() - 1min;
        const auto command = [start](Milliseconds from, Milliseconds to) {
            return ActivityEvent{.at = start + from, .duration = to - from};
        };
        const auto momentsOf = [start](std::vector<ActivityEvent> work, std::optional<Milliseconds> touched) {
            const TreeItem item{.file = "a",
                                .type = FileType::File,
                                .touchedAt = epochMilliseconds(start + touched.value_or(0ms)) * 1'000'000};
            std::string moments;
            for (const FileChange &change :
                 timesOfChanges({{&item, touched ? &item : nullptr}}, {{start, start + 9s}, {}, std::move(work)}))
                moments += std::to_string((change.at - start).count()) + (change.isGuess ? "? " : " ");
            return moments;
        };
        // A file's clock lags, so the writer seems to start after the write, while a server runs all the time.
        QCOMPARE(momentsOf({command(0s, 9s), command(2002ms, 2003ms)}, 2000ms), "2002 "s);
        QCOMPARE(momentsOf({command(1s, 2001ms), command(2008ms, 3s)}, 2000ms), "2000 "s);
        // Nothing tells when a file was deleted.
        QCOMPARE(momentsOf({command(1s, 2s), command(3s, 4s)}, std::nullopt), "1000? 3000? "s);
        QCOMPARE(momentsOf({command(-1s, 50ms), command(3s, 4s)}, std::nullopt), "3000 "s);
    }

    void anAgentsWrappersAreSeenThrough()
    {
        observer::ProgramTree tree(sessionNamed("box"), {{"agent"}, {"__own"}});
        const auto job = std::make_shared<observer::Job>(observer::Job{"T1"});
        const auto start = [&](int serial, int parent, bool replaces, std::vector<std::string> argv) {
            tree.take(observer::ProgramStart{job, serial, parent, replaces, now(), std::move(argv)});
        };
        start(1, 0, false, {"agent"});
        start(2, 1, false, {"/proc/self/exe", "--setup"});
        start(3, 2, true, {"sh", "-c", "\n__own; exec sh -c make"});
        start(4, 3, true, {"sh", "-c", "make"});
        start(5, 1, false, {"npm", "exec"});
        start(6, 5, false, {"sh", "-c", "a server"});
        start(7, 1, false, {"bash", "-c", "source ~/shell-snapshots/a && eval 'echo '\"'\"'cut off"});
        std::string commands;
        for (const ActivityEvent &command : tree.changes().commands)
            commands += command.summary + "\n";
        QCOMPARE(commands, "agent\nmake\necho 'cut off\n"s);
    }

    void neitherDepthNorRateIsUnbounded()
    {
        observer::ProgramTree tree(sessionNamed("box"), {});
        const auto job = std::make_shared<observer::Job>(observer::Job{"T1"});
        tree.take(observer::ProgramStart{job, 1, 0, false, now(), {"agent"}});
        for (int serial = 2; serial < 1002; ++serial)
            tree.take(observer::ProgramStart{job, serial, 1, false, now(), {"tool"}});
        QCOMPARE(std::ssize(tree.changes().commands), 1 + observer::ProgramTree::maxCommandsInAMinute);
        QCOMPARE(tree.changes().programs.size(), 400U);

        tree.markStored();
        for (int serial = 1002; serial < 51'002; ++serial)
            tree.take(observer::ProgramStart{job, serial, serial - 1, true, now(), {"again"}});
        tree.take(observer::ProgramEnd{51'001, now(), 0});
        const std::vector<ProgramReport> programs = tree.changes().programs;
        QCOMPARE(programs.size(), 50'001U);
        QCOMPARE(std::ranges::count(programs, Phase::Running, &ProgramReport::phase), 0);
    }
};

SP_REGISTER_TEST(RecordStoresTest)

} // namespace sandpiper::test

#include "record_stores_test.moc"
