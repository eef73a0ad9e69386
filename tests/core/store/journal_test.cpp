#include "core/base/system/damaged_files.h"
#include "core/base/system/disk.h"
#include "core/base/units.h"
#include "core/store/journal_rows.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"

#include <QDir>

#include <random>
#include <thread>

namespace sandpiper::test {

class JournalTest : public QObject
{
    Q_OBJECT

    static Timestamp moment(Milliseconds after) { return fromEpochMilliseconds(1'700'000'000'000) + after; }

    static ActivityEvent command(const std::string &runId, Phase phase, Milliseconds at, const std::string &line = {})
    {
        return {.at = moment(at),
                .host = "h",
                .sessionId = "id",
                .sessionName = "box",
                .kind = ActivityKind::Command,
                .actor = Actor::Agent,
                .phase = phase,
                .summary = line,
                .exitCode = phase == Phase::Ended ? std::optional(3) : std::nullopt,
                .runId = runId};
    }

    std::vector<ActivityEvent> search(const ActivityQuery &query = {}) { return journal().search(query).value(); }
    Journal &journal() { return m_desk->fleet().journal(); }
    std::string folder() { return m_desk->fleet().folders().data; }
    std::string file() { return folder() + "/journal.sqlite"; }

    bool isOnDisk(std::string_view text)
    {
        return std::ranges::any_of(QDir(folder().c_str()).entryInfoList(QDir::Files), [text](const QFileInfo &file) {
            return contains(readFile(file.filePath().toStdString(), 64 * mebibyte).value(), text);
        });
    }

    std::unique_ptr<Desk> m_desk;

private Q_SLOTS:
    void init() { m_desk = std::make_unique<Desk>(); }
    void cleanup() { m_desk.reset(); }

    void joinsACommandsBeginningAndEndAndSurvivesARestart()
    {
        SP_MUST(journal().record(command("a", Phase::Running, 0s, "make")));
        QCOMPARE(search().at(0).outcome(), "running"s);
        SP_MUST(journal().record(command("a", Phase::Ended, 1500ms)));

        const std::vector<ActivityEvent> events = SP_MUST(Journal(folder()).search({}));
        QCOMPARE(events.size(), 1U);
        QCOMPARE(events[0].summary, "make"s);
        QCOMPARE(events[0].outcome(), "exit 3"s);
        QCOMPARE(events[0].duration, 1500ms);
    }

    void anEndWithoutABeginningClaimsNoDuration()
    {
        for (int watcher = 0; watcher < 2; ++watcher)
            SP_MUST(journal().record(command("a", Phase::Ended, 5s)));
        QVERIFY(!search().at(0).duration);
    }

    void aStopEndsWhatWasRunningWithoutCallingItASuccess()
    {
        SP_MUST(journal().record(command("a", Phase::Running, 0s, "sleep 9")));
        SP_MUST(
            journal().record({.at = moment(1s), .host = "h", .sessionId = "id", .endsCommands = true, .key = "die"}));
        QCOMPARE(search().at(1).outcome(), "unknown"s);
    }

    void severalWritersLeaveNoDuplicates()
    {
        constexpr int commandCount = 60;
        std::atomic<int> failures = 0;
        {
            std::vector<std::jthread> writers;
            writers.reserve(4);
            for (unsigned seed = 0; seed < 4; ++seed) {
                writers.emplace_back([&, seed] {
                    Journal own(folder());
                    std::vector<int> order(commandCount);
                    std::iota(order.begin(), order.end(), 0);
                    std::shuffle(order.begin(), order.end(), std::mt19937(seed));
                    for (const int run : order) {
                        failures += !own.record(command(std::to_string(run), Phase::Running, run * 1s, "job"));
                        failures += !own.record(command(std::to_string(run), Phase::Ended, run * 1s + 20ms));
                    }
                });
            }
        }
        QCOMPARE(failures.load(), 0);
        QCOMPARE(std::ssize(search()), commandCount);
        QCOMPARE(std::ranges::count(search(), 20ms, &ActivityEvent::duration), commandCount);
    }

