#include "tests/support/relay.h"

#include <QDir>
#include <QRegularExpression>
#include <QStandardPaths>

#include <csignal>
#include <unistd.h>

namespace sandpiper::test {

Relay::Relay(const std::string &listening, const std::string &server)
{
    m_process.setProgram("socat");
    m_process.setArguments({"-d", "-d", "-t", "30", QString::fromStdString(listening + ",fork"),
                            QString::fromStdString((server.starts_with("unix") ? "UNIX-CONNECT:" : "TCP:")
                                                   + server.substr(server.find("//") + 2))});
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

bool makeCertificates(const std::string &folder)
{
    QDir().mkpath(folder.c_str());
    QProcess openssl;
    openssl.setWorkingDirectory(folder.c_str());
    openssl.start("sh", {"-ec", R"(
        new() { openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 "$@"; }
        new -subj /CN=authority -keyout ca-key.pem -out ca.pem
        signed() { new -CA ca.pem -CAkey ca-key.pem -addext basicConstraints=CA:FALSE "$@"; }
        signed -subj /CN=server -addext subjectAltName=IP:127.0.0.1,DNS:server.test -keyout server-key.pem -out server.pem
        signed -subj /CN=client -keyout key.pem -out cert.pem)"});
    return openssl.waitForFinished() && openssl.exitCode() == 0;
}

} // namespace sandpiper::test
