#pragma once

#include "core/assurance/finding.h"
#include "views/common/list_model.h"
#include "views/common/live_fleet.h"
#include "views/common/notices.h"

#include <QDialog>

namespace sandpiper {

/// Measures whether a sandbox is contained, and reports each property with its evidence, worst first.
class VerifyDialog : public QDialog
{
    Q_OBJECT

public:
    VerifyDialog(LiveFleet &live, SessionKey key, QWidget *parent);

private:
    void measure();
    void showFindings(Result<std::vector<Finding>> findings);
    void askWhereToSaveReport();

    LiveFleet &m_live;
    SessionKey m_key;
    QLabel *m_verdict;
    ListModel<Finding> *m_model;
    StatePane *m_pane;
    QPushButton *m_again;
    QPushButton *m_save;
    ElidedLabel *m_saved;
    Job m_measuring;
    Job m_saving;
};

} // namespace sandpiper
