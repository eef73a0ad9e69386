#include "core/terminal/input.h"
#include "tests/support/registry.h"

#include <QTest>

namespace sandpiper::test {

class TerminalInputTest : public QObject
{
    Q_OBJECT

private Q_SLOTS:
    void encodesKeys()
    {
        using terminal::Key;
        QCOMPARE(encodeKey(Key::Up, {}, {}), "\033[A");
        QCOMPARE(encodeKey(Key::Home, {}, {.applicationCursorKeys = true}), "\033OH");
        QCOMPARE(encodeKey(Key::Left, {.control = true}, {.applicationCursorKeys = true}), "\033[1;5D");
        QCOMPARE(encodeKey(Key::Delete, {}, {}), "\033[3~");
        QCOMPARE(encodeKey(Key::F1, {}, {}), "\033OP");
        QCOMPARE(encodeKey(Key::F12, {.shift = true}, {}), "\033[24;2~");
        QCOMPARE(encodeKey(Key::Backspace, {.alt = true}, {}), "\033\x7f");
        QCOMPARE(terminal::encodeText("c", {.alt = true, .control = true}), "\033\003");
        QCOMPARE(terminal::encodeText(" ", {.control = true}), std::string(1, '\0'));
        QCOMPARE(terminal::encodeText(",", {.control = true}), "");
    }

    void reportsOnlyTheMouseEventsAskedFor()
    {
        using terminal::MouseAction;
        using terminal::MouseButton;
        using terminal::MouseTracking;
        const terminal::Modes clicks{.mouseTracking = MouseTracking::Clicks};
        const terminal::Modes drags{.mouseTracking = MouseTracking::Drags, .sgrMouse = true};
        QCOMPARE(terminal::encodeMouse({}, {}), "");
        QCOMPARE(encodeMouse({}, clicks), "\033[M !!");
        QCOMPARE(encodeMouse({.position = {0, 300}}, clicks), "");
        QCOMPARE(encodeMouse({MouseAction::Move}, clicks), "");
        QCOMPARE(encodeMouse({MouseAction::Move, MouseButton::None}, drags), "");
        QCOMPARE(encodeMouse({MouseAction::Move, MouseButton::Left, {1, 300}}, drags), "\033[<32;301;2M");
        QCOMPARE(encodeMouse({MouseAction::Release, MouseButton::Right, {}, {.control = true}}, drags),
                 "\033[<18;1;1m");
    }

    void judgesPastes()
    {
        using terminal::PasteRisk;
        const terminal::Modes bracketed{.bracketedPaste = true};
        QCOMPARE(terminal::pasteRisk("a\té£", {}), PasteRisk::None);
        QCOMPARE(terminal::pasteRisk("a\n", {}), PasteRisk::RunsLines);
        QCOMPARE(pasteRisk("a\nb", bracketed), PasteRisk::None);
        QCOMPARE(pasteRisk("a\033", bracketed), PasteRisk::ControlCharacters);
        QCOMPARE(pasteRisk("a\xc2\x9b", bracketed), PasteRisk::ControlCharacters);
    }

    void aPasteCannotCloseItsBracket()
    {
        QCOMPARE(terminal::encodePaste("a\r\nb\n", {}), "a\rb\r");
        QCOMPARE(terminal::encodePaste("a\033[201~\003b", {.bracketedPaste = true}), "\033[200~a[201~b\033[201~");
    }
};

SP_REGISTER_TEST(TerminalInputTest)

} // namespace sandpiper::test

#include "input_test.moc"
