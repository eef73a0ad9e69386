#pragma once

#include "views/changes/review_state.h"
#include "views/common/widgets/tool_dialog.h"

namespace sandpiper {

/// Shows a session's checkpoints: what each skipped, the disk that they use, and taking and deleting them.
class CheckpointsDialog : public ToolDialog
{
    Q_OBJECT

public:
    CheckpointsDialog(FileAccess &access, QWidget *parent);

Q_SIGNALS:
    void changed();

private:
    void load();
    void showSkipped();
    void take();
    void askToDelete();
    void change(const QString &doing, const std::function<Result<void>(const Workspace &, const Call &)> &work);
    [[nodiscard]] const Checkpoint *current() const;

    FileAccess &m_access;
    QLineEdit *m_label;
    QPushButton *m_take;
    QPushButton *m_delete;
    ListModel<Checkpoint> *m_model;
    QTableView *m_table;
    StatePane *m_pane;
    QPlainTextEdit *m_skipped;
    QLabel *m_outcome;
    QLabel *m_limits;
    Job m_loading;
    Job m_reading;
    Job m_changing;
};

} // namespace sandpiper
