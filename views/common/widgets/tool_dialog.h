#pragma once

#include "views/common/widgets/widgets.h"

#include <QDialog>

namespace sandpiper {

/// A dialog to look and work in, which stays until it is closed. One that asks for something is a FormDialog.
class ToolDialog : public QDialog
{
    Q_OBJECT

protected:
    ToolDialog(const QString &title, QSize size, QWidget *parent);

    /// Lays out the dialog. One of `rows` must hold closeButton().
    void layOut(std::initializer_list<LayoutItem> rows);
    [[nodiscard]] QPushButton *closeButton() const { return m_close; }

private:
    QPushButton *m_close;
};

} // namespace sandpiper
