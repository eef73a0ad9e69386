#pragma once

#include "core/terminal/emulator.h"
#include "core/terminal/input.h"
#include "core/terminal/search.h"
#include "views/terminal/terminal_renderer.h"

#include <QAbstractScrollArea>
#include <QByteArrayView>
#include <QClipboard>
#include <QDeadlineTimer>
#include <QTimer>

#include <optional>

class QLabel;
class QSinglePointEvent;

namespace sandpiper {

class CopyOffer;

/// A terminal's screen, keyboard and mouse. It does no I/O: output is fed to it, and what the program should read
/// comes out of input(). Every byte is parsed at once, and the rows that changed are painted at most once a frame.
class TerminalView : public QAbstractScrollArea
{
    Q_OBJECT

public:
    explicit TerminalView(QWidget *parent = nullptr);

    void feed(QByteArrayView bytes);
    const terminal::Screen &content() const { return m_emulator.screen(); }
    /// Returns the size in columns and rows.
    QSize gridSize() const;
    /// Returns the scrollback and the screen, without trailing blanks. While the alternate screen is up, that screen
    /// alone.
    QString text() const;
    QString selectedText() const;
    /// Call when a shell has ended: leaves the alternate screen and resets the modes, but keeps the text.
    void resetModes();
    /// Returns where a visible cell is in the viewport.
    QRect cellRect(int row, int column) const;

    void setFontPixels(int pixels);
    void setScrollbackLimit(int lines);
    /// Turn this off where a keeper answers the program's queries, so that they are not answered twice.
    void setAnswersQueries(bool answers) { m_answersQueries = answers; }
    /// Highlights the matches of a search, which are in order; and more strongly the one that starts at `chosen`.
    void setMatches(std::vector<terminal::TextRange> matches, std::optional<terminal::TextPoint> chosen);
    /// Scrolls until the line can be seen.
    void reveal(std::int64_t line);

    QSize sizeHint() const override;
    QVariant inputMethodQuery(Qt::InputMethodQuery query) const override;

    /// Types text that has no control characters but line feeds, in such a way that nothing is sent or run.
    void pasteUnsent(std::string text);

Q_SIGNALS:
    /// Keys, pastes, mouse reports and replies to queries.
    void input(const QByteArray &bytes);
    void gridSizeChanged(QSize size);
    /// Is emitted at most once a frame.
    void textChanged();
    void zoomRequested(int steps);

protected:
    bool event(QEvent *event) override;
    bool viewportEvent(QEvent *event) override;
    void paintEvent(QPaintEvent *event) override;
    void resizeEvent(QResizeEvent *event) override;
    void scrollContentsBy(int dx, int dy) override;

    bool focusNextPrevChild(bool next) override;
    void focusInEvent(QFocusEvent *event) override;
    void focusOutEvent(QFocusEvent *event) override;
    void keyPressEvent(QKeyEvent *event) override;
    void inputMethodEvent(QInputMethodEvent *event) override;

    void mousePressEvent(QMouseEvent *event) override;
    void mouseDoubleClickEvent(QMouseEvent *event) override;
    void mouseMoveEvent(QMouseEvent *event) override;
    void mouseReleaseEvent(QMouseEvent *event) override;
    void wheelEvent(QWheelEvent *event) override;
    void contextMenuEvent(QContextMenuEvent *event) override;

private:
    enum class Command : std::uint8_t { None, Copy, Paste, PageUp, PageDown, ZoomIn, ZoomOut };

    /// A selection that is being dragged out.
    struct Drag
    {
        terminal::TextPoint anchor;
        terminal::SelectionUnit unit;
        QPoint pointer;
    };

    std::int64_t firstVisibleLine() const;
    QRect rowRect(int row) const;
    int cursorRow() const;
    QPalette effectivePalette() const;
    TerminalRenderer::Columns columnsOf(const terminal::TextRange &range, std::int64_t line) const;
    void paintMarks(QPainter &painter, int row) const;
    void fitGrid();
    void requestFrame();
    void showFrame();
    void updateScrollBar();
    void setSelection(terminal::TextRange range);
    void send(const std::string &bytes);

    Command commandFor(const QKeyEvent &event) const;
    bool needsKey(const QKeyEvent &event) const;
    void type(const std::string &bytes);
    void copy(QClipboard::Mode mode);
    void paste(QClipboard::Mode mode);
    void confirmPaste(const std::string &pasted, terminal::PasteRisk risk);

    terminal::Position cellAt(QPoint point) const;
    terminal::TextPoint textPointAt(QPoint point, terminal::SelectionUnit unit) const;
    bool programWantsMouse(Qt::KeyboardModifiers modifiers) const;
    void reportMouse(terminal::MouseAction action, terminal::MouseButton button, const QSinglePointEvent &event);
    void beginDrag(QPoint point, terminal::SelectionUnit unit);
    void continueDrag();
    void scrollTowardsPointer();

    std::optional<terminal::WebLink> linkUnder(QPoint point) const;
    void pointAt(std::optional<QPoint> point);
    bool openLinkUnder(QPoint point);

    terminal::Emulator m_emulator;
    TerminalRenderer m_renderer;
    bool m_answersQueries = true;

    QTimer m_frameTimer;
    bool m_frameWanted = false;
    qsizetype m_bytesSinceFrame = 0;
    /// When a synchronised update that has not ended is shown anyway.
    std::optional<QDeadlineTimer> m_holdDeadline;
    int m_shownCursorRow = 0;
    std::int64_t m_shownFirstLine = 0;
    std::int64_t m_shownTopLine = 0;
    bool m_shownReversed = false;

    /// The line at the top while the user is scrolled back; without one the view follows the output.
    std::optional<std::int64_t> m_pinnedLine;
    /// The line that the scroll bar's zero stands for.
    std::int64_t m_scrollBarOrigin = 0;
    bool m_updatingScrollBar = false;

    QString m_preedit;
    terminal::TextRange m_selection;
    std::optional<Drag> m_drag;
    QTimer m_dragScrollTimer;
    QDeadlineTimer m_tripleClickDeadline;
    terminal::Position m_lastMouseCell;
    int m_wheelRemainder = 0;

    std::vector<terminal::TextRange> m_matches;
    std::optional<terminal::TextPoint> m_chosenMatch;
    std::optional<QPoint> m_pointer;
    std::optional<terminal::WebLink> m_link; ///< The one under the pointer.
    QLabel *m_linkHint;
    CopyOffer *m_copyOffer;
    bool m_pressOpenedLink = false;
};

} // namespace sandpiper
