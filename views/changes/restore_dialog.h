#pragma once

#include "views/changes/review_state.h"
#include "views/common/widgets/form_dialog.h"

namespace sandpiper {

/// Lists what a restore would do, does it, and says what came of it.
class RestoreDialog : public FormDialog
{
    Q_OBJECT

public:
    /// The comparison must end at the present. If no path is chosen, all are.
    RestoreDialog(Workers &workers, std::shared_ptr<SessionHandle> session,
                  const std::shared_ptr<const Comparison> &comparison, const std::set<std::string> &chosen,
                  QWidget *parent, const QString &title = {});

    /// While a restore is running, this stops it and leaves the dialog open.
    void reject() override;

Q_SIGNALS:
    void filesChanged();

private:
    struct Line
    {
        QString what;
        QString file;
        Tone tone = Tone::Plain;
    };

    void submit() override;
    void restore(const RestoreRequest &request);
    void showReport(const Result<RestoreReport> &report);

    std::shared_ptr<SessionHandle> m_session;
    RestoreRequest m_request;

    std::set<std::string> m_touched;
    std::shared_ptr<const Snapshot> m_target; ///< What the touched paths should still be when it is undone.
    std::optional<Checkpoint> m_undo;
    bool m_isUndoing = false;
    ListModel<Line> *m_model;
    QTableView *m_table;
    QPushButton *m_undoButton;
    Job m_planning;
    Job m_restoring;
};

} // namespace sandpiper
