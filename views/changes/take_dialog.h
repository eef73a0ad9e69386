#pragma once

#include "core/review/take.h"
#include "views/common/async/job.h"
#include "views/common/widgets/form_dialog.h"

class QLineEdit;

namespace sandpiper {

/// Brings the work that was reviewed into the user's repository as a branch.
class TakeDialog : public FormDialog
{
    Q_OBJECT

public:
    TakeDialog(Workers &workers, std::shared_ptr<const Review> review, Choice choice, QWidget *parent);

private:
    struct Preview;

    void showPreview(const Result<Preview> &preview);
    void submit() override;
    void showTaken(const Result<TakeReport> &report);

    std::shared_ptr<const Review> m_review;
    Choice m_choice;
    QLabel *m_summary;
    QLineEdit *m_branch;
    QLineEdit *m_into;
    QCheckBox *m_oneCommit;
    QLineEdit *m_message;
    std::string m_usualFolder;
    Job m_job;
};

/// Returns a folder as it was typed, with "~" expanded and links resolved. An empty text stays empty.
[[nodiscard]] Result<std::string> typedFolder(const QString &text);

} // namespace sandpiper
