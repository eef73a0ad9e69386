#pragma once

#include "core/delivery/alert_targets.h"
#include "views/common/async/job.h"
#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/list_model.h"
#include "views/common/widgets/notices.h"
#include "views/common/widgets/tool_dialog.h"

namespace sandpiper {

/// Lists, adds, tests and removes the webhooks and commands that this computer's recorder sends alerts to.
class AlertTargetsDialog : public ToolDialog
{
    Q_OBJECT

public:
    AlertTargetsDialog(LiveFleet &live, QWidget *parent);

private:
    struct Row
    {
        AlertTarget target;
        std::string problem;
    };

    [[nodiscard]] static std::vector<ListModel<Row>::Column> columns();
    void read();
    void showChosen();
    void add();
    void test();
    void askToRemove();
    void change(const std::function<Result<void>(const AlertTargets &, const Call &)> &edit);
    void report(const QString &text, Tone tone);

    LiveFleet &m_live;
    ListModel<Row> *m_model;
    QTableView *m_table;
    StatePane *m_pane;
    QLineEdit *m_name;
    QComboBox *m_format;
    QLineEdit *m_address;
    QLabel *m_outcome;
    QPushButton *m_test;
    QPushButton *m_remove;
    Job m_reading;
    Job m_working;
};

} // namespace sandpiper
