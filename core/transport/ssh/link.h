#pragma once

#include "core/transport/ssh/dial.h"
#include "core/transport/tunnel.h"

#include <map>

namespace sandpiper::ssh {

/// Manages the connection to one SSH host, which is made when it is needed, and again after it has been lost.
/// Connecting may wait for the operator, so it obeys a call's cancellation but has timeouts of its own.
class Link : public std::enable_shared_from_this<Link>
{
public:
    /// Programs beyond the server's limit for one connection get further connections, which close with them.
    static constexpr size_t maxConnections = 8;

    Link(Address address, Environment environment, std::shared_ptr<Keyring> keyring, Asker ask);

    [[nodiscard]] const Address &address() const { return m_address; }

    /// Returns the connection, connecting if necessary. After a refusal it returns that same error until retry(),
    /// because more attempts would pester the operator or get us banned.
    [[nodiscard]] Result<std::shared_ptr<Connection>> connection(const Call &call);
    void retry();

    /// Connects afresh, reporting each step.
    [[nodiscard]] Result<void> trace(const StepSink &steps, const Call &call);

    // These do no I/O.
    [[nodiscard]] bool isConnected() const;
    [[nodiscard]] std::string describeTransport() const; ///< libssh2, or else why it is the system's ssh.

    /// Returns another link to the same address that shares no connection with this one.
    [[nodiscard]] std::shared_ptr<Link> apart() const;

    [[nodiscard]] Result<std::unique_ptr<Program>> start(const ProgramRequest &request, const Call &call);
    [[nodiscard]] std::shared_ptr<Tunnel> tunnelTo(TunnelEnd end);

private:
    [[nodiscard]] std::shared_ptr<Connection> live() const;
    [[nodiscard]] Result<Dialled> dialAgain(const StepSink &steps, const Call &call) const;
    [[nodiscard]] Result<std::shared_ptr<Connection>> adopt(Result<Dialled> dialled);
    [[nodiscard]] Result<std::unique_ptr<Program>> startOnSpare(const ProgramRequest &request, const Call &call);

    Address m_address;
    Environment m_environment;
    std::shared_ptr<Keyring> m_keyring;
    Asker m_ask;

    std::timed_mutex m_dialling;
    std::timed_mutex m_overflowing;
    std::vector<std::weak_ptr<Connection>> m_spares;

    mutable std::mutex m_mutex; ///< Never held during I/O.
    Dialled m_current;
    std::optional<Error> m_refusal;
};

/// Shares one link among all users of the same address, and one keyring among all links.
class Links
{
public:
    Links(const Environment &environment, Asker ask);

    /// Returns the link for an address. Does no I/O.
    [[nodiscard]] std::shared_ptr<Link> to(const Address &address);

private:
    Environment m_environment;
    Asker m_ask;
    std::shared_ptr<Keyring> m_keyring;
    std::mutex m_mutex;
    std::map<Address, std::weak_ptr<Link>> m_links;
};

} // namespace sandpiper::ssh
