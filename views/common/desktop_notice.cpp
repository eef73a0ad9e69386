#include "views/common/desktop_notice.h"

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

DesktopNotice::DesktopNotice(QString verb, Lasts lasts, QObject *parent)
    : QObject(parent)
    , m_verb(std::move(verb))
    , m_lasts(lasts)
{}

DesktopNotice::~DesktopNotice()
{
    withdraw();
}

void DesktopNotice::show(const QString &summary, const QString &body)
{
    if (m_isSending) {
        m_next = [=, this] { show(summary, body); };
        return;
    }
    if (!std::exchange(m_listens, true))
        QDBusConnection::sessionBus().connect(notificationService, notificationPath, notificationService,
                                              "ActionInvoked", this, SLOT(takeAction(uint)));
    // Desktops take the body for markup.
    const QDBusPendingCall sent =
        callNotifications("Notify", {"Sandpiper", m_notification, "sandpiper", summary, body.toHtmlEscaped(),
                                     QStringList{"default", m_verb}, QVariantMap{{"desktop-entry", "sandpiper"}},
                                     m_lasts == Lasts::AWhile ? -1 : 0});
    m_isSending = true;
    connect(new QDBusPendingCallWatcher(sent, this), &QDBusPendingCallWatcher::finished, this,
            [this](QDBusPendingCallWatcher *watcher) {
                const QDBusPendingReply<uint> reply = *watcher;
                m_notification = reply.isValid() ? reply.value() : 0;
                m_isSending = false;
                watcher->deleteLater();
                if (const std::function<void()> next = std::exchange(m_next, {}))
                    next();
            });
}

void DesktopNotice::withdraw()
{
    if (m_isSending)
        m_next = [this] { withdraw(); };
    else if (const uint shownAs = std::exchange(m_notification, 0))
        callNotifications("CloseNotification", {shownAs});
}

void DesktopNotice::takeAction(uint notification)
{
    if (notification == m_notification)
        Q_EMIT clicked();
}

} // namespace sandpiper
