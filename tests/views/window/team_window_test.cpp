#include "core/base/system/disk.h"
#include "tests/support/fault_proxy.h"
#include "tests/support/front_door.h"
#include "tests/support/outsider.h"
#include "tests/support/relay.h"
#include "tests/support/review_desk.h"
#include "tests/support/team_recorder.h"
#include "tests/views/window/driver.h"

#include <QApplication>

namespace sandpiper::test {

/// Two operators' windows that follow one real recorder, on a real sandboxd and its engine.
class TeamWindowTest : public QObject
{
    Q_OBJECT

    /// Without a window manager, nothing gives a window the focus.
    static bool focus(Driver &driver)
    {
        driver.window().raise();
        driver.window().activateWindow();
        return QTest::qWaitForWindowActive(&driver.window(), waitTimeout);
    }

    static bool command(Driver &driver, const QString &words)
    {
        if (!focus(driver))
            return false;
        Driver::press("Ctrl+K");
        if (!driver.replaceText("query", words))
            return false;
        QTest::keyClick(driver.find("query"), Qt::Key_Return);
        return true;
    }

    static QStringList rowsWith(Driver &driver, const QString &text)
    {
        return driver.text("activity").split('\n').filter(text);
    }

private Q_SLOTS:
    void eachSeesTheOthersActionsByName()
    {
        TeamRecorder recorder;
        SP_SKIP_IF(recorder.desk().addHost("docker"));
        SP_SKIP_IF(recorder.desk().addHost("sandboxd-run"));
        RealService &service = recorder.desk().service();
        const std::string session = uniqueName();
        service.open(session, "acme");
        service.run(session, "echo overnight");
        SP_MUST(recorder.start({"--tls"}));
        const std::shared_ptr<SessionHandle> container = SP_MUST(recorder.desk().create("docker"));

        Desk alicesDesk;
        Desk bobsDesk;
        for (const auto &[desk, names] : {std::pair(&alicesDesk, "hers"s), {&bobsDesk, "his"s}}) {
            shareHost(recorder.desk(), "docker", *desk, names + "-engine");
            shareHost(recorder.desk(), "sandboxd-run", *desk, names + "-service");
        }
        FaultProxy link("http://127.0.0.1:" + std::to_string(recorder.port()));
        recorder.enrol(bobsDesk, {"bob"}, "https://127.0.0.1:" + std::to_string(link.port()));
        Driver bob(bobsDesk);
        SP_SHOWS(bob.text("teamStatus"), "Team: bob");
        QVERIFY(bob.clickRow("sidebar", "Activity"));

        Driver alice(alicesDesk);
        QVERIFY(command(alice, "team's recorder"));
        QVERIFY(alice.replaceText("url", recorder.url().c_str()));
        QVERIFY(alice.replaceText("token", recorder.addOperator({"alice"}).c_str()));
        QVERIFY(alice.click("submit"));
        SP_SHOWS(alice.text("outcome"), "is not trusted");
        QVERIFY(alice.replaceText("pin", "sha256//" + QString(43, 'A') + '=') && alice.click("submit"));
        SP_SHOWS(alice.text("outcome"), "does not match the pin");
        QVERIFY(alice.replaceText("pin", recorder.pin().c_str()) && alice.click("submit"));
        QVERIFY(alice.click("confirm"));
        SP_SHOWS(alice.text("teamStatus"), "Team: alice");

        QVERIFY(focus(alice) && alice.clickRow("sidebar", "Policy"));
        QVERIFY(alice.replaceText("pids_limit", "77") && alice.click("apply"));
        SP_SHOWS(bob.row("activity", "Change the policy"), "his-service | alice");
        QVERIFY(alice.clickRow("sidebar", "Activity"));
        SP_MUST(shell(*SP_MUST(bobsDesk.fleet().session("his-service/" + session, {})), "echo on-the-service"));
        SP_MUST(shell(*SP_MUST(bobsDesk.fleet().session("his-engine/" + container->info().name, {})),
                      "echo on-the-engine"));
        SP_SHOWS(alice.row("activity", "on-the-service"), "| bob |");
        SP_SHOWS(alice.row("activity", "on-the-engine"), "| bob |");

        link.inject(Fault::Refused);
        SP_SHOWS(bob.text("teamNotice"), "The team's record is shown as of");
        SP_SHOWS(bob.text("teamStatus"), "link lost");
        QVERIFY(alice.clickRow("sidebar", "hers-engine") && alice.clickRow("sessions", container->info().name.c_str()));
        QVERIFY(alice.openMenuOf("sessions") && Driver::chooseInMenu("Remove") && alice.click("confirm"));
        std::vector<ActivityEvent> night;
        night.reserve(3000);
        for (int number = 0; number < 3000; ++number)
            night.push_back({.at = now() - 5h,
                             .host = "local",
                             .sessionId = "s",
                             .kind = ActivityKind::Command,
                             .actor = Actor::Agent,
                             .key = std::to_string(number)});
        SP_MUST(recorder.journal().record(night));
        SP_MUST(shell(*SP_MUST(bobsDesk.fleet().session("his-service/" + session, {})), "echo while-cut-off"));
        SP_EVENTUALLY(recorder.journal().search({.text = "Remove", .operatorName = "alice"})->size() == 1);
        QVERIFY(rowsWith(bob, "alice | Remove").isEmpty());

        link.inject(Fault::None);
        SP_SHOWS(bob.text("activity"), "alice | Remove");
        SP_SHOWS(bob.text("teamStatus"), "Team: bob");
        QCOMPARE(SP_MUST(bobsDesk.fleet().journal().search(
                             {.host = "local@team", .limit = 5000, .kind = ActivityKind::Command}))
                     .size(),
                 night.size());
        QVERIFY(!bob.find("teamNotice"));
        QVERIFY(focus(alice) && alice.clickRow("sidebar", "Activity"));
        SP_SHOWS(alice.row("activity", "while-cut-off"), "| bob |");
        for (Driver *driver : {&alice, &bob}) {
            for (const char *text :
                 {"overnight", "on-the-service", "on-the-engine", "while-cut-off", "Change the policy"})
                QTRY_VERIFY2_WITH_TIMEOUT(rowsWith(*driver, text).size() == 1,
                                          qPrintable(rowsWith(*driver, text).join('\n')), waitTimeout);
        }

        service.stop();
        QVERIFY(alice.clickRow("sidebar", "Alerts") && alice.clickRow("alerts", "hers-service is offline"));
        QVERIFY(alice.click("acknowledge"));
        QVERIFY(focus(bob) && bob.clickRow("sidebar", "Alerts"));
        SP_SHOWS(bob.row("alerts", "his-service is offline"), "Acknowledged by alice");
        QCOMPARE(bob.text("alerts").count("is offline"), 1);
        service.start();
    }

