#include "tests/support/relay.h"

#include <QRegularExpression>
#include <QStandardPaths>

#include <csignal>
#include <unistd.h>

namespace sandpiper::test {

Relay::Relay(const std::string &listening, const std::string &engine)
{
    m_process.setProgram("socat");
    m_process.setArguments({"-d", "-d", "-t", "30", QString::fromStdString(listening + ",fork"),
                            QString::fromStdString("UNIX-CONNECT:" + engine.substr(strlen("unix://")))});
    m_process.setReadChannel(QProcess::StandardError);
    // It forks for each connection, and those processes must be signalled with it.
    m_process.setChildProcessModifier([] { setpgid(0, 0); });
    start();
}

Relay::~Relay()
{
    cut();
}

std::string Relay::whyUnavailable()
{
    return QStandardPaths::findExecutable("socat").isEmpty() ? "socat is not installed" : "";
}

void Relay::start()
{
    m_process.start();
    const QRegularExpression listens(R"(listening on .*?(:(\d+))?\n)");
    QString said;
    while (!said.contains(listens) && m_process.waitForReadyRead())
        said += m_process.readAll();
    m_port = listens.match(said).captured(2).toInt();
    m_process.closeReadChannel(QProcess::StandardError);
}

void Relay::cut()
{
    signalAll(SIGKILL);
    m_process.waitForFinished();
}

void Relay::freeze()
{
    signalAll(SIGSTOP);
}

void Relay::thaw()
{
    signalAll(SIGCONT);
}

void Relay::signalAll(int signal) const
{
    if (m_process.processId() > 0)
        kill(-static_cast<pid_t>(m_process.processId()), signal);
}

} // namespace sandpiper::test
