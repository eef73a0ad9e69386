#include "core/base/system/disk.h"
#include "core/store/alert_log.h"
#include "tests/support/outsider.h"
#include "tests/support/review_desk.h"
#include "tests/views/window/driver.h"

#include <QApplication>

namespace sandpiper::test {

/// An operator's day, on a real sandboxd and its engine.
class OperatorWindowTest : public QObject
{
    Q_OBJECT

    static std::string addHosts(Desk &desk, const RealService::Settings &settings = {})
    {
        const std::string missing = desk.addHost("docker");
        return missing.empty() ? desk.addHost("sandboxd-run", settings) : missing;
    }

    static QString open(Desk &desk, const std::string &tenant, const std::string &script)
    {
        const std::string id = uniqueName();
        desk.service().open(id, tenant);
        desk.service().run(id, script);
        return id.c_str();
    }

    static bool control(Desk &desk, const QStringList &arguments)
    {
        QProcess process;
        process.setProcessEnvironment(desk.processEnvironment());
        process.start(QCoreApplication::applicationDirPath() + "/sandpiperctl", arguments);
        return process.waitForFinished(waitTimeout) && process.exitCode() == 0;
    }

    static QString figure(Driver &driver, const QString &name)
    {
        return driver.find(name) ? driver.find(name)->accessibleName() : QString();
    }

    static constexpr const char *spin = "sh -c 'while :; do :; done' spinner >/dev/null 2>&1 &";

private Q_SLOTS:
    void theMorningCheck()
    {
        Desk desk;
        SP_SKIP_IF(addHosts(desk));
        QVERIFY(control(desk, {"alerts", "thresholds", "--tenant", "acme", "cpu=20%", "cpu_for=1s"}));
        QVERIFY(control(desk, {"recorder", "start"}));
        const auto stopRecorder = qScopeGuard([&desk] { control(desk, {"recorder", "stop"}); });
        Journal &journal = desk.fleet().journal();
        SP_EVENTUALLY(journal.coverage("docker")->watchedNow && journal.coverage("sandboxd-run")->watchedNow);

        QVERIFY(control(desk, {"policy", "set", "sandboxd-run", "mem_limit=32m"}));
        const QString heavy =
            open(desk, "acme", "mkdir data; dd if=/dev/zero of=data/big bs=1024 count=4096; "s + spin);
        const QString dead = open(desk, "globex", "echo needle >note.txt");
        const QString quiet = open(desk, "initech", "true");
        desk.service().run(dead.toStdString(), "tail /dev/zero");
        const auto isRaised = [&journal](Alert::Kind kind) {
            return std::ranges::count(AlertLog(journal).list().value(), kind, &Alert::kind) > 0;
        };
        SP_EVENTUALLY(isRaised(Alert::OutOfMemory));
        SP_EVENTUALLY(isRaised(Alert::SustainedCpu));

        Driver driver(desk);
        SP_SHOWS(figure(driver, "summaryFailures"), " out of memory");
        SP_SHOWS(figure(driver, "summaryTenants"), "acme used most");
        SP_SHOWS(figure(driver, "summaryPolicy"), "Policy changed");
        SP_SHOWS(driver.row("sessions", heavy), "4 MiB");
        QCOMPARE(driver.text("sessions").split('\n').filter(quiet).size(), 1);
        QVERIFY(driver.clickTab("sessionTabs", "Needs attention"));
        SP_EVENTUALLY(driver.row("sessions", quiet).isEmpty() && !driver.row("sessions", dead).isEmpty());

        QVERIFY(driver.click("summaryFailures"));
        SP_SHOWS(driver.row("summaryRows", dead), "globex");
        QVERIFY(driver.click("summaryPolicy"));
        SP_SHOWS(driver.text("summaryRows"), "32 MiB");
        QVERIFY(driver.click("summaryTenants"));
        QVERIFY(driver.openRow("summaryRows", "acme"));
        SP_SHOWS(driver.text("usageTotals"), heavy);
        QVERIFY(!driver.text("usageTotals").contains(quiet));
        QVERIFY(driver.click("exportUsage"));
        QVERIFY(driver.chooseFile(desk.scratch("usage.csv")));
        SP_SHOWS(driver.text("usageReport"), "Saved");
        SP_CONTAINS(SP_MUST(readFile(desk.scratch("usage.csv"), mebibyte)),
                    json("'" + heavy.toStdString() + "','sandboxd-run','acme',"));

        QVERIFY(driver.clickRow("sidebar", "Alerts"));
        QVERIFY(driver.clickRow("alerts", heavy + " (tenant acme) has used 20%"));
        QVERIFY(driver.click("silence"));
        SP_SHOWS(driver.row("alerts", heavy), "Silenced");
        SP_SHOWS(driver.row("alerts", dead), "Open");

        QVERIFY(driver.clickRow("sidebar", "sandboxd-run") && driver.clickTab("sessionTabs", "All"));
        QVERIFY(driver.click("tableTools") && Driver::chooseInMenu("Group by tenant"));
        SP_SHOWS(driver.text("sessions").split('\n').filter("1 session").filter("acme").value(0), "4 MiB");
        QVERIFY(driver.click("tableTools") && Driver::chooseInMenu("Group by tenant"));
        QVERIFY(driver.openRow("sessions", heavy) && driver.clickTab(SessionPage::Files)
                && driver.click("folderSizes"));
        SP_SHOWS(driver.row("files", "data"), "4 MiB");

        QVERIFY(driver.clickRow("sidebar", "sandboxd-run"));
        QVERIFY(driver.clickRow("sessions", quiet));
        driver.window().activateWindow();
        QVERIFY(QTest::qWaitForWindowActive(&driver.window(), waitTimeout));
        Driver::press("Ctrl+A");
        Driver::press("G");
        QVERIFY(driver.replaceText("searchText", "needle"));
        QVERIFY(driver.click("startSearch"));
        SP_SHOWS(driver.text("outcome"), "Matches: 1. Searched 3 of 3 sessions.");
        QVERIFY(driver.openRow("fleetMatches", dead));
        SP_SHOWS(driver.text("preview"), "needle");
    }

