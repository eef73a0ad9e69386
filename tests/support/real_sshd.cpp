#include "tests/support/real_sshd.h"

#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/transport/sockets.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"
#include "tests/support/front_door.h"

#include <fmt/format.h>

#include <csignal>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

namespace sandpiper::test {

RealSshd::RealSshd(Settings settings)
    : m_settings(std::move(settings))
    , m_port(listenOnLoopback().port)
    , m_password("pass word " + randomHex(16))
{
    for (const char *type : {"ed25519", "ecdsa", "rsa"}) {
        if (contains(m_settings.lines, "HostKey ") || std::string_view(type) != "rsa")
            makeKey("host-" + std::string(type), {"-t", type, "-b", type[0] == 'r' ? "2048" : "256"});
    }
    makeKey("id");
    authorise("id");
    const std::string usualKeys = "HostKey {folder}/host-ed25519\nHostKey {folder}/host-ecdsa\n";
    const std::string lines = m_settings.lines + "\n" + (contains(m_settings.lines, "HostKey ") ? "" : usualKeys)
                              + fmt::format("ListenAddress 127.0.0.1:{}\n", m_port)
                              + "AuthorizedKeysFile {folder}/authorized_keys\nStrictModes no\nPermitRootLogin yes\n"
                                "PasswordAuthentication no\nKbdInteractiveAuthentication no\nPidFile none\n"
                                "KexAlgorithms curve25519-sha256\nPrintMotd no\nPrintLastLog no\nLogLevel VERBOSE\n"
                              + (m_settings.hasSftp ? "Subsystem sftp internal-sftp\n" : "");
    writeFile(file("sshd_config"), replacedAll(lines, "{folder}", m_folder.path().toStdString()));
    writeFile(file("known_hosts"), fmt::format("[127.0.0.1]:{} {}\n", m_port, publicKey("host-ed25519")));
    writeFile(file("password"), m_password);
    configure({});

    const std::string socket = replacedAll(m_settings.engineUrl, "unix://", "");
    const std::string hidden = m_settings.hidden.empty() ? file("hidden") : m_settings.hidden;
    const QString cell = SANDPIPER_RIG "/sshd-cell";
    m_process.setProgram("unshare");
    m_process.setArguments({"--mount", "--pid", "--fork", "--kill-child", "--mount-proc", cell, m_folder.path(),
                            home().c_str(), hidden.c_str(), socket.c_str()});
    m_process.setProcessChannelMode(QProcess::MergedChannels);
    m_process.setChildProcessModifier([] { prctl(PR_SET_PDEATHSIG, SIGKILL); });
    start();
}

RealSshd::~RealSshd()
{
    kill();
}

std::string RealSshd::whyUnavailable()
{
    if (!fileExists("/usr/sbin/sshd"))
        return "OpenSSH's server is not installed";
    return geteuid() == 0 ? "" : "a private sshd needs root";
}

std::string RealSshd::file(const std::string &name) const
{
    return m_folder.filePath(name.c_str()).toStdString();
}

void RealSshd::configure(const std::string &lines, const std::string &identity) const
{
    writeFile(configFile(), fmt::format("{}\nHost box\n HostName 127.0.0.1\n Port {}\n User root\n IdentityFile {}\n"
                                        " UserKnownHostsFile {}\n GlobalKnownHostsFile /dev/null\n",
                                        lines, m_port, file(identity), file("known_hosts")));
}

void RealSshd::makeKey(const std::string &name, const QStringList &options) const
{
    abortUnless(runProgram("ssh-keygen", QStringList{"-q", "-N", "", "-f", file(name).c_str()} + options));
}

void RealSshd::authorise(const std::string &name) const
{
    const std::string list = file("authorized_keys");
    writeFile(list, readFile(list, mebibyte).value_or("") + publicKey(name) + "\n");
}

std::string RealSshd::publicKey(const std::string &name) const
{
    const std::vector<std::string> words = split(readFile(file(name + ".pub"), mebibyte).value_or(""), ' ');
    return words.at(0) + " " + words.at(1);
}

qsizetype RealSshd::logged(const QString &words) const
{
    return QString::fromStdString(readFile(file("sshd.log"), 64 * mebibyte).value_or("")).count(words);
}

void RealSshd::start()
{
    const qsizetype before = logged("Server listening");
    m_process.start();
    while (logged("Server listening") == before) {
        if (m_process.waitForFinished(10) || m_process.state() == QProcess::NotRunning)
            qFatal("sshd did not start: %s%s", m_process.readAll().constData(),
                   readFile(file("sshd.log"), mebibyte).value_or("").c_str());
    }
}

void RealSshd::kill()
{
    if (m_process.state() == QProcess::NotRunning)
        return;
    m_process.kill();
    m_process.waitForFinished();
    while (connectToPort("127.0.0.1", m_port, AF_INET, {}))
        sleepFor(5ms, {});
}

Result<std::string> runProgram(const QString &program, const QStringList &arguments)
{
    QProcess process;
    process.setProcessChannelMode(QProcess::MergedChannels);
    process.setStandardInputFile(QProcess::nullDevice());
    // Without a terminal, so that ssh asks nothing of whoever runs the tests.
    process.setChildProcessModifier([] { setsid(); });
    process.start(program, arguments);
    const bool worked = process.waitForFinished(300'000) && process.exitCode() == 0;
    const std::string said = process.readAll().toStdString();
    return worked ? Result<std::string>(said) : fail(ErrorKind::Failed, program.toStdString() + " failed.", said);
}

} // namespace sandpiper::test
