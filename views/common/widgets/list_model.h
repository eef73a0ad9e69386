#pragma once

#include "views/common/words.h"

#include <QAbstractTableModel>
#include <QItemSelectionModel>

#include <algorithm>
#include <map>

namespace sandpiper {

/// How one value looks in a table.
struct Cell
{
    QString text;
    QString toolTip; ///< Plain text. If empty, the cell's own.
    Tone tone = Tone::Plain;
    bool isCode = false;
    QIcon icon;

    /// Returns the cell's data for an item role.
    [[nodiscard]] QVariant data(int role) const;
};

/// A table of plain values, each column a function of the row. An update is merged by identity, so that selection
/// and scroll position survive it.
template <typename Row>
class ListModel : public QAbstractTableModel
{
public:
    struct Column
    {
        QString title;
        std::function<Cell(const Row &)> cell;
        Qt::Alignment alignment = Qt::AlignLeft;
    };
    using Identity = std::function<std::string(const Row &)>;

    ListModel(std::vector<Column> columns, Identity identity, QObject *parent)
        : QAbstractTableModel(parent)
        , m_columns(std::move(columns))
        , m_identity(std::move(identity))
    {}

    [[nodiscard]] const std::vector<Row> &rows() const { return m_rows; }

    /// Returns the first selected row, or null.
    [[nodiscard]] const Row *selectedIn(const QItemSelectionModel &selection) const
    {
        const QModelIndexList selected = selection.selectedRows();
        return selected.isEmpty() ? nullptr : &m_rows.at(selected.front().row());
    }

    /// Replaces all the rows without merging, for rows that are unrelated to the previous ones.
    void replace(std::vector<Row> rows)
    {
        beginResetModel();
        m_rows = std::move(rows);
        endResetModel();
    }

    void append(Row row)
    {
        beginInsertRows({}, rowCount(), rowCount());
        m_rows.push_back(std::move(row));
        endInsertRows();
    }

    void update(std::vector<Row> rows)
    {
        std::map<std::string, int> newPlaces;
        for (int place = 0; place < std::ssize(rows); ++place)
            newPlaces.emplace(m_identity(rows[place]), place);

        // Grown first and shrunk last, so that the step between only moves rows.
        const int oldCount = rowCount();
        const int newCount = static_cast<int>(rows.size());
        if (newCount > oldCount) {
            beginInsertRows({}, oldCount, newCount - 1);
            m_rows.resize(newCount);
            endInsertRows();
        }

        Q_EMIT layoutAboutToBeChanged();
        for (const QModelIndex &old : persistentIndexList()) {
            const auto place = old.row() < oldCount ? newPlaces.find(m_identity(m_rows[old.row()])) : newPlaces.end();
            changePersistentIndex(old, place == newPlaces.end() ? QModelIndex() : index(place->second, old.column()));
        }
        std::ranges::move(rows, m_rows.begin());
        Q_EMIT layoutChanged();

        if (newCount < oldCount) {
            beginRemoveRows({}, newCount, oldCount - 1);
            m_rows.resize(newCount);
            endRemoveRows();
        }
    }

    [[nodiscard]] int rowCount(const QModelIndex &parent = {}) const override
    {
        return parent.isValid() ? 0 : static_cast<int>(m_rows.size());
    }

    [[nodiscard]] int columnCount(const QModelIndex &parent = {}) const override
    {
        return parent.isValid() ? 0 : static_cast<int>(m_columns.size());
    }

    [[nodiscard]] QVariant data(const QModelIndex &index, int role) const override
    {
        QModelRoleData answer(role);
        multiData(index, answer);
        return answer.data();
    }

    /// Painting asks for seven roles, and this works the cell out once for them all.
    void multiData(const QModelIndex &index, QModelRoleDataSpan answers) const override
    {
        if (!index.isValid())
            return;
        const Cell cell = m_columns[index.column()].cell(m_rows[index.row()]);
        for (QModelRoleData &answer : answers) {
            const int role = answer.role();
            answer.data() =
                role == Qt::TextAlignmentRole ? headerData(index.column(), Qt::Horizontal, role) : cell.data(role);
        }
    }

    [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override
    {
        if (orientation == Qt::Horizontal && role == Qt::DisplayRole)
            return m_columns[section].title;
        if (orientation == Qt::Horizontal && role == Qt::TextAlignmentRole)
            return (m_columns[section].alignment | Qt::AlignVCenter).toInt();
        return {};
    }

private:
    std::vector<Column> m_columns;
    Identity m_identity;
    std::vector<Row> m_rows;
};

} // namespace sandpiper
