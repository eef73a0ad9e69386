#include "views/sessions/sessions_model.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "views/common/words.h"

#include <algorithm>

namespace sandpiper {
namespace {

constexpr size_t maxJudgedAtOnce = 12'000;

/// Whatever needs a person comes first.
int rankOfState(const SessionRow &row)
{
    if (row.staleSince)
        return static_cast<int>(SessionState::Unknown);
    if (row.agentState() == AgentState::Waiting)
        return -5;
    if (!row.concern().empty())
        return row.failure().empty() ? -3 : -4;
    if (row.awaitsReview())
        return -2;
    return row.agentState() == AgentState::Working ? -1 : static_cast<int>(row.info.state);
}

/// The cells of these two columns fall back on another's text.
std::string textToSortBy(const SessionRow &row, const SessionColumn &column)
{
    std::string text = column.id == SessionColumn::State ? "" : column.text(row);
    if (column.id == SessionColumn::Project)
        text = text.empty() ? row.info.tenant : path::name(text);
    return lowercase(text.empty() && column.id == SessionColumn::Agent ? row.info.tool : text);
}

/// Unknown sorts below zero.
double numberToSortBy(const SessionRow &row, const SessionColumn &column)
{
    if (column.id == SessionColumn::State)
        return rankOfState(row);
    // This is a fixed moment, so that the order does not depend on when each row was judged.
    constexpr Timestamp farAhead = std::chrono::sys_days(std::chrono::year(3000) / 1 / 1);
    return column.number(row, column.id == SessionColumn::Idle ? farAhead : Timestamp()).value_or(-1);
}

} // namespace

SessionsModel::SessionsModel(LiveFleet &live, QObject *parent)
    : QAbstractTableModel(parent)
    , m_live(live)
{
    for (const auto &[key, row] : live.rows())
        std::ignore = lineOf(row);
    judgeAll();
    connect(&live, &LiveFleet::rowsUpdated, this, &SessionsModel::merge);
    connect(&live, &LiveFleet::rowsLeaving, this, &SessionsModel::drop);
}

void SessionsModel::choose(Choice choice)
{
    m_choice = std::move(choice);
    judgeAll();
}

void SessionsModel::sort(int column, Qt::SortOrder order)
{
    m_sortedBy = SessionColumn::at(std::max(column, 0)).id;
    m_sortOrder = order;
    m_sorted.clear();
    for (Line &line : m_lines)
        line.isUnsorted = true;
    judgeAll();
    Q_EMIT headerDataChanged(Qt::Horizontal, 0, columnCount() - 1);
}

void SessionsModel::groupBy(std::optional<SessionColumn::Id> column)
{
    m_groupedBy = column;
    m_folded.clear();
    sort(m_sortedBy, m_sortOrder);
    addUpGroups();
}

void SessionsModel::toggleGroup(int row)
{
    if (sessionAt(row))
        return;
    const std::string &group = m_order[row]->status.group;
    if (m_folded.erase(group) == 0)
        m_folded.insert(group);
    layOut();
}

void SessionsModel::unfoldAll()
{
    if (!std::exchange(m_folded, {}).empty())
        layOut();
}

void SessionsModel::addUpGroups()
{
    m_totals.clear();
    if (!m_groupedBy || m_shown.empty())
        return;
    for (const Line *line : m_shown) {
        // The sessions are sorted by group, so the hint saves a search for each.
        auto &totals =
            m_totals.try_emplace(m_totals.empty() ? m_totals.end() : std::prev(m_totals.end()), line->status.group)
                ->second;
        for (const SessionColumn::Id id : {SessionColumn::Cpu, SessionColumn::Memory, SessionColumn::Disk}) {
            if (const std::optional<double> value = SessionColumn::at(id).number(*line->row, {}))
                totals.at(id) = totals.at(id).value_or(0) + *value;
        }
    }
    for (const auto &[group, heading] : m_headings)
        Q_EMIT dataChanged(index(heading.place, SessionColumn::Cpu), index(heading.place, SessionColumn::Disk));
}

std::string SessionsModel::hostAt(int row) const
{
    const Line &line = *m_order.at(row);
    if (line.row)
        return line.row->info.host;
    return m_groupedBy == SessionColumn::Host ? line.status.group : "";
}

std::vector<const SessionRow *> SessionsModel::sessions() const
{
    std::vector<const SessionRow *> rows;
    std::ranges::transform(m_shown, std::back_inserter(rows), &Line::row);
    return rows;
}

Cell SessionsModel::cellAt(const QModelIndex &index) const
{
    const Line &line = *m_order.at(index.row());
    return line.row ? SessionColumn::at(index.column()).cell(*line.row, m_live) : headingCell(line, index.column());
}

Cell SessionsModel::headingCell(const Line &heading, int column) const
{
    const std::string &group = heading.status.group;
    if (column == SessionColumn::State)
        return {tr("%n session(s)", nullptr, heading.members), {}, Tone::Muted};
    if (const std::optional<double> total = m_totals.contains(group) ? m_totals.at(group).at(column) : std::nullopt)
        return {column == SessionColumn::Cpu ? QString::number(*total, 'f', 0) + '%'
                                             : sizeText(static_cast<std::uint64_t>(*total)),
                tr("The total of the sessions that have been measured")};
    if (column != SessionColumn::Name)
        return {};
    if (m_groupedBy == SessionColumn::Host)
        return {m_live.hostTitle(group)};
    return group.empty() ? Cell{tr("No tenant"), {}, Tone::Muted} : Cell{shown(group)};
}

int SessionsModel::rowCount(const QModelIndex &parent) const
{
    return parent.isValid() ? 0 : static_cast<int>(m_order.size());
}

int SessionsModel::columnCount(const QModelIndex &parent) const
{
    return parent.isValid() ? 0 : SessionColumn::Count;
}

Qt::ItemFlags SessionsModel::flags(const QModelIndex &index) const
{
    return index.isValid() && !sessionAt(index.row()) ? Qt::ItemIsEnabled : QAbstractTableModel::flags(index);
}

QVariant SessionsModel::data(const QModelIndex &index, int role) const
{
    if (!index.isValid())
        return {};
    return role == Qt::TextAlignmentRole ? headerData(index.column(), Qt::Horizontal, role) : cellAt(index).data(role);
}

QVariant SessionsModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (orientation != Qt::Horizontal || section < 0 || section >= SessionColumn::Count)
        return {};
    const SessionColumn &column = SessionColumn::at(section);
    switch (role) {
    case Qt::DisplayRole:
        if (column.id != m_sortedBy)
            return column.title();
        return column.title() + (m_sortOrder == Qt::AscendingOrder ? " ↑" : " ↓");
    case Qt::TextAlignmentRole:
        return column.alignment().toInt();
    case Qt::InitialSortOrderRole:
        return column.isNumber() ? Qt::DescendingOrder : Qt::AscendingOrder;
    default:
        return {};
    }
}