    void storesNoSecretAndBoundsWhatItStores()
    {
        SP_MUST(
            journal().record(command("a", Phase::Running, 0s, "deploy --token hunter2 " + std::string(mebibyte, 'x'))));
        QVERIFY(isOnDisk("deploy --token"));
        QVERIFY(!isOnDisk("hunter2"));
        QVERIFY(search().at(0).summary.size() < Journal::maxSummaryLength + 4);
        QVERIFY(!(QFile::permissions((folder() + "/journal.sqlite").c_str()) & (QFile::ReadGroup | QFile::ReadOther)));
    }

    void searchesForTextNotPatterns()
    {
        SP_MUST(journal().record(command("a", Phase::Running, 0s, "echo 100% Done")));
        SP_MUST(journal().record(command("b", Phase::Running, 1s, "ls")));
        QCOMPARE(search({.text = "done  ECHO"}).size(), 1U);
        QCOMPARE(search({.text = "%"}).size(), 1U);
        QCOMPARE(search({.text = "' OR 1=1 --"}).size(), 0U);
        QCOMPARE(search({.host = "h", .session = "box"}).size(), 2U);
        QCOMPARE(search({.actor = Actor::Operator}).size(), 0U);
    }

    void forgettingErasesAndIsNotUndoneByCatchingUp()
    {
        SP_MUST(journal().record(command("a", Phase::Running, 0s, "embarrassing")));
        SP_MUST(journal().forget({"h", "id"}));
        SP_MUST(journal().record(command("a", Phase::Running, 0s, "embarrassing")));
        QVERIFY(search().empty());
        QVERIFY(!isOnDisk("embarrassing"));

        ActivityEvent later = command("b", Phase::Running, 0s, "new");
        later.at = now() + 1s;
        SP_MUST(journal().record(later));
        QCOMPARE(search().size(), 1U);
    }

    void marksTheTimesWhenNobodyWatched()
    {
        SP_MUST(journal().noteWatching("h", "one", moment(0s)));
        SP_MUST(journal().record(command("a", Phase::Ended, 1s, "ls")));
        SP_MUST(journal().noteWatching("h", "two", moment(2s)));
        SP_MUST(journal().noteNotWatching("h", "one", moment(3s)));
        SP_MUST(journal().noteWatching("h", "two", moment(7s)));
        QCOMPARE(search({.host = "h", .session = "id"}).size(), 1U);

        // As after a crash or a night with the lid closed.
        SP_MUST(journal().noteWatching("h", "two", moment(7s + 8h)));
        const ActivityEvent gap = search({.host = "h", .session = "id"}).at(0);
        QCOMPARE(gap.kind, ActivityKind::Gap);
        QCOMPARE(gap.at, moment(7s));
        QCOMPARE(gap.duration, 8h);
    }

