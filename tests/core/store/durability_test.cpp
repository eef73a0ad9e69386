#include "core/base/system/disk.h"
#include "core/review/session_restore.h"
#include "core/store/preferences.h"
#include "core/store/view_settings.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"

#include <fmt/format.h>

#include <csignal>
#include <fcntl.h>
#include <random>
#include <sched.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

namespace sandpiper::test {
namespace {

/// One store, which is given the numbers from 1 up. Reading checks all that it holds, and gives the last number.
struct CountingStore
{
    std::function<Result<void>(Fleet &, int)> write;
    std::function<Result<int>(Fleet &)> read;
};

Failure notWhole()
{
    return fail(ErrorKind::Malformed, "It opened, but is not whole.");
}

/// Several pages long, so that part of it could be written.
std::string longTextOf(int number)
{
    return fmt::format("{0}-{1:x<9000}-{0}", number, "");
}

Result<int> numberInLongText(const std::string &text)
{
    const int number = parseInteger<int>(text.substr(0, text.find('-'))).value_or(0);
    return text == longTextOf(number) ? Result<int>(number) : notWhole();
}

Result<void> countInHosts(Fleet &fleet, int number)
{
    const auto replace = [number](std::vector<HostConfig> &hosts) {
        hosts = {{"one", "file:///" + longTextOf(number)}};
        return Result<void>();
    };
    return SavedHosts(fleet.folders().settings).edit(replace, {});
}

Result<int> countedInHosts(Fleet &fleet)
{
    return numberInLongText(SP_TRY(SavedHosts(fleet.folders().settings).load()).at(0).location().substr(1));
}

Result<void> countInProfile(Fleet &fleet, int number)
{
    const Result<Profile> seen = fleet.profiles().load("mine");
    return fleet.profiles().save({.name = "mine", .environment = {{"TEXT", longTextOf(number)}}},
                                 seen ? std::optional(*seen) : std::nullopt, {});
}

constexpr int eventsInBatch = 300;

Result<void> countInJournal(Fleet &fleet, int number)
{
    std::vector<ActivityEvent> batch(eventsInBatch, {.at = fromEpochMilliseconds(number), .host = "h"});
    for (int place = 0; ActivityEvent & event : batch) {
        event.key = fmt::format("{}:{}", number, place++);
        event.summary = "step " + event.key;
    }
    return fleet.journal().record(batch);
}

Result<int> countedInJournal(Fleet &fleet)
{
    const std::vector<ActivityEvent> all = SP_TRY(fleet.journal().search({.text = "step", .limit = INT_MAX}));
    const int last = all.empty() ? 0 : static_cast<int>(epochMilliseconds(all.front().at));
    return std::ssize(all) == last * eventsInBatch ? Result<int>(last) : notWhole();
}

Result<Workspace> countingWorkspace(Fleet &fleet)
{
    const std::string folder = fleet.folders().settings + "/../../work";
    SP_TRY(makePrivateFolder(folder + "/one"));
    return workspaceOf(SP_TRY(fleet.unsavedHost({"work", "file://" + SP_TRY(realPath(folder))})->find("one", {})));
}

Result<void> countInCheckpoints(Fleet &fleet, int number)
{
    Workspace workspace = SP_TRY(countingWorkspace(fleet));
    SP_TRY(savePrivateFile(fleet.folders().settings + "/../../work/one/count", longTextOf(number)));
    SP_TRY(workspace.takeCheckpoint(CheckpointTrigger::ByHand, std::to_string(number), Depth::Thorough, {}));
    return {};
}

Result<int> countedInCheckpoints(Fleet &fleet)
{
    const Checkpoints checkpoints = SP_TRY(countingWorkspace(fleet)).checkpoints();
    int last = 0;
    for (const Checkpoint &checkpoint : SP_TRY(checkpoints.list())) {
        const Snapshot snapshot = SP_TRY(checkpoints.load(checkpoint.number));
        last =
            SP_TRY(checkpoints.contents()->get(*snapshot.find("count")->contents, mebibyte).and_then(numberInLongText));
        if (checkpoint.label != std::to_string(last))
            return notWhole();
    }
    return last;
}

const std::map<QString, CountingStore> countingStores = {
    {"hosts", {countInHosts, countedInHosts}},
    {"journal", {countInJournal, countedInJournal}},
    {"checkpoints", {countInCheckpoints, countedInCheckpoints}},
    {"profile",
     {countInProfile,
      [](Fleet &fleet) {
          return fleet.profiles().load("mine").and_then(
              [](const Profile &profile) { return numberInLongText(profile.environment.at("TEXT")); });
      }}},
    {"layout",
     {[](Fleet &fleet, int number) {
          return saveViewSettings(fleet.folders().settings, {.geometry = longTextOf(number)});
      },
      [](Fleet &fleet) {
          return loadViewSettings(fleet.folders().settings).map(&ViewSettings::geometry).and_then(numberInLongText);
      }}},
    {"preferences",
     {[](Fleet &fleet, int number) {
          return savePreferences(fleet.folders().settings, {.keepsActivityFor = std::chrono::days(number + 7)}, {});
      },
      [](Fleet &fleet) {
          return loadPreferences(fleet.folders().settings).map([](const Preferences &preferences) {
              return static_cast<int>(preferences.keepsActivityFor->count()) - 7;
          });
      }}},
};

} // namespace

/// What has been saved is still there, whole, after a kill and on a full disk.
class DurabilityTest : public QObject
{
    Q_OBJECT

