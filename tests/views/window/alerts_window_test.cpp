#include "core/base/units.h"
#include "tests/views/window/driver.h"
#include "tests/views/window/private_desktop.h"

#include <QApplication>

namespace sandpiper::test {

class AlertsWindowTest : public QObject
{
    Q_OBJECT

private Q_SLOTS:
    void aFullPoolReachesTheCardTheDesktopAndTheWatcher()
    {
        Desk desk;
        SP_SKIP_IF(PrivateDesktop::whyUnavailable(desk));
        SP_SKIP_IF(desk.addHost("sandboxd-own", {{"MAX_SESSIONS", "1"}}));
        PrivateDesktop desktop;
        QVERIFY(desktop.start(desk));
        QProcess watcher;
        watcher.setProcessEnvironment(desk.processEnvironment());
        watcher.start(QCoreApplication::applicationDirPath() + "/sandpiperctl", {"watch", "--json"});
        Driver driver(desk);
        desk.service().open("only");

        SP_SHOWS(desktop.shown, "Pool nearly full: sandboxd-own has 1 of its 1 sessions");
        QVERIFY(driver.clickTab("sessionTabs", "Needs attention 1"));
        SP_SHOWS(driver.text("hostAlerts"), "sandboxd-own has 1 of its 1 sessions");
        QVERIFY(driver.click("hostAlertsAction"));
        SP_EVENTUALLY(driver.find("alerts"));
        SP_EVENTUALLY(watcher.canReadLine());
        SP_CONTAINS(watcher.readLine().toStdString(), json("'kind':'pool-nearly-full'"));
        watcher.terminate();
        QVERIFY(watcher.waitForFinished(waitTimeout));
    }

    void settingsAreCheckedConfirmedAndSaved()
    {
        Desk desk;
        Driver driver(desk);
        QTest::keyClick(&driver.window(), Qt::Key_Comma, Qt::ControlModifier);
        QVERIFY(driver.click("host-lost"));
        QVERIFY(driver.replaceText("retention", "2 days"));
        QVERIFY(driver.click("submit"));
        SP_SHOWS(driver.text("outcome"), "7 days or more");
        QVERIFY(driver.replaceText("retention", "30"));
        QVERIFY(driver.click("submit"));
        QVERIFY(driver.click("confirm"));
        const Preferences expected{0, {Alert::HostLost}, std::chrono::days(30)};
        SP_EVENTUALLY(loadPreferences(desk.fleet().folders().settings) == expected);
    }
};

SP_REGISTER_TEST(AlertsWindowTest)

} // namespace sandpiper::test

#include "alerts_window_test.moc"
