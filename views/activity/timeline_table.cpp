#include "views/activity/timeline_table.h"

#include "views/activity/event_cells.h"
#include "views/common/widgets/widgets.h"

#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>
#include <QScrollBar>

#include <QRegularExpression>
#include <algorithm>

namespace sandpiper {

namespace {

enum TimelineColumn {
    WhenColumn,
    WhereColumn,
    ByColumn,
    WhatColumn,
    FilesColumn,
    ResultColumn,
    TookColumn,
    SourceColumn
};

constexpr int timelineIndent = 18;

} // namespace

/// Indents a row by its depth, and gives it an arrow and the number of programs below it.
class TimelineTable::WhatDelegate final : public ToneKeepingDelegate
{
public:
    explicit WhatDelegate(TimelineTable *table)
        : ToneKeepingDelegate(table)
        , m_model(*table->m_model)
    {}

    void paint(QPainter *painter, const QStyleOptionViewItem &option, const QModelIndex &index) const override
    {
        const Row &row = m_model.rows().at(index.row());
        option.widget->style()->drawControl(QStyle::CE_ItemViewItem, &option, painter, option.widget);

        QRect rest = option.rect.adjusted(timelineIndent * row.depth, 0, -6, -1);
        const auto drawIcon = [&](const QIcon &icon, int width) {
            icon.paint(painter, QRect(rest.left(), rest.center().y() - 7, 15, 15));
            rest.setLeft(rest.left() + width);
        };
        const bool unfolds = row.event.programs > 0 && !row.standsForMore;
        drawIcon(unfolds ? Theme::icon(row.isOpen ? "chevron-down" : "chevron-right") : QIcon(), timelineIndent);
        if (const auto icon = index.data(Qt::DecorationRole).value<QIcon>(); !icon.isNull())
            drawIcon(icon, 21);

        const QString below =
            unfolds && !row.isOpen && rest.width() > 200
                ? "  " + TimelineTable::tr("%n program(s)", nullptr, static_cast<int>(row.event.programs))
                : QString();
        QFont font = index.data(Qt::FontRole).isValid() ? Theme::codeFont() : option.font;
        font.setBold(row.event.kind == ActivityKind::Prompt);
        const QFontMetrics metrics(font);
        const QString text = metrics.elidedText(index.data().toString(), Qt::ElideRight,
                                                rest.width() - option.fontMetrics.horizontalAdvance(below));
        painter->save();
        painter->setClipRect(option.rect);
        painter->setFont(font);
        painter->setPen(index.data(Qt::ForegroundRole).value<QColor>());
        painter->drawText(rest, Qt::AlignVCenter | Qt::TextSingleLine, text);
        painter->setFont(option.font);
        painter->setPen(Theme::colours().muted);
        painter->drawText(rest.adjusted(metrics.horizontalAdvance(text), 0, 0, 0), Qt::AlignVCenter, below);
        painter->restore();
    }

private:
    const ListModel<Row> &m_model;
};

std::vector<ListModel<TimelineTable::Row>::Column> TimelineTable::columns()
{
    const auto of = [](auto cell) {
        return [cell](const Row &row) { return row.standsForMore ? Cell() : cell(row.event); };
    };
    using Event = const ActivityEvent &;
    return {
        {tr("Time"), of([](Event e) { return Cell{shortTime(e.at), shown(formatLocal(e.at)), Tone::Muted}; })},
        {tr("Session"), of([](Event e) {
             return e.kind == ActivityKind::Process
                        ? Cell()
                        : Cell{shown(e.sessionId.empty() ? e.host : e.host + '/' + e.sessionName)};
         })},
        {tr("By"), of(actorCell)},
        {tr("What"),
         [](const Row &row) {
             return row.standsForMore ? Cell{tr("Show more programs"), {}, Tone::Busy} : whatCell(row.event);
         }},
        {tr("Changed"), of(filesCell), Qt::AlignRight},
        {tr("Result"), of(outcomeCell)},
        {tr("Took"), of(tookCell), Qt::AlignRight},
        {tr("Source"), of([](Event e) { return sourceCell(e.source); })},
    };
}

TimelineTable::TimelineTable()
    : m_model(new ListModel<Row>(
          columns(), [](const Row &row) { return std::to_string(row.standsForMore ? -row.event.id : row.event.id); },
          this))
{
    dressTable(this, "activity", tr("Activity"));
    setModel(m_model);
    setItemDelegateForColumn(WhatColumn, new WhatDelegate(this));
    setSelectionMode(SingleSelection);
    setContextMenuPolicy(Qt::CustomContextMenu);
    fitColumn(ByColumn, actorCell({.actor = Actor::Operator}).text);
    fitColumn(FilesColumn, tr("%n file(s)", nullptr, 8888));
    fitColumn(ResultColumn, "timed out");
    fitColumn(TookColumn, shown(formatElapsed(48min + 48s)));
    fitColumn(SourceColumn, sourceCell(ActivitySource::AgentLog).text);
    horizontalHeader()->setSectionResizeMode(WhatColumn, QHeaderView::Stretch);

    connect(selectionModel(), &QItemSelectionModel::selectionChanged, this, &TimelineTable::chosenChanged);
    connect(this, &QTableView::clicked, this, [this](const QModelIndex &index) {
        const Row &row = m_model->rows().at(index.row());
        const int intoCell = viewport()->mapFromGlobal(QCursor::pos()).x() - visualRect(index).left();
        if (row.standsForMore || (index.column() == WhatColumn && intoCell < timelineIndent * (row.depth + 2)))
            setOpen(index, !row.isOpen);
    });
}

void TimelineTable::fitColumn(int column, const QString &widest)
{
    constexpr int padding = 28;
    setColumnWidth(column, fontMetrics().horizontalAdvance(widest) + padding);
}

void TimelineTable::setOneSession(bool isOneSession)
{
    m_isOneSession = isOneSession;
    m_unfolded.clear();
    m_model->replace({});
    setColumnHidden(WhereColumn, isOneSession);
}

void TimelineTable::addRows(std::vector<Row> &rows, const ActivityEvent &event, int depth,
                            const Children &children) const
{
    const auto wanted = m_unfolded.find(event.id);
    const auto found = children.find(event.id);
    const bool isOpen = wanted != m_unfolded.end() && found != children.end();
    rows.push_back({event, depth, isOpen});
    if (!isOpen)
        return;
    for (const ActivityEvent &program : found->second)
        addRows(rows, program, depth + (event.kind == ActivityKind::Process ? 1 : 2), children);
    if (std::ssize(found->second) == wanted->second)
        rows.push_back({event, rows.back().depth, false, true});
}

void TimelineTable::showEvents(const std::vector<ActivityEvent> &events, const Children &children)
{
    std::vector<Row> rows;
    std::optional<Timestamp> turnEnds;
    for (size_t place = 0; place < events.size(); ++place) {
        const ActivityEvent &event = events[m_isOneSession ? events.size() - 1 - place : place];
        if (event.kind == ActivityKind::Prompt && m_isOneSession)
            turnEnds = event.end();
        const bool isSpoken = event.kind == ActivityKind::Prompt || event.kind == ActivityKind::Reply;
        addRows(rows, event, event.at <= turnEnds && !isSpoken ? 1 : 0, children);
    }

    // At its newest end the list shows what is new; anywhere else it holds still for whoever is reading.
    QScrollBar *bar = verticalScrollBar();
    const bool follows = m_isOneSession ? bar->value() == bar->maximum() && !current() : bar->value() == 0;
    const QPersistentModelIndex top = m_model->index(bar->value(), 0);
    m_model->update(std::move(rows));
    if (follows && m_isOneSession) {
        scrollToBottom();
    } else if (!follows && top.isValid()) {
        bar->setMaximum(std::max(bar->maximum(), top.row()));
        bar->setValue(top.row());
    }
    // Only an earlier day's times have a date.
    fitColumn(WhenColumn, shortTime(events.empty() ? now() : events.back().at).replace(QRegularExpression("\\d"), "0"));
}

const ActivityEvent *TimelineTable::current() const
{
    const Row *row = m_model->selectedIn(*selectionModel());
    return row ? &row->event : nullptr;
}

void TimelineTable::choose(std::int64_t id)
{
    const auto found = std::ranges::find(m_model->rows(), id, [](const Row &row) { return row.event.id; });
    if (found != m_model->rows().end())
        setCurrentIndex(m_model->index(static_cast<int>(found - m_model->rows().begin()), WhatColumn));
}

void TimelineTable::setOpen(const QModelIndex &index, bool isOpen)
{
    const Row &row = m_model->rows().at(index.row());
    if (row.event.programs == 0 || (!row.standsForMore && isOpen == row.isOpen))
        return;
    if (isOpen)
        m_unfolded[row.event.id] += programsPerPage;
    else
        m_unfolded.erase(row.event.id);
    Q_EMIT unfoldedChanged();
}

void TimelineTable::keyPressEvent(QKeyEvent *event)
{
    const int key = event->key();
    if ((key == Qt::Key_Home || key == Qt::Key_End) && !m_model->rows().empty()) {
        setCurrentIndex(m_model->index(key == Qt::Key_Home ? 0 : m_model->rowCount() - 1, WhatColumn));
        return;
    }
    if (!currentIndex().isValid() || (key != Qt::Key_Right && key != Qt::Key_Left && key != Qt::Key_Space)) {
        QTableView::keyPressEvent(event);
        return;
    }
    const Row &row = m_model->rows().at(currentIndex().row());
    if (key == Qt::Key_Left && !row.isOpen && row.event.kind == ActivityKind::Process)
        choose(row.event.parent);
    else
        setOpen(currentIndex(), key == Qt::Key_Right || (key == Qt::Key_Space && !row.isOpen));
}

void TimelineTable::resizeEvent(QResizeEvent *event)
{
    QTableView::resizeEvent(event);
    setColumnWidth(WhereColumn, std::min(width() / 6, 260));
    // In a narrow window, what happened needs the room. The details have the rest.
    const int room = width() - (m_isOneSession ? 0 : 180);
    setColumnHidden(TookColumn, room < 860);
    setColumnHidden(SourceColumn, room < 760);
    setColumnHidden(FilesColumn, room < 680);
}

} // namespace sandpiper
