#include "views/approvals/approval_notifier.h"

#include "core/base/secrets.h"
#include "views/common/words.h"

#include <QDBusConnection>
#include <QDBusMessage>
#include <QDBusPendingCallWatcher>
#include <QDBusPendingReply>

namespace sandpiper {
namespace {

const QString notificationService = QStringLiteral("org.freedesktop.Notifications");
const QString notificationPath = QStringLiteral("/org/freedesktop/Notifications");

QDBusPendingCall callNotifications(const QString &method, const QVariantList &arguments)
{
    QDBusMessage message =
        QDBusMessage::createMethodCall(notificationService, notificationPath, notificationService, method);
    message.setArguments(arguments);
    return QDBusConnection::sessionBus().asyncCall(message);
}

} // namespace

ApprovalNotifier::ApprovalNotifier(LiveFleet &live, QObject *parent)
    : QObject(parent)
    , m_live(live)
{
    connect(&live, &LiveFleet::approvalsUpdated, this, &ApprovalNotifier::follow);
}

ApprovalNotifier::~ApprovalNotifier()
{
    withdraw();
}

void ApprovalNotifier::follow()
{
    // The next must replace this one, whose id is not known yet.
    if (m_isSending)
        return;
    const std::vector<Approval> &waiting = m_live.approvals();
    std::set<std::string> ids;
    std::ranges::transform(waiting, std::inserter(ids, ids.end()), &Approval::id);
    const bool hasNews = !std::ranges::includes(m_told, ids);
    m_told = ids;
    if (waiting.empty())
        withdraw();
    if (!hasNews)
        return;
    notify(waiting.back(), waiting.size());
    Q_EMIT arrived();
}

void ApprovalNotifier::notify(const Approval &newest, size_t waiting)
{
    if (!std::exchange(m_listens, true))
        QDBusConnection::sessionBus().connect(notificationService, notificationPath, notificationService,
                                              "ActionInvoked", this, SLOT(takeAction(uint)));
    // Desktops keep notifications and show them on a locked screen, and they take the body for markup.
    constexpr qsizetype longestBody = 160;
    const QString whole = shown(newest.operation + " " + maskSecrets(newest.target));
    const QString body = (whole.size() > longestBody ? whole.left(longestBody) + "…" : whole).toHtmlEscaped();
    const QString session = shown(newest.host + "/" + newest.session);
    const QString summary =
        waiting == 1 ? tr("%1 is waiting for approval").arg(session)
                     : tr("%1 and %2 more are waiting for approval").arg(session, QString::number(waiting - 1));
    const QDBusPendingCall sent = callNotifications("Notify", {"Sandpiper", m_notification, "sandpiper", summary, body,
                                                               QStringList{"default", tr("Review")},
                                                               QVariantMap{{"desktop-entry", "sandpiper"}}, 0});
    m_isSending = true;
    connect(new QDBusPendingCallWatcher(sent, this), &QDBusPendingCallWatcher::finished, this,
            [this](QDBusPendingCallWatcher *watcher) {
                const QDBusPendingReply<uint> reply = *watcher;
                m_notification = reply.isValid() ? reply.value() : 0;
                m_isSending = false;
                watcher->deleteLater();
                follow();
            });
}

void ApprovalNotifier::withdraw()
{
    if (const uint shownAs = std::exchange(m_notification, 0))
        callNotifications("CloseNotification", {shownAs});
}

void ApprovalNotifier::takeAction(uint notification)
{
    if (notification == m_notification)
        Q_EMIT clicked();
}

} // namespace sandpiper
