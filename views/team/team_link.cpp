#include "views/team/team_link.h"

#include "core/base/system/child_process.h"
#include "views/common/words.h"
#include "views/team/dialer_plugin.h"

#include <QPluginLoader>
#include <QTimer>

namespace sandpiper {

Result<std::unique_ptr<MessageChannel>> dialWithQt(const team::Destination &destination, const Call &call)
{
    QPluginLoader loader(QString::fromStdString(SP_TRY(findHelper("sandpiper-team-link.so"))));
    auto *plugin = qobject_cast<DialerPlugin *>(loader.instance());
    if (!plugin)
        return fail(ErrorKind::Unsupported, "Qt's WebSockets could not be loaded.", loader.errorString().toStdString(),
                    "Reinstall Sandpiper.");
    return plugin->dial(destination, call);
}

TeamLink::TeamLink(LiveFleet &live)
    : m_live(live)
{
    // The window's first table comes first.
    QTimer::singleShot(250ms, this, &TeamLink::start);
}

TeamLink::~TeamLink()
{
    m_mailbox.close();
}

void TeamLink::start()
{
    const auto stored = [this, mailbox = m_mailbox](const team::News &news) {
        if (news.openAlerts)
            mailbox.post([this] { m_live.refreshSettings(); });
        else if (!news.entries.empty())
            mailbox.post([this] { m_live.refresh(); });
    };
    const auto statusChanged = [this, mailbox = m_mailbox](const std::optional<team::LinkStatus> &status) {
        mailbox.post([this, status] {
            m_status = status;
            Q_EMIT statusUpdated();
        });
    };
    m_follower.emplace(m_live.fleet(), team::Follower::Role::Window,
                       team::Follower::Hooks{dialWithQt, stored, statusChanged});
}

QString TeamLink::shortfall() const
{
    if (!m_status || m_status->state == team::LinkStatus::Live || m_status->state == team::LinkStatus::Idle)
        return {};
    const QString age = m_status->currentAt
                            ? tr("The team's record is shown as of %1.").arg(shortTime(*m_status->currentAt))
                            : tr("The team's record is not complete here yet.");
    return age + ' ' + (m_status->problem.empty() ? tr("The rest is being fetched.") : shown(m_status->problem));
}

void TeamLink::reconnect()
{
    if (m_follower)
        m_follower->reconnect();
}

} // namespace sandpiper
