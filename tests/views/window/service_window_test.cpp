#include "core/base/system/disk.h"
#include "core/base/units.h"
#include "tests/support/front_door.h"
#include "tests/support/outsider.h"
#include "tests/views/window/driver.h"

namespace sandpiper::test {

/// An operator's work on a real sandboxd, in the real window.
class ServiceWindowTest : public QObject
{
    Q_OBJECT

    static bool runLine(Driver &driver, const QString &line)
    {
        if (!QTest::qWaitFor([&] { return driver.text("prompt").endsWith('$'); }, waitTimeout)
            || !driver.replaceText("commandLine", line))
            return false;
        QTest::keyClick(driver.find("commandLine"), Qt::Key_Return);
        return true;
    }

    std::string m_kind;

private Q_SLOTS:
    void initTestCase_data()
    {
        QTest::addColumn<QString>("kind");
        for (const char *kind : {"sandboxd-exec", "sandboxd-run"})
            QTest::newRow(kind) << kind;
    }

    void init()
    {
        QFETCH_GLOBAL(QString, kind);
        m_kind = kind.toStdString();
        SP_SKIP_IF(RealService::whyUnavailable());
    }

    void closedSessionsArePurgedThroughOneFreeSlot()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost(m_kind, {{"MAX_SESSIONS", "1"}, {"IDLE_TIMEOUT", "7190"}}));
        RealService &service = desk.service();
        Driver driver(desk);
        QVERIFY(driver.clickRow("sidebar", m_kind.c_str()));
        const QStringList names = {"old-a", "old-b", "old-c", "old-d"};
        for (const QString &name : names) {
            QVERIFY2(!service.open(name.toStdString()).empty(), "The service did not open the session");
            service.run(name.toStdString(), "touch work");
            SP_SHOWS(driver.row("sessions", name), "| 1 h 59 min");
            service.ask("DELETE", "/sessions/" + name.toStdString());
            SP_SHOWS(driver.row("sessions", name), "Closed");
        }
        for (const QString &name : names)
            QVERIFY(driver.clickRow("sessions", name, Qt::ControlModifier));
        QVERIFY(driver.click("purge"));
        SP_SHOWS(driver.text("steps"), "old-d");
        QVERIFY2(!driver.text("steps").contains("refuse"), qPrintable(driver.text("steps")));
        QVERIFY(driver.click("confirm"));
        QTRY_VERIFY2_WITH_TIMEOUT(driver.text("steps").count(" | ") == 1 && driver.text("steps").endsWith("Done"),
                                  qPrintable(driver.text("steps")), 4 * waitTimeout);
        for (const QString &name : names)
            QVERIFY(!fileExists(service.workspace(name.toStdString())));
    }

    void watchesAnAgentAndLooksEverywhereWithoutDisturbing()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost(m_kind, {{"MAX_SESSIONS", "1"}, {"EVICT_IDLE_AFTER", "0"}}));
        RealService &service = desk.service();
        Driver driver(desk);
        QVERIFY(driver.clickRow("sidebar", m_kind.c_str()));
        SP_MUST(service.playAgent("sleeper", "acme", {"echo by the agent; exit 3"}));
        SP_SHOWS(driver.row("sessions", "sleeper"), "echo by the agent");
        SP_MUST(service.playAgent("worker", "acme", {"echo by the agent; exit 3"}));
        SP_SHOWS(driver.row("sessions", "sleeper"), "Hibernated");
        SP_SHOWS(driver.row("sessions", "worker"), "| box | acme |");
        SP_SHOWS(driver.row("sessions", "worker"), "| 29 min");
        SP_SHOWS(driver.find("runningCard")->accessibleDescription(), "1 of 1, full");
        SP_SHOWS(driver.find("tenantsCard")->accessibleDescription(), "2, acme");

        const auto clocks = [&] { return QList{service.lastActivityOf("sleeper"), service.lastActivityOf("worker")}; };
        const QList<double> before = clocks();
        for (const char *id : {"worker", "sleeper"}) {
            const QJsonValue operations = service.ask("GET", "/sessions/"s + id + "/events")["latest_seq"];
            QVERIFY(driver.clickRow("sidebar", m_kind.c_str()));
            QVERIFY(driver.openRow("sessions", id));
            SP_SHOWS(driver.text("ceilings"), "Memory | 1 GiB");
            QVERIFY(driver.clickTab(SessionPage::Files));
            QVERIFY(driver.clickRow("files", "plan.md"));
            SP_SHOWS(driver.text("markdown"), "The plan");
            QVERIFY(driver.clickTab(SessionPage::Terminal));
            SP_SHOWS(driver.text("prompt"), "/workspace $");
            QVERIFY(driver.clickTab(SessionPage::Activity));
            SP_SHOWS(driver.row("activity", "echo by the agent"), "| Agent |");
            SP_SHOWS(driver.row("activity", "echo by the agent"), "| exit 3 |");
            QVERIFY(driver.clickTab(SessionPage::Logs));
            SP_SHOWS(driver.text("logsPane"), "has no logs");
            QCOMPARE(service.ask("GET", "/sessions/"s + id + "/events").value("latest_seq"), operations);
        }
        SP_SHOWS(driver.text("standing"), "does not wake the session");
        QCOMPARE(service.stateOf("sleeper"), "hibernated"s);
        QVERIFY(clocks() == before);

        QVERIFY(driver.click("start"));
        SP_SHOWS(driver.text("steps"), "may hibernate worker");
        QCOMPARE(service.stateOf("sleeper"), "hibernated"s);
        QVERIFY(driver.click("confirm"));
        SP_SHOWS(driver.text("state"), "Running");
        QCOMPARE(service.stateOf("worker"), "hibernated"s);

        const double woken = service.lastActivityOf("sleeper");
        QVERIFY(driver.clickTab(SessionPage::Files));
        QVERIFY(driver.click("filesSourceAction"));
        SP_SHOWS(driver.text("filesSource"), "live files");
        SP_EVENTUALLY(service.lastActivityOf("sleeper") > woken);
    }

    void opensASessionAndWorksInItsConsole()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost(m_kind));
        Driver driver(desk);
        SP_SHOWS(driver.text("health"), "2 of 2");
        QVERIFY(driver.clickRow("sidebar", m_kind.c_str()));
        QVERIFY(driver.click("newSandbox"));
        SP_SHOWS(driver.text("ceilings"), "1\u00a0GiB");
        QTest::keyClick(driver.find("runtime"), Qt::Key_Down);
        SP_SHOWS(driver.text("ceilings"), "64\u00a0MiB");
        QVERIFY(driver.replaceText("name", "mine"));
        QVERIFY(driver.click("submit"));

        QVERIFY(runLine(driver, "mkdir sub; cd sub; echo $((6*7)) >file; printf '\\033]0;open'; false"));
        SP_SHOWS(driver.text("console"), "✕ exit 1 · ");
        SP_SHOWS(driver.text("prompt"), "/workspace/sub $");
        QVERIFY(runLine(driver, "cat file"));
        SP_SHOWS(driver.text("console"), "42\n✓ exit 0");
        QTest::keyClick(driver.find("commandLine"), Qt::Key_Up);
        QCOMPARE(driver.text("commandLine"), "cat file");

        QVERIFY(runLine(driver, "touch started; sleep 500"));
        SP_EVENTUALLY(fileExists(desk.service().workspace("mine") + "/sub/started"));
        QTest::keyClicks(driver.find("commandLine"), "touch typed-ahead\r");
        SP_SHOWS(driver.text("prompt"), "1 waiting");
        QTest::keyClick(driver.find("console"), Qt::Key_C, Qt::ControlModifier);
        SP_SHOWS(driver.text("console"), m_kind == "sandboxd-run" ? "■ stopped" : "cannot stop a command");
        QVERIFY(!driver.text("console").contains("typed-ahead"));

        QVERIFY(driver.click("remove"));
        SP_SHOWS(driver.text("steps"), "/workspace is kept");
        QVERIFY(driver.click("confirm"));
        SP_SHOWS(driver.text("state"), "Closed");
        QVERIFY(driver.clickTab(SessionPage::Overview));
        SP_EVENTUALLY(driver.find("copyMcp"));
        QVERIFY(driver.click("purge"));
        QVERIFY(driver.click("confirm"));
        SP_SHOWS(driver.text("state"), "Removed");
        SP_EVENTUALLY(!driver.find("copyMcp"));
        SP_EVENTUALLY(!fileExists(desk.service().workspace("mine")));
    }

    void aPolicyEditBindsTheNextContainerAndCanBeReverted()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost(m_kind));
        SP_SKIP_IF(desk.addHost("docker"));
        RealService &service = desk.service();
        FrontDoor door(service.port());
        SP_MUST(desk.fleet().saveHost({m_kind, door.url(), false, {{token_option::variable, serviceTokenVariable}}},
                                      m_kind, {}));
        Driver driver(desk);
        QVERIFY(driver.clickRow("sidebar", "Policy"));
        QVERIFY(driver.replaceText("idle_timeout", "no limit"));
        SP_SHOWS(driver.text("idle_timeout.note"), "cannot be turned off");
        QVERIFY(!driver.find("apply")->isEnabled());
        QVERIFY(driver.replaceText("idle_timeout", "1h"));
        QVERIFY(driver.replaceText("mem_limit", "200m"));
        QCOMPARE(driver.text("policyChanges"), "Memory: 1 GiB → 200 MiB\nClose when idle: 30 min → 1 h");

        service.ask("PUT", "/policy", json("{'pids_limit': 300}"));
        SP_SHOWS(driver.text("policyWarnings"), "Processes: 512 → 300");
        door.answer("PUT", FrontDoor::reply(502, "<html></html>"));
        QVERIFY(driver.click("apply"));
        SP_SHOWS(driver.text("policyOutcome"), "A proxy answered");
        QCOMPARE(driver.text("mem_limit"), "200m");
        door.passEverything();
        QVERIFY(driver.click("apply"));
        SP_SHOWS(driver.text("policyOutcome"), "Applied");
        QCOMPARE(driver.text("mem_limit"), "200 MiB");

        const std::string id = uniqueName();
        service.open(id);
        const std::vector<SessionInfo> containers = SP_MUST(SP_MUST(desk.fleet().host("docker"))->list({}));
        const auto container = std::ranges::find(containers, id, &SessionInfo::serviceSessionId);
        QVERIFY(container != containers.end());
        QCOMPARE(Outsider("docker").fact(container->id, "/HostConfig/Memory"), std::to_string(200 * mebibyte));

        QVERIFY(driver.click("export"));
        QVERIFY(driver.chooseFile(desk.scratch("overrides.json")));
        SP_SHOWS(driver.text("policyOutcome"), "Saved");
        QVERIFY(driver.click("history"));
        QVERIFY(driver.click("revert"));
        SP_SHOWS(driver.text("mem_limit"), "1 GiB");
        QCOMPARE(service.ask("GET", "/policy")["pids_limit"].toInt(), 300);
        QVERIFY(driver.click("import"));
        QVERIFY(driver.chooseFile(desk.scratch("overrides.json")));
        SP_SHOWS(driver.text("policyHeading"), "2 changes");
        QVERIFY(driver.click("discard"));

        QVERIFY(driver.clickRow("sidebar", "Sessions"));
        QVERIFY(driver.openRow("sessions", id.c_str()));
        SP_SHOWS(driver.text("isolation"), "its container, docker/");
    }

    void addsAServiceAndFindsAClosedSession()
    {
        Desk desk;
        RealService service(m_kind, {});
        service.open("last-night");
        service.run("last-night", "echo result >out.txt");
        service.ask("DELETE", "/sessions/last-night");
        Driver driver(desk);
        QVERIFY(driver.clickRow("sidebar", "Add host"));
        QVERIFY(driver.replaceText("name", "prod"));
        QVERIFY(driver.replaceText("url", "http://sandboxd.invalid"));
        SP_SHOWS(driver.text("addressCaution"), "plain HTTP");
        SP_EVENTUALLY(driver.find("token")->visibleRegion().boundingRect().height() > 20);
        QVERIFY(driver.replaceText("url", service.url().c_str()));
        QVERIFY(driver.replaceText("token", serviceToken.c_str()));
        QVERIFY(driver.click("testHost"));
        SP_SHOWS(driver.text("outcome"), "2 runtimes");
        QVERIFY(driver.click("submit"));
        SP_EVENTUALLY(driver.find("question"));
        QVERIFY(!fileExists(desk.fleet().tokensFile()));
        QVERIFY(driver.click("confirm"));

        SP_SHOWS(driver.text("health"), "2 of 2");
        QVERIFY(driver.clickRow("sidebar", "prod"));
        QVERIFY(driver.click("openById"));
        QVERIFY(driver.replaceText("id", "last-week"));
        QVERIFY(driver.click("submit"));
        SP_SHOWS(driver.text("outcome"), "no session named");
        QVERIFY(driver.replaceText("id", " last-night "));
        QVERIFY(driver.click("submit"));
        QVERIFY(driver.clickRow("files", "out.txt"));
        SP_SHOWS(driver.text("preview"), "result");
        QCOMPARE(service.stateOf("last-night"), "closed"s);
    }
};

SP_REGISTER_TEST(ServiceWindowTest)

} // namespace sandpiper::test

#include "service_window_test.moc"
