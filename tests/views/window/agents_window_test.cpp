#include "core/base/system/disk.h"
#include "core/base/units.h"
#include "core/gate/session_terminals.h"
#include "tests/support/review_desk.h"
#include "tests/support/scripted_model.h"
#include "tests/views/window/driver.h"
#include "tests/views/window/private_desktop.h"

#include <QDesktopServices>
#include <QTabBar>

namespace sandpiper::test {

/// Agents in the real window.
class AgentsWindowTest : public QObject
{
    Q_OBJECT

    static Result<std::string> makeProject(const Desk &desk)
    {
        writeFile(desk.scratch("invoices/total.py"), "total = 1\n");
        return shellIn(desk.scratch("invoices"), "git init -q; git add .; git commit -qm First");
    }

    static bool runAgent(Driver &driver, const Desk &desk, const QString &name, const QString &command,
                         const QString &key = {})
    {
        const bool isAsked =
            driver.clickRow("sidebar", "Sessions") && driver.click("runAgent") && driver.replaceText("command", command)
            && driver.replaceText("project", desk.scratch("invoices").c_str()) && driver.replaceText("name", name)
            && (key.isEmpty() || (driver.click("moreOptions") && driver.replaceText("keys", key)))
            && driver.click("submit");
        // The dialog stays open if it has something to say, such as that this machine cannot enforce a limit.
        const auto isRunning = [&driver] {
            return !driver.find("runAgentDialog") || driver.text("outcome").contains("has been started");
        };
        if (!isAsked || !QTest::qWaitFor(isRunning, waitTimeout))
            return false;
        return (!driver.find("runAgentDialog") || driver.click("cancel"))
               && QTest::qWaitFor([&driver] { return driver.find("terminal") != nullptr; }, waitTimeout);
    }

    QList<QUrl> m_opened;

public Q_SLOTS:
    void noteOpened(const QUrl &url) { m_opened << url; }

private Q_SLOTS:
    void threeAgentsOutliveAKilledWindow()
    {
        Desk desk;
        const QString codex = folderOfAgent("openai-codex-cli-bin") + "/codex";
        SP_SKIP_IF(desk.addHost("local") + PrivateDesktop::whyUnavailable(desk)
                   + (codex == "/codex" ? "the rig has not installed Codex" : ""));
        SP_MUST(makeProject(desk));
        ScriptedModel model;
        writeFile(
            desk.scratch("sandpiper/keys.json"),
            json("{'version': 1, 'keys': {'OPENAI_API_KEY': {'token_command': 'echo "s + ScriptedModel::key + "'}}}"));
        {
            Driver driver(desk);
            for (const auto &[name, task] : {std::pair{"slow", "RUN<touch slow> slowly"},
                                             {"quick", "RUN<touch quick> please"},
                                             {"asking", "RUN<echo ASK; rm -rf build; touch answered> please"}})
                QVERIFY2(runAgent(driver, desk, name, QString("%1 '%2'").arg(codex, task),
                                  "OPENAI_API_KEY=" + model.url() + "/v1"),
                         qPrintable(driver.text("outcome")));
        }
        {
            // This is the real program. It reopens the three pages, and is then killed.
            PrivateDesktop desktop;
            QVERIFY(desktop.start(desk));
            SP_SHOWS(desktop.everShown, "Codex is waiting for you in local/asking, on invoices (sandpiper/asking)");
            desktop.killWindow();
        }

        Driver driver(desk);
        SP_SHOWS(driver.text("terminal"), "touch answered");
        SP_SHOWS(driver.row("sidebar", "asking"), "waiting");
        QVERIFY(driver.clickRow("sidebar", "Sessions"));
        SP_SHOWS(driver.row("sessions", "slow"), "Working | Codex | invoices");
        SP_SHOWS(driver.row("sessions", "asking"), "Waiting for you | Codex | invoices");
        SP_SHOWS(driver.row("sessions", "quick"), "Done | Codex | invoices");
        SP_SHOWS(driver.row("sessions", "quick"), "The task is done.");

        QVERIFY(driver.openRow("sessions", "asking"));
        SP_SHOWS(driver.text("terminal"), "1. Yes");
        QVERIFY(driver.find("terminal") == driver.find("terminal")->window()->focusWidget());
        QTest::keyClick(driver.find("terminal"), Qt::Key_Return);
        SP_SHOWS(driver.text("state"), "Done");
        QVERIFY(driver.clickTab(SessionPage::Changes));
        SP_SHOWS(driver.text("changes"), "answered");
        QVERIFY(!driver.text("changes").contains("quick"));
        QCOMPARE(SP_MUST(shellIn(desk.scratch("invoices"), "git status -s")), ""s);
    }

