#include "core/backends/kubernetes/cluster_host.h"
#include "tests/core/backends/cluster_fixture.h"
#include "tests/support/fault_proxy.h"
#include "tests/support/front_door.h"

namespace sandpiper::test {

/// The real cluster behind a door, which answers in its place with what it cannot be made to say.
class ClusterWatchTest : public ClusterFixture
{
    Q_OBJECT

    /// The door is the kubeconfig's proxy.
    [[nodiscard]] Result<std::shared_ptr<HostHandle>> useDoor()
    {
        m_door.emplace(cluster().servePlainly());
        return logInAs({}, "server: 'http://cluster.invalid', proxy-url: '" + m_door->url() + "'");
    }

    [[nodiscard]] size_t listCount() const { return m_door->requests("/pods?limit=500").size(); }

    const std::string m_unscheduled = "schedulerName: none";
    std::optional<FrontDoor> m_door;

private Q_SLOTS:
    void listsEveryPage()
    {
        SP_MUST(cluster().addIdlePods(0, 510));
        QCOMPARE(SP_MUST(SP_MUST(useDoor())->list({})).size(), 510U);
        QCOMPARE(listCount(), 2U);
    }

    void aWatchThatEndsGoesOnFromWhereItWas()
    {
        SP_MUST(cluster().addPod("going", {}, {}, m_unscheduled));
        SP_MUST(useDoor());
        m_door->answer("/pods?watch=true", FrontDoor::reply(200, ""));
        const Onlooker onlooker(desk->fleet());
        SP_EVENTUALLY(!onlooker.row("going").info.id.empty() && m_door->requests("/pods?watch=true").size() > 1);
        SP_MUST(cluster().kubectl("delete pod going"));
        // Lists cannot be counted, since catching up with events makes one too. A new one would give a newer version.
        const size_t watches = m_door->requests("/pods?watch=true").size();
        SP_EVENTUALLY(m_door->requests("/pods?watch=true").size() > watches + 1);
        const std::vector<std::string> requests = m_door->requests("/pods?watch=true");
        QCOMPARE(split(requests.back(), '\r').front(), split(requests.front(), '\r').front());
        m_door->passEverything();
        SP_EVENTUALLY(onlooker.row("going").info.id.empty());
    }

    void aWatchThatAProxyCutsIsNoOutage()
    {
        FaultProxy proxy("http://127.0.0.1:" + std::to_string(cluster().servePlainly()));
        SP_MUST(logInAs({}, "server: 'http://cluster.invalid', proxy-url: 'http://127.0.0.1:"
                                + std::to_string(proxy.port()) + "'"));
        SP_MUST(cluster().addPod("first", {}, {}, m_unscheduled));
        const Onlooker onlooker(desk->fleet());
        SP_EVENTUALLY(!onlooker.row("first").info.id.empty());
        // By then the watches are open and quiet.
        QTest::qWait(2000);
        proxy.inject(Fault::None);
        SP_MUST(cluster().addPod("second", {}, {}, m_unscheduled));
        bool wasOffline = false;
        const auto seesSecond = [&] {
            wasOffline |= !onlooker.isLive("kubernetes");
            return !onlooker.row("second").info.id.empty();
        };
        SP_EVENTUALLY(seesSecond());
        QVERIFY(!wasOffline);
    }

    void aClusterWithoutAgentSandboxIsNotAskedForIt()
    {
        const std::shared_ptr<HostHandle> host = SP_MUST(useDoor());
        m_door->answer("/apis/agents.x-k8s.io/v1beta1", FrontDoor::reply(404, "{}"));
        SP_MUST(host->list({}));
        const Onlooker onlooker(desk->fleet());
        SP_EVENTUALLY(onlooker.isLive("kubernetes"));
        QCOMPARE(m_door->requests("/sandbox").size(), 0U);
    }