    [[nodiscard]] std::string disk() const { return m_desk->scratch("disk"); }

    /// As another start of the program would find it.
    [[nodiscard]] Fleet freshFleet() const
    {
        return Fleet(Environment({{"SANDPIPER_HOME", disk() + "/sandpiper"}, {"HOME", m_desk->scratch("home")}}));
    }

    [[nodiscard]] Result<int> readAfresh() const
    {
        Fleet fleet = freshFleet();
        return m_store.read(fleet);
    }

    [[nodiscard]] Result<void> writeAfresh(int number) const
    {
        Fleet fleet = freshFleet();
        SP_TRY(makePrivateFolder(fleet.folders().settings));
        return m_store.write(fleet, number);
    }

    std::optional<Desk> m_desk;
    CountingStore m_store;

private Q_SLOTS:
    void initTestCase_data()
    {
        QTest::addColumn<QString>("store");
        for (const auto &[name, store] : countingStores)
            QTest::newRow(qPrintable(name)) << name;
    }

    void init()
    {
        QFETCH_GLOBAL(QString, store);
        m_store = countingStores.at(store);
        m_desk.emplace();
        SP_MUST(makePrivateFolder(disk()));
    }

    void cleanup()
    {
        umount2(disk().c_str(), MNT_DETACH);
        m_desk.reset();
    }

    void survivesBeingKilledWhileWriting()
    {
        void *shared = mmap(nullptr, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        std::atomic<int> &acknowledged = *new (shared) std::atomic<int>(1);
        SP_MUST(writeAfresh(1));
        std::mt19937 random(7);
        for (int round = 0; round < 25; ++round) {
            const int before = acknowledged;
            const pid_t writer = fork();
            QVERIFY(writer >= 0);
            if (writer == 0) {
                while (writeAfresh(acknowledged + 1))
                    ++acknowledged;
                _exit(1);
            }

            // After one write, at any point of one that takes as long.
            const Deadline began = Deadline::clock::now();
            while (acknowledged == before && Deadline::clock::now() < began + Milliseconds(waitTimeout))
                std::this_thread::sleep_for(100us);
            std::this_thread::sleep_for((Deadline::clock::now() - began) * (random() % 100) / 100);
            kill(writer, SIGKILL);
            int status = 0;
            waitpid(writer, &status, 0);
            QVERIFY2(WIFSIGNALED(status), "A write failed after the last kill.");

            const int stored = SP_MUST(readAfresh());
            QVERIFY(stored == acknowledged || stored == acknowledged + 1);
            acknowledged = stored;
        }
    }

    void survivesAFullDisk()
    {
        // The mount is seen by this process alone.
        if (unshare(CLONE_NEWNS) != 0 || mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) != 0
            || mount("tmpfs", disk().c_str(), "tmpfs", 0, "size=8m") != 0)
            QSKIP("a small disk of its own needs root");
        int acknowledged = 1;
        SP_MUST(writeAfresh(acknowledged));

        const Descriptor ballast(open((disk() + "/ballast").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
        ignoreFailure(writeAll(ballast.get(), std::string(8 * mebibyte, 'x'), {}));
        int refusals = 0;
        // A page more each time, so that each step of a write is at some time the one that finds no room.
        for (off_t size = lseek(ballast.get(), 0, SEEK_END); acknowledged < 3 && size > 0; size -= 4096) {
            QCOMPARE(ftruncate(ballast.get(), size), 0);
            if (const Result<void> written = writeAfresh(acknowledged + 1)) {
                ++acknowledged;
            } else {
                ++refusals;
                SP_CONTAINS(written.error().text(), "No space left");
            }
            QCOMPARE(SP_MUST(readAfresh()), acknowledged);
        }
        QVERIFY(refusals > 0);
        QCOMPARE(acknowledged, 3);
    }
};

SP_REGISTER_TEST(DurabilityTest)

} // namespace sandpiper::test

#include "durability_test.moc"
