#pragma once

#include "views/assurance/isolation_section.h"
#include "views/common/fleet/session_tab.h"
#include "views/common/widgets/notices.h"
#include "views/workspace/fact_section.h"
#include "views/workspace/process_section.h"
#include "views/workspace/usage_chart.h"

namespace sandpiper {

/// Shows what a session is and what it is using.
class OverviewTab : public SessionTab
{
    Q_OBJECT

public:
    OverviewTab(LiveFleet &live, SessionKey key);

private:
    void sessionChanged() override;
    void showDetails();
    void showCharts();
    void readHistory();

    SessionInfo m_info;
    Result<SessionDetails> m_details;
    Banner *m_problem;
    UsageChart *m_cpu;
    UsageChart *m_memory;
    QPushButton *m_reveal;
    IsolationSection *m_isolation;
    FactSection *m_facts;
    FactSection *m_policyLimits;
    FactSection *m_mounts;
    FactSection *m_environment;
    ProcessSection *m_processes;
    QComboBox *m_span;
    std::vector<UsagePoint> m_history; ///< From the journal.
    QWidget *m_agentTools = nullptr;
    QTimer m_clock;
    Job m_describing;
    Job m_readingHistory;
};

} // namespace sandpiper
