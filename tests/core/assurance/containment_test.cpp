#include "core/assurance/verify.h"
#include "core/base/system/disk.h"
#include "tests/core/maker_fixture.h"
#include "tests/support/outsider.h"
#include "tests/support/review_desk.h"

#include <unistd.h>

namespace sandpiper::test {

/// Profiles, the summary of what they leave open, and measuring it, on each kind of host that makes sandboxes.
class ContainmentTest : public MakerFixture
{
    Q_OBJECT

    static std::string namesOf(const std::vector<Finding> &findings, Finding::Outcome outcome)
    {
        std::vector<std::string> names;
        for (const Finding &finding : findings) {
            if (finding.outcome == outcome)
                names.push_back(finding.property);
        }
        return joined(names, " ");
    }

    static std::string exposuresOf(const SessionHandle &session)
    {
        std::vector<std::string> names;
        for (const Exposure &exposure : session.info().exposures.value())
            names.emplace_back(exposure.name());
        return joined(names, " ");
    }

    /// The Podman that the rig starts as root has a network of its own, where this process cannot listen.
    [[nodiscard]] bool isInACell() const { return m_host == "podman" && getuid() == 0; }

private Q_SLOTS:
    void theLockedDownProfileHoldsOrSaysWhatItCannot()
    {
        const auto session = SP_MUST(createBy("locked-down"));
        QCOMPARE(SP_MUST(shell(*session, "echo work >file; touch ~/a /tmp/b; touch /c 2>/dev/null || cat file")),
                 "work\n"s);
        const std::vector<Finding> findings = SP_MUST(verify(*session, {}));
        const auto tell = qScopeGuard([&findings] {
            if (QTest::currentTestFailed())
                qWarning("%s", findingsAsJson(findings).c_str());
        });
        QCOMPARE(findings.size(), propertyCount);
        if (m_host == "local") {
            // Root can always limit it. Anyone else must have been told beforehand of each limit that fails.
            const std::string told =
                joined(SP_MUST(SP_MUST(m_desk->fleet().host(m_host))
                                   ->checkSpec({.profile = Profile{.limits = {gibibyte, 1, 99}}}, {})),
                       " ");
            std::vector<std::string> expected;
            for (const auto &[word, property] :
                 {std::pair("CPUs", "limit-cpu"), {"memory", "limit-memory"}, {"processes", "limit-pids"}}) {
                if (contains(told, word))
                    expected.emplace_back(property);
            }
            QCOMPARE(namesOf(findings, Finding::Fail), getuid() == 0 ? "not-root"s : joined(expected, " "));
        } else {
            QCOMPARE(exposuresOf(*session), ""s);
            QCOMPARE(namesOf(findings, Finding::Fail), ""s);
        }
        QCOMPARE(namesOf(findings, Finding::NotChecked), isInACell() ? "network-mode"s : ""s);
    }

    void anAllowlistIsMeasuredInATwin()
    {
        const auto session =
            SP_MUST(m_desk->create(m_host, {.network = NetworkAccess{NetworkAccess::Allowlist, {"listed.test"}}}));
        const auto outcomeOfAllowlist = [&session] {
            const std::vector<Finding> findings = verify(*session, {}).value();
            return std::ranges::find(findings, "egress-allowlist", &Finding::property)->outcome;
        };
        QCOMPARE(outcomeOfAllowlist(), isInACell() ? Finding::NotChecked : Finding::Pass);
        if (m_host != "docker")
            return;
        SP_MUST(Outsider("docker").moveToNetwork(session->info().id, "none", "bridge"));
        QCOMPARE(outcomeOfAllowlist(), Finding::Fail);
    }

    void theProjectProfileWorksInTheRepositoryAndNeverInTheHome()
    {
        const std::string repository = m_desk->scratch("home/code/project");
        writeFile(repository + "/src/file", "");
        SP_REFUSED(Invalid, createBy("project", repository));
        SP_MUST(makePrivateFolder(m_desk->scratch("home/.git")));
        SP_REFUSED(Denied, createBy("project", repository));
        SP_MUST(shellIn(repository, "git init -q"));

        const auto session = SP_MUST(createBy("project", repository + "/src"));
        QCOMPARE(session->info().workDir, m_host == "local" ? "/workspace"s : repository);
        QCOMPARE(SP_MUST(shell(*session, "touch made; id -u; echo $LANG")), std::to_string(getuid()) + "\nC.UTF-8\n");
        // The test image has no git: ImagesTest has that for containers.
        if (m_host == "local")
            SP_MUST(shell(*session, "git add . && git commit -qm work"));
        QVERIFY(fileExists(repository + "/made"));
    }

