#pragma once

#include "views/common/widgets/notices.h"
#include "views/sessions/sessions_model.h"

#include <QTabBar>

namespace sandpiper {

/// The tabs above the sessions table, each with its count. Needs attention also lists the alerts that have no row.
class SessionTabs : public QWidget
{
    Q_OBJECT

public:
    SessionTabs();

    [[nodiscard]] SessionsModel::Tab current() const { return static_cast<SessionsModel::Tab>(m_bar->currentIndex()); }
    void choose(SessionsModel::Tab tab) { m_bar->setCurrentIndex(tab); }
    void showCounts(const SessionsModel &sessions, const std::vector<Alert> &rowlessAlerts);

Q_SIGNALS:
    void changed();
    void alertsRequested();

private:
    QTabBar *m_bar;
    Banner *m_alerts;
};

} // namespace sandpiper
