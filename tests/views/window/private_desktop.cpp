#include "tests/views/window/private_desktop.h"

#include "tests/support/checks.h"

#include <QDBusConnection>

namespace sandpiper::test {

PrivateDesktop::~PrivateDesktop()
{
    QDBusConnection::disconnectFromBus("desktop");
    for (QProcess *process : {&m_window, &m_bus}) {
        process->kill();
        process->waitForFinished();
    }
}

std::string PrivateDesktop::whyUnavailable(const Desk &desk)
{
    return desk.environment().findProgram("dbus-daemon") ? "" : "dbus-daemon is not installed";
}

bool PrivateDesktop::start(const Desk &desk)
{
    writeFile(desk.scratch("bus.conf"), privateBusConfiguration(desk));
    m_bus.start("dbus-daemon", {"--nofork", "--print-address", "--config-file", desk.scratch("bus.conf").c_str()});
    if (!m_bus.waitForReadyRead(waitTimeout))
        return false;
    QDBusConnection connection =
        QDBusConnection::connectToBus(desk.variables().at("DBUS_SESSION_BUS_ADDRESS").c_str(), "desktop");
    if (!connection.registerObject("/org/freedesktop/Notifications", this, QDBusConnection::ExportAllSlots)
        || !connection.registerService("org.freedesktop.Notifications"))
        return false;
    m_window.setProcessEnvironment(desk.processEnvironment());
    m_window.start(QCoreApplication::applicationDirPath() + "/sandpiper", {});
    return m_window.waitForStarted();
}

void PrivateDesktop::killWindow()
{
    m_window.kill();
    m_window.waitForFinished();
}

uint PrivateDesktop::Notify(const QString &, uint, const QString &, const QString &summary, const QString &body,
                            const QStringList &, const QVariantMap &, int)
{
    shown = summary + ": " + body;
    everShown += shown + '\n';
    return 1;
}

} // namespace sandpiper::test
