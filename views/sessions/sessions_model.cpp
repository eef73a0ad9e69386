#include "views/sessions/sessions_model.h"

#include "core/base/units.h"

namespace sandpiper {
namespace {

struct ColumnSpec
{
    const char *id;
    const char *title;
    bool isNumber = false;
};

constexpr std::array<ColumnSpec, SessionsModel::ColumnCount> sessionColumns = {{
    {"name", QT_TRANSLATE_NOOP("sandpiper::SessionsModel", "Name")},
    {"state", QT_TRANSLATE_NOOP("sandpiper::SessionsModel", "State")},
    {"host", QT_TRANSLATE_NOOP("sandpiper::SessionsModel", "Host")},
    {"tool", QT_TRANSLATE_NOOP("sandpiper::SessionsModel", "Started by")},
    {"runtime", QT_TRANSLATE_NOOP("sandpiper::SessionsModel", "Runtime")},
    {"tenant", QT_TRANSLATE_NOOP("sandpiper::SessionsModel", "Tenant")},
    {"cpu", QT_TRANSLATE_NOOP("sandpiper::SessionsModel", "CPU"), true},
    {"memory", QT_TRANSLATE_NOOP("sandpiper::SessionsModel", "Memory"), true},
    {"processes", QT_TRANSLATE_NOOP("sandpiper::SessionsModel", "Processes"), true},
    {"idle", QT_TRANSLATE_NOOP("sandpiper::SessionsModel", "Idle"), true},
    {"closes", QT_TRANSLATE_NOOP("sandpiper::SessionsModel", "Closes in"), true},
    {"command", QT_TRANSLATE_NOOP("sandpiper::SessionsModel", "Last command")},
}};

Cell notKnownCell(const QString &why = {})
{
    return {unknownMark, why.isEmpty() ? SessionsModel::tr("Not known") : why, Tone::Muted};
}

Cell memoryCell(const SessionRow &row)
{
    if (!row.usage || !row.usage->memoryBytes)
        return notKnownCell();
    const std::uint64_t used = *row.usage->memoryBytes;
    const QString limit = row.memoryLimit() ? SessionsModel::tr("of %1").arg(shown(formatSize(*row.memoryLimit())))
                                            : SessionsModel::tr("with no limit");
    return {shown(formatSize(used)), exactSize(used) + ' ' + limit};
}

Cell idleCell(const SessionRow &row)
{
    const std::optional<Milliseconds> idle = row.idleTime(now());
    if (!idle)
        return notKnownCell(shown(row.info.blindSpot));
    return {shown(formatAge(*idle)), SessionsModel::tr("Not used since %1").arg(shown(formatLocal(now() - *idle)))};
}

/// Most agents wrap every command in a shell, which would fill the column with the same words.
Cell commandCell(const QString &command)
{
    QString script = command;
    for (const char *wrapper : {"sh -c '", "/bin/sh -c '", "bash -c '", "/bin/bash -c '"}) {
        if (command.startsWith(wrapper) && command.endsWith('\'') && command.count('\'') == 2)
            script = command.section('\'', 1, 1);
    }
    return {script, command, Tone::Muted, true};
}

Cell closesCell(const SessionRow &row)
{
    if (!row.timeLeft(now()))
        return {};
    return {timeLeftOf(row),
            SessionsModel::tr("Unless it is used, its service closes it at its first sweep after %1")
                .arg(shown(formatLocal(now() + row.timeLeft(now()).value_or(0ms)))),
            row.timeLeft(now()) < 2min ? Tone::Warning : Tone::Plain};
}

/// Unknown sorts below zero.
double numberToSortBy(const SessionRow &row, int column)
{
    // A fixed moment far ahead, so that the order does not depend on when each row was compared.
    const Timestamp horizon = std::chrono::floor<std::chrono::days>(now()) + std::chrono::days(2);
    const Usage usage = row.usage.value_or(Usage());
    switch (column) {
    case SessionsModel::State:
        return static_cast<int>(row.staleSince ? SessionState::Unknown : row.info.state)
               - (row.concern().empty() ? 0 : 0.5);
    case SessionsModel::Cpu:
        return usage.cpuPercent.value_or(-1);
    case SessionsModel::Memory:
        return std::optional<double>(usage.memoryBytes).value_or(-1);
    case SessionsModel::Processes:
        return std::optional<double>(usage.processes).value_or(-1);
    case SessionsModel::Closes:
        return static_cast<double>(row.timeLeft(Timestamp()).value_or(-1ms).count());
    default:
        return static_cast<double>(row.idleTime(horizon).value_or(-1ms).count());
    }
}

} // namespace

SessionsModel::SessionsModel(LiveFleet &live, QObject *parent)
    : QAbstractTableModel(parent)
    , m_live(live)
{
    for (const auto &[key, row] : live.rows())
        merge({key});
    connect(&live, &LiveFleet::rowsUpdated, this, &SessionsModel::merge);
    connect(&live, &LiveFleet::rowsLeaving, this, &SessionsModel::drop);
}

std::string SessionsModel::idOf(int column)
{
    return sessionColumns.at(column).id;
}

int SessionsModel::rowCount(const QModelIndex &parent) const
{
    return parent.isValid() ? 0 : static_cast<int>(m_rows.size());
}

int SessionsModel::columnCount(const QModelIndex &parent) const
{
    return parent.isValid() ? 0 : ColumnCount;
}

QVariant SessionsModel::data(const QModelIndex &index, int role) const
{
    if (!index.isValid())
        return {};
    const SessionRow &row = rowAt(index.row());
    const int column = index.column();
    if (role == Qt::TextAlignmentRole)
        return headerData(column, Qt::Horizontal, role);
    if (role == SortRole && (sessionColumns.at(column).isNumber || column == State))
        return numberToSortBy(row, column);
    return cellOf(row, column).data(role == SortRole ? Qt::DisplayRole : role);
}

QVariant SessionsModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (orientation == Qt::Horizontal && role == Qt::DisplayRole)
        return tr(sessionColumns.at(section).title);
    if (orientation == Qt::Horizontal && role == Qt::TextAlignmentRole)
        return ((sessionColumns.at(section).isNumber ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter).toInt();
    if (orientation == Qt::Horizontal && role == Qt::InitialSortOrderRole)
        return sessionColumns.at(section).isNumber ? Qt::DescendingOrder : Qt::AscendingOrder;
    return {};
}

Cell SessionsModel::cellOf(const SessionRow &row, int column) const
{
    const SessionInfo &info = row.info;
    const Usage usage = row.usage.value_or(Usage());
    switch (column) {
    case Name:
        if (const Exposure *danger = info.danger())
            return {"▲ " + shown(info.name),
                    tr("%1 is not contained. %2").arg(shown(info.address()), shown(danger->explanation())), Tone::Bad};
        if (const SessionRow *twin = m_live.twinOf(info))
            return {shown(info.name) + " ⇄ " + shown(info.lease ? twin->info.host : twin->info.name),
                    tr("%1 and %2 are the same sandbox").arg(shown(info.address()), shown(twin->info.address()))};
        return {shown(info.name), shown(info.address())};
    case State:
        return {lookOf(row).text(), explainState(row), lookOf(row).tone};
    case Host:
        return {m_live.hostTitle(info.host), shown("host:" + info.host)};
    case Tool:
        return info.tool.empty() ? notKnownCell(tr("Not recognised as an agent sandbox"))
                                 : Cell{shown(info.tool), {}, Tone::Muted};
    case Runtime:
        return {shown(info.runtime), {}, Tone::Muted};
    case Tenant:
        return {shown(info.tenant), {}, Tone::Muted};
    case Cpu:
        if (!usage.cpuPercent)
            return notKnownCell();
        return {QString::number(*usage.cpuPercent, 'f', 0) + '%',
                tr("%1% of one core").arg(*usage.cpuPercent, 0, 'f', 1)};
    case Memory:
        return memoryCell(row);
    case Processes:
        return usage.processes ? Cell{QString::number(*usage.processes)} : notKnownCell();
    case Idle:
        return idleCell(row);
    case Closes:
        return closesCell(row);
    default:
        return row.lastCommand ? commandCell(shown(row.lastCommand->description())) : Cell();
    }
}

void SessionsModel::merge(const std::vector<SessionKey> &keys)
{
    std::vector<SessionKey> added;
    for (const SessionKey &key : keys) {
        if (const auto place = m_places.find(key); place != m_places.end())
            Q_EMIT dataChanged(index(place->second, 0), index(place->second, ColumnCount - 1));
        else
            added.push_back(key);
    }
    if (added.empty())
        return;

    beginInsertRows({}, rowCount(), rowCount() + static_cast<int>(added.size()) - 1);
    for (const SessionKey &key : added) {
        m_places[key] = rowCount();
        m_rows.push_back(m_live.row(key));
    }
    endInsertRows();
}

void SessionsModel::drop(const std::vector<SessionKey> &keys)
{
    std::set<int, std::greater<>> places;
    for (const SessionKey &key : keys) {
        if (const auto place = m_places.extract(key))
            places.insert(place.mapped());
    }
    for (const int place : places) {
        beginRemoveRows({}, place, place);
        m_rows.erase(m_rows.begin() + place);
        endRemoveRows();
    }
    for (int place = places.empty() ? rowCount() : *places.rbegin(); place < rowCount(); ++place)
        m_places[rowAt(place).info.key()] = place;
}

ShownSessions::ShownSessions(LiveFleet &live, QObject *parent)
    : QSortFilterProxyModel(parent)
    , m_all(new SessionsModel(live, this))
{
    setSortRole(SessionsModel::SortRole);
    setSortCaseSensitivity(Qt::CaseInsensitive);
    setSourceModel(m_all);
}

void ShownSessions::choose(Choice choice)
{
    m_choice = std::move(choice);
    invalidateRowsFilter();
}

bool ShownSessions::isInScope(const SessionRow &row) const
{
    return (m_choice.host.empty() || row.info.host == m_choice.host)
           && (m_choice.allContainers || !row.info.tool.empty());
}

const SessionRow &ShownSessions::rowAt(int row) const
{
    return m_all->rowAt(mapToSource(index(row, 0)).row());
}

QVariant ShownSessions::headerData(int section, Qt::Orientation orientation, int role) const
{
    QVariant plain = m_all->headerData(section, orientation, role);
    if (orientation == Qt::Horizontal && role == Qt::DisplayRole && section == sortColumn())
        return plain.toString() + (sortOrder() == Qt::AscendingOrder ? " ↑" : " ↓");
    return plain;
}

bool ShownSessions::filterAcceptsRow(int row, const QModelIndex &) const
{
    return isInScope(m_all->rowAt(row)) && m_choice.filter.accepts(m_all->rowAt(row), now());
}

bool ShownSessions::lessThan(const QModelIndex &left, const QModelIndex &right) const
{
    if (QSortFilterProxyModel::lessThan(left, right))
        return true;
    if (QSortFilterProxyModel::lessThan(right, left))
        return false;
    // Equal rows keep one order, so that an update does not shuffle them.
    const SessionInfo &one = m_all->rowAt(left.row()).info;
    const SessionInfo &other = m_all->rowAt(right.row()).info;
    return std::tie(one.name, one.host) < std::tie(other.name, other.host);
}

} // namespace sandpiper
