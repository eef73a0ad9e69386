#include "core/base/units.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"
#include "tests/support/onlooker.h"
#include "tests/support/outsider.h"

#include <thread>

namespace sandpiper::test {

/// What is particular to containers, on real Docker and real Podman.
class EngineTest : public QObject
{
    Q_OBJECT

    /// Has the outsider start a container, and opens it.
    Result<void> start(const std::string &settings = "{}")
    {
        const std::string id = SP_TRY(m_outsider->start(m_name, settings));
        return m_desk->reopen({.host = m_host, .id = id}).map([this](const auto &opened) { m_session = opened; });
    }

    Result<void> stop()
    {
        SP_TRY(m_session->change(Ability::Stop, {}));
        m_session = SP_TRY(m_desk->reopen(m_session->info()));
        return {};
    }

    std::vector<ActivityEvent> commands()
    {
        std::vector<ActivityEvent> all = m_desk->activity(m_session->info());
        std::erase_if(all, [](const ActivityEvent &event) { return event.kind != ActivityKind::Command; });
        return all;
    }

    std::string m_host;
    std::string m_name;
    std::unique_ptr<Desk> m_desk;
    std::unique_ptr<Outsider> m_outsider;
    std::shared_ptr<SessionHandle> m_session;

private Q_SLOTS:
    void initTestCase_data()
    {
        QTest::addColumn<QString>("host");
        QTest::newRow("docker") << "docker";
        QTest::newRow("podman") << "podman";
    }

    void init()
    {
        QFETCH_GLOBAL(QString, host);
        m_host = host.toStdString();
        m_name = uniqueName();
        m_desk = std::make_unique<Desk>();
        SP_SKIP_IF(m_desk->addHost(m_host));
        m_outsider = std::make_unique<Outsider>(m_host);
    }

    void cleanup()
    {
        m_session.reset();
        m_outsider.reset();
        m_desk.reset();
    }

    void createsAHardenedContainer()
    {
        const auto made = SP_MUST(m_desk->create(m_host, {.memoryLimit = 64 * mebibyte}));
        const auto setting = [&](const char *name) {
            return m_outsider->fact(made->info().id, "/HostConfig/"s + name);
        };
        QCOMPARE(setting("Memory"), "67108864"s);
        QCOMPARE(setting("MemorySwap"), "67108864"s);
        QCOMPARE(setting("PidsLimit"), "512"s);
        QCOMPARE(setting("Init"), "true"s);
        QCOMPARE(SP_MUST(shell(*made, "grep NoNewPrivs /proc/self/status")), "NoNewPrivs:\t1\n"s);
        QCOMPARE(setting("NetworkMode"), "\"none\""s);
        SP_REFUSED(NotFound, m_desk->create(m_host, {.image = "localhost/sandpiper-test-missing:1"}));
        SP_REFUSED(Invalid, m_desk->create(m_host, {.memoryLimit = 512}));
    }

    void recognisesWhoStartedAContainer()
    {
        SP_MUST(start(json("{'Env': ['GIT_CONFIG_VALUE_2=agent@sandbox.local'], 'WorkingDir': '/home/agent'}")));
        QCOMPARE(m_session->info().tool, "pydantic-ai"s);
        QCOMPARE(m_session->info().workDir, "/home/agent"s);
        SP_REFUSED(NotFound, SP_MUST(m_desk->fleet().host(m_host))->find(m_session->info().id.substr(0, 3), {}));
    }

    void journalsAnAgentsCommandsOnceHoweverManyWatch()
    {
        SP_MUST(start());
        Fleet otherProcess(m_desk->environment());
        const Onlooker one(m_desk->fleet());
        const Onlooker other(otherProcess);
        SP_EVENTUALLY(one.isLive(m_host) && other.isLive(m_host));

        SP_MUST(m_outsider->run(m_name, "sleep 0.5; API_TOKEN=hunter2 true; exit 3"));
        SP_MUST(m_session->list("/workspace", {}));
        SP_MUST(m_session->processes({}));
        SP_MUST(shell(*m_session, "echo operator"));
        SP_MUST(m_outsider->run(m_name, "echo last"));
        const auto named = [this](std::string_view part) {
            std::vector<ActivityEvent> all = commands();
            std::erase_if(all, [part](const ActivityEvent &event) { return !contains(event.summary, part); });
            return all.size() == 1 ? all.front() : ActivityEvent();
        };
        SP_EVENTUALLY(named("echo last").exitCode == 0 && named("sleep 0.5; API_TOKEN=••••").exitCode == 3);

        QCOMPARE(commands().size(), 3U);
        QCOMPARE(named("sleep").actor, Actor::Agent);
        QVERIFY(named("sleep").duration >= 300ms);
        QCOMPARE(named("echo operator").actor, Actor::Operator);
        QCOMPARE(named("echo last").actor, Actor::Agent);
    }

