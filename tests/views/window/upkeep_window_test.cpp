#include "tests/support/outsider.h"
#include "tests/views/window/driver.h"

#include <QComboBox>

namespace sandpiper::test {

/// Runtimes, background commands and cleaning up, in the real window.
class UpkeepWindowTest : public QObject
{
    Q_OBJECT

private Q_SLOTS:
    void aRuntimeIsWrittenStoppedAndBuilt()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("docker"));
        SP_SKIP_IF(whyNoImagesToMake());
        const QString name = uniqueName().c_str();
        Outsider outsider("docker");
        Driver driver(desk);
        QVERIFY(driver.clickRow("sidebar", "docker"));
        QVERIFY(driver.click("hostTools"));
        QVERIFY(driver.chooseInMenu("Runtimes…"));
        SP_SHOWS(driver.row("runtimes", "node-react"), "node:20-slim");
        QVERIFY(driver.click("newRuntime"));
        QVERIFY(driver.replaceText("name", name));
        QVERIFY(driver.replaceText("base", baseImage().c_str()));
        QVERIFY(driver.replaceText("system", "slow;"));
        QVERIFY(driver.click("submit"));
        SP_SHOWS(driver.text("outcome"), "“slow;” is not");
        QVERIFY(driver.replaceText("system", "slow"));
        QVERIFY(driver.click("submit"));
        SP_SHOWS(driver.row("runtimes", name), "Not yet");

        QVERIFY(driver.click("prepare"));
        SP_SHOWS(driver.text("imageStep"), "Taking my time");
        QVERIFY(driver.click("stop"));
        QVERIFY(driver.click("editRuntime"));
        QVERIFY(driver.replaceText("system", "git"));
        QVERIFY(driver.click("submit"));
        SP_SHOWS(driver.row("runtimes", name), "| git");
        QVERIFY(driver.click("prepare"));
        SP_SHOWS(driver.row("runtimes", name), "Ready");
        for (const std::string &image : SP_MUST(SP_MUST(desk.fleet().host("docker"))->images({}))) {
            if (contains(image, name.toStdString()))
                outsider.adoptImage(image);
        }
    }

    void aMissingImageIsPulledWhenAsked()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("docker"));
        SP_SKIP_IF(whyNoImagesToMake());
        const std::string image = SP_MUST(publishImage());
        const std::string name = uniqueName();
        Outsider outsider("docker");
        outsider.adoptImage(image);
        const auto remove = qScopeGuard([&] { outsider.remove(name); });
        Driver driver(desk);
        QVERIFY(driver.clickRow("sidebar", "docker"));
        SP_EVENTUALLY(driver.text("sidebar").contains(QRegularExpression("docker.*\\d")));
        QVERIFY(driver.click("newSandbox"));
        QVERIFY(driver.replaceText("name", name.c_str()));
        QVERIFY(driver.replaceText("image", image.c_str()));
        QTest::keyClick(driver.find("network"), Qt::Key_Down);
        QVERIFY(driver.replaceText("allowlist", "listed.test, *.wide.test"));
        QVERIFY(driver.click("submit"));
        QVERIFY(driver.click("pullAndCreate"));
        QVERIFY(driver.typeInTerminal("wget -qO- http://other.test/"));
        SP_SHOWS(driver.text("terminal"), "403");
        QVERIFY(driver.clickTab(SessionPage::Activity));
        SP_SHOWS(driver.row("activity", "Connect to other.test:80"), "refused");
    }

    void aBackgroundCommandIsFollowedAndKilled()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("local"));
        const QString name = SP_MUST(desk.create("local"))->info().name.c_str();
        Driver driver(desk);
        QVERIFY(driver.openRow("sessions", name));
        QVERIFY(driver.clickTab(SessionPage::Terminal));
        QVERIFY(driver.click("more"));
        QVERIFY(driver.chooseInMenu("&Background commands…"));
        QVERIFY(driver.replaceText("jobCommand", "echo one; sleep 1; echo two; sleep 500"));
        QVERIFY(driver.click("startJob"));
        SP_SHOWS(driver.text("jobOutput"), "one\ntwo");
        QVERIFY(driver.click("killJob"));
        SP_SHOWS(driver.row("jobs", "sleep 500"), "killed");
    }

    void onlyTheSelectedLeftoverIsRemoved()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("local"));
        for (const char *name : {"unwanted", "kept"})
            SP_MUST(SP_MUST(desk.create("local", {.name = name}))->change(Ability::Stop, {}));
        Driver driver(desk);
        QVERIFY(driver.clickRow("sidebar", "This computer"));
        QVERIFY(driver.click("hostTools"));
        QVERIFY(driver.chooseInMenu("Clean up…"));
        SP_EVENTUALLY(driver.find("stoppedFor"));
        QTest::keyClick(driver.find("stoppedFor"), Qt::Key_End);
        SP_SHOWS(driver.text("leftovers"), "kept");
        QVERIFY(!driver.find("removeLeftovers")->isEnabled());
        QVERIFY(driver.click("selectAll"));
        SP_SHOWS(driver.text("tally"), "2 leftovers");
        QVERIFY(driver.clickRow("leftovers", "unwanted"));
        QVERIFY(driver.click("removeLeftovers"));
        QVERIFY(driver.click("confirm"));
        SP_SHOWS(driver.text("outcome"), "Removed 1 leftover");
        const std::vector<SessionInfo> left = SP_MUST(SP_MUST(desk.fleet().host("local"))->list({}));
        QCOMPARE(left.size(), 1U);
        QCOMPARE(left.front().name, "kept"s);
    }
};

SP_REGISTER_TEST(UpkeepWindowTest)

} // namespace sandpiper::test

#include "upkeep_window_test.moc"
