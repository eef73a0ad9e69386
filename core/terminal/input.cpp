#include "core/terminal/input.h"

#include "core/terminal/unicode.h"

#include <array>
#include <optional>

namespace sandpiper::terminal {
namespace {

int modifierParameter(Modifiers modifiers)
{
    return 1 + (modifiers.shift ? 1 : 0) + (modifiers.alt ? 2 : 0) + (modifiers.control ? 4 : 0);
}

std::string letterKey(char letter, Modifiers modifiers, bool singleShift)
{
    if (const int parameter = modifierParameter(modifiers); parameter > 1)
        return "\033[1;" + std::to_string(parameter) + letter;
    return std::string(singleShift ? "\033O" : "\033[") + letter;
}

std::string numberedKey(int number, Modifiers modifiers)
{
    const int parameter = modifierParameter(modifiers);
    return "\033[" + std::to_string(number) + (parameter > 1 ? ';' + std::to_string(parameter) : "") + '~';
}

std::string kittyKey(int code, Modifiers modifiers)
{
    const int parameter = modifierParameter(modifiers);
    return "\033[" + std::to_string(code) + (parameter > 1 ? ';' + std::to_string(parameter) : "") + 'u';
}

std::string otherKey(int code, Modifiers modifiers)
{
    return "\033[27;" + std::to_string(modifierParameter(modifiers)) + ';' + std::to_string(code) + '~';
}

/// Returns the sequence for Enter, Tab, Backspace or Escape, if the program has asked to tell it apart.
std::optional<std::string> disambiguatedKey(Key key, Modifiers modifiers, const Modes &modes)
{
    constexpr int kittyKeypadEnter = 57414;
    const int code = key == Key::Tab ? '\t' : key == Key::Backspace ? 0x7f : key == Key::Escape ? 0x1b : '\r';
    const bool isModified = modifierParameter(modifiers) > 1;
    if (modes.disambiguatesKeys && (isModified || key == Key::Escape || key == Key::KeypadEnter))
        return kittyKey(key == Key::KeypadEnter ? kittyKeypadEnter : code, modifiers);
    const bool isBackTab = key == Key::Tab && modifiers.shift && !modifiers.control && !modifiers.alt;
    const bool isAmbiguous = code == '\r' && (modifiers.shift || modifiers.control);
    if (isModified && !isBackTab && modes.otherKeys >= (isAmbiguous ? OtherKeys::Ambiguous : OtherKeys::All))
        return otherKey(code, modifiers);
    return std::nullopt;
}

std::string withAltPrefix(std::string_view bytes, Modifiers modifiers)
{
    return (modifiers.alt ? "\033" : "") + std::string(bytes);
}

std::optional<char> controlCodeFor(char character)
{
    if ((character >= '@' && character <= '_') || (character >= 'a' && character <= 'z'))
        return static_cast<char>(character & 0x1f);
    if (character == ' ' || character == '2')
        return '\0';
    if (character >= '3' && character <= '7')
        return static_cast<char>(0x1b + character - '3');
    if (character == '/' || character == '-')
        return '\x1f';
    if (character == '8' || character == '?')
        return '\x7f';
    return std::nullopt;
}

bool isTracked(const MouseEvent &event, MouseTracking tracking)
{
    switch (event.action) {
    case MouseAction::Press:
        return tracking != MouseTracking::Off;
    case MouseAction::Release:
        return tracking >= MouseTracking::Clicks;
    case MouseAction::Move:
        return tracking >= (event.button == MouseButton::None ? MouseTracking::Motion : MouseTracking::Drags);
    }
    return false;
}

/// Returns the length in bytes of the control character that `text` starts with; 0 for text, tabs and line ends.
std::size_t hiddenControlLength(std::string_view text)
{
    const auto first = static_cast<unsigned char>(text.front());
    if (first == 0xc2 && text.size() > 1 && static_cast<unsigned char>(text[1]) < 0xa0)
        return 2;
    const bool layout = first == '\t' || first == '\n' || first == '\r';
    return (first < ' ' && !layout) || first == 0x7f ? 1 : 0;
}

} // namespace

std::string encodeKey(Key key, Modifiers modifiers, const Modes &modes)
{
    const auto offsetFrom = [key](Key first) { return static_cast<int>(key) - static_cast<int>(first); };
    const bool isKitty = modes.disambiguatesKeys;
    if (key <= Key::Begin)
        return letterKey("ABCDHFE"[offsetFrom(Key::Up)], modifiers, modes.applicationCursorKeys && !isKitty);
    if (key <= Key::PageDown)
        return numberedKey(std::array{2, 3, 5, 6}[offsetFrom(Key::Insert)], modifiers);
    // F3's letter would pass for a report of the cursor's position.
    if (key == Key::F3 && isKitty)
        return numberedKey(13, modifiers);
    if (key <= Key::F4)
        return letterKey("PQRS"[offsetFrom(Key::F1)], modifiers, !isKitty);
    if (key <= Key::F12)
        return numberedKey(std::array{15, 17, 18, 19, 20, 21, 23, 24}[offsetFrom(Key::F5)], modifiers);
    if (const std::optional<std::string> sequence = disambiguatedKey(key, modifiers, modes))
        return *sequence;
    if (key == Key::KeypadEnter && modes.applicationKeypad)
        return "\033OM";
    if (key == Key::Tab)
        return modifiers.shift ? "\033[Z" : withAltPrefix("\t", modifiers);
    if (key == Key::Backspace)
        return withAltPrefix(modifiers.control ? "\b" : "\x7f", modifiers);
    if (key == Key::Escape)
        return withAltPrefix("\033", modifiers);
    return withAltPrefix(modes.newLine ? "\r\n" : "\r", modifiers);
}

std::string encodeText(std::string_view text, Modifiers modifiers, const Modes &modes)
{
    if (text.empty() || (!modifiers.control && !modifiers.alt))
        return std::string(text);
    const std::optional<char> code = text.size() == 1 ? controlCodeFor(text.front()) : std::nullopt;
    if (const std::optional<char32_t> character = onlyCharacterIn(text)) {
        if (modes.disambiguatesKeys)
            return kittyKey(static_cast<int>(lowerCase(*character)), modifiers);
        if (modes.otherKeys >= (modifiers.control && !code ? OtherKeys::Ambiguous : OtherKeys::All))
            return otherKey(static_cast<int>(*character), modifiers);
    }
    if (!modifiers.control)
        return withAltPrefix(text, modifiers);
    return code ? withAltPrefix(std::string(1, *code), modifiers) : std::string();
}

std::string encodeMouse(const MouseEvent &event, const Modes &modes)
{
    if (!isTracked(event, modes.mouseTracking))
        return {};
    const bool release = event.action == MouseAction::Release;
    int code = static_cast<int>(release && !modes.sgrMouse ? MouseButton::None : event.button);
    if (modes.mouseTracking != MouseTracking::Presses)
        code += (modifierParameter(event.modifiers) - 1) * 4;
    if (event.action == MouseAction::Move)
        code += 32;

    const int column = event.position.column + 1;
    const int row = event.position.row + 1;
    if (modes.sgrMouse)
        return "\033[<" + std::to_string(code) + ';' + std::to_string(column) + ';' + std::to_string(row)
               + (release ? 'm' : 'M');

    // The original encoding spends one byte on each number and cannot reach further.
    constexpr int offset = 32;
    if (column + offset > 255 || row + offset > 255)
        return {};
    const auto byte = [](int value) { return static_cast<char>(value + offset); };
    return std::string("\033[M") + byte(code) + byte(column) + byte(row);
}

std::string encodeFocus(bool focused, const Modes &modes)
{
    if (!modes.focusEvents)
        return {};
    return focused ? "\033[I" : "\033[O";
}

PasteRisk pasteRisk(std::string_view text, const Modes &modes)
{
    for (std::size_t index = 0; index < text.size(); ++index) {
        if (hiddenControlLength(text.substr(index)) > 0)
            return PasteRisk::ControlCharacters;
    }
    const bool hasLineEnd = text.find_first_of("\r\n") != std::string_view::npos;
    return hasLineEnd && !modes.bracketedPaste ? PasteRisk::RunsLines : PasteRisk::None;
}

std::string encodePaste(std::string_view text, const Modes &modes)
{
    std::string bytes;
    while (!text.empty()) {
        if (const std::size_t length = hiddenControlLength(text); length > 0 && modes.bracketedPaste) {
            text.remove_prefix(length);
            continue;
        }
        bytes += text.front() == '\n' ? '\r' : text.front();
        text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
    }
    return modes.bracketedPaste ? "\033[200~" + bytes + "\033[201~" : bytes;
}

} // namespace sandpiper::terminal