    void catchesUpOnWhatHappenedUnwatched()
    {
        SP_MUST(start());
        SP_MUST(m_outsider->run(m_name, "exit 4"));
        SP_MUST(m_outsider->act(m_name, "kill"));
        const auto host = SP_MUST(m_desk->fleet().host(m_host));
        const auto wasKilled = [&] {
            const auto events = host->catchUp(now(), {}).map([&] { return m_desk->activity(m_session->info()); });
            return events && !events->empty() && events->back().summary == "Killed";
        };
        SP_EVENTUALLY(wasKilled());
        SP_MUST(host->catchUp(now(), {}));
        // Podman's record of a past exec does not say which command it was.
        QCOMPARE(commands().size(), m_host == "docker" ? 1U : 0U);
        QCOMPARE(m_desk->activity(m_session->info()).size(), commands().size() + 3);
    }

    void saysOutOfMemoryOnlyWhenItKnows()
    {
        const Onlooker onlooker(m_desk->fleet());
        SP_MUST(start(json("{'Cmd': ['sh', '-c', 'until [ -e go ]; do sleep 0.1; done; exec tail /dev/zero'],"
                           "'HostConfig': {'Memory': 33554432, 'MemorySwap': 33554432}}")));
        SP_EVENTUALLY(onlooker.row(m_name).info.state == SessionState::Running);
        SP_MUST(m_outsider->run(m_name, "touch go"));
        SP_EVENTUALLY(onlooker.row(m_name).info.exitCode == 137);
        if (m_host == "docker")
            SP_EVENTUALLY(onlooker.row(m_name).info.exitReason() == "Out of memory");
        else
            QCOMPARE(onlooker.row(m_name).info.outOfMemory, m_outsider->fact(m_name, "/State/OOMKilled") == "true");

        const std::string killed = uniqueName();
        SP_MUST(m_outsider->start(killed, json("{'HostConfig': {'Memory': 33554432}}")));
        SP_MUST(m_outsider->act(killed, "kill"));
        SP_EVENTUALLY(onlooker.row(killed).info.exitReason() == "Killed");
    }

    void framesLogsByTheTerminalSetting_data()
    {
        QTest::addColumn<bool>("terminal");
        QTest::newRow("pipes") << false;
        QTest::newRow("terminal") << true;
    }

    void framesLogsByTheTerminalSetting()
    {
        QFETCH(bool, terminal);
        SP_MUST(
            start(json("{'Cmd': ['sh', '-c', 'echo café; until [ -e go ]; do sleep 0.1; done; echo oops >&2'], 'Tty': ")
                  + (terminal ? "true}" : "false}")));
        std::string output;
        std::string errors;
        const auto release = [&](std::string_view bytes) {
            const bool first = std::exchange(output, output + std::string(bytes)).empty();
            if (first)
                ignoreFailure(m_outsider->run(m_name, "touch go"));
            return Result<void>();
        };
        SP_MUST(m_session->readLogs({.follow = true, .output = release, .errorOutput = collectInto(errors, 100)},
                                    Call().within(Milliseconds(waitTimeout))));
        QCOMPARE(output, terminal ? "café\r\noops\r\n"s : "café\n"s);
        QCOMPARE(errors, terminal ? ""s : "oops\n"s);
    }

