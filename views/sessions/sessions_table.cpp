#include "views/sessions/sessions_table.h"

#include "core/base/log.h"
#include "views/common/widgets.h"
#include "views/sessions/sessions_delegate.h"

#include <QHeaderView>
#include <QMenu>
#include <QScrollBar>

namespace sandpiper {

SessionsTable::SessionsTable(LiveFleet &live, QObject *parent)
    : QObject(parent)
    , m_live(live)
    , m_sessions(new ShownSessions(live, this))
    , m_view(makeTable("sessions", tr("Sessions")))
    , m_loading(live.workers())
{
    m_view->setModel(m_sessions);
    m_view->setItemDelegate(new SessionsDelegate(*m_sessions, this));
    m_view->verticalHeader()->setDefaultSectionSize(34);
    m_view->setSortingEnabled(true);
    m_view->sortByColumn(SessionsModel::State, Qt::AscendingOrder);

    QHeaderView *header = m_view->horizontalHeader();
    constexpr std::array<int, SessionsModel::ColumnCount> widths = {256, 140, 116, 100, 110, 90,
                                                                    118, 144, 86,  70,  90,  100};
    for (int column = 0; column < SessionsModel::ColumnCount; ++column)
        header->resizeSection(column, widths.at(column));
    header->setStretchLastSection(true);
    header->setContextMenuPolicy(Qt::CustomContextMenu);
    connect(header, &QWidget::customContextMenuRequested, this, [this, header](const QPoint &place) {
        QMenu *menu = makeMenu(header);
        fillColumnMenu(*menu);
        menu->popup(header->mapToGlobal(place));
    });

    connect(m_sessions, &ShownSessions::rowsAboutToBeInserted, this, &SessionsTable::markPlace);
    connect(m_sessions, &ShownSessions::rowsAboutToBeRemoved, this, &SessionsTable::markPlace);
    connect(m_sessions, &ShownSessions::rowsInserted, this, &SessionsTable::returnToPlace);
    connect(m_sessions, &ShownSessions::rowsRemoved, this, &SessionsTable::returnToPlace);

    showColumns();
    m_loading.start(
        {}, [folder = live.fleet().folders().settings](const Call &) { return loadViewSettings(folder); },
        [this](const Result<ViewSettings> &settings) {
            m_settings = settings.value_or(ViewSettings());
            showColumns();
        });
}

std::vector<SessionKey> SessionsTable::selected() const
{
    std::set<int> rows;
    for (const QItemSelectionRange &range : m_view->selectionModel()->selection()) {
        for (int row = range.top(); row <= range.bottom(); ++row)
            rows.insert(row);
    }
    std::vector<SessionKey> keys;
    keys.reserve(rows.size());
    for (const int row : rows)
        keys.push_back(m_sessions->rowAt(row).info.key());
    return keys;
}

std::set<SessionKey> SessionsTable::onScreen() const
{
    std::set<SessionKey> keys;
    const int height = m_view->viewport()->height();
    for (int row = std::max(0, m_view->rowAt(0));
         row < m_sessions->rowCount() && m_view->rowViewportPosition(row) < height; ++row)
        keys.insert(m_sessions->rowAt(row).info.key());
    return keys;
}

void SessionsTable::fillColumnMenu(QMenu &menu)
{
    for (int column = SessionsModel::Name + 1; column < SessionsModel::ColumnCount; ++column) {
        QAction *shows = menu.addAction(m_sessions->sourceModel()->headerData(column, Qt::Horizontal).toString());
        shows->setCheckable(true);
        shows->setChecked(!m_view->isColumnHidden(column));
        connect(shows, &QAction::toggled, this, [this, column](bool on) {
            m_view->setColumnHidden(column, !on);
            rememberColumns();
        });
    }
}

void SessionsTable::useColumnsFor(bool service)
{
    if (std::exchange(m_isForService, service) != service)
        showColumns();
}

std::set<std::string> &SessionsTable::hiddenColumns()
{
    return m_isForService ? m_settings.hiddenServiceColumns : m_settings.hiddenColumns;
}

void SessionsTable::showColumns()
{
    m_view->setColumnWidth(SessionsModel::Name, m_isForService ? 190 : 256);
    for (int column = SessionsModel::Name + 1; column < SessionsModel::ColumnCount; ++column)
        m_view->setColumnHidden(column, hiddenColumns().contains(SessionsModel::idOf(column)));
}

void SessionsTable::rememberColumns()
{
    hiddenColumns().clear();
    for (int column = 0; column < SessionsModel::ColumnCount; ++column) {
        if (m_view->isColumnHidden(column))
            hiddenColumns().insert(SessionsModel::idOf(column));
    }
    // Not a job: it should be saved even if the window closes first.
    m_live.workers().post(Workers::inOrder, [settings = m_settings, folder = m_live.fleet().folders().settings] {
        if (const Result<void> saved = saveViewSettings(folder, settings); !saved)
            log::warning("The choice of columns was not saved: " + saved.error().text());
    });
}

/// At the very top the table stays there, so that new rows are seen.
void SessionsTable::markPlace()
{
    const int top = m_view->verticalScrollBar()->value();
    m_topRow = top > 0 ? m_sessions->index(top, 0) : QModelIndex();
}

void SessionsTable::returnToPlace()
{
    if (!m_topRow.isValid())
        return;
    QScrollBar *bar = m_view->verticalScrollBar();
    // The view works out its new range only later.
    bar->setMaximum(std::max(bar->maximum(), m_topRow.row()));
    bar->setValue(m_topRow.row());
}

} // namespace sandpiper
