#include "tests/support/registry.h"
#include "views/terminal/terminal_colours.h"
#include "views/terminal/terminal_view.h"

#include <QApplication>
#include <QDialog>
#include <QLabel>
#include <QPushButton>
#include <QScrollBar>
#include <QSignalSpy>
#include <QTest>

#include <memory>

namespace sandpiper::test {

class TerminalViewTest : public QObject
{
    Q_OBJECT

    QPoint centreOf(int row, int column) const { return m_view->cellRect(row, column).center(); }
    QColor colourAt(int row, int column) const
    {
        const QImage image = m_view->viewport()->grab().toImage();
        return image.pixelColor(centreOf(row, column) * image.devicePixelRatio());
    }

    bool claims(Qt::Key key, Qt::KeyboardModifiers modifiers) const
    {
        QKeyEvent event(QEvent::ShortcutOverride, key, modifiers);
        event.ignore();
        QApplication::sendEvent(m_view.get(), &event);
        return event.isAccepted();
    }

    void paste(const QString &text) const
    {
        QApplication::clipboard()->setText(text);
        QTest::keyClick(m_view.get(), Qt::Key_V, Qt::ControlModifier | Qt::ShiftModifier);
    }

    std::unique_ptr<TerminalView> m_view;
    QByteArray m_sent;

private Q_SLOTS:
    void init()
    {
        m_sent.clear();
        m_view = std::make_unique<TerminalView>();
        connect(m_view.get(), &TerminalView::input, this, [this](const QByteArray &bytes) { m_sent += bytes; });
        m_view->resize(m_view->sizeHint());
        m_view->show();
        QVERIFY(QTest::qWaitForWindowExposed(m_view.get()));
    }

    void cleanup() { m_view.reset(); }

    void followsItsSize()
    {
        QCOMPARE(m_view->gridSize(), QSize(80, 24));
        const QString line(70, u'x');
        m_view->feed(line.toUtf8() + "  \r\n\r\n");
        const QSignalSpy resized(m_view.get(), &TerminalView::gridSizeChanged);
        const QSize cell = m_view->cellRect(0, 0).size();
        m_view->resize(m_view->size() - QSize(30 * cell.width(), 4 * cell.height()));
        QTRY_COMPARE(resized.size(), 1);
        QCOMPARE(resized.first().first().toSize(), QSize(50, 20));
        QCOMPARE(m_view->text(), line);
    }

    void sendsKeysAndReplies()
    {
        QTest::keyClicks(m_view.get(), "ls");
        QTest::keyClick(m_view.get(), Qt::Key_Tab);
        QTest::keyClick(m_view.get(), Qt::Key_C, Qt::ControlModifier);
        QTest::keyClick(m_view.get(), Qt::Key_B, Qt::AltModifier);
        m_view->feed("\033[?1h\033[6n");
        QTest::keyClick(m_view.get(), Qt::Key_Up);
        QInputMethodEvent composed;
        composed.setCommitString("é");
        QApplication::sendEvent(m_view.get(), &composed);
        QCOMPARE(m_sent, "ls\t\003\033b\033[1;1R\033OAé");
    }

    void shiftEnterDiffersOnceTheProgramAsks()
    {
        QTest::keyClick(m_view.get(), Qt::Key_Return, Qt::ShiftModifier);
        m_view->feed("\033[>1u");
        QTest::keyClick(m_view.get(), Qt::Key_Return, Qt::ShiftModifier);
        QTest::keyClick(m_view.get(), Qt::Key_C, Qt::ControlModifier);
        QCOMPARE(m_sent, "\r\033[13;2u\033[99;5u");
    }

