#include "views/terminal/terminal_view.h"

#include "views/common/widgets.h"
#include "views/terminal/terminal_keys.h"

#include <QApplication>
#include <QMenu>
#include <QScrollBar>

#include <algorithm>

namespace sandpiper {
namespace {

terminal::MouseButton terminalMouseButton(Qt::MouseButtons buttons)
{
    if (buttons.testFlag(Qt::LeftButton))
        return terminal::MouseButton::Left;
    if (buttons.testFlag(Qt::MiddleButton))
        return terminal::MouseButton::Middle;
    return buttons.testFlag(Qt::RightButton) ? terminal::MouseButton::Right : terminal::MouseButton::None;
}

} // namespace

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
    copyAction->setEnabled(!m_selection.isEmpty());
    menu->addAction(tr("&Paste\tCtrl+Shift+V"), this, [this] { paste(QClipboard::Clipboard); });
    menu->addSeparator();
    menu->addAction(tr("Select &all"), this, [this] { setSelection(terminal::wholeText(content())); });
    menu->popup(event->globalPos());
}

/// The nearest cell of the viewport.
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

} // namespace sandpiper