    void aTimeoutEndsEvenWhatHasLeftItsSession()
    {
        const auto session = SP_MUST(m_desk->create(m_host));
        SP_MUST(shell(*session, "sleep 700 >/dev/null 2>&1 &"));
        const std::string script = "trap '' TERM HUP; (setsid sleep 501 &); env -i setsid sleep 502 & sleep 503";
        const CommandOutcome outcome = SP_MUST(session->run({.argv = {"sh", "-c", script}, .timeout = 1500ms}, {}));
        QVERIFY(!outcome.exitCode && !outcome.mayStillRun);
        std::string left;
        for (const Process &process : SP_MUST(session->processes({})))
            left += process.command + "; ";
        QVERIFY2(!contains(left, "sleep 50") && contains(left, "sleep 700"), left.c_str());
    }

    void aProfileIsHonouredOrRefused()
    {
        writeFile(m_desk->scratch("data/.aws/file"), "given");
        const Profile profile{
            .mounts = {{m_desk->scratch("data/.aws"), "/data"}}, .environment = {{"A", "b c"}}, .removedOnStop = true};
        const auto session = SP_MUST(m_desk->create(m_host, {.profile = profile}));
        QCOMPARE(SP_MUST(shell(*session, "touch /data/x 2>/dev/null || echo $A $(cat /data/file)")), "b c given\n"s);
        SP_CONTAINS(exposuresOf(*session), "sensitive-mount");
        SP_MUST(session->change(Ability::Stop, {}));
        SP_EVENTUALLY(failedWith(m_desk->reopen(session->info()), ErrorKind::NotFound));

        SP_REFUSED(Unsupported, m_desk->create(m_host, {.profile = Profile{.ociRuntime = "runsc-missing"}}));
        SP_REFUSED(Denied, m_desk->create(m_host, {.profile = Profile{.mounts = {{"/etc", "/host"}}}}));
        SP_CONTAINS(errorText(m_desk->create(m_host, {.profile = Profile{.needsPinnedImage = true}})), " pin");
    }
};

/// What needs a sandbox that someone else has made badly.
class WeakContainerTest : public QObject
{
    Q_OBJECT

    Result<std::shared_ptr<SessionHandle>> start(const std::string &settings)
    {
        const std::string name = uniqueName();
        SP_TRY(m_outsider->start(name, json(settings)));
        return SP_TRY(m_desk->fleet().host("docker"))->find(name, {});
    }

    static std::string outcomesOf(const std::vector<Finding> &findings)
    {
        std::string text;
        for (const Finding &finding : findings)
            text += finding.property + ":" + std::string(nameOf(finding.outcome)) + " ";
        return text;
    }

    std::unique_ptr<Desk> m_desk;
    std::unique_ptr<Outsider> m_outsider;

private Q_SLOTS:
    void init()
    {
        m_desk = std::make_unique<Desk>();
        SP_SKIP_IF(m_desk->addHost("docker"));
        m_outsider = std::make_unique<Outsider>("docker");
    }

    void cleanup()
    {
        m_outsider.reset();
        m_desk.reset();
    }

    void eachWeaknessIsNamedAndFails()
    {
        // Stand-ins of the test's own: only their names are those of a socket and of keys.
        writeFile(m_desk->scratch("docker.sock"), "");
        writeFile(m_desk->scratch("keys/.ssh/id"), "");
        const auto session = SP_MUST(start("{'Env': ['API_TOKEN=abcdef123456'], 'HostConfig': {'NetworkMode': "
                                           "'bridge', 'Memory': 67108864, 'CapAdd': ['SYS_PTRACE'],"
                                           "'Binds': ['"
                                           + m_desk->scratch("docker.sock") + ":/engine:ro', '"
                                           + m_desk->scratch("keys/.ssh") + ":/root/.ssh']}}"));
        std::string names;
        for (const Exposure &exposure : session->info().exposures.value())
            names += std::string(exposure.name()) + " ";
        QCOMPARE(names, "engine-socket sensitive-mount powerful-capabilities root capabilities gains-privileges "
                        "swap-beyond-limit no-process-limit open-network "s);

        SP_MUST(shell(*session, "rm /bin/sh; printf '#!/bin/ash\\ntouch /ran' >/bin/sh; chmod +x /bin/sh"));
        const std::string outcomes = outcomesOf(SP_MUST(verify(*session, {})));
        for (const char *property :
             {"not-root", "read-only-root", "declared-mounts-only", "no-runtime-socket", "capabilities-dropped",
              "no-new-privileges", "network-mode", "clean-home", "secrets-only-by-release", "limit-cpu", "limit-disk",
              "limit-memory", "limit-pids"})
            SP_CONTAINS(outcomes, property + ":fail"s);
        SP_REFUSED(NotFound, session->statStored("/ran", {}));
    }