    void theIndexFindsWhatReadingEveryEventFinds()
    {
        std::mt19937 random(3);
        const auto word = [&random] {
            constexpr std::array pieces = {"a", "B", "c", "é", "Ж", "日", "\"", "*", "-", "\xff"};
            std::string made;
            for (size_t length = 1 + random() % 5; length > 0; --length)
                made += pieces.at(random() % pieces.size());
            return made;
        };
        for (int round = 0; round < 4; ++round) {
            std::vector<ActivityEvent> reports;
            for (int count = 0; count < 1500; ++count) {
                // Some are second reports, which give an event that may be indexed its text.
                const unsigned run = random() % 9000;
                ActivityEvent &report = reports.emplace_back(command(std::to_string(run), Phase::Running, run * 1s));
                report.summary = random() % 3 == 0 ? "" : word() + " " + word();
                report.sessionId = std::to_string(run % 5);
            }
            SP_MUST(journal().record(reports));
            if (round == 1)
                SP_MUST(journal().forget({"h", "0"}));
            if (round == 2)
                SP_MUST(journal().renameHost("h", "abc"));
            SP_MUST(journal().deleteBefore(moment(round * 100s)));
        }

        const std::vector<ActivityEvent> all = search({.limit = INT_MAX});
        for (int asked = 0; asked < 60; ++asked) {
            const std::string wanted = asked == 0 ? "abc/box" : word();
            std::vector<ActivityEvent> fitting = all;
            std::erase_if(fitting, [&](const ActivityEvent &event) {
                return !contains(lowercase(event.summary + " " + event.host + "/box"), lowercase(wanted));
            });
            QVERIFY2(search({.text = wanted, .limit = INT_MAX}) == fitting, wanted.c_str());
        }
        const auto database = SP_MUST(Database::open(file(), journal_rows::schema()));
        QVERIFY(SP_MUST(database->integer("SELECT count(*) FROM trigrams('abc')")) > 0);
    }

    void forgettingLeavesNoPieceInTheIndex()
    {
        std::vector<ActivityEvent> reports(2500,
                                           {.at = moment(0s), .host = "h", .sessionId = "other", .summary = "ls"});
        reports.front() = command("a", Phase::Running, 0s, "日本語");
        SP_MUST(journal().record(reports));
        QCOMPARE(search({.text = "日本語"}).size(), 1U);
        SP_MUST(journal().forget({"h", "id"}));
        QVERIFY(!isOnDisk("本語"));
    }

    void leavesAnUnknownVersionUntouched_data()
    {
        QTest::addColumn<int>("version");
        QTest::newRow("never released") << 1;
        QTest::newRow("newer") << 999;
    }

    void leavesAnUnknownVersionUntouched()
    {
        QFETCH(int, version);
        SP_MUST(SP_MUST(Database::open(file(), {}))->run("PRAGMA user_version = " + std::to_string(version)));
        const std::string before = SP_MUST(readFile(file(), mebibyte));
        SP_REFUSED(Unsupported, journal().record(command("a", Phase::Running, 0s)));
        QVERIFY(SP_MUST(readFile(file(), mebibyte)) == before);
    }

    void setsADamagedFileAsideOnceAndGoesOn_data()
    {
        QTest::addColumn<int>("soundBytes");
        QTest::newRow("from its start") << 0;
        QTest::newRow("after its first page") << 4096;
    }

    void setsADamagedFileAsideOnceAndGoesOn()
    {
        QFETCH(int, soundBytes);
        SP_MUST(Journal(folder()).record(command("a", Phase::Running, 0s, "earlier")));
        std::string damaged = SP_MUST(readFile(file(), mebibyte));
        std::fill(damaged.begin() + soundBytes, damaged.end(), 'x');
        writeFile(file(), damaged);

        Journal another(folder());
        SP_MUST(journal().record(command("b", Phase::Running, 0s, "later")));
        const std::vector<ActivityEvent> events = SP_MUST(another.search({}));
        QCOMPARE(events.size(), 2U);
        QCOMPARE(events[1].summary, "later"s);
        QCOMPARE(filesSetAsideIn(folder()).size(), 1U);
        const std::string aside = events[0].summary.substr(events[0].summary.find('/'));
        QVERIFY(SP_MUST(readFile(aside, mebibyte)) == damaged);
    }

    void followsAFileThatAnotherProcessHasReplaced()
    {
        SP_MUST(journal().record(command("a", Phase::Running, 0s, "earlier")));
        for (const char *part : {"", "-wal", "-shm"})
            QVERIFY(QFile::remove((file() + part).c_str()));
        SP_MUST(Journal(folder()).record(command("b", Phase::Running, 0s, "later")));
        QCOMPARE(search().at(0).summary, "later"s);
    }
};

SP_REGISTER_TEST(JournalTest)

} // namespace sandpiper::test

#include "journal_test.moc"
