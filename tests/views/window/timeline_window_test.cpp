#include "core/recorder/recorder_process.h"
#include "core/store/preferences.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"
#include "tests/views/window/driver.h"
#include "tests/views/window/private_desktop.h"

#include <QAbstractButton>

namespace sandpiper::test {

/// The timeline and the recorder's settings in the real window, with the real recorder.
class TimelineWindowTest : public QObject
{
    Q_OBJECT

    static Result<RecorderStatus> startRecorder(const Desk &desk)
    {
        const RecorderProcess recorder(desk.environment());
        return recorder.start({}).and_then([&](bool) { return recorder.awaitStart({}); });
    }

private Q_SLOTS:
    void aCommandUnfoldsShowsItsChangesAndIsUndone()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("local"));
        SP_MUST(startRecorder(desk));
        const auto session = SP_MUST(desk.create("local", {.name = "work"}));
        Driver driver(desk);
        SP_SHOWS(driver.text("recording"), "also when this window is closed");
        QVERIFY(driver.openRow("sessions", "work") && driver.clickTab(SessionPage::Activity));

        SP_MUST(shell(*session, "echo first >note"));
        SP_SHOWS(driver.row("activity", "echo first"), "| 1 file |");
        QVERIFY(!shell(*session, "echo second >note; sh -c '/bin/echo \"<b>deep</b>\"; exit 5'; exit 2"));
        SP_SHOWS(driver.row("activity", "echo second"), "| 1 file | exit 2 |");

        QVERIFY(driver.clickRow("activity", "echo second"));
        SP_SHOWS(driver.text("changedFile"), "note");
        SP_SHOWS(driver.text("diff"), "first\nsecond");
        QVERIFY(driver.click("showOutput"));
        SP_SHOWS(driver.text("activityDetails"), "It printed last:\n<b>deep</b>");
        QTest::keyClick(driver.find("activity"), Qt::Key_Right);
        SP_SHOWS(driver.text("activity"), "| exit 5 |");
        QTest::keyClick(driver.find("activity"), Qt::Key_Down);
        QTest::keyClick(driver.find("activity"), Qt::Key_Right);
        SP_SHOWS(driver.text("activity"), "| /bin/echo '<b>deep</b>' |");

        QVERIFY(driver.click("onlyFailures"));
        SP_EVENTUALLY(!driver.text("activity").contains("echo first"));
        QVERIFY(driver.clickRow("activity", "echo second") && driver.click("restoreBefore"));
        SP_SHOWS(driver.text("steps"), "note | Put back");
        QVERIFY(driver.click("submit"));
        SP_EVENTUALLY(contentsOf(*session, "/workspace/note") == "first\n");
        SP_EVENTUALLY(driver.find("undo"));
        QVERIFY(driver.click("cancel"));

        QVERIFY(driver.clickTab(SessionPage::Changes));
        SP_SHOWS(driver.text("causes"), "echo second");
        writeFile(session->info().workDirOnHost + "/edited", "by no command");
        SP_SHOWS(driver.text("changes"), "edited");

        SP_MUST(session->change(Ability::Remove, {}));
        QVERIFY(driver.clickRow("sidebar", "Activity"));
        SP_SHOWS(driver.text("activity"), "Removed");
        SP_EVENTUALLY(!driver.live().row(session->info().key()));
        QVERIFY(driver.openRow("activity", "echo first"));
        SP_EVENTUALLY(driver.find("allSessions") && driver.clickRow("activity", "echo second"));
        SP_SHOWS(driver.text("diff"), "first\nsecond");
        QVERIFY(!driver.find("restoreBefore"));
    }

    void settingsTurnItOff()
    {
        Desk desk;
        SP_MUST(startRecorder(desk));
        Driver driver(desk);
        QTest::keyClick(&driver.window(), Qt::Key_Comma, Qt::ControlModifier);
        SP_SHOWS(driver.text("budgetUse"), "They take");
        QVERIFY(driver.replaceText("diskBudget", "lots") && driver.click("submit"));
        SP_SHOWS(driver.text("outcome"), "16 MiB or more");
        QVERIFY(driver.replaceText("diskBudget", " 1.5 gb") && driver.click("records") && driver.click("submit"));
        SP_SHOWS(driver.text("recording"), "only while this window is open");
        const Preferences saved = SP_MUST(loadPreferences(desk.fleet().folders().settings));
        QVERIFY(!saved.recordsInBackground && saved.diskBudget == 1536 * mebibyte);
    }

    void theFirstQuitSaysThatItGoesOn()
    {
        Desk desk;
        SP_MUST(startRecorder(desk));
        Driver driver(desk);
        SP_SHOWS(driver.text("recording"), "also when this window is closed");
        QVERIFY(!driver.window().close());
        QVERIFY(driver.click("recordAtLogin"));
        QVERIFY(driver.find<QAbstractButton>("keepRecording")->isChecked());
        QVERIFY(driver.click("cancel"));
        QVERIFY(driver.window().isVisible() && !RecorderProcess(desk.environment()).startsAtLogin());
    }

    void itNotifiesOnlyWhileNoWindowIsOpen()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("local") + PrivateDesktop::whyUnavailable(desk));
        PrivateDesktop desktop;
        QVERIFY(desktop.start(desk));
        SP_EVENTUALLY(RecorderFolder(desk.fleet().folders().data).isWindowOpen());
        SP_MUST(startRecorder(desk));
        writeFile(desk.scratch("project/README"), "");
        const auto runAgent = [&desk](const QString &name) {
            QProcess process;
            process.setProcessEnvironment(desk.processEnvironment());
            process.start(QCoreApplication::applicationDirPath() + "/sandpiperctl",
                          {"run", "--name", name, "--project", desk.scratch("project").c_str(), "--", "false"});
            return process.waitForFinished(waitTimeout);
        };

        QVERIFY(runAgent("early"));
        SP_SHOWS(desktop.everShown, "has failed in local/early");
        QTest::qWait(2500);
        desktop.killWindow();
        QVERIFY(runAgent("late"));
        SP_SHOWS(desktop.everShown, "has failed in local/late");
        QCOMPARE(desktop.everShown.count("local/early"), 1);
    }
};

SP_REGISTER_TEST(TimelineWindowTest)

} // namespace sandpiper::test

#include "timeline_window_test.moc"