    void theRunaway()
    {
        Desk desk;
        SP_SKIP_IF(addHosts(desk, {{"NETWORK_MODE", "bridge"}}));
        const QString runaway = open(desk, "acme", "echo loot >found.txt; sleep 705 >/dev/null 2>&1 & "s + spin);
        Driver driver(desk);
        QVERIFY(driver.clickRow("sidebar", "Alerts"));
        QVERIFY(driver.click("thresholds"));
        QVERIFY(driver.replaceText("cpu", "a lot"));
        QVERIFY(driver.click("submit"));
        SP_SHOWS(driver.text("outcome"), "a lot");
        QVERIFY(driver.replaceText("cpu", "20"));
        QVERIFY(driver.replaceText("cpu_for", "1s"));
        QVERIFY(driver.click("submit"));

        QVERIFY(driver.clickRow("sidebar", "Sessions"));
        SP_SHOWS(driver.row("sessions", runaway), "CPU");
        QVERIFY(driver.clickRow("sidebar", "Alerts"));
        QVERIFY(driver.openRow("alerts", runaway));
        QVERIFY(driver.clickRow("processes", "spinner"));
        QVERIFY(driver.click("endProcess"));
        QVERIFY(driver.click("confirm"));
        SP_SHOWS(driver.text("processReport"), "has ended");
        SP_EVENTUALLY(driver.row("processes", "spinner").isEmpty());
        QVERIFY(driver.clickRow("sidebar", "Alerts"));
        SP_SHOWS(driver.row("alerts", runaway), "Resolved");

        QVERIFY(driver.clickRow("sidebar", "Sessions"));
        QVERIFY(driver.clickRow("sessions", runaway));
        // Without a window manager, nothing gives the focus back after a dialog.
        driver.window().activateWindow();
        QVERIFY(QTest::qWaitForWindowActive(&driver.window(), waitTimeout));
        Driver::press("Q");
        SP_SHOWS(driver.row("steps", "Pause"), "delete");
        QVERIFY(driver.click("confirm"));
        SP_SHOWS(driver.text("outcome"), "It is quarantined");
        const std::string kept =
            SP_MUST(shellIn(desk.scratch("sandpiper/evidence"), "cd *; tar xzOf workspace.tar.gz; cat processes.tsv"));
        SP_CONTAINS(kept, "loot");
        SP_CONTAINS(kept, "sleep 705");
        QVERIFY(driver.click("cancel"));
        SP_SHOWS(driver.row("sessions", runaway), "Quarantined");

        const SessionInfo container = *driver.live().row({"sandboxd-run", runaway.toStdString()})->info.container.info;
        QCOMPARE(Outsider("docker").fact(container.id, "/NetworkSettings/Networks"), "{}"s);

        for (int command = 0; command < 2; ++command)
            desk.service().run(runaway.toStdString(), "true");
        SP_SHOWS(driver.row("sessions", runaway), "No longer cut");
    }

    void theDrift()
    {
        Desk desk;
        SP_SKIP_IF(addHosts(desk));
        Driver driver(desk);
        QVERIFY(driver.clickRow("sidebar", "Policy"));
        QVERIFY(driver.replaceText("pids_limit", "77"));
        QVERIFY(driver.click("apply"));
        SP_SHOWS(driver.text("policyOutcome"), "Applied");

        const auto restart = [&desk] {
            desk.service().stop();
            desk.service().start();
        };
        restart();
        SP_SHOWS(driver.text("drift"), "77");
        SP_EVENTUALLY(driver.text("pids_limit") != "77" && !driver.text("policyOutcome").contains("Applied"));
        QVERIFY(driver.click("applyAgain"));
        SP_EVENTUALLY(!driver.find("drift") && driver.text("pids_limit") == "77");
        QCOMPARE(desk.service().ask("GET", "/policy")["pids_limit"].toInt(), 77);

        restart();
        QVERIFY(driver.clickRow("sidebar", "Sessions"));
        QVERIFY(driver.clickTab("sessionTabs", "▲ Needs attention"));
        SP_SHOWS(driver.text("drift"), "77");
        QVERIFY(driver.click("acceptDrift"));
        SP_EVENTUALLY(!driver.find("drift"));
        QVERIFY(driver.clickRow("sidebar", "Activity"));
        SP_SHOWS(driver.text("activity"), "Accept the policy as it is");
    }

    void onePolicyIsAppliedToSeveralServices()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("sandboxd-own-local", {{"PIDS_LIMIT", "88"}}));
        RealService second("sandboxd-own-local", {{"PIDS_LIMIT", "99"}});
        SP_MUST(desk.fleet().saveHost({"second", second.url(), false, {{"token_env", serviceTokenVariable}}}, {}, {}));
        Driver driver(desk);
        QVERIFY(driver.clickRow("sidebar", "Policy"));
        QVERIFY(driver.click("compare"));
        SP_SHOWS(driver.text("comparison"), "88 | 99");
        QVERIFY(driver.click("target-second"));
        SP_SHOWS(driver.text("preview"), "88");
        QVERIFY(driver.click("applyToAll"));
        SP_SHOWS(driver.text("comparisonReport"), "Applied to 1 of 1");
        QCOMPARE(second.ask("GET", "/policy")["pids_limit"].toInt(), 88);
    }
};

SP_REGISTER_TEST(OperatorWindowTest)

} // namespace sandpiper::test

#include "operator_window_test.moc"
