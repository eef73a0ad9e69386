#include "views/sessions/column_layout.h"

#include "views/common/widgets/widgets.h"

#include <QEvent>
#include <QHeaderView>
#include <QMenu>
#include <QScopedValueRollback>
#include <QTableView>

#include <algorithm>
#include <numeric>

namespace sandpiper {

ColumnLayout::ColumnLayout(QTableView *view, LayoutMemory &memory)
    : QObject(view)
    , m_view(view)
    , m_memory(memory)
{
    QHeaderView *header = view->horizontalHeader();
    // With the table's selection model, each painting of a heading would ask every selected row whether its whole
    // column is selected.
    header->setSelectionModel(new QItemSelectionModel(view->model(), header));
    header->setContextMenuPolicy(Qt::CustomContextMenu);
    connect(header, &QWidget::customContextMenuRequested, this, [this, header](const QPoint &place) {
        QMenu *menu = makeMenu(header);
        fillMenu(*menu);
        menu->popup(header->mapToGlobal(place));
    });
    header->setSectionsMovable(true);
    // The first column holds the groups' headings.
    header->setFirstSectionMovable(false);
    restoreOrder();
    apply();
    connect(header, &QHeaderView::sectionMoved, this, &ColumnLayout::rememberOrder);
    connect(header, &QHeaderView::sectionResized, this, &ColumnLayout::rememberWidth);
    view->viewport()->installEventFilter(this);
}

std::vector<SessionColumn::Id> ColumnLayout::shownColumns() const
{
    std::vector<SessionColumn::Id> ids;
    for (int place = 0; place < SessionColumn::Count; ++place) {
        const SessionColumn &column = SessionColumn::at(m_view->horizontalHeader()->logicalIndex(place));
        if (column.id == SessionColumn::Name || !(m_memory.settings().*m_hidden).contains(column.storedName))
            ids.push_back(column.id);
    }
    return ids;
}

void ColumnLayout::fillMenu(QMenu &menu)
{
    for (int id = SessionColumn::Name + 1; id < SessionColumn::Count; ++id) {
        const SessionColumn &column = SessionColumn::at(id);
        QAction *shows = menu.addAction(column.title());

        shows->setCheckable(true);
        shows->setChecked(!m_view->isColumnHidden(id));
        connect(shows, &QAction::toggled, this, [this, name = column.storedName](bool on) {
            std::set<std::string> &hidden = m_memory.edit().*m_hidden;
            if (on)
                hidden.erase(name);
            else
                hidden.insert(name);
            apply();
        });
    }
    menu.addSeparator();
    QAction *reset = menu.addAction(tr("Reset order and widths"), this, [this] {
        m_memory.edit().columnWidths.clear();
        m_memory.edit().columnOrder.clear();
        restoreOrder();
        apply();
    });
    reset->setEnabled(!m_memory.settings().columnWidths.empty() || !m_memory.settings().columnOrder.empty());
}

void ColumnLayout::useColumnsFor(Subject subject)
{
    const auto hidden =
        subject == Subject::Service ? &ViewSettings::hiddenServiceColumns : &ViewSettings::hiddenColumns;
    if (std::exchange(m_hidden, hidden) != hidden)
        apply();
}

bool ColumnLayout::eventFilter(QObject *, QEvent *event)
{
    if (event->type() == QEvent::Resize && !m_isApplying)
        apply();
    return false;
}

void ColumnLayout::apply()
{
    const QScopedValueRollback applying(m_isApplying, true);
    std::vector<SessionColumn::Id> ids = shownColumns();
    const auto sumOf = [&ids](int SessionColumn::*width) {
        return std::transform_reduce(ids.begin(), ids.end(), 0, std::plus(),
                                     [width](SessionColumn::Id id) { return SessionColumn::at(id).*width; });
    };
    // A narrow window does without these before it scrolls sideways. A session's Overview has them all.
    for (const SessionColumn::Id minor : {SessionColumn::Agent, SessionColumn::Changes, SessionColumn::Disk}) {
        if (sumOf(&SessionColumn::narrowestWidth) > m_view->viewport()->width())
            std::erase(ids, minor);
    }
    const int usual = sumOf(&SessionColumn::width);
    const int narrowest = sumOf(&SessionColumn::narrowestWidth);
    const int slack = usual - narrowest;
    const int room = std::clamp(m_view->viewport()->width() - narrowest, 0, slack);
    // In a wide window the rest goes to the text that is most often cut.
    const int spare = std::max(m_view->viewport()->width() - usual, 0);

    const std::map<std::string, int> &dragged = m_memory.settings().columnWidths;
    // Otherwise the last column would keep the width that it is given here.
    m_view->horizontalHeader()->setStretchLastSection(false);
    for (int id = 0; id < SessionColumn::Count; ++id)
        m_view->setColumnHidden(id, std::ranges::count(ids, id) == 0);
    for (const SessionColumn::Id id : ids) {
        const SessionColumn &column = SessionColumn::at(id);
        const int fitted = column.narrowestWidth + (column.width - column.narrowestWidth) * room / std::max(slack, 1)
                           + (id == SessionColumn::LastCommand ? spare : 0);
        m_view->setColumnWidth(id, dragged.contains(column.storedName) ? dragged.at(column.storedName) : fitted);
    }
    m_view->horizontalHeader()->setStretchLastSection(true);
}

/// Columns that the stored order does not name come last, as they usually stand.
void ColumnLayout::restoreOrder()
{
    const QScopedValueRollback applying(m_isApplying, true);
    const std::vector<std::string> &order = m_memory.settings().columnOrder;
    std::vector<int> ids(SessionColumn::Count);
    std::iota(ids.begin(), ids.end(), 0);
    std::ranges::stable_sort(ids, {},
                             [&](int id) { return std::ranges::find(order, SessionColumn::at(id).storedName); });
    std::ranges::stable_partition(ids, [](int id) { return id == SessionColumn::Name; });
    QHeaderView *header = m_view->horizontalHeader();
    for (int place = 0; place < SessionColumn::Count; ++place)
        header->moveSection(header->visualIndex(ids[place]), place);
}

void ColumnLayout::rememberOrder()
{
    if (m_isApplying)
        return;
    std::vector<std::string> &order = m_memory.edit().columnOrder;
    order.clear();
    for (int place = 0; place < SessionColumn::Count; ++place)
        order.emplace_back(SessionColumn::at(m_view->horizontalHeader()->logicalIndex(place)).storedName);
    apply();
}

void ColumnLayout::rememberWidth(int column, int before, int width)
{
    if (!m_isApplying && before > 0 && width > 0 && column != shownColumns().back())
        m_memory.edit().columnWidths[SessionColumn::at(column).storedName] = width;
}

} // namespace sandpiper
