#pragma once

#include "views/sessions/column_layout.h"
#include "views/sessions/sessions_model.h"

#include <QTableView>

namespace sandpiper {

class Banner;
class SessionsDelegate;

/// The table of sessions, with its remembered order and groups, and a scroll position that holds while rows come and
/// go.
class SessionsTable : public QObject
{
    Q_OBJECT

public:
    /// `report` is the banner that shows an export's result.
    SessionsTable(LiveFleet &live, LayoutMemory &memory, Banner *report);

    [[nodiscard]] QTableView *view() const { return m_view; }
    [[nodiscard]] SessionsModel &sessions() const { return *m_sessions; }
    [[nodiscard]] ColumnLayout &columns() const { return *m_columns; }
    [[nodiscard]] SessionsDelegate *delegate() const { return m_delegate; }

    [[nodiscard]] std::vector<const SessionRow *> selectedRows() const;
    [[nodiscard]] std::vector<SessionKey> selected() const;
    [[nodiscard]] std::set<SessionKey> onScreen() const;

    void groupBy(std::optional<SessionColumn::Id> column);
    void setCompact(bool isCompact);

    /// Copies the selected rows, or else all the rows that are shown.
    void copyRows() const;
    void askWhereToExport();

    /// Adds the actions for grouping, copying and exporting to a menu.
    void fillMenu(QMenu &menu);

protected:
    bool eventFilter(QObject *watched, QEvent *event) override;

private:
    void markPlace();
    void returnToPlace();

    LayoutMemory &m_memory;
    Banner *m_report;
    SessionsModel *m_sessions;
    QTableView *m_view;
    SessionsDelegate *m_delegate;
    ColumnLayout *m_columns = nullptr;
    std::vector<QPersistentModelIndex> m_topRows;
    std::optional<int> m_currentBelowTop;
    Job m_exporting;
};

} // namespace sandpiper
