#include "core/base/system/disk.h"
#include "core/gate/host_cleaner.h"
#include "core/gate/session_background.h"
#include "core/model/sessions/examination.h"
#include "tests/core/maker_fixture.h"
#include "tests/support/outsider.h"

#include <QProcess>

#include <unistd.h>

namespace sandpiper::test {
namespace {

std::string stateOfJob(Background &background, int number)
{
    std::string ignored;
    const auto job = background.read(number, Background::maxOutput, collectInto(ignored, 1), {});
    return job ? job->state() : job.error().text();
}

std::string outputOfJob(Background &background, int number, std::uint64_t offset = 0)
{
    std::string output;
    return background.read(number, offset, collectInto(output, SIZE_MAX), {}) ? output : "(failed)";
}

} // namespace

/// What runs on, and what is left over, on each kind of host that makes sandboxes.
class UpkeepTest : public MakerFixture
{
    Q_OBJECT

    HostCleaner cleaner(const CleaningRules &rules) { return m_desk->fleet().host(m_host).value()->cleaner(rules); }

private Q_SLOTS:
    void aBackgroundCommandIsReadListedAndKilledWhole()
    {
        const auto session = SP_MUST(createBy("locked-down"));
        SessionBackground background = session->background();
        const std::string script =
            "trap '' TERM HUP; (setsid sleep 501 &); (env -i sleep 502 &); echo $0; pwd >&2; sleep 503";
        const int stubborn = SP_MUST(background.start({"sh", "-c", script, "$(a) 'b'"}, {}));
        const int bystander = SP_MUST(background.start({"sleep", "700"}, {}));
        const int flood = SP_MUST(background.start({"sh", "-c", "yes | head -c 3000000; exit 3"}, {}));
        SP_EVENTUALLY(outputOfJob(background, stubborn) == "$(a) 'b'\n/workspace\n");
        QCOMPARE(outputOfJob(background, stubborn, 9), "/workspace\n"s);
        SP_EVENTUALLY(stateOfJob(background, flood) == "exit 3");
        QCOMPARE(outputOfJob(background, flood).size(), Background::maxOutput);

        Fleet watcher(m_desk->environment(), true);
        SP_MUST(watcher.reload());
        SessionBackground onlooking =
            SP_MUST(SP_MUST(watcher.host(m_host))->find(session->info().name, {}))->background();
        SP_REFUSED(ReadOnly, onlooking.kill(stubborn, {}));
        SP_REFUSED(ReadOnly, onlooking.start({"true"}, {}));

        SP_MUST(background.kill(stubborn, {}));
        const std::vector<BackgroundJob> jobs = SP_MUST(onlooking.list({}));
        QCOMPARE(jobs.at(0).state(), "killed"s);
        QCOMPARE(jobs.at(1), (BackgroundJob{.number = bystander, .isRunning = true, .command = "sleep 700"}));
        QVERIFY(jobs.at(2).isTruncated);
        for (const Process &process : SP_MUST(session->processes({})))
            QVERIFY2(!contains(process.command, "sleep 50"), process.command.c_str());
        SP_REFUSED(NotFound, background.kill(99, {}));
    }

    void aLongStoppedSandboxIsRemovedUnlessItIsStartedMeanwhile()
    {
        const auto made = SP_MUST(createBy("locked-down"));
        const std::string name = made->info().name;
        const HostCleaner eager = cleaner({.stoppedFor = 0ms});
        SP_MUST(shell(*made, "head -c 12000000 /dev/urandom >work"));
        QVERIFY(SP_MUST(leftoversNamed(eager, name)).empty());
        SP_MUST(made->change(Ability::Kill, {}));
        QVERIFY(SP_MUST(leftoversNamed(cleaner({}), name)).empty());

        const std::vector<Leftover> found = SP_MUST(leftoversNamed(eager, name));
        QCOMPARE(found.size(), 1U);
        // A built-in sandbox also holds a copy of sandpiper-enter, which takes about a megabyte.
        QVERIFY(found.front().bytes >= 12'000'000 && found.front().bytes < 14'000'000);
        QVERIFY2(!contains(found.front().loss, "kept"), found.front().loss.c_str());
        SP_MUST(SP_MUST(m_desk->reopen(made->info()))->change(Ability::Start, {}));
        SP_REFUSED(Conflict, SP_MUST(eager.remove(found, {})).front());

        SP_MUST(made->change(Ability::Kill, {}));
        SP_MUST(SP_MUST(eager.remove(found, {})).front());
        SP_REFUSED(NotFound, m_desk->reopen(made->info()));
    }

