#include "views/sessions/sessions_delegate.h"

#include "views/common/host_colour.h"
#include "views/common/widgets/trend.h"
#include "views/common/words.h"
#include "views/sessions/sessions_model.h"

#include <QMouseEvent>
#include <QPainter>
#include <QTableView>

namespace sandpiper {
namespace {

constexpr int cellMargin = 10;

/// Paints text in a pill of its tone, for a state that asks something of the operator.
void paintPill(QPainter &painter, const QRect &area, const Cell &cell)
{
    QFont font = painter.font();
    font.setPixelSize(12);
    font.setWeight(QFont::DemiBold);
    painter.setFont(font);
    const QString text = painter.fontMetrics().elidedText(cell.text, Qt::ElideRight, area.width() - 4);
    const QRect pill(area.left() - 6, area.center().y() - 9, painter.fontMetrics().horizontalAdvance(text) + 14, 20);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(Theme::colours().washOf(cell.tone));
    painter.drawRoundedRect(pill, 10, 10);
    painter.setPen(Theme::colours().of(cell.tone));
    painter.drawText(pill, Qt::AlignCenter, text);
}

/// Paints the files, and the lines in their colours if there is room for them.
void paintChanges(QPainter &painter, QRect area, const QString &text)
{
    const QFontMetrics metrics = painter.fontMetrics();
    const QString files = text.section(" +", 0, 0);
    painter.drawText(area, Qt::AlignVCenter, metrics.elidedText(files, Qt::ElideRight, area.width()));
    if (metrics.horizontalAdvance(text) > area.width())
        return;
    area.setLeft(area.left() + metrics.horizontalAdvance(files + ' '));
    for (const QString &lines : text.mid(files.size()).split(' ', Qt::SkipEmptyParts)) {
        painter.setPen(Theme::colours().of(lines.startsWith('+') ? Tone::Good : Tone::Bad));
        painter.drawText(area, Qt::AlignVCenter, lines);
        area.setLeft(area.left() + metrics.horizontalAdvance(lines + ' '));
    }
}

} // namespace

SessionsDelegate::SessionsDelegate(const LiveFleet &live, const SessionsModel &sessions, QObject *parent)
    : QStyledItemDelegate(parent)
    , m_live(live)
    , m_sessions(sessions)
    , m_codeFont(Theme::codeFont())
{}

void SessionsDelegate::paint(QPainter *painter, const QStyleOptionViewItem &option, const QModelIndex &index) const
{
    const ThemeColours &colours = Theme::colours();
    const SessionRow *row = m_sessions.sessionAt(index.row());
    if (row && option.state.testFlag(QStyle::State_Selected))
        painter->fillRect(option.rect, colours.selection);
    else if (!row)
        painter->fillRect(option.rect, colours.panel);
    painter->fillRect(option.rect.adjusted(0, option.rect.height() - 1, 0, 0), colours.border);
    QRect area = option.rect.adjusted(cellMargin, 0, -cellMargin, -1);
    painter->save();
    for (const InlineButton &button : buttonsAt(option, index)) {
        painter->setRenderHint(QPainter::Antialiasing);
        painter->setPen(colours.border);
        painter->setBrush(colours.page);
        painter->drawRoundedRect(QRectF(button.area).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6);
        painter->setPen(colours.text);
        painter->drawText(button.area, Qt::AlignCenter, button.text);
        area.setRight(std::min(area.right(), button.area.left() - 4));
    }
    paintText(*painter, option, index, area);
    painter->restore();
    if (option.rect.left() == 0)
        paintHostMark(*painter, option.rect.adjusted(0, 0, 0, -1), m_live.hostColour(m_sessions.hostAt(index.row())));
    const QRectF beside = QRectF(option.rect).adjusted(8, 7, -48, -8);
    if (index.column() == SessionColumn::Cpu && row && row->usage && beside.width() >= 24)
        Trend(*row, Measure::Cpu, 40s).draw(*painter, beside, colours.accent, false);
}

const Approval *SessionsDelegate::approvalAt(const QModelIndex &index) const
{
    const SessionRow *row = index.column() == SessionColumn::LastCommand ? m_sessions.sessionAt(index.row()) : nullptr;
    return row && !row->question.empty() ? row->oldestOf(m_live.approvals()) : nullptr;
}

/// What is allowed must be what was read, so only a place that is shown whole can be answered here.
std::vector<SessionsDelegate::InlineButton> SessionsDelegate::buttonsAt(const QStyleOptionViewItem &option,
                                                                        const QModelIndex &index) const
{
    const Approval *approval = approvalAt(index);
    if (!approval)
        return {};
    const QFontMetrics metrics(option.font);
    const auto widthOf = [&metrics](const QString &text) { return metrics.horizontalAdvance(text) + 16; };
    const QString question = m_sessions.cellAt(index).text;
    std::vector<InlineButton> buttons = {{tr("Allow"), {}, Answer::Always}, {tr("Deny"), {}, Answer::Deny}};
    int left = option.rect.left() + cellMargin + metrics.horizontalAdvance(question) + 8;
    if (approval->operation != Approval::connect || !question.contains(shown(approval->target))
        || left + widthOf(buttons[0].text) + widthOf(buttons[1].text) + 4 > option.rect.right()) {
        buttons = {{tr("Answer…")}};
        left = std::min(left, option.rect.right() - widthOf(buttons[0].text));
    }
    for (InlineButton &button : buttons) {
        button.area = {left, option.rect.center().y() - 10, widthOf(button.text), 21};
        left = button.area.right() + 5;
    }
    return buttons;
}

bool SessionsDelegate::editorEvent(QEvent *event, QAbstractItemModel *, const QStyleOptionViewItem &option,
                                   const QModelIndex &index)
{
    const Approval *approval = approvalAt(index);
    const auto *mouse = dynamic_cast<QMouseEvent *>(event);
    if (!approval || !mouse || mouse->button() != Qt::LeftButton)
        return false;
    for (const InlineButton &button : buttonsAt(option, index)) {
        if (!button.area.contains(mouse->position().toPoint()))
            continue;
        // The next question may have moved under the pointer since the press, or since the first half of a double
        // click.
        const std::string pressed =
            std::exchange(m_pressedApproval, event->type() == QEvent::MouseButtonPress ? approval->id : "");
        if (event->type() == QEvent::MouseButtonRelease && pressed == approval->id)
            Q_EMIT answered(*approval, button.answer);
        return true;
    }
    return false;
}

void SessionsDelegate::paintText(QPainter &painter, const QStyleOptionViewItem &option, const QModelIndex &index,
                                 QRect area) const
{
    Cell cell = m_sessions.cellAt(index);
    const bool isName = index.column() == SessionColumn::Name;
    QFont font = cell.isCode ? m_codeFont : option.font;
    const SessionRow *row = m_sessions.sessionAt(index.row());
    const bool isHeading = !row;
    if (isName)
        font.setWeight(isHeading ? QFont::Bold : QFont::Medium);
    if (isName && isHeading)
        cell.text.prepend(m_sessions.isFolded(index.row()) ? "▸ " : "▾ ");

    painter.setFont(font);
    const auto *view = qobject_cast<const QTableView *>(option.widget);
    const bool hasKeyboard = isHeading && view->hasFocus() && view->currentIndex().row() == index.row();
    painter.setPen(hasKeyboard ? Theme::colours().accent : Theme::colours().of(cell.tone));
    if (row && index.column() == SessionColumn::State
        && (cell.tone == Tone::Bad || cell.text.startsWith("▲") || row->awaitsReview())) {
        paintPill(painter, area, cell);
        return;
    }
    if (index.column() == SessionColumn::Changes) {
        paintChanges(painter, area, cell.text);
        return;
    }
    if (!cell.icon.isNull()) {
        cell.icon.paint(&painter, QRect(area.left(), area.center().y() - 7, 16, 16));
        area.setLeft(area.left() + 20);
    }
    // Generated names differ at the end.
    const QString fitted =
        painter.fontMetrics().elidedText(cell.text, isName ? Qt::ElideMiddle : Qt::ElideRight, area.width());
    painter.drawText(area, static_cast<int>(SessionColumn::at(index.column()).alignment().toInt()) | Qt::TextSingleLine,
                     fitted);
}

} // namespace sandpiper
