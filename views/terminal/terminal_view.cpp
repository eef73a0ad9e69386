#include "views/terminal/terminal_view.h"
#include "core/store/terminal_settings.h"
#include "views/common/widgets.h"

#include <QGuiApplication>
#include <QPaintEvent>
#include <QPainter>
#include <QScopedValueRollback>
#include <QScrollBar>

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
constexpr std::chrono::milliseconds longestSynchronisedUpdate(150);

} // namespace

TerminalView::TerminalView(QWidget *parent)
    : QAbstractScrollArea(parent)
    , m_emulator(initialTerminalGrid.width(), initialTerminalGrid.height())
    , m_renderer(TerminalSettings().fontPixels)
    , m_linkHint(makeLabel({}, "hint"))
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
    send(m_emulator.takeReplies());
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

/// Counted from the top of the viewport, so beyond its last row when the user has scrolled far enough back.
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
    m_frameTimer.start(m_bytesSinceFrame > floodBytesPerFrame ? floodFrameInterval : terminalFrameInterval);
    if (m_emulator.modes().synchronisedOutput) {
        if (!m_holdDeadline)
            m_holdDeadline.emplace(longestSynchronisedUpdate);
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
}

void TerminalView::send(const std::string &bytes)
{
    if (!bytes.empty())
        Q_EMIT input(QByteArray::fromStdString(bytes));
}

} // namespace sandpiper
