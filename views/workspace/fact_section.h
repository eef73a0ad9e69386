#pragma once

#include "views/common/widgets/list_model.h"
#include "views/common/widgets/widgets.h"

namespace sandpiper {

/// A titled table of text that is as tall as its rows, for a page that scrolls as a whole. Ctrl+C copies a row's last
/// column.
class FactSection : public QWidget
{
    Q_OBJECT

public:
    /// `widths` are those of the columns before the last, which takes the rest. `control` sits beside the title.
    FactSection(const QString &name, const QString &title, std::vector<int> widths, QWidget *control = nullptr);

    /// Sets the rows, which are identified by their first cell. `whenEmpty` is shown if there are none.
    void setRows(std::vector<std::vector<Cell>> rows, const QString &whenEmpty);

protected:
    void resizeEvent(QResizeEvent *event) override;

private:
    std::vector<int> m_widths;
    ListModel<std::vector<Cell>> *m_model;
    QTableView *m_table;
    QLabel *m_note;
};

} // namespace sandpiper