    void itGoesThroughTheSystemsProxyToAPrivateAuthoritysServer()
    {
        Desk desk;
        SP_SKIP_IF(Relay::whyUnavailable());
        const QString tls = desk.scratch("tls").c_str();
        QVERIFY(makeCertificates(tls.toStdString()));
        TeamRecorder recorder;
        SP_MUST(recorder.start({"--tls-cert", tls + "/server.pem", "--tls-key", tls + "/server-key.pem"}));
        // Only this proxy knows the name: it takes every tunnel to the recorder.
        writeFile(desk.scratch("proxy.sh"), "while read -r line && [ ${#line} -gt 1 ]; do :; done; printf 'HTTP/1.1 "
                                            "200 OK\\r\\n\\r\\n'; exec socat - TCP:127.0.0.1:"
                                                + std::to_string(recorder.port()));
        const QString port = QString::number(listenOnLoopback().port);
        QProcess proxy;
        proxy.start("socat", {"TCP-LISTEN:" + port + ",bind=127.0.0.1,fork,reuseaddr",
                              ("EXEC:sh " + desk.scratch("proxy.sh")).c_str()});
        const QByteArray before = qgetenv("https_proxy");
        qputenv("https_proxy", "http://127.0.0.1:" + port.toUtf8());
        const auto restore = qScopeGuard([&] {
            before.isEmpty() ? qunsetenv("https_proxy") : qputenv("https_proxy", before);
            proxy.terminate();
            proxy.waitForFinished();
        });

        Driver driver(desk);
        QVERIFY(command(driver, "team's recorder"));
        QVERIFY(driver.replaceText("url", "https://server.test") && driver.replaceText("authority", tls + "/ca.pem"));
        QVERIFY(driver.replaceText("token", "spt_wrong") && driver.click("testTeam"));
        SP_SHOWS(driver.text("outcome"), "does not know this token");
        QVERIFY(driver.replaceText("token", recorder.addOperator({"alice"}).c_str()) && driver.click("submit")
                && driver.click("confirm"));
        SP_SHOWS(driver.text("teamStatus"), "Team: alice");

        QVERIFY(command(driver, "team's recorder"));
        SP_SHOWS(driver.text("linkStatus"), "local@team");
        QVERIFY(driver.click("leaveTeam") && driver.click("confirm"));
        SP_EVENTUALLY(!driver.find("teamStatus") && !driver.find("teamDialog"));
    }

    void targetsAreAddedAndTestedAndASetupIsPassedOn()
    {
        Desk desk;
        QCOMPARE(desk.addHost("folder"), ""s);
        Driver driver(desk);
        QVERIFY(driver.clickRow("sidebar", "Alerts") && driver.click("sendAlertsTo"));
        QVERIFY(driver.replaceText("targetName", "log")
                && driver.replaceText("targetAddress", ("cat >>" + desk.scratch("got")).c_str())
                && driver.click("addTarget"));
        SP_SHOWS(driver.text("outcome"), "begins with https://");
        QVERIFY(driver.chooseIn("targetFormat", "Command") && driver.click("addTarget"));
        QVERIFY(driver.clickRow("alertTargets", "log") && driver.click("testTarget"));
        SP_SHOWS(driver.text("outcome"), "A test alert was delivered");
        SP_CONTAINS(SP_MUST(readFile(desk.scratch("got"), mebibyte)), "resolved");
        QVERIFY(driver.click("removeTarget") && driver.click("confirm"));
        SP_SHOWS(driver.text("alertTargetsPane"), "No targets yet");
        QVERIFY(driver.click("cancel"));

        QVERIFY(command(driver, "Export hosts") && driver.click("submit")
                && driver.chooseFile(desk.scratch("setup.json")));
        SP_SHOWS(driver.text("outcome"), "Saved as");
        QVERIFY(driver.click("cancel"));
        Desk colleaguesDesk;
        Driver colleague(colleaguesDesk);
        QVERIFY(command(colleague, "Import hosts") && colleague.chooseFile(desk.scratch("setup.json")));
        SP_SHOWS(colleague.text("setupContents"), "Host folder at file://");
        QVERIFY(colleague.click("submit"));
        SP_SHOWS(colleague.text("sidebar"), "folder");
    }
};

SP_REGISTER_TEST(TeamWindowTest)

} // namespace sandpiper::test

#include "team_window_test.moc"
