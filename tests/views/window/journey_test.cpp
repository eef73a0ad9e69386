#include "core/base/system/disk.h"
#include "tests/support/outsider.h"
#include "tests/views/window/driver.h"

#include <QApplication>
#include <QClipboard>
#include <QPlainTextEdit>
#include <QScrollBar>

namespace sandpiper::test {

/// What people come to do, from start to finish, in the real window on real sandboxes.
class JourneyTest : public QObject
{
    Q_OBJECT

private Q_SLOTS:
    void anAgentsContainerFromAppearingToStopped_data()
    {
        QTest::addColumn<QString>("host");
        QTest::newRow("docker") << "docker";
        QTest::newRow("podman") << "podman";
    }

    void anAgentsContainerFromAppearingToStopped()
    {
        QFETCH(QString, host);
        Desk desk;
        SP_SKIP_IF(desk.addHost(host.toStdString()));
        Outsider agent(host.toStdString());
        Driver driver(desk);
        SP_SHOWS(driver.text("health"), "2 of 2");

        const std::string name = "deepagents-docker-" + randomHex(12);
        SP_MUST(agent.start(name, json("{'Env': ['API_KEY=hunter2']}")));
        SP_SHOWS(driver.row("sessions", name.c_str()), "Running | deepagents |  | " + host);
        SP_MUST(agent.run(name, "echo by the agent; exit 3"));
        SP_SHOWS(driver.row("sessions", name.c_str()), "echo by the agent");

        QVERIFY(driver.openRow("sessions", name.c_str()));
        SP_SHOWS(driver.text("processes"), "sleep infinity");
        SP_SHOWS(driver.text("environment"), "API_KEY | ••••");
        QVERIFY(driver.click("reveal"));
        SP_SHOWS(driver.text("environment"), "API_KEY | hunter2");

        QVERIFY(driver.clickTab(SessionPage::Terminal));
        QVERIFY(driver.typeInTerminal("echo typed $((6*7)) >note.txt; cat note.txt"));
        SP_SHOWS(driver.text("terminal"), "typed 42");

        QVERIFY(driver.clickTab(SessionPage::Files));
        QVERIFY(driver.clickRow("files", "note.txt"));
        SP_SHOWS(driver.text("preview"), "typed 42");

        QVERIFY(driver.clickTab(SessionPage::Activity));
        SP_SHOWS(driver.row("activity", "echo by the agent"), "| Agent |");
        SP_SHOWS(driver.row("activity", "echo by the agent"), "| exit 3 |");
        SP_SHOWS(driver.row("activity", "Open a terminal"), "| Operator |");
        QCOMPARE(driver.text("activity").count("| Agent |"), 1);

        QVERIFY(driver.click("stop"));
        SP_EVENTUALLY(driver.find("start"));
        // The button that had the focus is gone, and Space must not now press another.
        QVERIFY(!qobject_cast<QAbstractButton *>(driver.window().focusWidget()));
        QVERIFY(driver.click("close"));
        QVERIFY(driver.openRow("sessions", name.c_str()));
        QVERIFY(driver.clickTab(SessionPage::Terminal));
        SP_SHOWS(driver.text("terminalPane"), "is stopped");
        QVERIFY(driver.clickTab(SessionPage::Files));
        SP_SHOWS(driver.text("filesSource"), "does not start");
        QVERIFY(driver.clickRow("files", "note.txt"));
        SP_SHOWS(driver.text("preview"), "typed 42");
        QCOMPARE(agent.fact(name, "/State/Running"), "false"s);
    }

    void oneClickMakesASandboxWithAShellAndFiles()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("local"));
        Driver driver(desk);
        SP_SHOWS(driver.text("found"), "No sandboxes yet");
        QVERIFY(driver.click("welcomeCreate"));
        QVERIFY(driver.typeInTerminal("echo made here >made.txt; echo $((6*7))x"));
        SP_SHOWS(driver.text("terminal"), "42x");

        QVERIFY(driver.clickTab(SessionPage::Files));
        QVERIFY(driver.clickRow("files", "made.txt"));
        QVERIFY(driver.click("download"));
        QVERIFY(driver.chooseFile(desk.scratch("made.txt")));
        SP_SHOWS(driver.text("transfers"), "Saved");
        QCOMPARE(SP_MUST(readFile(desk.scratch("made.txt"), 100)), "made here\n"s);