    void reachesTmpfsThroughTheShell()
    {
        SP_MUST(start(json("{'HostConfig': {'Tmpfs': {'/tmp': ''}, 'ReadonlyRootfs': true}}")));
        const std::string bytes = arbitraryBytes(70'000);
        SP_MUST(m_session->write("/tmp/data", Content::of(bytes), {}));
        QCOMPARE(SP_MUST(m_session->list("/tmp", {})).entries.size(), 1U);
        QVERIFY(SP_MUST(contentsOf(*m_session, "/tmp/data")) == bytes);
        SP_REFUSED(NotFound, contentsOf(*m_session, "/tmp/missing"));

        SP_CONTAINS(consequenceOf(Ability::Stop, m_session->info()), "/tmp are in memory and are lost");
        SP_MUST(stop());
        SP_REFUSED(Unsupported, m_session->list("/tmp", {}));
        SP_REFUSED(Unsupported, m_session->write("/tmp/data", Content::of("x"), {}));
    }

    void warnsThatStoppingLosesAWorkDirectoryInMemory()
    {
        SP_MUST(start(json("{'HostConfig': {'Tmpfs': {'/workspace': ''}}}")));
        SP_CONTAINS(destructionBy(Ability::Stop, m_session->info()), "are lost");
    }

    void copesWithADeletedWorkDirectoryAndAMountedFile()
    {
        SP_MUST(start());
        SP_MUST(m_session->write("/etc/hosts", Content::of("# ours\n"), {}));
        QCOMPARE(SP_MUST(shell(*m_session, "cat /etc/hosts; rmdir /workspace")), "# ours\n"s);
        SP_CONTAINS(errorText(shell(*m_session, "true")), "cannot be entered");
        const auto terminal = SP_MUST(m_session->openTerminal({}, {}));
        SP_MUST(terminal->write("mkdir /workspace\n", {}));
        SP_EVENTUALLY(m_session->stat("/workspace", {}).has_value());
        SP_MUST(terminal->close({}));
    }

    void losesNoneOfABurstOfCommands()
    {
        SP_MUST(start());
        const Onlooker onlooker(m_desk->fleet());
        SP_EVENTUALLY(onlooker.isLive(m_host));
        {
            std::vector<std::jthread> agents(6);
            for (size_t code = 0; code < agents.size(); ++code)
                agents[code] = std::jthread(
                    [this, code] { ignoreFailure(m_outsider->run(m_name, "exit " + std::to_string(code))); });
        }
        const auto isRight = [](const ActivityEvent &event) {
            return event.exitCode && event.summary == "sh -c 'exit " + std::to_string(*event.exitCode) + "'";
        };
        SP_EVENTUALLY(std::ranges::count_if(commands(), isRight) == 6);
        SP_MUST(m_outsider->run(m_name, "sleep 0.5; exit 9"));
        SP_EVENTUALLY(commands().back().exitCode == 9);
        QCOMPARE(commands().size(), 7U);
    }

    void aRenamedHostKeepsItsRecord()
    {
        SP_MUST(start());
        SP_MUST(shell(*m_session, "true"));
        SP_MUST(m_session->list("/", {}));
        SP_MUST(m_desk->fleet().saveHost({"renamed", engineUrl(m_host)}, m_host, {}));
        SP_MUST(SP_MUST(m_desk->fleet().host("renamed"))->catchUp(now(), {}));
        m_session = SP_MUST(m_desk->reopen({.host = "renamed", .id = m_session->info().id}));
        QCOMPARE(commands().size(), 1U);
        QCOMPARE(commands().at(0).actor, Actor::Operator);
    }

    void givesUploadsToTheSandboxsUser_data()
    {
        QTest::addColumn<QString>("user");
        QTest::newRow("number") << "1000:1000";
        QTest::newRow("name") << "agent";
    }

    void givesUploadsToTheSandboxsUser()
    {
        QFETCH(QString, user);
        SP_MUST(start(json("{'User': '") + user.toStdString() + "\"}"));
        SP_MUST(m_session->write("/workspace/live", Content::of("x"), {}));
        SP_MUST(m_session->write("/etc/group", Content::of("root:x:0:\nagent:x:1000:\n"), {}));
        SP_MUST(stop());
        SP_MUST(m_session->write("/workspace/stored", Content::of("x"), {}));
        SP_MUST(m_outsider->act(m_name, "start"));
        QCOMPARE(SP_MUST(m_outsider->run(m_name, "stat -c %u:%g live stored /etc/group")),
                 "1000:1000\n1000:1000\n0:0\n"s);
    }

    void keepsFilesWorkingWithoutAShell()
    {
        SP_MUST(start(json("{'Image': '") + imageWithoutShell() + "\"}"));
        SP_REFUSED(Unsupported, m_session->openTerminal({}, {}));
        SP_MUST(m_session->write("/workspace/new", Content::of("x"), {}));
        QCOMPARE(SP_MUST(m_session->list("/workspace", {})).entries.size(), 2U);
        QCOMPARE(SP_MUST(contentsOf(*m_session, "/workspace/note.txt")), "no shell here\n"s);
        SP_REFUSED(NotFound, contentsOf(*m_session, "/workspace/missing"));
        SP_MUST(m_session->readLogs({}, {}));
    }

    void listsAStoppedContainerWithProgressAndCancel()
    {
        SP_MUST(start());
        SP_MUST(m_outsider->run(m_name, "dd of=huge bs=1048576 seek=5120 count=0"));
        SP_MUST(stop());
        std::stop_source stopping;
        const auto stopSoon = [&](std::uint64_t done) { std::ignore = done > 8 * mebibyte && stopping.request_stop(); };
        SP_REFUSED(Cancelled, m_session->list("/workspace", {.stop = stopping.get_token(), .progress = stopSoon}));
        QCOMPARE(SP_MUST(m_session->list("/etc", {})).entries.empty(), false);
    }

    void listsTheRootOfAStoppedContainer()
    {
        SP_MUST(start());
        SP_MUST(stop());
        const Listing root = SP_MUST(m_session->list("/", {}));
        QCOMPARE(std::ranges::count(root.entries, "workspace", &FileEntry::name), 1);
        QCOMPARE(std::ranges::count(root.entries, "busybox", &FileEntry::name), 0);
    }

    void warnsThatStoppingASelfRemovingContainerDestroysIt()
    {
        SP_MUST(start(json("{'HostConfig': {'AutoRemove': true}}")));
        SP_CONTAINS(destructionBy(Ability::Stop, m_session->info()), "removes itself");
        SP_MUST(m_session->change(Ability::Remove, {}));
        SP_REFUSED(NotFound, m_desk->reopen(m_session->info()));
    }
};

SP_REGISTER_TEST(EngineTest)

} // namespace sandpiper::test

#include "engine_test.moc"