void SessionsModel::merge(const std::vector<SessionKey> &keys)
{
    const Timestamp moment = now();
    for (const SessionKey &key : keys) {
        const SessionRow *row = m_live.row(key);
        Line &line = lineOf(*row);
        setStatus(line, statusOf(*row, moment));
        if (line.place >= 0)
            Q_EMIT dataChanged(index(line.place, 0), index(line.place, columnCount() - 1));
    }
    putInOrder();
}

void SessionsModel::drop(const std::vector<SessionKey> &keys)
{
    std::vector<Line *> dropped;
    for (const SessionKey &key : keys)
        setStatus(*dropped.emplace_back(m_sessions.extract(m_live.row(key)).mapped()), {});
    putInOrder();
    if (isJudging()) {
        std::ranges::sort(dropped);
        const auto isDropped = [&dropped](Line *line) { return std::ranges::binary_search(dropped, line); };
        std::erase_if(m_shown, isDropped);
        std::vector<Line *> order = m_order;
        std::erase_if(order, isDropped);
        moveTo(std::move(order));
    }
    for (Line *line : dropped)
        *m_spare.emplace_back(line) = {};
}

SessionsModel::Line &SessionsModel::lineOf(const SessionRow &row)
{
    Line *&line = m_sessions[&row];
    if (!line) {
        if (m_spare.empty())
            m_spare.push_back(&m_lines.emplace_back());
        line = m_spare.back();
        m_spare.pop_back();
        line->row = &row;
    }
    return *line;
}

void SessionsModel::judgeAll()
{
    m_unjudged.clear();
    for (Line &line : m_lines)
        m_unjudged.push_back(&line);
    judgeSome();
}

void SessionsModel::judgeSome()
{
    const Timestamp moment = now();
    for (size_t count = 0; count < maxJudgedAtOnce && isJudging(); ++count) {
        Line &line = *m_unjudged.back();
        m_unjudged.pop_back();
        if (line.row)
            setStatus(line, statusOf(*line.row, moment));
    }
    sortIn();
    if (isJudging())
        return m_judging.request();
    layOut();
    Q_EMIT judged();
}

SessionsModel::Status SessionsModel::statusOf(const SessionRow &row, Timestamp at) const
{
    const bool isInScope =
        (m_choice.host.empty() || row.isOn(m_choice.host)) && (m_choice.allContainers || !row.info.tool.empty());
    if (!isInScope || !m_choice.filter.accepts(row, at))
        return {};
    std::bitset<TabCount> tabs;
    tabs.set(All).set(Attention, !row.concern().empty()).set(ToReview, row.awaitsReview()).set(Asleep, row.isAsleep());
    tabs.set(Running, row.info.state == SessionState::Running && !row.staleSince);
    if (!tabs.test(m_choice.tab))
        return {.tabs = tabs};

    const SessionColumn &sorted = SessionColumn::at(m_sortedBy);
    return {.isShown = true,
            .tabs = tabs,
            .group = m_groupedBy ? SessionColumn::at(*m_groupedBy).text(row) : "",
            .number = numberToSortBy(row, sorted),
            .text = textToSortBy(row, sorted),
            .name = row.info.name};
}