    void aWatchThatIsTooOldListsAgain_data()
    {
        QTest::addColumn<QByteArray>("answer");
        const std::string status = json("{'kind': 'Status', 'code': 410, 'reason': 'Expired', 'message': 'too old'}");
        QTest::newRow("as a status") << QByteArray::fromStdString(FrontDoor::reply(410, status));
        QTest::newRow("as an event") << QByteArray::fromStdString(
            FrontDoor::reply(200, json("{'type': 'ERROR', 'object': " + status + "}\n")));
    }

    void aWatchThatIsTooOldListsAgain()
    {
        QFETCH(QByteArray, answer);
        SP_MUST(cluster().addPod("going", {}, {}, m_unscheduled));
        SP_MUST(useDoor());
        m_door->answer("/pods?watch=true", answer.toStdString());
        const Onlooker onlooker(desk->fleet());
        SP_EVENTUALLY(!onlooker.row("going").info.id.empty());
        SP_MUST(cluster().kubectl("delete pod going"));
        SP_EVENTUALLY(onlooker.row("going").info.id.empty());
        QVERIFY(onlooker.isLive("kubernetes"));
    }

    void goesOnFromABookmark()
    {
        SP_MUST(useDoor());
        const std::string bookmark =
            json("{'type': 'BOOKMARK', 'object': {'metadata': {'resourceVersion': '987654321'}}}\n");
        m_door->answer("/pods?watch=true", FrontDoor::reply(200, bookmark));
        const Onlooker onlooker(desk->fleet());
        SP_EVENTUALLY(!m_door->requests("resourceVersion=987654321").empty());
    }

    void putsEvictionsAndMemoryKillsInWords()
    {
        const auto endAs = [this](const std::string &name, const std::string &status) -> Result<SessionInfo> {
            SP_TRY(cluster().addPod(name, {}, {}, m_unscheduled));
            SP_TRY(cluster().kubectl("patch pod " + name + " --subresource=status --type=merge --patch-file=/dev/stdin",
                                     json("{'status': {'phase': 'Failed', " + status + "}}")));
            return SP_TRY(desk->reopen({.host = "kubernetes", .id = name}))->info();
        };
        QCOMPARE(SP_MUST(endAs("a", "'reason': 'Evicted', 'message': 'low on disk'")).trouble, "evicted"s);
        const SessionInfo killed = SP_MUST(endAs("b", "'containerStatuses': [{'name': 'main', 'image': 'x', 'state': "
                                                      "{'terminated': {'exitCode': 137, 'reason': 'OOMKilled'}}}]"));
        QCOMPARE(killed.exitReason(), "Out of memory"s);
    }

    void prefersTheMetricsApiAndOtherwiseSaysUnknown()
    {
        const SessionInfo pod = SP_MUST(desk->create("kubernetes"))->info();
        const auto session = SP_MUST(SP_MUST(useDoor())->open(pod));
        m_door->answer("metrics.k8s.io",
                       FrontDoor::reply(200, json("{'containers': [{'name': 'sandbox', 'usage': {'cpu': '250000000n', "
                                                  "'memory': '2048Ki'}}]}")));
        const Usage usage = SP_MUST(session->usage({}));
        QCOMPARE(usage.memoryBytes, 2 * mebibyte);
        QCOMPARE(std::lround(usage.cpuPercent.value()), 25);

        m_door->passEverything();
        m_door->answer("/proxy/stats", FrontDoor::reply(403, "{}"));
        QVERIFY(!session->usage({}));
    }

    void eachContextIsOffered()
    {
        writeFile(desk->scratch("config"), "contexts: [{name: 'arn:aws:eks:x:1:cluster/prod'}, {name: kind-dev}]");
        std::vector<std::string> offered;
        for (const FoundHost &host :
             kubernetes::kubernetesContexts(Environment({{"KUBECONFIG", desk->scratch("config")}})))
            offered.push_back(host.config.name + " " + host.config.url);
        QCOMPARE(joined(offered, ", "), "prod k8s://arn:aws:eks:x:1:cluster/prod, kind-dev k8s://kind-dev"s);
    }
};

SP_REGISTER_TEST(ClusterWatchTest)

} // namespace sandpiper::test

#include "cluster_watch_test.moc"
