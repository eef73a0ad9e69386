#pragma once

#include "core/model/hosts/question.h"
#include "views/common/widgets/form_dialog.h"

namespace sandpiper {

/// Asks for a password or a code, or whether to trust a host key.
class QuestionDialog : public FormDialog
{
    Q_OBJECT

public:
    QuestionDialog(const Question &question, QWidget *parent);

    [[nodiscard]] std::string answer() const { return m_answer->text().toStdString(); }

private:
    void submit() override { accept(); }

    QLineEdit *m_answer;
};

} // namespace sandpiper