void SessionsModel::setStatus(Line &line, Status status)
{
    if (!std::exchange(line.isUnsorted, false) && line.status == status)
        return;
    for (size_t tab = 0; tab < TabCount; ++tab)
        m_counts.at(tab) += static_cast<int>(status.tabs.test(tab)) - static_cast<int>(line.status.tabs.test(tab));
    line.status = std::move(status);
    misplace(line);
}

void SessionsModel::misplace(Line &line)
{
    if (!std::exchange(line.isMisplaced, true))
        m_misplaced.push_back(&line);
}

bool SessionsModel::comesBefore(const Line *one, const Line *other) const
{
    const Status &left = one->status;
    const Status &right = other->status;
    // Rows without a group come last.
    if (left.group != right.group)
        return !left.group.empty() && (right.group.empty() || left.group < right.group);
    if (const auto order = std::tie(left.number, left.text) <=> std::tie(right.number, right.text); std::is_neq(order))
        return std::is_lt(order) == (m_sortOrder == Qt::AscendingOrder);
    // Equal rows keep one order, so that an update does not shuffle them.
    return std::tie(left.name, one->row->info.host, one->row->info.id)
           < std::tie(right.name, other->row->info.host, other->row->info.id);
}

void SessionsModel::putInOrder()
{
    if (m_misplaced.empty())
        return;
    sortIn();
    layOut();
}

/// Only the misplaced are sorted; the rest are in order already.
void SessionsModel::sortIn()
{
    std::vector<Line *> settled = std::exchange(m_sorted, {});
    std::erase_if(settled, std::mem_fn(&Line::isMisplaced));
    std::vector<Line *> movers = std::exchange(m_misplaced, {});
    for (Line *line : movers)
        line->isMisplaced = false;
    std::erase_if(movers, [](const Line *line) { return !line->status.isShown; });
    const auto inOrder = std::bind_front(&SessionsModel::comesBefore, this);
    std::ranges::sort(movers, inOrder);

    // This does not use std::merge, which would compare every settled row too.
    auto next = settled.begin();
    for (Line *mover : movers) {
        const auto place = std::lower_bound(next, settled.end(), mover, inOrder);
        m_sorted.insert(m_sorted.end(), std::exchange(next, place), place);
        m_sorted.push_back(mover);
    }
    m_sorted.insert(m_sorted.end(), next, settled.end());
}

void SessionsModel::layOut()
{
    if (isJudging())
        return;
    m_shown = m_sorted;
    moveTo(m_groupedBy ? withHeadings() : m_sorted);
    std::erase_if(m_headings, [](const auto &heading) { return heading.second.place < 0; });
    for (const auto &[group, heading] : m_headings)
        Q_EMIT dataChanged(index(heading.place, 0), index(heading.place, columnCount() - 1));
}

std::vector<SessionsModel::Line *> SessionsModel::withHeadings()
{
    std::vector<Line *> all;
    Line *heading = nullptr;
    bool isOpen = true;
    for (Line *session : m_sorted) {
        const std::string &group = session->status.group;
        if (!heading || heading->status.group != group) {
            heading = all.emplace_back(&m_headings[group]);
            heading->status = {.group = group};
            isOpen = !m_folded.contains(group);
            heading->members = 0;
        }
        ++heading->members;
        if (isOpen)
            all.push_back(session);
    }
    return all;
}

/// Newcomers are appended first and leavers cut off last, so that the one step between only moves rows.
void SessionsModel::moveTo(std::vector<Line *> order)
{
    if (order == m_order)
        return;
    const int count = static_cast<int>(order.size());
    const auto isOutside = [](const Line *line) { return line->place < 0; };
    if (const int added = static_cast<int>(std::ranges::count_if(order, isOutside)); added > 0) {
        beginInsertRows({}, rowCount(), rowCount() + added - 1);
        std::ranges::copy_if(order, std::back_inserter(m_order), isOutside);
        endInsertRows();
    }

    Q_EMIT layoutAboutToBeChanged({}, VerticalSortHint);
    for (Line *line : m_order)
        line->place = -1;
    for (int place = 0; place < count; ++place)
        order[place]->place = place;
    std::ranges::copy_if(m_order, std::back_inserter(order), isOutside);
    const QModelIndexList before = persistentIndexList();
    QModelIndexList after;
    for (const QModelIndex &old : before)
        after << index(m_order[old.row()]->place, old.column());
    changePersistentIndexList(before, after);
    m_order = std::move(order);
    Q_EMIT layoutChanged({}, VerticalSortHint);

    if (count < rowCount()) {
        beginRemoveRows({}, count, rowCount() - 1);
        m_order.resize(count);
        endRemoveRows();
    }
}

} // namespace sandpiper