        writeFile(desk.scratch("made.txt"), "edited outside");
        QVERIFY(driver.click("upload"));
        QVERIFY(driver.chooseFile(desk.scratch("made.txt")));
        SP_EVENTUALLY(driver.find("question"));
        QCOMPARE(driver.text("preview"), "made here\n");
        QVERIFY(driver.click("confirm"));
        SP_SHOWS(driver.text("preview"), "edited outside");

        QVERIFY(driver.clickTab(SessionPage::Terminal));
        QVERIFY(driver.click("stop"));
        SP_SHOWS(driver.text("terminalStateAction"), "Start and open a shell");
        QVERIFY(driver.text("terminal").contains("42x"));
        QVERIFY(driver.click("terminalStateAction"));
        SP_EVENTUALLY(driver.text("terminal").count("/workspace$") >= 3);
        QVERIFY(driver.typeInTerminal("cat made.txt"));
        SP_SHOWS(driver.text("terminal"), "edited outside");
    }

    void theTerminalTakesALargePasteAFloodAndAResize()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("local"));
        const auto session = SP_MUST(desk.create("local", {.name = "box"}));
        Driver driver(desk);
        driver.window().openAddress("local/box");
        QVERIFY(driver.clickTab(SessionPage::Terminal));

        QVERIFY(driver.typeInTerminal(
            "stty raw -echo; echo $((6*7)); sleep 1; head -c 100000 >pasted; stty sane; echo $((7*7))"));
        SP_SHOWS(driver.text("terminal"), "42");
        const QByteArray paste = QByteArray::fromStdString(arbitraryBytes(50'000)).toHex();
        QApplication::clipboard()->setText(paste);
        QTest::keyClick(driver.find("terminal"), Qt::Key_V, Qt::ControlModifier | Qt::ShiftModifier);
        SP_SHOWS(driver.text("terminal"), "49");
        QVERIFY(SP_MUST(contentsOf(*session, "/workspace/pasted")) == paste.toStdString());

        QVERIFY(driver.typeInTerminal("yes flood"));
        SP_SHOWS(driver.text("terminal"), "flood\nflood");
        QTest::keyClick(driver.find("terminal"), Qt::Key_C, Qt::ControlModifier);
        QVERIFY(driver.typeInTerminal("old=$(stty size); echo $((8*8)); while [ \"$old\" = \"$(stty size)\" ]; do "
                                      "sleep 0.1; done; echo $((9*9))"));
        SP_SHOWS(driver.text("terminal"), "64");
        driver.window().resize(1024, 700);
        SP_SHOWS(driver.text("terminal"), "81");

        QVERIFY(driver.click("closeShell"));
        SP_EVENTUALLY(session->processes({}).value().size() == 1);
    }

    void logsFollowHoldStillAndAreSearched()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("docker"));
        Outsider agent("docker");
        const std::string name = uniqueName();
        SP_MUST(agent.start(name, json("{'Cmd': ['sh', '-c', 'touch out; exec tail -n +1 -f out']}")));
        SP_MUST(agent.run(name, "seq 200 >>out; printf '\\033[31m<b>red</b>\\033[0m\\n' >>out"));
        Driver driver(desk);
        driver.window().openAddress("docker/" + name);
        QVERIFY(driver.clickTab(SessionPage::Logs));
        SP_SHOWS(driver.text("log"), "200\n<b>red</b>\n");

        auto *log = driver.find<QPlainTextEdit>("log");
        const QColor colour = log->document()->find("red").charFormat().foreground().color();
        QVERIFY(colour.red() > 2 * colour.green());

        QTest::keyClick(log, Qt::Key_Home, Qt::ControlModifier);
        SP_MUST(agent.run(name, "seq 1000 13000 >>out"));
        SP_SHOWS(driver.text("logState"), "Paused, 12001 new lines");
        QCOMPARE(log->verticalScrollBar()->value(), 0);
        QVERIFY(driver.text("log").startsWith("1\n2\n"));

        QVERIFY(driver.click("follow"));
        SP_EVENTUALLY(driver.text("log").endsWith("13000\n"));
        SP_SHOWS(driver.text("logState"), "only the last 10000 lines");
        QVERIFY(driver.replaceText("logSearch", "1234"));
        SP_SHOWS(driver.text("logMatches"), "11 found");
        QCOMPARE(log->textCursor().selectedText(), "1234");
    }
};

SP_REGISTER_TEST(JourneyTest)

} // namespace sandpiper::test

#include "journey_test.moc"
