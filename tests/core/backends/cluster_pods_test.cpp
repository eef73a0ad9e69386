#include "tests/core/backends/cluster_fixture.h"

namespace sandpiper::test {

class ClusterPodsTest : public ClusterFixture
{
    Q_OBJECT

private Q_SLOTS:
    void saysWhoseAPodIsAndWhyItDoesNotRun()
    {
        HostConfig config = cluster().host("kubernetes");
        config.options["selector"] = "team in (ai, ml), !batch";
        SP_MUST(desk->fleet().saveHost(config, config.name, {}));
        const Onlooker onlooker(desk->fleet());
        SP_MUST(cluster().addPod("huge", "app: pab-sandbox", "resources: {requests: {cpu: 999}}"));
        SP_MUST(
            cluster().addPod("greedy", "team: ai", "command: [tail, /dev/zero], resources: {limits: {memory: 32Mi}}"));
        SP_MUST(
            cluster().addPod("pair", "team: ai, batch: x",
                             "command: [sh, -c, 'echo main; sleep 999']}, {name: side, command: [sh, -c, 'echo side; "
                             "sleep 999'], image: '"
                                 + testImage() + "'"));
        SP_EVENTUALLY(onlooker.row("huge").info.trouble == "no node fits");
        QCOMPARE(onlooker.row("huge").info.tool, "pydantic-ai"s);
        SP_EVENTUALLY(std::ranges::any_of(desk->activity(onlooker.row("huge").info), [](const ActivityEvent &event) {
            return contains(event.summary, "Insufficient cpu");
        }));
        SP_EVENTUALLY(onlooker.row("greedy").info.state == SessionState::Stopped);
        QCOMPARE(onlooker.row("greedy").info.exitCode, 137);
        QCOMPARE(onlooker.row("greedy").info.tool, "by label"s);

        SP_EVENTUALLY(onlooker.row("pair:side").info.state == SessionState::Running);
        QCOMPARE(onlooker.row("pair").info.tool, ""s);
        const auto side = SP_MUST(desk->reopen(onlooker.row("pair:side").info));
        std::string logged;
        SP_EVENTUALLY(side->readLogs({.output = collectInto(logged, kibibyte)}, {}) && !logged.empty());
        SP_CONTAINS(logged, "side\n");
        SP_REFUSED(Unsupported, side->change(Ability::Remove, {}));
    }

    void aSidecarHasARowAndThePodsLimitCounts()
    {
        SP_MUST(cluster().addPod(
            "pair", {}, "command: [sleep, '999']",
            "resources: {limits: {memory: 96Mi}}, initContainers: [{name: side, restartPolicy: Always, command: "
            "[sleep, '999'], securityContext: {capabilities: {add: [SYS_ADMIN]}}, image: '"
                + testImage() + "'}]"));
        const Onlooker onlooker(desk->fleet());
        SP_EVENTUALLY(onlooker.row("pair:side").info.state == SessionState::Running);
        const SessionInfo side = onlooker.row("pair:side").info;
        QVERIFY(side.danger());
        QCOMPARE(SP_MUST(shell(*SP_MUST(desk->reopen(side)), "echo in")), "in\n"s);
        QCOMPARE(onlooker.row("pair").info.memoryLimit, 96 * mebibyte);
    }

    void aStoppedSandboxIsReadOnlyThroughAHelperThatWasAskedFor()
    {
        std::shared_ptr<SessionHandle> session = SP_MUST(desk->create("kubernetes"));
        SP_MUST(shell(*session, "echo kept >note"));
        SP_MUST(session->change(Ability::Stop, {}));
        session = SP_MUST(desk->reopen(session->info()));
        SP_CONTAINS(errorText(contentsOf(*session, "/workspace/note")), "mount-volume");
        QCOMPARE(SP_MUST(cluster().kubectl("get pods -o name")), ""s);

        SP_MUST(session->mountVolume({}));
        session = SP_MUST(desk->reopen(session->info()));
        QCOMPARE(SP_MUST(contentsOf(*session, "/workspace/note")), "kept\n"s);
        QVERIFY(!session->write("/workspace/note", Content::of("changed"), {}));
        SP_CONTAINS(
            errorText(cluster().kubectl("exec " + session->info().name + "-volume-reader -- touch /workspace/x")),
            "Read-only");
        SP_MUST(session->change(Ability::Start, {}));
        QCOMPARE(SP_MUST(cluster().kubectl("get pods -o name")), "pod/" + session->info().name + "\n");
    }

