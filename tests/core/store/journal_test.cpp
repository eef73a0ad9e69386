#include "core/base/disk.h"
#include "core/base/units.h"
#include "core/store/database.h"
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
        QVERIFY(search().at(0).summary.size() < Journal::longestSummary + 4);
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

    void leavesANewerOrDamagedFileUntouched()
    {
        const std::string file = folder() + "/journal.sqlite";
        const std::array<const char *, 2> future = {"CREATE TABLE a (b)", "CREATE TABLE c (d)"};
        SP_MUST(Database::open(file, future));
        const std::string before = SP_MUST(readFile(file, mebibyte));
        SP_REFUSED(Unsupported, journal().record(command("a", Phase::Running, 0s)));
        QVERIFY(SP_MUST(readFile(file, mebibyte)) == before);

        writeFile(file, std::string(4096, 'x'));
        SP_REFUSED(Malformed, journal().search({}));
        QVERIFY(SP_MUST(readFile(file, mebibyte)) == std::string(4096, 'x'));
    }
};

SP_REGISTER_TEST(JournalTest)

} // namespace sandpiper::test

#include "journal_test.moc"