    void aPageDetachesAndAnEndedAgentRunsAgain()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("local"));
        SP_MUST(makeProject(desk));
        Driver driver(desk);
        QVERIFY(driver.click("runAgent"));
        QVERIFY(driver.replaceText("command", "no-such-agent") && driver.replaceText("project", " ")
                && driver.click("submit"));
        SP_SHOWS(driver.text("outcome"), "Choose the project's folder");
        QVERIFY(driver.replaceText("project", desk.scratch("invoices").c_str()) && driver.click("submit"));
        SP_SHOWS(driver.text("outcome"), "There is no program “no-such-agent”");
        QVERIFY(driver.click("cancel"));

        QVERIFY(runAgent(
            driver, desk, "lines",
            "echo run >>runs; cat -n runs; seq 3000; printf '\\033[?1049h\\033[Hfull screen'; read a; exit 4"));
        SP_SHOWS(driver.text("terminal"), "full screen");
        QVERIFY(driver.click("close") && driver.openRow("sessions", "lines"));
        SP_SHOWS(driver.text("terminal"), "full screen");
        QCOMPARE(driver.find<QTabBar>("shells")->count(), 1);
        QVERIFY(driver.find("terminal") == driver.find("terminal")->window()->focusWidget());
        QTest::keyClick(driver.find("terminal"), Qt::Key_Return);
        SP_SHOWS(driver.text("terminalState"), "ended with exit code 4");
        SP_SHOWS(driver.text("terminal"), "\n1\n2\n");
        SP_SHOWS(driver.text("state"), "Failed");

        QVERIFY(driver.click("terminalStateAction"));
        SP_SHOWS(driver.text("state"), "Running");
        QVERIFY(driver.click("closeShell"));
        SP_SHOWS(driver.text("consequence"), "sh is running in it");
        QVERIFY(driver.click("confirm"));
        SP_SHOWS(driver.text("terminalPane"), "No shell is open");
        const auto session = SP_MUST(desk.fleet().session("local/lines", {}));
        QCOMPARE(SP_MUST(shell(*session, "cat runs")), "run\nrun\n"s);
    }

    void aHostThatCannotKeepATerminalAsksFirst()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("ssh"));
        Driver driver(desk);
        QVERIFY(driver.openRow("sessions", "Running") && driver.clickTab(SessionPage::Terminal));
        QVERIFY(driver.typeInTerminal("echo $((6*7))x; sleep 500"));
        SP_SHOWS(driver.text("terminal"), "42x");
        QVERIFY(driver.click("close"));
        SP_SHOWS(driver.text("consequence"), "which this host cannot keep");
        QVERIFY(driver.click("cancel"));
        QTest::keyClick(driver.find("terminal"), Qt::Key_C, Qt::ControlModifier);
        SP_SHOWS(driver.text("terminal"), "^C");
        QVERIFY(driver.typeInTerminal(""));
        QVERIFY(driver.click("close"));
        SP_EVENTUALLY(driver.find("sessions"));
    }

    void aListeningPortOpensInTheBrowser()
    {
        QDesktopServices::setUrlHandler("http", this, "noteOpened");
        const auto unset = qScopeGuard([] { QDesktopServices::unsetUrlHandler("http"); });
        Desk desk;
        SP_SKIP_IF(desk.addHost("local"));
        SP_MUST(makeProject(desk));
        Driver driver(desk);
        QVERIFY(runAgent(driver, desk, "server", "busybox httpd -f -p 127.0.0.1:8123"));
        QVERIFY(driver.clickTab(SessionPage::Overview) && driver.click("openPort8123"));
        QVERIFY(!driver.find("openPort3128"));
        SP_EVENTUALLY(m_opened.size() == 1);
        const QStringList fetch = {"-s", m_opened.front().toString() + "total.py"};
        QCOMPARE(SP_MUST(runProgram("curl", fetch)), "total = 1\n"s);
        QVERIFY(driver.click("stopPort8123"));
        SP_EVENTUALLY(!runProgram("curl", fetch));
    }
};

SP_REGISTER_TEST(AgentsWindowTest)

} // namespace sandpiper::test

#include "agents_window_test.moc"
