#pragma once

#include "core/review/apply.h"
#include "views/common/async/job.h"
#include "views/common/widgets/form_dialog.h"
#include "views/common/widgets/list_model.h"

#include <QTimer>

namespace sandpiper {

/// Shows what merging the work into the user's working files would do, does it, and shows the conflicts.
class ApplyDialog : public FormDialog
{
    Q_OBJECT

public:
    ApplyDialog(Workers &workers, std::shared_ptr<const Review> review, Choice choice, QWidget *parent);

private:
    void submit() override;
    void apply(bool isDryRun);
    void showReport(const Result<ApplyReport> &report, bool isDryRun);

    std::shared_ptr<const Review> m_review;
    Choice m_choice;
    QLineEdit *m_into;
    ListModel<AppliedFile> *m_model;
    std::optional<QString> m_previewed; ///< What was in the field for the preview that is shown.
    QTimer m_typing;
    Job m_job;
};

} // namespace sandpiper
