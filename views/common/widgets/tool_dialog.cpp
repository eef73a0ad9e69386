#include "views/common/widgets/tool_dialog.h"

namespace sandpiper {

ToolDialog::ToolDialog(const QString &title, QSize size, QWidget *parent)
    : QDialog(parent)
    , m_close(makeButton("cancel", tr("Close")))
{
    setWindowTitle(title);
    setAttribute(Qt::WA_DeleteOnClose);
    resize(size.boundedTo(roomOnScreen(this)));
    connect(m_close, &QPushButton::clicked, this, &QDialog::reject);
}

void ToolDialog::layOut(std::initializer_list<LayoutItem> rows)
{
    setLayout(makeColumn(rows, {pageMargin, pageMargin, pageMargin, pageMargin}, 12));
}

} // namespace sandpiper
