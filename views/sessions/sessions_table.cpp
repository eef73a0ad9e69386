#include "views/sessions/sessions_table.h"

#include "core/workspace/transfer.h"
#include "views/common/widgets/notices.h"
#include "views/sessions/sessions_delegate.h"
#include "views/sessions/table_export.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QMenu>
#include <QScrollBar>

#include <algorithm>

namespace sandpiper {

SessionsTable::SessionsTable(LiveFleet &live, LayoutMemory &memory, Banner *report)
    : m_memory(memory)
    , m_report(report)
    , m_sessions(new SessionsModel(live, this))
    , m_view(makeTable("sessions", tr("Sessions")))
    , m_delegate(new SessionsDelegate(live, *m_sessions, this))
    , m_exporting(live.workers())
{
    m_view->setModel(m_sessions);
    m_view->setItemDelegate(m_delegate);
    m_view->verticalHeader()->setMinimumSectionSize(0);
    setCompact(memory.settings().isCompact);
    m_view->installEventFilter(this);
    m_columns = new ColumnLayout(m_view, memory);

    const ViewSettings &remembered = memory.settings();
    m_view->setSortingEnabled(true);
    m_view->sortByColumn(SessionColumn::storedAs(remembered.sortedBy).value_or(SessionColumn::State),
                         remembered.isDescending ? Qt::DescendingOrder : Qt::AscendingOrder);
    const std::optional<SessionColumn::Id> grouped = SessionColumn::storedAs(remembered.groupedBy);
    if (grouped == SessionColumn::Host || grouped == SessionColumn::Tenant)
        m_sessions->groupBy(grouped);
    connect(m_view->horizontalHeader(), &QHeaderView::sortIndicatorChanged, this,
            [this](int column, Qt::SortOrder order) {
                m_memory.edit().sortedBy = SessionColumn::at(column).storedName;
                m_memory.edit().isDescending = order == Qt::DescendingOrder;
                m_view->scrollToTop();
            });

    connect(m_view, &QTableView::clicked, this,
            [this](const QModelIndex &index) { m_sessions->toggleGroup(index.row()); });
    // A heading cannot be selected, so the view would repaint only one of its cells.
    connect(m_view->selectionModel(), &QItemSelectionModel::currentRowChanged, m_view->viewport(),
            qOverload<>(&QWidget::update));
    connect(m_sessions, &SessionsModel::layoutAboutToBeChanged, this, &SessionsTable::markPlace);
    connect(m_sessions, &SessionsModel::layoutChanged, this, &SessionsTable::returnToPlace);
}

std::vector<const SessionRow *> SessionsTable::selectedRows() const
{
    std::vector<bool> isSelected(m_sessions->rowCount());
    for (const QItemSelectionRange &range : m_view->selectionModel()->selection()) {
        if (range.isValid())
            std::fill_n(isSelected.begin() + range.top(), range.height(), true);
    }
    std::vector<const SessionRow *> rows;
    for (int row = 0; row < m_sessions->rowCount(); ++row) {
        if (isSelected[row] && m_sessions->sessionAt(row))
            rows.push_back(m_sessions->sessionAt(row));
    }
    return rows;
}

std::vector<SessionKey> SessionsTable::selected() const
{
    std::vector<SessionKey> keys;
    std::ranges::transform(selectedRows(), std::back_inserter(keys), &SessionInfo::key, &SessionRow::info);
    return keys;
}

std::set<SessionKey> SessionsTable::onScreen() const
{
    std::set<SessionKey> keys;
    const int height = m_view->viewport()->height();
    for (int row = std::max(0, m_view->rowAt(0));
         row < m_sessions->rowCount() && m_view->rowViewportPosition(row) < height; ++row) {
        if (const SessionRow *session = m_sessions->sessionAt(row))
            keys.insert(session->info.key());
    }
    return keys;
}

void SessionsTable::groupBy(std::optional<SessionColumn::Id> column)
{
    m_memory.edit().groupedBy = column ? SessionColumn::at(*column).storedName : "";
    m_sessions->groupBy(column);
    m_view->scrollToTop();
}

void SessionsTable::setCompact(bool isCompact)
{
    if (isCompact != m_memory.settings().isCompact)
        m_memory.edit().isCompact = isCompact;
    m_view->verticalHeader()->setDefaultSectionSize(isCompact ? 24 : 32);
}

void SessionsTable::copyRows() const
{
    const std::vector<const SessionRow *> rows = selectedRows();
    const TableExport table(rows.empty() ? m_sessions->sessions() : rows, m_columns->shownColumns());
    QGuiApplication::clipboard()->setText(QString::fromStdString(table.forClipboard()));
}

void SessionsTable::askWhereToExport()
{
    askWhereToSave(m_view, tr("Export the table"), "sessions.csv", [this](const std::string &file) {
        // Spreadsheets find a column by its place, so those that came later go last.
        using enum SessionColumn::Id;
        const std::vector all = {Name,      State, Host,   Tool,        Runtime, Tenant,  Cpu,     Memory,
                                 Processes, Idle,  Closes, LastCommand, Agent,   Project, Changes, Disk};
        const auto write = [table = std::make_shared<TableExport>(m_sessions->sessions(), all), file](const Call &) {
            return saveText(file, Overwrite::Yes, table->asCsv());
        };
        m_exporting.start({}, write, [this, file](const Result<void> &saved) { m_report->showSaved(file, saved); });
    });
}

void SessionsTable::fillMenu(QMenu &menu)
{
    const auto offerGrouping = [&](const QString &title, SessionColumn::Id column) {
        QAction *groups = menu.addAction(title);
        groups->setCheckable(true);
        groups->setChecked(SessionColumn::storedAs(m_memory.settings().groupedBy) == column);
        connect(groups, &QAction::toggled, this,
                [this, column](bool on) { groupBy(on ? std::optional(column) : std::nullopt); });
    };
    offerGrouping(tr("Group by host"), SessionColumn::Host);
    offerGrouping(tr("Group by tenant"), SessionColumn::Tenant);
    QAction *compact = menu.addAction(tr("Compact rows"));
    compact->setCheckable(true);
    compact->setChecked(m_memory.settings().isCompact);
    connect(compact, &QAction::toggled, this, &SessionsTable::setCompact);
    menu.addSeparator();
    menu.addAction(selectedRows().empty() ? tr("Copy all rows") : tr("Copy selected rows"), this,
                   &SessionsTable::copyRows);
    menu.addAction(tr("Export as CSV…"), this, &SessionsTable::askWhereToExport);
}

/// The view's own keys would copy one cell, never empty a selection, and take Home and End to mean columns.
bool SessionsTable::eventFilter(QObject *, QEvent *event)
{
    if (event->type() != QEvent::KeyPress)
        return false;
    const auto *key = static_cast<QKeyEvent *>(event);
    const int current = m_view->currentIndex().row();
    const bool isOnHeading = current >= 0 && !m_sessions->sessionAt(current);
    if (key->matches(QKeySequence::Copy))
        copyRows();
    else if (key->matches(QKeySequence::Cancel))
        m_view->clearSelection();
    else if (key->matches(QKeySequence::MoveToStartOfLine))
        m_view->setCurrentIndex(m_sessions->index(0, SessionColumn::Name));
    else if (key->matches(QKeySequence::MoveToEndOfLine))
        m_view->setCurrentIndex(m_sessions->index(m_sessions->rowCount() - 1, SessionColumn::Name));
    else if (isOnHeading && (key->matches(QKeySequence::InsertParagraphSeparator) || key->key() == Qt::Key_Space))
        m_sessions->toggleGroup(current);
    else
        return false;
    return true;
}

void SessionsTable::markPlace()
{
    const int top = m_view->verticalScrollBar()->value();
    const int current = m_view->currentIndex().row();
    const bool isCurrentInSight = current >= top && current - top <= m_view->verticalScrollBar()->pageStep();
    m_currentBelowTop = isCurrentInSight ? std::optional(current - top) : std::nullopt;

    // At the very top the table stays there, so that new rows are seen.
    m_topRows.clear();
    for (int row = top; top > 0 && row < top + 3; ++row)
        m_topRows.emplace_back(m_sessions->index(row, 0));
}

void SessionsTable::returnToPlace()
{
    // Take the median of three rows, since any one of them may be a row that has gone elsewhere.
    std::vector<int> tops;
    for (int below = 0; below < std::ssize(m_topRows); ++below) {
        if (m_topRows[below].isValid())
            tops.push_back(m_topRows[below].row() - below);
    }
    std::ranges::sort(tops);
    QScrollBar *bar = m_view->verticalScrollBar();
    if (!tops.empty()) {
        // The view works out its new range only later.
        bar->setMaximum(std::max(bar->maximum(), tops[tops.size() / 2]));
        bar->setValue(tops[tops.size() / 2]);
    }

    // The keyboard goes on from where its row was.
    if (m_currentBelowTop && !m_view->currentIndex().isValid())
        m_view->selectionModel()->setCurrentIndex(m_sessions->index(bar->value() + *m_currentBelowTop, 0),
                                                  QItemSelectionModel::NoUpdate);
}

} // namespace sandpiper
