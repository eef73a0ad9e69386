#include "tests/core/backends/cluster_fixture.h"

namespace sandpiper::test {

/// The real cluster, with a stand-in for agent-sandbox's controller. Sandpiper has only the Role in the manual.
class AgentSandboxTest : public ClusterFixture
{
    Q_OBJECT

    [[nodiscard]] Result<std::shared_ptr<HostHandle>> start()
    {
        cluster().startSandboxController();
        std::shared_ptr<HostHandle> host =
            SP_TRY(logInAs("token: " + SP_TRY(cluster().tokenFor("operator", roleInTheManual()))));
        std::ignore = QTest::qWaitFor([&host] { return host->probe({}).has_value(); }, waitTimeout);
        return host;
    }

private Q_SLOTS:
    void aSandboxIsOneSessionFromPodToPod()
    {
        const std::shared_ptr<HostHandle> host = SP_MUST(start());
        const Onlooker onlooker(desk->fleet());
        SP_MUST(cluster().addSandbox("agent"));
        SP_EVENTUALLY(onlooker.row("agent").info.state == SessionState::Running);
        const SessionInfo first = onlooker.row("agent").info;
        QCOMPARE(first.tool + " " + first.workDir, "agent-sandbox /data"s);
        const auto present = [&host] { return host->find("agent", {}).value(); };
        SP_MUST(shell(*present(), "echo kept >note"));

        SP_MUST(present()->change(Ability::Stop, {}));
        SP_CONTAINS(SP_MUST(cluster().kubectl("get sandbox agent -o yaml")), "operatingMode: Suspended");
        SP_EVENTUALLY(onlooker.row("agent").info.stateInWords() == "suspended");
        QVERIFY(onlooker.row("agent").isAsleep());
        QCOMPARE(SP_MUST(host->list({})).at(0).id, first.id);
        QCOMPARE(SP_MUST(present()->details({})).mounts.at(0).source, "data-agent"s);
        SP_MUST(present()->mountVolume({}));
        SP_EVENTUALLY(onlooker.row("agent").info.abilities.has(Ability::StoredFiles));
        QCOMPARE(SP_MUST(contentsOf(*present(), "/data/note")), "kept\n"s);

        SP_MUST(present()->change(Ability::Start, {}));
        QCOMPARE(present()->info().id, first.id);
        QCOMPARE(SP_MUST(shell(*present(), "cat note")), "kept\n"s);
        SP_MUST(present()->change(Ability::Remove, {}));
        QCOMPARE(SP_MUST(cluster().kubectl("get pods,sandboxes -o name")), ""s);
        SP_EVENTUALLY(onlooker.row("agent").info.id.empty());
        QCOMPARE(std::ranges::count(desk->activity(first), removedSummary, &ActivityEvent::summary), 1);
        QCOMPARE(onlooker.host("kubernetes").note, ""s);
    }

    void suspendingSaysWhenTheWorkWouldBeLost()
    {
        const std::shared_ptr<HostHandle> host = SP_MUST(start());
        SP_MUST(cluster().addSandbox("agent", "operatingMode: Suspended"));
        const auto consequence = [&host] {
            return host->find("agent", {}).value()->info().traits->action(Ability::Stop).consequence;
        };
        QVERIFY(!contains(consequence(), "not on a volume"));
        SP_MUST(
            cluster().kubectl("patch sandbox agent --type=json --patch-file=/dev/stdin",
                              "[{op: add, path: /spec/podTemplate/spec/containers/0/workingDir, value: /database}]"));
        SP_CONTAINS(consequence(), "The work directory, /database, is not on a volume.");
    }

