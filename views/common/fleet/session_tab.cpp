#include "views/common/fleet/session_tab.h"

namespace sandpiper {

SessionTab::SessionTab(LiveFleet &live, SessionKey key)
    : m_live(live)
    , m_key(std::move(key))
{
    connect(&live, &LiveFleet::rowsUpdated, this, &SessionTab::noticeChanges);
    connect(&live, &LiveFleet::rowsLeft, this, &SessionTab::noticeChanges);
    connect(&live, &LiveFleet::hostsUpdated, this, &SessionTab::noticeChanges);
}

Result<std::shared_ptr<SessionHandle>> SessionTab::sessionFor(Ability ability) const
{
    std::shared_ptr<SessionHandle> session = SP_TRY(m_live.open(m_key));
    SP_TRY(session->allows(ability));
    return session;
}

void SessionTab::showEvent(QShowEvent *)
{
    noticeChanges();
}

void SessionTab::noticeChanges()
{
    if (!isVisible())
        return;
    const SessionRow *row = m_live.row(m_key);
    const HostStatus *host = m_live.host(m_key.host);
    Status status{row ? std::optional(row->info) : std::nullopt, row && !row->staleSince, host && host->writable};
    // A tab that read the session whenever its idle timer moved would keep resetting that timer.
    if (status.info)
        status.info->idleTimer = {};
    if (std::exchange(m_seen, status) != status)
        sessionChanged();
}

} // namespace sandpiper
