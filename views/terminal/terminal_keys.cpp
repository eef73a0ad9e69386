#include "views/terminal/terminal_keys.h"

#include <optional>

namespace sandpiper {
namespace {

std::optional<terminal::Key> namedTerminalKey(int key)
{
    using terminal::Key;
    if (key >= Qt::Key_F1 && key <= Qt::Key_F12)
        return static_cast<Key>(static_cast<int>(Key::F1) + key - Qt::Key_F1);
    switch (key) {
    case Qt::Key_Up:
        return Key::Up;
    case Qt::Key_Down:
        return Key::Down;
    case Qt::Key_Right:
        return Key::Right;
    case Qt::Key_Left:
        return Key::Left;
    case Qt::Key_Home:
        return Key::Home;
    case Qt::Key_End:
        return Key::End;
    case Qt::Key_Clear:
        return Key::Begin;
    case Qt::Key_Insert:
        return Key::Insert;
    case Qt::Key_Delete:
        return Key::Delete;
    case Qt::Key_PageUp:
        return Key::PageUp;
    case Qt::Key_PageDown:
        return Key::PageDown;
    case Qt::Key_Return:
        return Key::Enter;
    case Qt::Key_Enter:
        return Key::KeypadEnter;
    case Qt::Key_Tab:
    case Qt::Key_Backtab:
        return Key::Tab;
    case Qt::Key_Backspace:
        return Key::Backspace;
    case Qt::Key_Escape:
        return Key::Escape;
    default:
        return std::nullopt;
    }
}

bool isKeyForWindow(const QKeyEvent &event)
{
    const int key = event.key();
    if (event.modifiers().testFlag(Qt::MetaModifier))
        return true;
    if (!event.modifiers().testFlag(Qt::ControlModifier))
        return false;
    if (key >= Qt::Key_A && key <= Qt::Key_Z)
        return event.modifiers().testFlag(Qt::ShiftModifier);
    return key == Qt::Key_Tab || key == Qt::Key_Backtab || key == Qt::Key_PageUp || key == Qt::Key_PageDown;
}

} // namespace

terminal::Modifiers terminalModifiers(Qt::KeyboardModifiers modifiers)
{
    return {.shift = modifiers.testFlag(Qt::ShiftModifier),
            .alt = modifiers.testFlag(Qt::AltModifier),
            .control = modifiers.testFlag(Qt::ControlModifier)};
}

std::string terminalKeyBytes(const QKeyEvent &event, const terminal::Modes &modes)
{
    if (isKeyForWindow(event))
        return {};
    const int key = event.key();
    terminal::Modifiers modifiers = terminalModifiers(event.modifiers());
    modifiers.shift = modifiers.shift || key == Qt::Key_Backtab;
    if (const std::optional<terminal::Key> named = namedTerminalKey(key))
        return terminal::encodeKey(*named, modifiers, modes);

    // With Ctrl or Alt, platforms differ in the text they report, or report none; the key's code is dependable.
    if (key >= Qt::Key_Space && key <= Qt::Key_AsciiTilde && (modifiers.control || event.text().isEmpty())) {
        const QString character(QChar{key});
        return terminal::encodeText((modifiers.shift ? character : character.toLower()).toStdString(), modifiers,
                                    modes);
    }
    // On a layout without Latin letters only the text tells which control code is meant.
    const std::string text = event.text().toStdString();
    if (text.size() == 1 && static_cast<unsigned char>(text.front()) < ' ')
        modifiers.control = false;
    return terminal::encodeText(text, modifiers, modes);
}

} // namespace sandpiper
