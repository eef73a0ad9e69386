#include "views/shell/session_finder.h"

#include "views/common/words.h"

namespace sandpiper {

SessionFinder::SessionFinder(LiveFleet &live)
    : m_live(live)
    , m_asking(live.workers())
{
    connect(&live, &LiveFleet::rowsUpdated, this, &SessionFinder::look);
    connect(&live, &LiveFleet::hostsUpdated, this, &SessionFinder::look);
}

void SessionFinder::find(const std::string &address)
{
    const auto [host, nameOrId] = SessionAddress::parse(address);
    m_awaited = {host, nameOrId};
    look();
}

void SessionFinder::await(const SessionKey &key, SessionPage::Tab tab)
{
    m_awaited = {key.host, key.id, tab, true};
    look();
}

void SessionFinder::look()
{
    if (!m_awaited || m_live.hosts().empty())
        return;
    const Awaited wanted = *m_awaited;
    if (const SessionRow *row = m_live.rowAt({wanted.host, wanted.nameOrId})) {
        m_awaited.reset();
        Q_EMIT found(row->info.key(), wanted.tab);
        return;
    }

    const HostStatus *host = m_live.host(wanted.host);
    if (wanted.isComing || (host && host->health == HostHealth::Connecting))
        return;
    m_awaited.reset();
    if (!host) {
        Q_EMIT failed(tr("There is no host named “%1”.").arg(shown(wanted.host)));
        return;
    }
    Q_EMIT foundOnlyHost(wanted.host);
    if (!host->problem && !wanted.nameOrId.empty())
        askHost(wanted);
}

/// A host may know a session that it does not list.
void SessionFinder::askHost(const Awaited &wanted)
{
    const auto find = [host = m_live.fleet().host(wanted.host),
                       name = wanted.nameOrId](const Call &call) -> Result<std::shared_ptr<SessionHandle>> {
        Result<std::shared_ptr<SessionHandle>> session = SP_TRY(host)->find(name, call);
        return failedWith(session, ErrorKind::NotFound)
                   ? (*host)->findRecord(name).or_else([&](const Error &) { return session; })
                   : session;
    };
    m_asking.start(wanted.host, find, [this, wanted](const Result<std::shared_ptr<SessionHandle>> &session) {
        if (!session)
            Q_EMIT failed(shown(session.error()));
        else if (const SessionInfo &info = (*session)->info(); (*session)->isRecord())
            Q_EMIT foundRecord(info.key(), info.name);
        else
            await(info.key(), wanted.tab);
    });
}

} // namespace sandpiper
