#pragma once

#include "core/team/console/follower.h"
#include "core/team/recorder/roster.h"
#include "tests/support/desk.h"

namespace sandpiper::test {

/// A real `sandpiperctl watch --listen` on loopback, under an account of its own.
class TeamRecorder
{
public:
    TeamRecorder();
    ~TeamRecorder();

    [[nodiscard]] Desk &desk() { return m_desk; }
    [[nodiscard]] Journal &journal() { return m_desk.fleet().journal(); }
    [[nodiscard]] int port() const { return m_port; }
    [[nodiscard]] std::string url() const;
    [[nodiscard]] const std::string &pin() const { return m_pin; }

    /// Always on the same port, and only once it listens and watches its hosts.
    [[nodiscard]] Result<void> start(const QStringList &flags = {});
    void kill();

    /// Gives the token.
    [[nodiscard]] std::string addOperator(const team::Operator &added);
    /// Makes a token, and has the desk's user follow with it, by `address` if that is given.
    void enrol(Desk &user, const team::Operator &as, const std::string &address = {});
    [[nodiscard]] Result<team::Greeting> greet(const std::string &token, Journal &own) const;

private:
    Desk m_desk;
    int m_port;
    std::string m_pin;
    QProcess m_process;
};

/// Saves one of a desk's hosts on another desk too, under the name that its user would choose.
void shareHost(Desk &from, const std::string &host, Desk &to, const std::string &name);

} // namespace sandpiper::test
