#include "tests/support/checks.h"
#include "tests/views/window/driver.h"
#include "views/hosts/question_dialog.h"

#include <QPlainTextEdit>

namespace sandpiper::test {

/// A cluster's sandboxes, in the real window.
class ClusterWindowTest : public QObject
{
    Q_OBJECT

private Q_SLOTS:
    void aSuspendedSandboxIsReadThroughAHelperPod_data()
    {
        QTest::addColumn<bool>("isInChanges");
        QTest::newRow("Files") << false;
        QTest::newRow("Changes") << true;
    }

    void aSuspendedSandboxIsReadThroughAHelperPod()
    {
        QFETCH(bool, isInChanges);
        Desk desk;
        SP_SKIP_IF(desk.addHost("kubernetes"));
        desk.cluster().startSandboxController();
        SP_MUST(desk.cluster().addSandbox("agent", "shutdownTime: '" + formatUtc(now() + 3h) + "'"));
        SP_EVENTUALLY(desk.cluster().kubectl("exec agent -- touch /data/note.txt").has_value());
        SP_MUST(SP_MUST(desk.fleet().session("kubernetes/agent", {}))->change(Ability::Stop, {}));

        Driver driver(desk);
        SP_SHOWS(driver.row("sessions", "agent"), "◐ Suspended");
        QVERIFY(driver.openRow("sessions", "agent"));
        QVERIFY(driver.clickTab(isInChanges ? SessionPage::Changes : SessionPage::Files));
        SP_SHOWS(driver.text(isInChanges ? "changesPane" : "filesPane"), "can mount it read-only");
        QVERIFY(driver.click(isInChanges ? "changesPaneAction" : "filesPaneAction"));
        SP_SHOWS(driver.text(isInChanges ? "changes" : "files"), "note.txt");
        SP_SHOWS(driver.text(isInChanges ? "changesSource" : "filesSource"), "Only /data is kept");
        SP_CONTAINS(SP_MUST(desk.cluster().kubectl("get pods -o name")), "agent-volume-reader");
    }

    void aFolderThatWasOpenComesBackThroughTheHelperPod()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("kubernetes"));
        desk.cluster().startSandboxController();
        SP_MUST(desk.cluster().addSandbox("agent"));
        SP_EVENTUALLY(desk.cluster().kubectl("exec agent -- touch /data/seen.txt").has_value());

        Driver driver(desk);
        SP_SHOWS(driver.row("sessions", "agent").toLower(), "running");
        QVERIFY(driver.openRow("sessions", "agent"));
        QVERIFY(driver.clickTab(SessionPage::Files));
        SP_SHOWS(driver.text("files"), "seen.txt");
        SP_MUST(desk.cluster().kubectl("exec agent -- touch /data/later.txt"));
        SP_MUST(SP_MUST(desk.fleet().session("kubernetes/agent", {}))->change(Ability::Stop, {}));
        SP_SHOWS(driver.text("filesPane"), "can mount it read-only");
        QVERIFY(driver.click("filesPaneAction"));
        SP_SHOWS(driver.text("files"), "later.txt");
    }

    void aLongLoginAddressIsShownWhole()
    {
        const std::string words = "Visit https://login.example/?" + std::string(600, 'x') + " and enter AB-12";
        const QuestionDialog dialog({Question::Kind::Notice, "Log in", words}, nullptr);
        QCOMPARE(dialog.findChild<QPlainTextEdit *>("notice")->toPlainText().toStdString(), words);
    }
};

SP_REGISTER_TEST(ClusterWindowTest)

} // namespace sandpiper::test

#include "cluster_window_test.moc"
