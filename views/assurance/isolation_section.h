#pragma once

#include "views/common/fleet/live_fleet.h"

#include <QWidget>

class QLabel;
class QPushButton;

namespace sandpiper {

/// Shows what a session's settings leave open, worst first, and the ways to measure and to limit it.
class IsolationSection : public QWidget
{
    Q_OBJECT

public:
    IsolationSection(LiveFleet &live, SessionKey key);

    void refresh(const std::optional<ResourceLimits> &limits);

Q_SIGNALS:
    void settingsChanged();

private:
    void showExposures(const std::vector<Exposure> &exposures);

    LiveFleet &m_live;
    SessionKey m_key;
    std::vector<Exposure> m_shown;
    ResourceLimits m_limits;
    QLabel *m_summary;
    QWidget *m_rows;
    QPushButton *m_changeNetwork;
    QPushButton *m_changeLimits;
    QPushButton *m_verify;
};

} // namespace sandpiper
