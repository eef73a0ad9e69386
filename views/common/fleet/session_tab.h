#pragma once

#include "views/common/fleet/live_fleet.h"

#include <QWidget>

namespace sandpiper {

/// One tab of an open session. It is notified when the session changes, but only once someone can see it.
class SessionTab : public QWidget
{
    Q_OBJECT

public:
    SessionTab(LiveFleet &live, SessionKey key);

Q_SIGNALS:
    /// Asks for Start, Stop and the like, which the page confirms and reports.
    void changeRequested(sandpiper::Ability action);

protected:
    /// Is called when the session's state, its reachability or its host's read-only mark changes, and when the tab is
    /// first shown.
    virtual void sessionChanged() = 0;

    [[nodiscard]] LiveFleet &live() const { return m_live; }
    [[nodiscard]] const SessionKey &key() const { return m_key; }

    /// Returns the session if it can use this ability now, and otherwise fails with the reason.
    [[nodiscard]] Result<std::shared_ptr<SessionHandle>> sessionFor(Ability ability) const;

    void showEvent(QShowEvent *event) override;

private:
    struct Status
    {
        std::optional<SessionInfo> info;
        bool reachable = false;
        bool writable = false;

        bool operator==(const Status &) const = default;
    };

    void noticeChanges();

    LiveFleet &m_live;
    SessionKey m_key;
    std::optional<Status> m_seen;
};

} // namespace sandpiper
