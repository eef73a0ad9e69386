#include "views/terminal/shell_dialog.h"

namespace sandpiper {

ShellDialog::ShellDialog(bool choosesUser, QWidget *parent)
    : FormDialog(tr("New terminal"), tr("Open"), parent)
    , m_program(makeField("shell", tr("Shell"), tr("Optional: such as zsh or /bin/sh, with no arguments")))
    , m_user(makeField("user", tr("User"),
                       choosesUser ? tr("Optional: such as root or 1000") : tr("Only containers can use another user")))
{
    addField(tr("&Shell"), m_program);
    addField(tr("&User"), m_user);
    m_user->setEnabled(choosesUser);
    m_program->setFocus();
}

ShellChoice ShellDialog::choice() const
{
    return {m_program->text().trimmed().toStdString(), m_user->text().trimmed().toStdString()};
}

} // namespace sandpiper
