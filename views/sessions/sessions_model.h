#pragma once

#include "core/fleet/session_filter.h"
#include "views/common/list_model.h"
#include "views/common/live_fleet.h"

#include <QSortFilterProxyModel>

namespace sandpiper {

/// Every session of every host, in no order. Rows come, change and go one by one; the model is never reset.
class SessionsModel : public QAbstractTableModel
{
    Q_OBJECT

public:
    enum Column {
        Name,
        State,
        Host,
        Tool,
        Runtime,
        Tenant,
        Cpu,
        Memory,
        Processes,
        Idle,
        Closes,
        LastCommand,
        ColumnCount
    };

    /// What a column is sorted by.
    static constexpr int SortRole = Qt::UserRole;

    SessionsModel(LiveFleet &live, QObject *parent);

    [[nodiscard]] const SessionRow &rowAt(int row) const { return *m_rows[row]; }

    /// A name for the column that does not change with the language, for storing.
    [[nodiscard]] static std::string idOf(int column);

    [[nodiscard]] int rowCount(const QModelIndex &parent = {}) const override;
    [[nodiscard]] int columnCount(const QModelIndex &parent = {}) const override;
    [[nodiscard]] QVariant data(const QModelIndex &index, int role) const override;
    [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    void merge(const std::vector<SessionKey> &keys);
    void drop(const std::vector<SessionKey> &keys);
    [[nodiscard]] Cell cellOf(const SessionRow &row, int column) const;

    LiveFleet &m_live;
    std::vector<const SessionRow *> m_rows; ///< Owned by the live fleet.
    std::map<SessionKey, int> m_places;
};

/// The sessions that the table shows, in its order.
class ShownSessions : public QSortFilterProxyModel
{
    Q_OBJECT

public:
    struct Choice
    {
        std::string host; ///< Empty for all.
        bool allContainers = false;
        SessionFilter filter;
    };

    ShownSessions(LiveFleet &live, QObject *parent);

    [[nodiscard]] const Choice &choice() const { return m_choice; }
    void choose(Choice choice);

    /// Whether it is of the chosen host and kind, whatever the typed filter says.
    [[nodiscard]] bool isInScope(const SessionRow &row) const;

    [[nodiscard]] const SessionRow &rowAt(int row) const;

    [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

protected:
    [[nodiscard]] bool filterAcceptsRow(int row, const QModelIndex &parent) const override;
    [[nodiscard]] bool lessThan(const QModelIndex &left, const QModelIndex &right) const override;

private:
    SessionsModel *m_all;
    Choice m_choice;
};

} // namespace sandpiper
