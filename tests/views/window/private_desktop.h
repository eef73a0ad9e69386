#pragma once

#include "tests/support/desk.h"

namespace sandpiper::test {

/// The real program on a session bus of its own, where this stands for the desktop's notification server.
class PrivateDesktop : public QObject
{
    Q_OBJECT
    Q_CLASSINFO("D-Bus Interface", "org.freedesktop.Notifications")

public:
    ~PrivateDesktop() override;

    [[nodiscard]] static std::string whyUnavailable(const Desk &desk);
    [[nodiscard]] bool start(const Desk &desk);

    void killWindow();

    QString shown;
    QString everShown;

public Q_SLOTS:
    uint Notify(const QString &, uint, const QString &, const QString &summary, const QString &body,
                const QStringList &, const QVariantMap &, int);
    void CloseNotification(uint) { shown = "closed"; }

private:
    QProcess m_bus;
    QProcess m_window;
};

} // namespace sandpiper::test
