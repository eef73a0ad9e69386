#include "views/sessions/host_notices.h"

#include "views/common/words.h"

namespace sandpiper {

HostNotices::HostNotices(LiveFleet &live)
    : m_live(live)
    , m_outages(new Banner("hostState"))
    , m_caution(new Banner("caution"))
    , m_note(new Banner("hostNote"))
{
    setLayout(makeColumn({m_outages, m_caution, m_note}));
}

void HostNotices::showFor(const std::string &host, Outages outages)
{
    m_host = host;
    const HostStatus *only = m_live.host(host);
    m_outages->showMessage(outages == Outages::Name ? describeOutages() : QString(), Tone::Warning, offerToReconnect());
    m_caution->showMessage(only ? shown(only->entry.caution) : QString(), Tone::Warning);
    m_note->showMessage(only && !only->problem ? shown(only->note) : QString());
}

QString HostNotices::describeOutages() const
{
    constexpr qsizetype maxNamed = 3;
    QStringList lines;
    for (const HostStatus &host : m_live.hosts()) {
        if (host.problem && (m_host.empty() || host.entry.config.name == m_host))
            lines << tr("%1 is offline. %2").arg(shown(host.entry.title), shown(*host.problem));
    }
    if (lines.size() > maxNamed)
        return tr("%1 hosts are offline. Choose one on the left to see why.").arg(lines.size());
    return lines.join('\n');
}

NoticeAction HostNotices::offerToReconnect()
{
    const auto reconnect = [this] {
        for (const FleetMember &member : m_live.fleet().members()) {
            if (m_host.empty() || member.handle->name() == m_host)
                member.handle->reconnect();
        }
    };
    return {tr("Reconnect"), reconnect};
}

} // namespace sandpiper