    void aFailedInitContainerIsNamedAndItsLogShown()
    {
        SP_MUST(cluster().addPod("a", {}, {},
                                 "initContainers: [{name: prepare, command: [sh, -c, 'echo oops; exit 1'], image: '"
                                     + testImage() + "'}]"));
        const Onlooker onlooker(desk->fleet());
        SP_EVENTUALLY(onlooker.row("a").info.trouble == "init failed");
        SP_CONTAINS(onlooker.row("a").info.troubleDetail, "prepare");
        std::string logged;
        SP_MUST(SP_MUST(desk->reopen(onlooker.row("a").info))->readLogs({.output = collectInto(logged, kibibyte)}, {}));
        QCOMPARE(logged, "oops\n"s);
    }

    void aMisspeltNamespaceFailsItsTest()
    {
        HostConfig config = cluster().host("typo");
        config.url += "x";
        SP_CONTAINS(errorText(desk->fleet().test(config, {})), "no namespace");
    }

    void aWalkFromTheRootLeavesTheKernelsFoldersOut()
    {
        std::vector<std::string> missed;
        TreeVisitor visitor{.visit = [](const auto &...) { return Result<void>(); }};
        visitor.missed = [&missed](const std::string &file, const Error &) { missed.push_back(file); };
        SP_MUST(SP_MUST(desk->create("kubernetes"))->walk("/", visitor, {}));
        SP_CONTAINS(joined(missed, " "), "dev proc");
    }

    void aCommandWhosePodGoesIsNoSuccess()
    {
        const auto session = SP_MUST(desk->create("kubernetes", {.name = "a"}));
        const auto deletePod = [this](std::string_view) {
            return cluster().kubectl("delete pod a --grace-period=1 --wait=false").map([](const std::string &) {});
        };
        const Result<CommandOutcome> outcome =
            session->run({.argv = {"sh", "-c", "echo; sleep 999"}, .output = deletePod}, {});
        QVERIFY(!outcome || outcome->exitCode != 0);
    }

    void unreadInputNeverCostsTheExitStatus()
    {
        const auto session = SP_MUST(desk->create("kubernetes"));
        const Content plenty = Content::of(std::string(8 * mebibyte, 'x'));
        for (int round = 0; round < 15; ++round) {
            std::string errors;
            const Command command{.argv = {"sh", "-c", "printf 'said\\001' >&2; exit 3"},
                                  .timeout = 60s,
                                  .input = plenty.source(),
                                  .errorOutput = collectInto(errors, kibibyte)};
            QCOMPARE(SP_MUST(session->run(command, {})).exitCode, 3);
            QCOMPARE(errors, "said\1"s);
        }
    }

    void verifyDoesNotClaimAPolicyThatIsNotEnforced()
    {
        const auto session = SP_MUST(desk->create("kubernetes", {.name = "a"}));
        QProcess verify;
        verify.setProcessEnvironment(desk->processEnvironment());
        verify.start(QCoreApplication::applicationDirPath() + "/sandpiperctl", {"verify", "kubernetes/a"});
        QVERIFY(verify.waitForFinished(180'000));
        SP_CONTAINS(verify.readAllStandardOutput().toStdString(), "does not enforce its NetworkPolicy");
        QCOMPARE(SP_MUST(cluster().kubectl("get pods -o name")), "pod/a\n"s);
    }

    void aWatchHealsWhenItsServerComesBack()
    {
        SecondApiServer server;
        const std::shared_ptr<HostHandle> host = SP_MUST(logInAs(administrator(), "server: '" + server.url() + "'"));
        SP_MUST(desk->fleet().saveHost(cluster().host("other"), {}, {}));
        const std::string unscheduled = "nodeSelector: {no: such}";
        SP_MUST(cluster().addPod("before", {}, {}, unscheduled));
        QTRY_VERIFY_WITH_TIMEOUT(host->probe({}).has_value(), 120'000);
        Onlooker onlooker(desk->fleet());
        SP_EVENTUALLY(onlooker.isLive("kubernetes") && onlooker.isLive("other"));

        server.kill();
        SP_EVENTUALLY(!onlooker.isLive("kubernetes"));
        QVERIFY(onlooker.isLive("other"));
        SP_MUST(desk->fleet().removeHost("other", {}));
        SP_MUST(cluster().kubectl("delete pod before"));
        SP_MUST(cluster().addPod("meanwhile", {}, {}, unscheduled));
        server.start();
        QTRY_VERIFY_WITH_TIMEOUT(onlooker.isLive("kubernetes"), 120'000);
        SP_EVENTUALLY(onlooker.row("before").info.id.empty() && !onlooker.row("meanwhile").info.id.empty());
    }
};

SP_REGISTER_TEST(ClusterPodsTest)

} // namespace sandpiper::test

#include "cluster_pods_test.moc"
