#pragma once

#include "views/common/async/job.h"
#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/list_model.h"
#include "views/common/widgets/notices.h"
#include "views/common/widgets/widgets.h"

namespace sandpiper {

/// A session's processes as a tree, kept current while it is on screen, with a way to end one.
class ProcessSection : public QWidget
{
    Q_OBJECT

public:
    ProcessSection(LiveFleet &live, SessionKey key);

    void setRevealsSecrets(bool reveals);
    void refresh();

private:
    void showList(const Result<ProcessList> &list);
    void showChosen();
    void askToEnd();

    LiveFleet &m_live;
    SessionKey m_key;
    bool m_revealsSecrets = false;
    ProcessList m_earlier;
    QPushButton *m_end;
    Banner *m_report;
    ListModel<Process> *m_model;
    QTableView *m_table;
    QLabel *m_note;
    QTimer m_clock;
    Job m_listing;
    Job m_ending;
};

} // namespace sandpiper