    void aProbeIsLeftOverOnlyAfterAWhile()
    {
        const SessionInfo probe = SP_MUST(m_desk->create(m_host, {.name = throwAwayName()}))->info();
        QVERIFY(SP_MUST(leftoversNamed(cleaner({}), probe.name)).empty());
        const HostCleaner eager = cleaner({.grace = 0ms});
        SP_MUST(SP_MUST(eager.remove(SP_MUST(leftoversNamed(eager, probe.name)), {})).at(0));
        SP_REFUSED(NotFound, m_desk->reopen(probe));
    }
};

/// What only some of those hosts can have.
class HostUpkeepTest : public QObject
{
    Q_OBJECT

private Q_SLOTS:
    void aContainerIsAnOrphanOnceItsOwnerHasEnded()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("docker"));
        SP_SKIP_IF(desk.addHost("ssh-docker"));
        QProcess owner;
        owner.start("cat", QStringList());
        QVERIFY(owner.waitForStarted());
        Outsider outsider("docker");
        const std::string name = uniqueName();
        SP_MUST(outsider.start(name, json("{'Labels': {'dev.lcode.sandbox': '1', 'dev.lcode.pid': '"
                                          + std::to_string(owner.processId()) + "'}}")));
        const HostCleaner here = SP_MUST(desk.fleet().host("docker"))->cleaner({});
        QVERIFY(SP_MUST(leftoversNamed(here, name)).empty());

        owner.closeWriteChannel();
        QVERIFY(owner.waitForFinished());
        QCOMPARE(SP_MUST(leftoversNamed(here, name)).at(0).kind, Leftover::Orphan);
        const HostCleaner elsewhere = SP_MUST(desk.fleet().host("ssh-docker"))->cleaner({});
        QVERIFY(SP_MUST(leftoversNamed(elsewhere, name)).empty());
    }

    void aGatewaysFolderIsLeftOverOnceItsContainerIsGone()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("docker"));
        const auto session =
            SP_MUST(desk.create("docker", {.network = NetworkAccess{NetworkAccess::Allowlist, {"listed.test"}}}));
        const HostCleaner eager = SP_MUST(desk.fleet().host("docker"))->cleaner({.grace = 0ms});
        const auto folders = [&eager] {
            std::vector<Leftover> found = eager.find({}).value();
            std::erase_if(found, [](const Leftover &one) { return one.kind != Leftover::Folder; });
            return found;
        };
        QVERIFY(folders().empty());
        QCOMPARE(SP_MUST(session->details({})).facts.back().value, "Running"s);
        SP_MUST(Outsider("docker").act(session->info().id, "restart"));
        SP_EVENTUALLY(session->details({}).value().facts.back().value.starts_with("Not running"));
        Outsider("docker").remove(session->info().id);
        SP_MUST(SP_MUST(eager.remove(folders(), {})).at(0));
        QVERIFY(folders().empty());
    }

    void aRunawayIsEndedAtTheLimitOnProcesses()
    {
        Desk desk;
        SP_SKIP_IF(getuid() == 0 ? desk.addHost("local") : "limiting a built-in sandbox may need root"s);
        const auto session = SP_MUST(desk.create("local", {.profile = Profile{.limits = {.processes = 32}}}));
        // The subshell's own place is the one that is left.
        const std::vector<std::string> runaway = {
            "sh", "-c", "trap '' TERM; (while :; do sleep 501 & done) 2>/dev/null; echo full; exec sleep 502"};
        SessionBackground background = session->background();
        const int number = SP_MUST(background.start(runaway, {}));
        SP_EVENTUALLY(outputOfJob(background, number) == "full\n");
        SP_MUST(background.kill(number, {}));
        QVERIFY(!SP_MUST(session->run({.argv = runaway, .timeout = 2s}, {})).exitCode);
        for (const Process &process : SP_MUST(session->processes({})))
            QVERIFY2(!contains(process.command, "sleep 50"), process.command.c_str());
    }

    void aBuiltInSandboxOutlivesFillingItsMemoryWithFiles()
    {
        Desk desk;
        SP_SKIP_IF(getuid() == 0 ? desk.addHost("local") : "limiting a built-in sandbox may need root"s);
        const auto session = SP_MUST(desk.create("local", {.memoryLimit = 64 * mebibyte}));
        SP_CONTAINS(
            SP_MUST(shell(*session, "for f in /tmp/a /dev/shm/a; do head -c 99M /dev/zero >$f; done 2>&1; true")),
            "No space");
        QCOMPARE(SP_MUST(shell(*session, "cat /proc/self/oom_score_adj")), "1000\n"s);
        QVERIFY(SP_MUST(shell(*session, "cat /proc/1/oom_score_adj")) != "1000\n");
    }

    void anEndedBackgroundCommandMakesRoomForAnother()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("local"));
        SessionBackground background = SP_MUST(desk.create("local"))->background();
        for (size_t count = 0; count < Background::maxJobs; ++count)
            SP_MUST(background.start({"sleep", "500"}, {}));
        SP_REFUSED(TooLarge, background.start({"true"}, {}));
        SP_MUST(background.kill(1, {}));
        QCOMPARE(SP_MUST(background.start({"true"}, {})), 17);
        const std::vector<BackgroundJob> jobs = SP_MUST(background.list({}));
        QVERIFY(jobs.at(Background::maxJobs - 2).isRunning);
        QCOMPARE(jobs.front().number, 2);
    }
};

SP_REGISTER_TEST(UpkeepTest)
SP_REGISTER_TEST(HostUpkeepTest)

} // namespace sandpiper::test

#include "upkeep_test.moc"
