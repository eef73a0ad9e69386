#pragma once

#include "views/common/async/job.h"
#include "views/common/widgets/form_dialog.h"

namespace sandpiper {

/// Asks for one name in a folder, and makes or renames something with it.
class NameDialog : public FormDialog
{
    Q_OBJECT

public:
    struct Terms
    {
        QString title;
        QString verb;
        std::string folder;
        std::string formerName;
        std::function<Result<void>(const std::string &file, const Call &call)> work;
    };

    NameDialog(Workers &workers, Terms terms, QWidget *parent);

Q_SIGNALS:
    void named(const std::string &file);

private:
    void submit() override;

    Terms m_terms;
    QLineEdit *m_name;
    Job m_working;
};

} // namespace sandpiper
