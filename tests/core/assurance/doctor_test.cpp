#include "core/assurance/kernel_view.h"
#include "core/backends/engine/api/engine_advice.h"
#include "tests/support/canned_server.h"
#include "tests/support/checks.h"
#include "tests/support/outsider.h"
#include "tests/support/review_desk.h"

namespace sandpiper::test {

class DoctorTest : public QObject
{
    Q_OBJECT

private Q_SLOTS:
    void offersOnlyWhatTheMachineHas()
    {
        const Desk desk;
        const std::string root = desk.scratch("root");
        writeFile(root + "/bin/nothing", "");
        const auto advice = [&](const std::string &has, ErrorKind kind, const std::string &socket) {
            ignoreFailure(shellIn(root, has + "; chmod +x bin/*"));
            const Environment environment({{"PATH", root + "/bin"}, {"XDG_RUNTIME_DIR", "/run/user/7"}});
            const Diagnosis found = engine::diagnoseUnreachable({kind}, socket, environment, root);
            return std::string(found.name()) + ": " + found.problem.remedy;
        };
        const std::string docker = "/nowhere/run/docker.sock";
        SP_CONTAINS(advice(":", ErrorKind::Unreachable, docker),
                    "not-installed: That engine is not installed here. Install Podman or");
        SP_CONTAINS(advice("touch bin/dnf bin/sudo", ErrorKind::Unreachable, docker), "sudo dnf install podman");
        SP_CONTAINS(advice("touch bin/docker", ErrorKind::Unreachable, docker), "not-running: Check");
        SP_CONTAINS(advice("touch bin/podman", ErrorKind::Denied, docker), "podman system service");
        SP_CONTAINS(advice("mkdir -p run/systemd/system", ErrorKind::Unreachable, docker),
                    "sudo systemctl start docker");
        SP_CONTAINS(advice(":", ErrorKind::Unreachable, "/nowhere/.docker/desktop/docker.sock"),
                    "Start Docker Desktop");
        QCOMPARE(advice(":", ErrorKind::Denied, docker),
                 "not-permitted: Ask an administrator, or use an engine of your own. Start "
                 "Podman's service: systemctl --user enable --now podman.socket"s);
    }

    void tellsAMissingImageFromOneThatIsNotPinned()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("docker"));
        const auto host = SP_MUST(desk.fleet().host("docker"));
        QVERIFY(host->diagnose({.image = testImage()}, {}).empty());
        QCOMPARE(host->diagnose({.image = "localhost/sandpiper-test-missing:1"}, {}).at(0).kind,
                 Diagnosis::ImageMissing);
        QCOMPARE(host->diagnose({.image = testImage(), .profile = Profile{.needsPinnedImage = true}}, {}).at(0).kind,
                 Diagnosis::ImageNotPinned);
    }

    void tellsAnEngineThatCannotHoldASandbox()
    {
        const auto findings = [](const std::string &info) -> Result<std::vector<Diagnosis::Kind>> {
            Desk desk;
            const CannedServer server(desk.scratch("engine.sock"),
                                      {{"/version", CannedServer::ok(json("{'ApiVersion': '1.41'}"))},
                                       {"/info", CannedServer::ok(json(info))}});
            SP_TRY(desk.fleet().saveHost({"canned", "unix://" + desk.scratch("engine.sock")}, {}, {}));
            std::vector<Diagnosis::Kind> kinds;
            for (const Diagnosis &found : SP_TRY(desk.fleet().host("canned"))->diagnose({}, {}))
                kinds.push_back(found.kind);
            return kinds;
        };
        const std::vector memory{Diagnosis::MemoryNotEnforceable};
        QVERIFY(SP_MUST(findings("{'OSType': 'linux', 'MemoryLimit': true, 'SwapLimit': true}")).empty());
        QCOMPARE(SP_MUST(findings("{'OSType': 'linux', 'MemoryLimit': false, 'SwapLimit': false}")), memory);
        QCOMPARE(SP_MUST(findings("{'OSType': 'linux', 'MemoryLimit': true, 'SwapLimit': false}")), memory);
        QCOMPARE(SP_MUST(findings("{'OSType': 'windows'}")), std::vector{Diagnosis::WrongEngineMode});
    }

    /// The test machine may have either version of cgroups, and the other must be read too.
    void readsLimitsUnderBothVersionsOfCgroups()
    {
        const std::string status = "==> /proc/self/status\nUid:\t1\t1\t1\t1\n";
        const KernelView unified = SP_MUST(KernelView::fromInside(
            status + "==> /c/memory.max\n4096\n==> /c/memory.swap.max\nmax\n==> /c/cpu.max\n50000 100000\n"));
        QCOMPARE(unified.memoryLimit(), 4096U);
        QCOMPARE(unified.swapLimit(), KernelView::unlimited);
        QCOMPARE(unified.cpuLimit(), 0.5);
        QVERIFY(!unified.processLimit());
        const KernelView split = SP_MUST(KernelView::fromInside(
            status
            + "==> /c/memory.limit_in_bytes\n4096\n==> /c/memory.memsw.limit_in_bytes\n12288\n==> /c/pids.max\nmax\n"));
        QCOMPARE(split.swapLimit(), 8192U);
        QCOMPARE(split.processLimit(), KernelView::unlimited);
    }
};

SP_REGISTER_TEST(DoctorTest)

} // namespace sandpiper::test

#include "doctor_test.moc"
