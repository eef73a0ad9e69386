#include "core/base/system/disk.h"
#include "core/base/units.h"
#include "core/store/terminal_settings.h"
#include "tests/views/window/driver.h"
#include "views/terminal/terminal_view.h"

#include <QApplication>
#include <QDesktopServices>
#include <QScrollBar>
#include <QTabBar>

namespace sandpiper::test {

class TerminalWindowTest : public QObject
{
    Q_OBJECT

    TerminalView *view() { return m_driver->find<TerminalView>("terminal"); }

    static void press(Qt::Key key, Qt::KeyboardModifiers modifiers = Qt::ControlModifier | Qt::ShiftModifier)
    {
        QTest::keyClick(QApplication::focusWidget(), key, modifiers);
    }

    std::unique_ptr<Desk> m_desk;
    std::shared_ptr<SessionHandle> m_session;
    std::unique_ptr<Driver> m_driver;
    QList<QUrl> m_opened;

public Q_SLOTS:
    void noteOpened(const QUrl &url) { m_opened << url; }

private Q_SLOTS:
    void init()
    {
        m_desk = std::make_unique<Desk>();
        SP_SKIP_IF(m_desk->addHost("local"));
        m_session = SP_MUST(m_desk->create("local", {.name = "box"}));
        m_driver = std::make_unique<Driver>(*m_desk);
        QVERIFY(m_driver->openRow("sessions", "box"));
        QVERIFY(m_driver->clickTab(SessionPage::Terminal));
    }

    void cleanup()
    {
        m_driver.reset();
        m_session.reset();
        m_desk.reset();
    }

    void shellsLiveInTabsUntilTheyAreClosed()
    {
        const auto sleepers = [this] { return shell(*m_session, "cat /proc/*/comm | grep -c sleep; :").value_or(""); };
        QVERIFY(m_driver->typeInTerminal("echo first$((6*7)); sleep 500"));
        press(Qt::Key_T);
        QVERIFY(m_driver->typeInTerminal("echo second$((6*7)); sleep 500"));
        SP_SHOWS(m_driver->text("terminal"), "second42");
        SP_EVENTUALLY(sleepers() == "2\n");
        press(Qt::Key_Tab, Qt::ControlModifier);
        SP_SHOWS(m_driver->text("terminal"), "first42");

        QTest::mouseClick(m_driver->find<QTabBar>("shells")->tabButton(0, QTabBar::RightSide), Qt::LeftButton);
        SP_SHOWS(m_driver->text("consequence"), "“sleep 500” is running in it");
        QVERIFY(m_driver->click("confirm"));
        SP_SHOWS(m_driver->text("terminal"), "second42");
        SP_EVENTUALLY(sleepers() == "1\n");
        QVERIFY(m_driver->click("closeShell") && m_driver->click("confirm"));
        SP_SHOWS(m_driver->text("terminalPane"), "No shell is open");
        SP_EVENTUALLY(sleepers() == "0\n");
    }

    void aShellThatDiesInAFullScreenProgramLeavesAllItsText()
    {
        QVERIFY(m_driver->typeInTerminal("seq 100; printf '\\e[?1049h\\e[99Hlast%d' 042; kill -9 $$"));
        SP_SHOWS(m_driver->text("terminalState"), "The shell ended");
        SP_SHOWS(m_driver->text("terminal"), "\n1\n2\n");
        SP_SHOWS(m_driver->text("terminal"), "last34");
    }

    void manyTabsDoNotWidenTheWindow()
    {
        const int before = m_driver->window().width();
        for (int count = 0; count < 25; ++count)
            QVERIFY(m_driver->click("plus"));
        QVERIFY(m_driver->typeInTerminal("true"));
        QCOMPARE(m_driver->window().width(), before);
    }

    void opensAnotherShell()
    {
        QVERIFY(m_driver->click("more"));
        QTest::keyClick(QApplication::activePopupWidget(), Qt::Key_A);
        QVERIFY(m_driver->replaceText("shell", "/bin/sh"));
        QVERIFY(m_driver->click("submit"));
        QCOMPARE(m_driver->find<QTabBar>("shells")->tabText(1), "sh");
        QVERIFY(m_driver->typeInTerminal("echo is$0"));
        SP_SHOWS(m_driver->text("terminal"), "is/bin/sh");
    }