    void aProgramsCopyReachesTheClipboardOnlyByTheUsersKeys()
    {
        const auto copy = [this] {
            QTest::keyClick(m_view.get(), Qt::Key_C, Qt::ControlModifier | Qt::ShiftModifier);
            return QApplication::clipboard()->text();
        };
        const auto *offer = m_view->findChild<QLabel *>("copyOffer");
        const QString text = "<b>é</b>\n" + QString(50'000, u'x');
        QApplication::clipboard()->setText("mine");
        m_view->feed("word\033]52;c;" + text.toUtf8().toBase64() + "\a\033]52;c;?\a");
        QTRY_VERIFY(offer->isVisible());
        QVERIFY2(offer->text().contains("<b>é</b> x"), qPrintable(offer->text()));
        QCOMPARE(QApplication::clipboard()->text(), "mine");
        QCOMPARE(m_sent, "");
        QCOMPARE(copy(), text);
        QVERIFY(!offer->isVisible());

        m_view->feed("\033]52;c;b2xk\a");
        QTRY_VERIFY(offer->isVisible());
        QTest::keyClick(m_view.get(), Qt::Key_A);
        QCOMPARE(copy(), text);

        QTest::mouseDClick(m_view->viewport(), Qt::LeftButton, {}, centreOf(0, 1));
        const QSignalSpy shown(m_view.get(), &TerminalView::textChanged);
        m_view->feed("\033]52;c;b2xk\a");
        QTRY_VERIFY(!shown.isEmpty());
        QVERIFY(!offer->isVisible());
        QCOMPARE(copy(), "word");
    }

    void sharesShortcutsWithTheWindow()
    {
        QVERIFY(claims(Qt::Key_K, Qt::ControlModifier));
        QVERIFY(claims(Qt::Key_F, Qt::AltModifier));
        QVERIFY(claims(Qt::Key_Escape, {}));
        QVERIFY(claims(Qt::Key_F5, {}));
        QVERIFY(claims(Qt::Key_C, Qt::ControlModifier | Qt::ShiftModifier));
        QVERIFY(!claims(Qt::Key_K, Qt::ControlModifier | Qt::ShiftModifier));
        QVERIFY(!claims(Qt::Key_Tab, Qt::ControlModifier));
        QVERIFY(!claims(Qt::Key_PageDown, Qt::ControlModifier));
        QVERIFY(!claims(Qt::Key_2, Qt::ControlModifier));
    }

    void staysScrolledBackUntilTheUserTypes()
    {
        const QScrollBar *bar = m_view->verticalScrollBar();
        m_view->feed(QByteArray("line\r\n").repeated(123));
        QTRY_COMPARE(bar->value(), 100);
        QTest::keyClick(m_view.get(), Qt::Key_PageUp, Qt::ShiftModifier);
        m_view->feed("more\r\n");
        QTRY_COMPARE(bar->maximum(), 101);
        QCOMPARE(bar->value(), 76);
        QTest::keyClick(m_view.get(), Qt::Key_A);
        QCOMPARE(bar->value(), 101);
    }

    void selectsAndCopies()
    {
        m_view->feed("one two\r\nthree");
        QTest::mousePress(m_view->viewport(), Qt::LeftButton, {}, centreOf(0, 4));
        QTest::mouseMove(m_view->viewport(), centreOf(1, 2));
        QTest::mouseRelease(m_view->viewport(), Qt::LeftButton, {}, centreOf(1, 2));
        QTest::keyClick(m_view.get(), Qt::Key_C, Qt::ControlModifier | Qt::ShiftModifier);
        QCOMPARE(QApplication::clipboard()->text(), "two\nth");
        QTest::mouseDClick(m_view->viewport(), Qt::LeftButton, {}, centreOf(0, 1));
        QCOMPARE(m_view->selectedText(), "one");
        QCOMPARE(m_sent, "");
    }

    void reportsTheMouseUnlessShiftIsHeld()
    {
        m_view->feed("\033[?1000;1006h");
        QTest::mouseClick(m_view->viewport(), Qt::LeftButton, Qt::ShiftModifier, centreOf(0, 0));
        QTest::mouseClick(m_view->viewport(), Qt::LeftButton, {}, centreOf(2, 4));
        QCOMPARE(m_sent, "\033[<0;5;3M\033[<0;5;3m");
    }

    void asksBeforePastingLines()
    {
        paste("<b>a</b>\nb");
        const auto *question = m_view->findChild<QDialog *>("question");
        QVERIFY(question);
        QCOMPARE(question->findChildren<QLabel *>().back()->textFormat(), Qt::PlainText);
        QCOMPARE(m_sent, "");
        question->findChild<QPushButton *>("confirm")->click();
        QCOMPARE(m_sent, "<b>a</b>\rb");
    }

    void cancellingAPasteSendsNothing()
    {
        m_view->feed("\033[?2004h");
        paste("a\nb");
        paste("c\033");
        m_view->findChild<QDialog *>("question")->findChild<QPushButton *>("cancel")->click();
        QCOMPARE(m_sent, "\033[200~a\rb\033[201~");
    }

    void paintsInThePalettesColours()
    {
        m_view->feed("\033[48;2;1;2;3m \033[m\033[38;5;196m█");
        QCOMPARE(colourAt(0, 0), QColor(1, 2, 3));
        QCOMPARE(colourAt(0, 1), QColor(255, 0, 0));
        QPalette palette = m_view->palette();
        palette.setColor(QPalette::Base, Qt::darkBlue);
        m_view->setPalette(palette);
        QCOMPARE(colourAt(5, 5), QColor(Qt::darkBlue));
    }

    void formatsLogTextReadably()
    {
        QPalette light;
        light.setColor(QPalette::Base, Qt::white);
        light.setColor(QPalette::Text, Qt::black);
        terminal::Style style;
        QVERIFY(charFormat(style, light).properties().isEmpty());
        style.foreground = terminal::indexedColour(15);
        QVERIFY(charFormat(style, light).foreground().color().lightness() < 160);
    }
};

SP_REGISTER_TEST(TerminalViewTest)

} // namespace sandpiper::test

#include "terminal_view_test.moc"
