#include "views/terminal/terminal_view.h"

#include "core/store/terminal_settings.h"
#include "views/common/widgets/widgets.h"
#include "views/terminal/copy_offer.h"
#include "views/terminal/terminal_keys.h"

#include <QApplication>
#include <QDesktopServices>
#include <QLabel>
#include <QMenu>
#include <QPaintEvent>
#include <QPainter>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QUrl>

#include <algorithm>
#include <chrono>

namespace sandpiper {
namespace {

constexpr int terminalPadding = 6;
constexpr QSize initialTerminalGrid(80, 24);
constexpr std::chrono::milliseconds terminalFrameInterval(16);
/// Nobody can read what passes this fast, and fewer frames let it pass sooner.
constexpr qsizetype floodBytesPerFrame = 65'536;
constexpr std::chrono::milliseconds floodFrameInterval(80);
constexpr std::chrono::milliseconds terminalDragScrollInterval(40);
/// A program that dies in the middle of a synchronised update must not freeze the screen.
constexpr std::chrono::milliseconds maxSynchronisedUpdateTime(150);

/// Returns the start of a paste, with its control characters made visible.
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

terminal::MouseButton terminalMouseButton(Qt::MouseButtons buttons)
{
    if (buttons.testFlag(Qt::LeftButton))
        return terminal::MouseButton::Left;
    if (buttons.testFlag(Qt::MiddleButton))
        return terminal::MouseButton::Middle;
    return buttons.testFlag(Qt::RightButton) ? terminal::MouseButton::Right : terminal::MouseButton::None;
}

QUrl urlOf(const terminal::WebLink &link)
{
    return QUrl::fromEncoded(QByteArray::fromStdString(link.target));
}

} // namespace

TerminalView::TerminalView(QWidget *parent)
    : QAbstractScrollArea(parent)
    , m_emulator(initialTerminalGrid.width(), initialTerminalGrid.height())
    , m_renderer(TerminalSettings().fontPixels)
    , m_linkHint(makeLabel({}, "hint"))
    , m_copyOffer(new CopyOffer(this))
{
    setAccessibleName(tr("Terminal"));
    setFrameShape(QFrame::NoFrame);
    setFocusPolicy(Qt::StrongFocus);
    setAttribute(Qt::WA_InputMethodEnabled);
    setInputMethodHints(Qt::ImhNoAutoUppercase | Qt::ImhNoPredictiveText | Qt::ImhMultiLine);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    // A bar that came and went would change the number of columns.
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    viewport()->setAttribute(Qt::WA_OpaquePaintEvent);
    viewport()->setCursor(Qt::IBeamCursor);
    viewport()->setMouseTracking(true);
    m_linkHint->setObjectName("linkHint");
    m_linkHint->setParent(this);
    m_linkHint->setAttribute(Qt::WA_TransparentForMouseEvents);
    m_linkHint->hide();

    m_frameTimer.setSingleShot(true);
    m_frameTimer.setTimerType(Qt::PreciseTimer);

    connect(&m_frameTimer, &QTimer::timeout, this, [this] {
        if (m_frameWanted)
            showFrame();
    });
    m_dragScrollTimer.setInterval(terminalDragScrollInterval);
    connect(&m_dragScrollTimer, &QTimer::timeout, this, &TerminalView::scrollTowardsPointer);
    updateScrollBar();
}

void TerminalView::feed(QByteArrayView bytes)
{
    const bool wasAlternate = content().isAlternate();
    m_emulator.setDefaultColours(palette().color(QPalette::Text).rgb(), palette().color(QPalette::Base).rgb());
    m_emulator.feed({bytes.data(), static_cast<std::size_t>(bytes.size())});
    m_bytesSinceFrame += bytes.size();
    if (content().isAlternate() != wasAlternate) {
        setSelection({});
        m_pinnedLine.reset();
    }
    requestFrame();
    if (const std::string replies = m_emulator.takeReplies(); m_answersQueries)
        send(replies);
}

QSize TerminalView::gridSize() const
{
    return {content().columns(), content().rows()};
}

QString TerminalView::text() const
{
    std::string whole = terminal::textIn(content(), terminal::wholeText(content()));
    whole.erase(whole.find_last_not_of(" \n") + 1);
    return QString::fromStdString(whole);
}

QString TerminalView::selectedText() const
{
    return m_selection.isEmpty() ? QString() : QString::fromStdString(terminal::textIn(content(), m_selection));
}

void TerminalView::resetModes()
{
    m_emulator.resetModes();
    setSelection({});
    requestFrame();
}

QRect TerminalView::cellRect(int row, int column) const
{
    const QSize cell = m_renderer.cellSize();
    return {QPoint(terminalPadding + column * cell.width(), terminalPadding + row * cell.height()), cell};
}

void TerminalView::setFontPixels(int pixels)
{
    if (pixels == m_renderer.font().pixelSize())
        return;
    m_renderer = TerminalRenderer(pixels);
    viewport()->update();
    fitGrid();
}

void TerminalView::setScrollbackLimit(int lines)
{
    if (lines == content().scrollback().limit())
        return;
    m_emulator.setScrollbackLimit(lines);
    requestFrame();
    Q_EMIT textChanged();
}

void TerminalView::setMatches(std::vector<terminal::TextRange> matches, std::optional<terminal::TextPoint> chosen)
{
    m_matches = std::move(matches);
    m_chosenMatch = chosen;
    viewport()->update();
}

void TerminalView::reveal(std::int64_t line)
{
    if (line < firstVisibleLine() || line >= firstVisibleLine() + content().rows())
        verticalScrollBar()->setValue(static_cast<int>(line - m_scrollBarOrigin) - content().rows() / 2);
}

QSize TerminalView::sizeHint() const
{
    const QPoint corner = cellRect(initialTerminalGrid.height(), initialTerminalGrid.width()).topLeft();
    return {corner.x() + terminalPadding + verticalScrollBar()->sizeHint().width(), corner.y() + terminalPadding};
}

bool TerminalView::event(QEvent *event)
{
    if (event->type() == QEvent::ShortcutOverride && needsKey(*static_cast<QKeyEvent *>(event))) {
        event->accept();
        return true;
    }
    if (event->type() == QEvent::PaletteChange)
        viewport()->update();
    return QAbstractScrollArea::event(event);
}

bool TerminalView::viewportEvent(QEvent *event)
{
    if (event->type() == QEvent::Leave)
        pointAt(std::nullopt);
    return QAbstractScrollArea::viewportEvent(event);
}

void TerminalView::paintEvent(QPaintEvent *event)
{
    const QPalette colours = effectivePalette();
    m_renderer.setPalette(colours);
    QPainter painter(viewport());
    painter.setLayoutDirection(Qt::LeftToRight);
    painter.fillRect(event->rect(), colours.color(QPalette::Base));

    for (int row = 0; row < content().rows(); ++row) {
        if (!event->region().intersects(rowRect(row)))
            continue;
        // Rows are repainted one by one, so a tall glyph must leave nothing in its neighbours.
        painter.setClipRect(rowRect(row));
        const std::int64_t number = firstVisibleLine() + row;
        const terminal::Line &line = content().line(number);
        const QPoint origin = cellRect(row, 0).topLeft();

        m_renderer.drawLine(painter, origin, line);
        paintMarks(painter, row);

        if (row != cursorRow())
            continue;
        const int column = content().cursor().position.column;
        if (!m_preedit.isEmpty())
            m_renderer.drawPreedit(painter, cellRect(row, column).topLeft(), m_preedit);
        else if (m_emulator.modes().cursorVisible)
            m_renderer.drawCursor(painter, origin, line, column, m_emulator.modes().cursorShape, hasFocus());
    }
}

TerminalRenderer::Columns TerminalView::columnsOf(const terminal::TextRange &range, std::int64_t line) const
{
    if (line < range.start.line || line > range.end.line)
        return {};
    return {line == range.start.line ? range.start.column : 0,
            line == range.end.line ? range.end.column : content().columns()};
}

void TerminalView::paintMarks(QPainter &painter, int row) const
{
    // As with a marker pen, in either theme.
    constexpr QRgb matchColour = 0xf2dc8a;
    constexpr QRgb chosenMatchColour = 0xff9d3b;
    const std::int64_t number = firstVisibleLine() + row;
    const auto highlight = [&](const terminal::TextRange &range, const QColor &background, const QColor &text) {
        m_renderer.drawHighlight(painter, cellRect(row, 0).topLeft(), content().line(number), columnsOf(range, number),
                                 background, text);
    };
    const auto lastLineOf = [](const terminal::TextRange &match) { return match.end.line; };
    auto match = std::ranges::lower_bound(m_matches, number, {}, lastLineOf);
    for (; match != m_matches.end() && match->start.line <= number; ++match)
        highlight(*match, match->start == m_chosenMatch ? chosenMatchColour : matchColour, Qt::black);
    highlight(m_selection, palette().color(QPalette::Highlight), palette().color(QPalette::HighlightedText));

    if (const auto [first, end] = m_link ? columnsOf(m_link->range, number) : TerminalRenderer::Columns();
        first < end) {
        const QRect underlined = cellRect(row, first) | cellRect(row, end - 1);
        painter.fillRect(underlined.adjusted(0, underlined.height() - 1, 0, 0), palette().color(QPalette::Text));
    }
}

void TerminalView::resizeEvent(QResizeEvent *)
{
    m_copyOffer->fitInto(viewport()->geometry());
    fitGrid();
}

void TerminalView::fitGrid()
{
    const QSize before = gridSize();
    const QSize room = viewport()->size() - 2 * QSize(terminalPadding, terminalPadding);
    m_emulator.resize(room.width() / m_renderer.cellSize().width(), room.height() / m_renderer.cellSize().height());
    if (gridSize() == before)
        return;

    // Reflowing renumbers the lines, though not by so much that a reader should lose their place.
    if (gridSize().width() != before.width()) {
        m_drag.reset();
        m_matches.clear();
        setSelection({});
    }
    updateScrollBar();
    requestFrame();
    Q_EMIT gridSizeChanged(gridSize());
    Q_EMIT textChanged();
}

void TerminalView::scrollContentsBy(int, int)
{
    if (m_updatingScrollBar)
        return;
    const QScrollBar *bar = verticalScrollBar();
    m_pinnedLine = bar->value() < bar->maximum() ? std::optional(m_scrollBarOrigin + bar->value()) : std::nullopt;
    viewport()->update();
    requestFrame();
}

std::int64_t TerminalView::firstVisibleLine() const
{
    return std::clamp(m_pinnedLine.value_or(content().topLine()), content().firstLine(), content().topLine());
}

QRect TerminalView::rowRect(int row) const
{
    return {0, cellRect(row, 0).top(), viewport()->width(), m_renderer.cellSize().height()};
}

/// The row is counted from the top of the viewport, so it is beyond the last one when the user has scrolled far enough
/// back.
int TerminalView::cursorRow() const
{
    return static_cast<int>(content().topLine() - firstVisibleLine()) + content().cursor().position.row;
}

QPalette TerminalView::effectivePalette() const
{
    QPalette colours = palette();
    if (m_emulator.modes().reverseVideo) {
        colours.setColor(QPalette::Base, palette().color(QPalette::Text));
        colours.setColor(QPalette::Text, palette().color(QPalette::Base));
    }
    return colours;
}

/// After a quiet spell the frame is shown at once, so an echo never waits. Under a flood the timer sets the pace.
void TerminalView::requestFrame()
{
    m_frameWanted = true;
    if (!m_frameTimer.isActive())
        showFrame();
}

void TerminalView::showFrame()
{
    const bool hasNewText = m_bytesSinceFrame > 0;
    if (const std::optional<std::string> encoded = m_emulator.takeOfferedCopy(); encoded && m_selection.isEmpty())
        m_copyOffer->offer(QString::fromUtf8(QByteArray::fromBase64(QByteArray::fromStdString(*encoded))));
    m_frameTimer.start(m_bytesSinceFrame > floodBytesPerFrame ? floodFrameInterval : terminalFrameInterval);
    if (m_emulator.modes().synchronisedOutput) {
        if (!m_holdDeadline)
            m_holdDeadline.emplace(maxSynchronisedUpdateTime);
        if (!m_holdDeadline->hasExpired())
            return;
    }
    m_holdDeadline.reset();
    m_frameWanted = false;
    m_bytesSinceFrame = 0;
    updateScrollBar();
    pointAt(m_pointer);

    const bool scrolled = firstVisibleLine() != m_shownFirstLine || content().topLine() != m_shownTopLine;
    if (scrolled || m_emulator.modes().reverseVideo != m_shownReversed) {
        viewport()->update();
    } else {
        const auto offset = static_cast<int>(content().topLine() - firstVisibleLine());
        for (int row = offset; row < content().rows(); ++row) {
            if (content().grid().isDamaged(row - offset) || row == m_shownCursorRow || row == cursorRow())
                viewport()->update(rowRect(row));
        }
    }
    m_emulator.clearDamage();
    m_shownCursorRow = cursorRow();
    m_shownFirstLine = firstVisibleLine();
    m_shownTopLine = content().topLine();
    m_shownReversed = m_emulator.modes().reverseVideo;
    if (hasFocus())
        QGuiApplication::inputMethod()->update(Qt::ImCursorRectangle);
    if (hasNewText)
        Q_EMIT textChanged();
}

void TerminalView::updateScrollBar()
{
    const QScopedValueRollback updating(m_updatingScrollBar, true);
    if (firstVisibleLine() == content().topLine())
        m_pinnedLine.reset();
    m_scrollBarOrigin = content().firstLine();
    QScrollBar *bar = verticalScrollBar();
    bar->setPageStep(content().rows());
    bar->setRange(0, static_cast<int>(content().topLine() - m_scrollBarOrigin));
    bar->setValue(static_cast<int>(firstVisibleLine() - m_scrollBarOrigin));
}

void TerminalView::setSelection(terminal::TextRange range)
{
    if (!range.isEmpty() || !m_selection.isEmpty())
        viewport()->update();
    m_selection = range;
    // A program must never replace what the user has selected to copy.
    if (!range.isEmpty())
        m_copyOffer->offer({});
}

void TerminalView::send(const std::string &bytes)
{
    if (!bytes.empty())
        Q_EMIT input(QByteArray::fromStdString(bytes));
}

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

/// Returns whether a key goes to the terminal even if the window has a shortcut for it.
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
    m_copyOffer->offer({});
    verticalScrollBar()->triggerAction(QScrollBar::SliderToMaximum);
    send(bytes);
}

