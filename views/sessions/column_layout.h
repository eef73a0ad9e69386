#pragma once

#include "views/common/fleet/layout_memory.h"
#include "views/sessions/session_columns.h"

class QMenu;
class QTableView;

namespace sandpiper {

/// Manages which columns the sessions table has, in what order and how wide. Those never resized shrink to fit the
/// window.
class ColumnLayout : public QObject
{
    Q_OBJECT

public:
    ColumnLayout(QTableView *view, LayoutMemory &memory);

    [[nodiscard]] std::vector<SessionColumn::Id> shownColumns() const;

    /// Adds a toggle for each column.
    void fillMenu(QMenu &menu);

    /// A service's own page has its own set of columns.
    enum class Subject { Sessions, Service };
    void useColumnsFor(Subject subject);

protected:
    bool eventFilter(QObject *watched, QEvent *event) override;

private:
    void apply();
    void restoreOrder();
    void rememberOrder();
    void rememberWidth(int column, int before, int width);

    QTableView *m_view;
    LayoutMemory &m_memory;
    std::set<std::string> ViewSettings::*m_hidden = &ViewSettings::hiddenColumns;
    bool m_isApplying = false;
};

} // namespace sandpiper
