#include "views/workspace/fact_section.h"

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QTableView>

#include <algorithm>
#include <numeric>

namespace sandpiper {

FactSection::FactSection(const QString &name, const QString &title, std::vector<int> widths, QWidget *control)
    : m_widths(std::move(widths))
    , m_table(makeTable(name, title))
    , m_note(makeParagraph({}, "muted"))
{
    using Row = std::vector<Cell>;
    std::vector<ListModel<Row>::Column> columns;
    for (size_t column = 0; column <= m_widths.size(); ++column)
        columns.push_back({{}, [column](const Row &row) { return column < row.size() ? row[column] : Cell(); }});
    m_model = new ListModel<Row>(columns, [](const Row &row) { return row.front().text.toStdString(); }, this);

    m_table->setModel(m_model);
    m_table->setSelectionMode(QTableView::SingleSelection);
    m_table->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_table->verticalHeader()->setDefaultSectionSize(28);
    m_table->horizontalHeader()->hide();
    m_table->horizontalHeader()->setStretchLastSection(true);
    addShortcut(m_table, QKeySequence::Copy, [this] {
        if (const QModelIndex current = m_table->currentIndex(); current.isValid())
            QApplication::clipboard()->setText(m_model->rows().at(current.row()).back().text);
    });

    QLabel *heading = makeLabel(title, "heading");
    heading->setMinimumHeight(30);
    QBoxLayout *top = makeRow({heading, Stretch()}, {10, 0, 0, 4});
    if (control)
        top->addWidget(control);
    m_note->setContentsMargins(10, 6, 0, 0);
    setLayout(makeColumn({top, makeRule(), m_table, m_note}));
    setRows({}, tr("Loading…"));
}

/// In a narrow window the widest column gives way, so that the last is not pushed out of sight.
void FactSection::resizeEvent(QResizeEvent *)
{
    constexpr int minForLast = 120;
    std::vector<int> widths = m_widths;
    const int lacking = std::accumulate(widths.begin(), widths.end(), minForLast) - width();
    *std::ranges::max_element(widths) -= std::max(lacking, 0);
    for (int column = 0; column < std::ssize(widths); ++column)
        m_table->setColumnWidth(column, widths[column]);
}

void FactSection::setRows(std::vector<std::vector<Cell>> rows, const QString &whenEmpty)
{
    // Beyond this many rows the table scrolls by itself.
    constexpr int maxRowsShown = 20;
    m_model->update(std::move(rows));
    m_table->setFixedHeight(std::min(m_model->rowCount(), maxRowsShown)
                            * m_table->verticalHeader()->defaultSectionSize());
    m_table->setVisible(m_model->rowCount() > 0);
    m_note->setVisible(m_model->rowCount() == 0);
    m_note->setText(whenEmpty);
}

} // namespace sandpiper