void TerminalView::copy(QClipboard::Mode mode)
{
    QClipboard *clipboard = QGuiApplication::clipboard();
    if (mode == QClipboard::Selection && !clipboard->supportsSelection())
        return;
    if (const QString selected = selectedText(); !selected.isEmpty()) {
        clipboard->setText(selected, mode);
    } else if (mode == QClipboard::Clipboard && !m_copyOffer->offered().isEmpty()) {
        clipboard->setText(m_copyOffer->offered(), mode);
        m_copyOffer->offer({});
    }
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

void TerminalView::pasteUnsent(std::string text)
{
    // A program that does not tell a paste from typing would take each line feed for Enter.
    if (terminal::pasteRisk(text, m_emulator.modes()) != terminal::PasteRisk::None)
        std::ranges::replace(text, '\n', ' ');
    type(terminal::encodePaste(text, m_emulator.modes()));
}

void TerminalView::confirmPaste(const std::string &pasted, terminal::PasteRisk risk)
{
    const QString reason = risk == terminal::PasteRisk::ControlCharacters
                               ? tr("This text contains control characters, which can act as key presses.")
                               : tr("This text contains line breaks, so each line may run as soon as it is pasted.");
    askToConfirm(this, tr("Paste into the terminal?"), reason + "\n\n" + terminalPastePreview(pasted), tr("Paste"),
                 [this, pasted] { type(terminal::encodePaste(pasted, m_emulator.modes())); });
}

void TerminalView::mousePressEvent(QMouseEvent *event)
{
    m_pressOpenedLink =
        event->button() == Qt::LeftButton && event->modifiers() == Qt::ControlModifier && openLinkUnder(event->pos());
    if (m_pressOpenedLink)
        return;
    if (programWantsMouse(event->modifiers())) {
        reportMouse(terminal::MouseAction::Press, terminalMouseButton(event->button()), *event);
    } else if (event->button() == Qt::LeftButton) {
        const bool third = !m_tripleClickDeadline.hasExpired() && cellAt(event->pos()).row == m_lastMouseCell.row;
        m_tripleClickDeadline = {};
        beginDrag(event->pos(), third ? terminal::SelectionUnit::Line : terminal::SelectionUnit::Character);
    } else if (event->button() == Qt::MiddleButton) {
        paste(QGuiApplication::clipboard()->supportsSelection() ? QClipboard::Selection : QClipboard::Clipboard);
    }
}

void TerminalView::mouseDoubleClickEvent(QMouseEvent *event)
{
    if (programWantsMouse(event->modifiers()) || event->button() != Qt::LeftButton) {
        mousePressEvent(event);
        return;
    }
    m_tripleClickDeadline.setRemainingTime(QApplication::doubleClickInterval());
    m_lastMouseCell = cellAt(event->pos());
    beginDrag(event->pos(), terminal::SelectionUnit::Word);
}

void TerminalView::mouseMoveEvent(QMouseEvent *event)
{
    pointAt(m_drag ? std::nullopt : std::optional(event->pos()));
    if (m_drag) {
        m_drag->pointer = event->pos();
        continueDrag();
    } else if (programWantsMouse(event->modifiers()) && cellAt(event->pos()) != m_lastMouseCell) {
        reportMouse(terminal::MouseAction::Move, terminalMouseButton(event->buttons()), *event);
    }
}

void TerminalView::mouseReleaseEvent(QMouseEvent *event)
{
    if (m_drag && event->button() == Qt::LeftButton) {
        m_drag.reset();
        copy(QClipboard::Selection);
    } else if (programWantsMouse(event->modifiers()) && !m_pressOpenedLink) {
        reportMouse(terminal::MouseAction::Release, terminalMouseButton(event->button()), *event);
    }
}

void TerminalView::wheelEvent(QWheelEvent *event)
{
    const bool reported = programWantsMouse(event->modifiers());
    // A program is told of whole notches; our own scrolling goes line by line, which suits a touchpad.
    const bool zooms = event->modifiers() == Qt::ControlModifier;
    const int stepsPerNotch = reported || zooms ? 1 : QApplication::wheelScrollLines();
    m_wheelRemainder += event->angleDelta().y() * stepsPerNotch;
    const int steps = m_wheelRemainder / QWheelEvent::DefaultDeltasPerStep;
    m_wheelRemainder %= QWheelEvent::DefaultDeltasPerStep;

    if (zooms) {
        Q_EMIT zoomRequested(steps);
        return;
    }
    if (!reported && !content().isAlternate()) {
        verticalScrollBar()->setValue(verticalScrollBar()->value() - steps);
        return;
    }
    const bool up = steps > 0;
    for (int left = std::abs(steps); left > 0; --left) {
        if (reported)
            reportMouse(terminal::MouseAction::Press,
                        up ? terminal::MouseButton::WheelUp : terminal::MouseButton::WheelDown, *event);
        else if (m_emulator.modes().alternateScroll)
            type(terminal::encodeKey(up ? terminal::Key::Up : terminal::Key::Down, {}, m_emulator.modes()));
    }
}

void TerminalView::contextMenuEvent(QContextMenuEvent *event)
{
    if (event->reason() == QContextMenuEvent::Mouse && programWantsMouse(event->modifiers()))
        return;
    QMenu *menu = makeMenu(this);
    QAction *copyAction = menu->addAction(tr("&Copy\tCtrl+Shift+C"), this, [this] { copy(QClipboard::Clipboard); });
    copyAction->setEnabled(!m_selection.isEmpty() || !m_copyOffer->offered().isEmpty());
    menu->addAction(tr("&Paste\tCtrl+Shift+V"), this, [this] { paste(QClipboard::Clipboard); });
    menu->addSeparator();
    menu->addAction(tr("Select &all"), this, [this] { setSelection(terminal::wholeText(content())); });
    menu->popup(event->globalPos());
}

/// Returns the nearest cell of the viewport.
terminal::Position TerminalView::cellAt(QPoint point) const
{
    const QRect first = cellRect(0, 0);
    return {std::clamp((point.y() - first.top()) / first.height(), 0, content().rows() - 1),
            std::clamp((point.x() - first.left()) / first.width(), 0, content().columns() - 1)};
}

terminal::TextPoint TerminalView::textPointAt(QPoint point, terminal::SelectionUnit unit) const
{
    const auto [row, column] = cellAt(point);
    const bool pastMiddle =
        unit == terminal::SelectionUnit::Character && point.x() > cellRect(row, column).center().x();
    return {firstVisibleLine() + row, column + (pastMiddle ? 1 : 0)};
}

/// Shift always takes the mouse back, so a program cannot keep the user from selecting.
bool TerminalView::programWantsMouse(Qt::KeyboardModifiers modifiers) const
{
    return m_emulator.modes().mouseTracking != terminal::MouseTracking::Off && !modifiers.testFlag(Qt::ShiftModifier)
           && !m_pinnedLine;
}

void TerminalView::reportMouse(terminal::MouseAction action, terminal::MouseButton button,
                               const QSinglePointEvent &event)
{
    if (button == terminal::MouseButton::None && action != terminal::MouseAction::Move)
        return;
    m_lastMouseCell = cellAt(event.position().toPoint());
    send(terminal::encodeMouse({action, button, m_lastMouseCell, terminalModifiers(event.modifiers())},
                               m_emulator.modes()));
}

void TerminalView::beginDrag(QPoint point, terminal::SelectionUnit unit)
{
    m_drag = Drag{textPointAt(point, unit), unit, point};
    m_dragScrollTimer.start();
    continueDrag();
}

void TerminalView::continueDrag()
{
    const terminal::TextPoint pointer = textPointAt(m_drag->pointer, m_drag->unit);
    setSelection(terminal::selectBetween(content(), m_drag->anchor, pointer, m_drag->unit));
}

void TerminalView::scrollTowardsPointer()
{
    if (!m_drag) {
        m_dragScrollTimer.stop();
        return;
    }
    const int y = m_drag->pointer.y();
    const int beyond = y - std::clamp(y, 0, viewport()->height() - 1);
    if (beyond == 0)
        return;
    const int lines = beyond / m_renderer.cellSize().height() + (beyond > 0 ? 1 : -1);
    verticalScrollBar()->setValue(verticalScrollBar()->value() + lines);
    continueDrag();
}

/// Returns nullopt for an address that a browser might read otherwise than it is shown.
std::optional<terminal::WebLink> TerminalView::linkUnder(QPoint point) const
{
    const std::optional<terminal::WebLink> link =
        terminal::linkAt(content(), textPointAt(point, terminal::SelectionUnit::Word));
    return link && urlOf(*link).isValid() && !urlOf(*link).host().isEmpty() ? link : std::nullopt;
}

void TerminalView::pointAt(std::optional<QPoint> point)
{
    m_pointer = point;
    const std::optional<terminal::WebLink> link = point ? linkUnder(*point) : std::nullopt;
    if (link == m_link)
        return;
    m_link = link;
    viewport()->setCursor(link ? Qt::PointingHandCursor : Qt::IBeamCursor);
    viewport()->update();
    m_linkHint->setVisible(link.has_value());
    if (!link)
        return;

    // The site comes first and keeps its end, because an address can begin like another's.
    const QUrl url = urlOf(*link);
    const QFontMetrics metrics = m_linkHint->fontMetrics();
    const int room = viewport()->width() - 24;
    const QString site = metrics.elidedText(url.host(QUrl::FullyEncoded), Qt::ElideLeft, room / 2);
    const QString hint = tr("Ctrl+click opens %1 · %2").arg(site, url.toString(QUrl::FullyEncoded));
    m_linkHint->setText(metrics.elidedText(hint, Qt::ElideRight, room));
    m_linkHint->adjustSize();
    const int bottom = viewport()->height() - m_linkHint->height();
    m_linkHint->move(0, point->y() < bottom - m_renderer.cellSize().height() ? bottom : 0);
}

/// Opens only the link whose target is on show, whatever the program has put there since.
bool TerminalView::openLinkUnder(QPoint point)
{
    if (!m_link || m_link != linkUnder(point))
        return false;
    QDesktopServices::openUrl(urlOf(*m_link));
    return true;
}

} // namespace sandpiper