    void expiryShowsAndCannotBeUndoneByResuming()
    {
        const std::shared_ptr<HostHandle> host = SP_MUST(start());
        SP_MUST(cluster().addSandbox("later", "shutdownTime: '2200-01-01T00:00:00Z'"));
        SP_MUST(cluster().addSandbox("over", "shutdownTime: '2001-01-01T00:00:00Z'"));
        const Onlooker onlooker(desk->fleet());
        SP_EVENTUALLY(onlooker.row("over").info.stateInWords() == "expired"
                      && onlooker.row("later").info.state == SessionState::Running);
        QCOMPARE(SP_MUST(host->find("later", {}))->info().idleTimer.endsAt, parseTimestamp("2200-01-01T00:00:00Z"));
        SP_CONTAINS(errorText(SP_MUST(host->find("over", {}))->change(Ability::Start, {})), "has expired");

        const SessionInfo over = onlooker.row("over").info;
        SP_MUST(cluster().kubectl("annotate sandbox over agents.x-k8s.io/pod-name=adopted"));
        SP_EVENTUALLY(onlooker.row("adopted").info.id == over.id);
        SP_MUST(SP_MUST(host->find("adopted", {}))->change(Ability::Remove, {}));
        SP_EVENTUALLY((onlooker.row("adopted").info.id + onlooker.row("over").info.id).empty());
    }

    void aSpareIsAnAgentOnlyOnceItIsClaimed()
    {
        const std::shared_ptr<HostHandle> host = SP_MUST(start());
        const auto add = [this](const std::string &kind, const std::string &spec) {
            return cluster().apply("{apiVersion: extensions.agents.x-k8s.io/v1beta1, kind: " + kind
                                   + ", metadata: {name: py}, spec: {" + spec + "}}");
        };
        SP_MUST(add("SandboxTemplate", "podTemplate: {spec: {terminationGracePeriodSeconds: 1, containers: [{name: "
                                       "main, command: [sleep, '999'], image: '"
                                           + testImage() + "'}]}}"));
        SP_MUST(add("SandboxWarmPool", "replicas: 1, sandboxTemplateRef: {name: py}"));
        const Onlooker onlooker(desk->fleet());
        SP_EVENTUALLY(onlooker.host("kubernetes").note == "The warm pool py has 1 of 1 spares ready.");
        const std::string name = SP_MUST(host->list({})).at(0).name;
        SP_EVENTUALLY(onlooker.row(name).info.state == SessionState::Running);
        QCOMPARE(onlooker.row(name).info.tool + onlooker.row(name).info.stage, "warm spare"s);

        SP_MUST(add("SandboxClaim", "warmPoolRef: {name: py}, lifecycle: {shutdownTime: '2200-01-01T00:00:00Z'}"));
        SP_EVENTUALLY(onlooker.row(name).info.idleTimer.endsAt.has_value());
        SP_EVENTUALLY(onlooker.row(name).info.tool + onlooker.row(name).info.stage == "agent-sandbox");
        SP_MUST(SP_MUST(host->find(name, {}))->change(Ability::Remove, {}));
        QCOMPARE(SP_MUST(cluster().kubectl("get sandboxclaims -o name")), ""s);

        SP_MUST(cluster().kubectl("delete sandboxwarmpool py"));
        SP_EVENTUALLY(onlooker.host("kubernetes").note.empty());
    }

    void aRoleWithoutSandboxesNeverDeletesOnlyThePod()
    {
        cluster().startSandboxController();
        SP_MUST(cluster().addSandbox("agent"));
        const std::shared_ptr<HostHandle> host = SP_MUST(
            logInAs("token: "
                    + SP_MUST(cluster().tokenFor(
                        "narrow", "- {apiGroups: [''], resources: [pods, persistentvolumeclaims], verbs: ['*']}"))));
        SP_EVENTUALLY(host->find("agent", {}).has_value());
        SP_CONTAINS(errorText(SP_MUST(host->find("agent", {}))->change(Ability::Remove, {})), "get sandboxes");
        SP_MUST(host->list({}));
        SP_CONTAINS(host->note(), "list sandboxes");
    }
};

SP_REGISTER_TEST(AgentSandboxTest)

} // namespace sandpiper::test

#include "agent_sandbox_test.moc"
