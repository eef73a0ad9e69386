#include "tests/support/checks.h"
#include "tests/views/window/driver.h"

namespace sandpiper::test {

/// A cluster's sandboxes, in the real window.
class ClusterWindowTest : public QObject
{
    Q_OBJECT

private Q_SLOTS:
    void aSuspendedSandboxIsReadThroughAHelperPod()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("kubernetes"));
        desk.cluster().startSandboxController();
        SP_MUST(desk.cluster().addSandbox("agent", "shutdownTime: '" + formatUtc(now() + 3h) + "'"));
        SP_EVENTUALLY(desk.cluster().kubectl("exec agent -- touch /data/note.txt").has_value());
        SP_MUST(SP_MUST(desk.fleet().session("kubernetes/agent", {}))->change(Ability::Stop, {}));

        Driver driver(desk);
        SP_SHOWS(driver.row("sessions", "agent").toLower(), "suspended");
        QVERIFY(driver.openRow("sessions", "agent") && driver.clickTab(SessionPage::Files));
        QVERIFY(driver.click("filesPaneAction"));
        SP_SHOWS(driver.text("files"), "note.txt");
        SP_CONTAINS(SP_MUST(desk.cluster().kubectl("get pods -o name")), "agent-volume-reader");
    }
};

SP_REGISTER_TEST(ClusterWindowTest)

} // namespace sandpiper::test

#include "cluster_window_test.moc"
