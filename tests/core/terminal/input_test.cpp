#include "core/terminal/emulator.h"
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

    void tellsKeysApartByKittysProtocol()
    {
        using terminal::Key;
        terminal::Emulator emulator(10, 4);
        const terminal::Modes &modes = emulator.modes();
        QCOMPARE(encodeKey(Key::Enter, {.shift = true}, modes), "\r");
        emulator.feed("\033[?u\033[>7u\033[?u");
        QCOMPARE(emulator.takeReplies(), "\033[?0u\033[?1u");
        QCOMPARE(encodeKey(Key::Enter, {.shift = true}, modes), "\033[13;2u");
        QCOMPARE(encodeKey(Key::Enter, {}, modes), "\r");
        QCOMPARE(encodeKey(Key::Tab, {.shift = true}, modes), "\033[9;2u");
        QCOMPARE(encodeKey(Key::Escape, {}, modes), "\033[27u");
        QCOMPARE(encodeKey(Key::F3, {}, modes), "\033[13~");
        QCOMPARE(encodeText("i", {.control = true}, modes), "\033[105;5u");
        QCOMPARE(encodeText("É", {.shift = true, .alt = true}, modes), "\033[233;4u");
        QCOMPARE(encodeText("A", {.shift = true}, modes), "A");

        // Each screen has its own stack, so an editor that an agent opens does not inherit the agent's keys.
        emulator.feed("\033[?1049h\033[?u\033[=1;2u\033[?u\033[=1;3u\033[?u\033[?1049l\033[?u");
        QCOMPARE(emulator.takeReplies(), "\033[?0u\033[?1u\033[?0u\033[?1u");
        emulator.feed("\033[>0u\033[?u\033[<u\033[?u\033[<9u\033[?u\033[>1u\033c\033[?u");
        QCOMPARE(emulator.takeReplies(), "\033[?0u\033[?1u\033[?0u\033[?0u");
    }

    void tellsKeysApartByModifyOtherKeys()
    {
        using terminal::Key;
        terminal::Emulator emulator(10, 4);
        const terminal::Modes &modes = emulator.modes();
        emulator.feed("\033[>4;1m");
        QCOMPARE(encodeKey(Key::Enter, {.shift = true}, modes), "\033[27;2;13~");
        QCOMPARE(encodeText("c", {.control = true}, modes), "\003");
        QCOMPARE(encodeText(",", {.control = true}, modes), "\033[27;5;44~");
        emulator.feed("\033[>4;2m\033[>1;0m\033[?4m");
        QCOMPARE(emulator.takeReplies(), "\033[>4;2m");
        QCOMPARE(encodeText("c", {.control = true}, modes), "\033[27;5;99~");
        QCOMPARE(encodeKey(Key::Tab, {.shift = true}, modes), "\033[Z");
        QCOMPARE(encodeKey(Key::Enter, {}, modes), "\r");
        for (const char *reset : {"\033[>4m", "\033[>4;m", "\033[>m", "\033[>4n"}) {
            emulator.feed("\033[>4;2m" + std::string(reset));
            QCOMPARE(encodeKey(Key::Enter, {.shift = true}, modes), "\r");
        }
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