    void findsAndSavesText()
    {
        QVERIFY(m_driver->typeInTerminal("seq -f 'n%gx' 300"));
        SP_SHOWS(m_driver->text("terminal"), "n300x");
        press(Qt::Key_F);
        QVERIFY(m_driver->replaceText("terminalSearch", "00x"));
        SP_SHOWS(m_driver->text("matchCount"), "3 of 3");
        press(Qt::Key_Return, {});
        SP_SHOWS(m_driver->text("matchCount"), "2 of 3");
        QVERIFY(view()->verticalScrollBar()->value() <= 200);
        const int rowsWhileFinding = view()->gridSize().height();
        press(Qt::Key_Escape, {});
        QVERIFY(view()->hasFocus() && !m_driver->find("terminalSearch"));
        SP_EVENTUALLY(view()->gridSize().height() > rowsWhileFinding);
        QVERIFY(view()->verticalScrollBar()->value() <= 200);

        press(Qt::Key_S);
        QVERIFY(m_driver->chooseFile(m_desk->scratch("saved.txt")));
        SP_SHOWS(m_driver->text("terminalReport"), "Saved /");
        SP_CONTAINS(SP_MUST(readFile(m_desk->scratch("saved.txt"), mebibyte)), "\nn1x\nn2x\n");
    }

    void zoomingResizesTheShellAndIsRemembered()
    {
        QVERIFY(m_driver->typeInTerminal("true"));
        const int before = view()->gridSize().width();
        for (int step = 0; step < 4; ++step)
            press(Qt::Key_Equal, Qt::ControlModifier);
        QVERIFY(view()->gridSize().width() < before);
        QVERIFY(m_driver->typeInTerminal("echo size $(stty size)"));
        SP_SHOWS(m_driver->text("terminal"),
                 QString("size %1 %2").arg(view()->gridSize().height()).arg(view()->gridSize().width()));
        SP_EVENTUALLY(loadTerminalSettings(m_desk->fleet().folders().settings).value().fontPixels == 17);
    }

    void aLinkShowsItsTargetAndOpensOnlyWithControl()
    {
        QDesktopServices::setUrlHandler("https", this, "noteOpened");
        const auto unset = qScopeGuard([] { QDesktopServices::unsetUrlHandler("https"); });
        QVERIFY(m_driver->typeInTerminal("printf '\\e[H\\e[J\\e]8;;https://a.example.'$(seq -s. 1000 "
                                         "1040)'.b.example\\ahttps://a.example\\e]8;;\\a %d\\n' 042"));
        SP_SHOWS(m_driver->text("terminal"), "a.example 34");
        const QPoint link = view()->cellRect(0, 3).center();
        // The pointer may be there already, and then it would not move.
        QTest::mouseMove(view()->viewport(), view()->cellRect(5, 3).center());
        QTest::mouseMove(view()->viewport(), link);
        SP_SHOWS(m_driver->text("linkHint"), "1040.b.example · ");
        QTest::mouseClick(view()->viewport(), Qt::LeftButton, {}, link);
        QVERIFY(m_opened.isEmpty());
        QTest::mouseClick(view()->viewport(), Qt::LeftButton, Qt::ControlModifier, link);
        QCOMPARE(m_opened.size(), 1);
        QVERIFY(m_opened.front().host().endsWith(".b.example"));
    }

    void aFloodLosesNothingAndCanBeInterrupted()
    {
        QVERIFY(m_driver->typeInTerminal("seq 200000"));
        SP_SHOWS(m_driver->text("terminal"), "\n200000\n");
        QString expected;
        for (int number = 191'000; number <= 200'000; ++number)
            expected += QString::number(number) + '\n';
        QVERIFY(m_driver->text("terminal").contains(expected));

        QVERIFY(m_driver->typeInTerminal("yes flood$((6*7))"));
        SP_SHOWS(m_driver->text("terminal"), "flood42\nflood42");
        press(Qt::Key_C, Qt::ControlModifier);
        SP_SHOWS(m_driver->text("terminal").right(100), "/workspace");
    }
};

SP_REGISTER_TEST(TerminalWindowTest)

} // namespace sandpiper::test

#include "terminal_window_test.moc"
