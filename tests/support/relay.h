#pragma once

#include <QProcess>

namespace sandpiper::test {

/// socat in front of a real server: a link that can be cut or frozen, or that adds TLS.
class Relay
{
public:
    /// `listening` is a socat address, and `server` a unix:// or tcp:// URL.
    Relay(const std::string &listening, const std::string &server);
    ~Relay();

    [[nodiscard]] static std::string whyUnavailable();

    /// Returns once it listens.
    void start();
    void cut();

    /// Connections stay open and new ones are taken, but nothing is answered.
    void freeze();
    void thaw();

    /// For a TCP address with port 0.
    [[nodiscard]] int port() const { return m_port; }

private:
    void signalAll(int signal) const;

    QProcess m_process;
    int m_port = 0;
};

/// Makes an authority, and a server and a client certificate that it signed.
[[nodiscard]] bool makeCertificates(const std::string &folder);

} // namespace sandpiper::test
