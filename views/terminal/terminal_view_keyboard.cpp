#include "views/terminal/terminal_view.h"

#include "views/common/widgets.h"
#include "views/terminal/terminal_keys.h"

#include <QGuiApplication>
#include <QScrollBar>

namespace sandpiper {
namespace {

/// The start of a paste, with its control characters made visible.
QString terminalPastePreview(const std::string &pasted)
{
    constexpr int maxLines = 8;
    constexpr int maxColumns = 80;
    constexpr char16_t controlPictures = 0x2400;
    constexpr std::size_t enoughBytes = 65'536;
    const QStringList lines = QString::fromStdString(pasted.substr(0, enoughBytes)).replace("\r\n", "\n").split(u'\n');

    QStringList shown;
    for (const QString &line : lines.mid(0, maxLines)) {
        QString start = line.left(maxColumns);
        for (QChar &character : start) {
            if (character.unicode() < u' ' && character != u'\t')
                character = QChar(controlPictures + character.unicode());
            else if (character.unicode() >= 0x7f && character.unicode() < 0xa0)
                character = QChar::ReplacementCharacter;
        }
        shown.append(line.size() > maxColumns ? start + u'…' : start);
    }
    if (lines.size() > maxLines || pasted.size() > enoughBytes)
        shown.append(QStringLiteral("…"));
    return shown.join(u'\n');
}

} // namespace

bool TerminalView::focusNextPrevChild(bool)
{
    return false; // Tab belongs to the shell.
}

void TerminalView::focusInEvent(QFocusEvent *event)
{
    QAbstractScrollArea::focusInEvent(event);
    viewport()->update(rowRect(cursorRow()));
    send(terminal::encodeFocus(true, m_emulator.modes()));
}

void TerminalView::focusOutEvent(QFocusEvent *event)
{
    QAbstractScrollArea::focusOutEvent(event);
    viewport()->update(rowRect(cursorRow()));
    send(terminal::encodeFocus(false, m_emulator.modes()));
}

TerminalView::Command TerminalView::commandFor(const QKeyEvent &event) const
{
    const Qt::KeyboardModifiers modifiers = event.modifiers() & ~(Qt::KeypadModifier | Qt::GroupSwitchModifier);
    const bool controlShift = modifiers == (Qt::ControlModifier | Qt::ShiftModifier);
    const bool shift = modifiers == Qt::ShiftModifier;
    if (controlShift && event.key() == Qt::Key_C)
        return Command::Copy;
    if ((controlShift && event.key() == Qt::Key_V) || (shift && event.key() == Qt::Key_Insert))
        return Command::Paste;
    if (shift && !content().isAlternate() && event.key() == Qt::Key_PageUp)
        return Command::PageUp;
    if (shift && !content().isAlternate() && event.key() == Qt::Key_PageDown)
        return Command::PageDown;
    // Ctrl+_ and Ctrl+/ still send the code that Ctrl+- would.
    if (modifiers == Qt::ControlModifier && event.key() == Qt::Key_Minus)
        return Command::ZoomOut;
    if (modifiers.testFlag(Qt::ControlModifier) && (event.key() == Qt::Key_Plus || event.key() == Qt::Key_Equal))
        return Command::ZoomIn;
    return Command::None;
}

/// Whether a key goes to the terminal even if the window has a shortcut for it.
bool TerminalView::needsKey(const QKeyEvent &event) const
{
    // Ctrl+digit only duplicates control codes that other keys send, so a shortcut may have it.
    if (event.modifiers() == Qt::ControlModifier && event.key() >= Qt::Key_0 && event.key() <= Qt::Key_9)
        return false;
    return commandFor(event) != Command::None || !terminalKeyBytes(event, m_emulator.modes()).empty();
}

void TerminalView::keyPressEvent(QKeyEvent *event)
{
    switch (commandFor(*event)) {
    case Command::Copy:
        copy(QClipboard::Clipboard);
        break;
    case Command::Paste:
        paste(QClipboard::Clipboard);
        break;
    case Command::PageUp:
        verticalScrollBar()->triggerAction(QScrollBar::SliderPageStepSub);
        break;
    case Command::PageDown:
        verticalScrollBar()->triggerAction(QScrollBar::SliderPageStepAdd);
        break;
    case Command::ZoomIn:
        Q_EMIT zoomRequested(1);
        break;
    case Command::ZoomOut:
        Q_EMIT zoomRequested(-1);
        break;
    case Command::None: {
        const std::string bytes = terminalKeyBytes(*event, m_emulator.modes());
        event->setAccepted(!bytes.empty());
        type(bytes);
    }
    }
}

void TerminalView::inputMethodEvent(QInputMethodEvent *event)
{
    m_preedit = event->preeditString();
    viewport()->update(rowRect(cursorRow()));
    type(event->commitString().toStdString());
    event->accept();
}

QVariant TerminalView::inputMethodQuery(Qt::InputMethodQuery query) const
{
    if (query == Qt::ImCursorRectangle)
        return cellRect(cursorRow(), content().cursor().position.column).translated(viewport()->pos());
    if (query == Qt::ImFont)
        return m_renderer.font();
    return QAbstractScrollArea::inputMethodQuery(query);
}

/// Sends what the user entered, and returns to the place where it will appear.
void TerminalView::type(const std::string &bytes)
{
    if (bytes.empty())
        return;
    setSelection({});
    verticalScrollBar()->triggerAction(QScrollBar::SliderToMaximum);
    send(bytes);
}

void TerminalView::copy(QClipboard::Mode mode)
{
    QClipboard *clipboard = QGuiApplication::clipboard();
    if (mode == QClipboard::Selection && !clipboard->supportsSelection())
        return;
    if (const QString selected = selectedText(); !selected.isEmpty())
        clipboard->setText(selected, mode);
}

void TerminalView::paste(QClipboard::Mode mode)
{
    const std::string pasted = QGuiApplication::clipboard()->text(mode).toStdString();
    if (pasted.empty())
        return;
    const terminal::PasteRisk risk = terminal::pasteRisk(pasted, m_emulator.modes());
    if (risk == terminal::PasteRisk::None)
        type(terminal::encodePaste(pasted, m_emulator.modes()));
    else
        confirmPaste(pasted, risk);
}

void TerminalView::confirmPaste(const std::string &pasted, terminal::PasteRisk risk)
{
    const QString reason = risk == terminal::PasteRisk::ControlCharacters
                               ? tr("This text contains control characters, which can act as key presses.")
                               : tr("This text contains line breaks, so each line may run as soon as it is pasted.");
    askToConfirm(this, tr("Paste into the terminal?"), reason + "\n\n" + terminalPastePreview(pasted), tr("Paste"),
                 [this, pasted] { type(terminal::encodePaste(pasted, m_emulator.modes())); });
}

} // namespace sandpiper
