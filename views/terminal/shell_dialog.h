#pragma once

#include "core/model/sessions/commands.h"
#include "views/common/widgets/form_dialog.h"

namespace sandpiper {

/// Asks which shell to open, and as whom.
class ShellDialog : public FormDialog
{
    Q_OBJECT

public:
    ShellDialog(bool choosesUser, QWidget *parent);

    [[nodiscard]] ShellChoice choice() const;

private:
    void submit() override { accept(); }

    QLineEdit *m_program;
    QLineEdit *m_user;
};

} // namespace sandpiper
