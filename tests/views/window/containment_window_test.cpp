#include "core/base/system/disk.h"
#include "tests/support/outsider.h"
#include "tests/views/window/driver.h"

#include <QComboBox>
#include <QTabBar>

namespace sandpiper::test {

/// Making a sandbox that holds, and seeing whether one does, in the real window.
class ContainmentWindowTest : public QObject
{
    Q_OBJECT

private Q_SLOTS:
    void aProfileIsCopiedEditedAndUsed()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("local"));
        Driver driver(desk);
        QVERIFY(driver.clickRow("sidebar", "Policy"));
        auto *tabs = driver.find<QTabBar>("policyTabs");
        QTest::mouseClick(tabs, Qt::LeftButton, {}, tabs->tabRect(3).center());
        QVERIFY(driver.clickRow("profiles", "locked-down"));
        QVERIFY(driver.click("copyProfile"));
        QVERIFY(driver.replaceText("name", "mine"));
        QVERIFY(driver.click("submit"));
        SP_SHOWS(driver.text("profiles"), "mine");
        QVERIFY(driver.replaceText("memory", "lots"));
        SP_SHOWS(driver.text("profileStanding"), "Memory:");
        QVERIFY(driver.clickRow("profiles", "standard"));
        QVERIFY(driver.clickRow("profiles", "mine | not saved"));
        QCOMPARE(driver.text("memory"), "lots");
        QVERIFY(driver.replaceText("memory", "300m"));
        QVERIFY(driver.replaceText("environment", "GREETING=hello"));
        QVERIFY(driver.click("saveProfile"));
        SP_EVENTUALLY(desk.fleet().profiles().load("mine").value().limits.memory == 300 * mebibyte);

        QVERIFY(driver.clickRow("sidebar", "Sessions"));
        QVERIFY(driver.click("newSandbox"));
        SP_SHOWS(driver.text("profile"), "standard");
        QTest::keyClick(driver.find("profile"), Qt::Key_End);
        SP_SHOWS(driver.text("weaknesses"), "not as 1000:1000");
        QVERIFY(driver.click("submit"));
        QVERIFY(driver.typeInTerminal("echo $GREETING$GREETING"));
        SP_SHOWS(driver.text("terminal"), "hellohello");
    }

    void aHostsSandboxesAreVerifiedInTurn()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("local"));
        SP_MUST(desk.create("local", {.name = "first"}));
        SP_MUST(desk.create("local", {.name = "second"}));
        Driver driver(desk);
        QVERIFY(driver.clickRow("sidebar", "This computer") && driver.clickRow("sessions", "first"));
        SP_SHOWS(driver.text("sessions"), "second");
        QVERIFY(driver.click("hostTools") && Driver::chooseInMenu("Verify its sandboxes"));
        SP_SHOWS(driver.text("hostVerdict"), "0 of 2 pass");
        SP_SHOWS(driver.row("verified", "second"), "limit-cpu");
        QVERIFY(driver.openRow("verified", "second"));
        SP_SHOWS(driver.text("findings"), "Set “cpus” in its profile");
    }

    void aDangerousContainerIsMarkedLimitedAndMeasured()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("docker"));
        Outsider outsider("docker");
        const std::string name = uniqueName();
        SP_MUST(outsider.start(
            name, json("{'Labels': {'sandpiper.sandbox': '1'}, 'HostConfig': {'CapAdd': ['SYS_PTRACE']}}")));
        Driver driver(desk);
        QVERIFY(driver.openRow("sessions", ("▲ " + name).c_str()));
        SP_SHOWS(driver.text("isolation"), "not contained");
        QVERIFY(driver.find("no-memory-limit"));

        QVERIFY(driver.click("changeLimits"));
        QVERIFY(driver.replaceText("memory", "32m"));
        QTest::keyClick(driver.find("cancel"), Qt::Key_Return);
        QVERIFY(!driver.find("memory"));

        QVERIFY(driver.click("changeLimits"));
        QVERIFY(driver.replaceText("memory", "64m"));
        QVERIFY(driver.click("submit"));
        SP_SHOWS(driver.text("outcome"), "now reports 64 MiB");
        QVERIFY(!driver.find("memory")->isEnabled());
        QVERIFY(driver.click("cancel"));
        SP_EVENTUALLY(!driver.find("no-memory-limit"));

        QVERIFY(driver.click("verify"));
        SP_SHOWS(driver.row("findings", "not-root"), "Fails");
        SP_SHOWS(driver.row("findings", "limit-memory"), "was killed");
        QVERIFY(driver.click("saveReport"));
        QVERIFY(driver.chooseFile(desk.scratch("report.json")));
        SP_SHOWS(driver.text("saved"), "Saved");
        SP_CONTAINS(SP_MUST(readFile(desk.scratch("report.json"), mebibyte)), json("'outcome': 'fail'"));
    }
};

SP_REGISTER_TEST(ContainmentWindowTest)

} // namespace sandpiper::test

#include "containment_window_test.moc"