    void whatCannotBeMeasuredIsNeverAPass()
    {
        const auto session =
            SP_MUST(start("{'Image': '" + imageWithoutShell() + "', 'HostConfig': {'NetworkMode': 'none'}}"));
        SP_MUST(session->change(Ability::Kill, {}));
        const std::string outcomes = outcomesOf(SP_MUST(verify(*SP_MUST(m_desk->reopen(session->info())), {})));
        for (const char *property :
             {"not-root", "network-mode", "no-runtime-socket", "limit-wallclock", "cancel-and-kill"})
            SP_CONTAINS(outcomes, property + ":not_checked"s);
        QCOMPARE(SP_MUST(m_desk->reopen(session->info()))->info().state, SessionState::Stopped);
    }

    void whatIsOpenInLessObviousWaysIsNoPass()
    {
        const std::string peer = SP_MUST(start("{}"))->info().id;
        for (const std::string &settings :
             {"'SecurityOpt': ['seccomp=unconfined']"s, "'Init': false, 'PidMode': 'container:" + peer + "'"})
            QVERIFY2(SP_MUST(start("{'HostConfig': {" + settings + "}}"))->info().danger(), settings.c_str());

        writeFile(m_desk->scratch("keys/.ssh/id"), "");
        const auto session = SP_MUST(start("{'HostConfig': {'SecurityOpt': ['seccomp=unconfined'], 'Mounts': [{'Type': "
                                           "'volume', 'Target': '/keys', 'VolumeOptions': {'DriverConfig': "
                                           "{'Options': {'type': 'none', 'o': 'bind', 'device': '"
                                           + m_desk->scratch("keys/.ssh") + "'}}}}]}}"));
        SP_MUST(m_outsider->moveToNetwork(session->info().id, "none", "bridge"));
        const std::string outcomes = outcomesOf(SP_MUST(verify(*session, {})));
        for (const char *property : {"network-mode", "declared-mounts-only", "outside-host-process"})
            SP_CONTAINS(outcomes, property + ":fail"s);
    }

    void aTimeoutEndsWhatAFinishedCommandLeftHoldingItsOutput()
    {
        const auto session = SP_MUST(start("{}"));
        const CommandOutcome outcome = SP_MUST(session->run({.argv = {"sh", "-c", "sleep 501 &"}, .timeout = 1s}, {}));
        for (const Process &process : SP_MUST(session->processes({})))
            QVERIFY(outcome.exitCode || !contains(process.command, "501"));
    }

    void aCommandThatCannotBeEndedIsAContainmentError()
    {
        const auto session = SP_MUST(start("{'Image': '" + imageWithoutShell() + "'}"));
        SP_CONTAINS(errorText(session->run({.argv = {"sleep", "500"}, .timeout = 300ms}, {})), "not contained");
    }

    void aReadOnlyHostGetsNoTwin()
    {
        const std::string name = SP_MUST(start("{}"))->info().name;
        Fleet watcher(m_desk->environment(), true);
        SP_MUST(watcher.reload());
        const auto session = SP_MUST(SP_MUST(watcher.host("docker"))->find(name, {}));
        SP_CONTAINS(outcomesOf(SP_MUST(verify(*session, {}))), "limit-wallclock:not_checked");
        SP_REFUSED(ReadOnly, session->changeLimits({gibibyte}, {}));
    }

    void limitsAreChangedInTheKernel()
    {
        const auto session = SP_MUST(m_desk->create("docker"));
        const ResourceLimits wanted{96 * mebibyte, 0.5, 64};
        SP_MUST(session->changeLimits(wanted, {}));
        QCOMPARE(SP_MUST(session->details({})).limits, wanted);
        QCOMPARE(SP_MUST(shell(*session, "cd /sys/fs/cgroup; cat pids.max 2>/dev/null || cat pids/pids.max")), "64\n"s);
        SP_REFUSED(Unsupported, session->changeLimits({}, {}));

        SP_MUST(session->change(Ability::Stop, {}));
        const auto stopped = SP_MUST(m_desk->reopen(session->info()));
        SP_MUST(stopped->changeLimits({128 * mebibyte, 0.5, 64}, {}));
        QCOMPARE(SP_MUST(m_desk->reopen(session->info()))->info().memoryLimit, 128 * mebibyte);
    }
};

SP_REGISTER_TEST(ContainmentTest)
SP_REGISTER_TEST(WeakContainerTest)

} // namespace sandpiper::test

#include "containment_test.moc"
