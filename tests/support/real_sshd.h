#pragma once

#include "core/base/result.h"

#include <QProcess>
#include <QTemporaryDir>

namespace sandpiper::test {

/// A real OpenSSH server on loopback, with accounts and processes of its own, for one test. It has ed25519 and
/// ECDSA host keys, and takes the key "id". Its client configuration calls it "box", and knows its ed25519 key.
class RealSshd
{
public:
    struct Settings
    {
        std::string lines;     ///< For sshd_config, where they prevail. {folder} holds its files.
        std::string engineUrl; ///< The engine whose socket it has, if any.
        std::string hidden;    ///< A folder of this computer that is empty there.
        bool hasSftp = true;
    };

    /// Settings with which ssh agrees on a key exchange that libssh2 lacks, as it does with any recent server.
    static constexpr const char *beyondLibssh2 = "KexAlgorithms sntrup761x25519-sha512@openssh.com,curve25519-sha256\n";

    explicit RealSshd(Settings settings);
    ~RealSshd();

    [[nodiscard]] static std::string whyUnavailable();

    [[nodiscard]] int port() const { return m_port; }
    [[nodiscard]] const std::string &password() const { return m_password; }
    [[nodiscard]] std::string file(const std::string &name) const;
    [[nodiscard]] std::string home() const { return file("home"); }
    [[nodiscard]] std::string configFile() const { return file("config"); }

    /// Rewrites the client's configuration, with `lines` first.
    void configure(const std::string &lines, const std::string &identity = "id") const;

    /// Makes the key `name`, with these options for ssh-keygen.
    void makeKey(const std::string &name, const QStringList &options = {"-t", "ed25519"}) const;
    void authorise(const std::string &name) const;

    /// "TYPE BASE64".
    [[nodiscard]] std::string publicKey(const std::string &name) const;

    /// How often its log says that.
    [[nodiscard]] qsizetype logged(const QString &words) const;

    /// On the same port, and only once it listens.
    void start();

    /// With every connection and all that they started.
    void kill();

private:
    Settings m_settings;
    int m_port;
    std::string m_password;
    QTemporaryDir m_folder;
    QProcess m_process;
};

/// Runs a program of this computer and gives all that it printed. Any exit code but 0 is a failure.
[[nodiscard]] Result<std::string> runProgram(const QString &program, const QStringList &arguments);

} // namespace sandpiper::test
