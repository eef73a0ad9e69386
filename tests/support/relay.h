#pragma once

#include <QProcess>

namespace sandpiper::test {

/// socat in front of a real engine: a link that can be cut or frozen, or that adds TLS.
class Relay
{
public:
    /// `listening` is a socat address, and `engine` a unix:// URL.
    Relay(const std::string &listening, const std::string &engine);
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

} // namespace sandpiper::test
