#pragma once

#include "core/base/system/descriptor.h"
#include "core/transport/ssh/libssh2/public_key.h"
#include "core/transport/ssh/settings.h"

#define LIBSSH2_DISABLE_DEPRECATION
#include <libssh2.h>

#include <functional>
#include <memory>

namespace sandpiper::ssh {

/// A libssh2 session whose bytes pass through buffers of ours, for one thread at a time. Its writes always succeed:
/// after one that did not, libssh2 would take no other call until the very same one had been repeated.
class LibrarySession
{
public:
    /// Sends what is waiting and then waits for more to arrive.
    using Exchange = std::function<Result<void>()>;

    /// `carrier` is whatever must last for the socket to work: a proxy command, or the connection to a jump host.
    LibrarySession(Descriptor socket, std::shared_ptr<void> carrier);
    LibrarySession(const LibrarySession &) = delete;
    ~LibrarySession();

    [[nodiscard]] LIBSSH2_SESSION *handle() const { return m_handle; }
    [[nodiscard]] int socket() const { return m_socket.get(); }

    /// Sets the exchange. With one, libssh2's reads wait; without, its calls return EAGAIN when the buffer is empty.
    void waitWith(Exchange exchange) { m_exchange = std::move(exchange); }

    /// Repeats a libssh2 call until it completes. This needs an exchange, since libssh2 also returns EAGAIN after a
    /// short read.
    int finish(const std::function<int()> &libraryCall);

    /// Performs the handshake. Fails as Unsupported if libssh2 and the server have no algorithms in common among those
    /// configured.
    [[nodiscard]] Result<void> handshake(const Settings &settings, const std::vector<std::string> &hostKeyTypes);
    [[nodiscard]] std::string serverVersion() const;
    [[nodiscard]] PublicKey hostKey() const;
    /// Returns the key exchange that ssh would have agreed on with this server. That needs a handshake to have begun.
    [[nodiscard]] std::string exchangeOfSsh(const Settings &settings) const;
    [[nodiscard]] std::string exchangeInUse() const;

    /// Neither of these waits. receive() returns whether anything arrived.
    [[nodiscard]] Result<bool> receive();
    [[nodiscard]] Result<void> send();
    [[nodiscard]] Result<void> exchange(const Call &call);

    [[nodiscard]] size_t unread() const { return m_inEnd - m_inStart; }
    [[nodiscard]] size_t unsent() const { return m_outgoing.size(); }

    /// Fails if the connection has failed.
    [[nodiscard]] Result<void> check() const;

    /// Ends the connection, sending nothing more.
    void abandon(Error why);

    /// Returns the failure for a libssh2 call whose error is fatal to the connection.
    [[nodiscard]] Failure broken() const;
    [[nodiscard]] std::string lastComplaint() const;

    /// Handles the only libssh2 callback that takes no context pointer of its own.
    std::function<std::string(std::string_view instruction, std::string_view prompt, bool isShown)> onChallenge;

private:
    static ssize_t giveBytes(libssh2_socket_t, void *buffer, size_t room, int, void **self);
    static ssize_t takeBytes(libssh2_socket_t, const void *bytes, size_t count, int, void **self);
    static void hearGoodbye(LIBSSH2_SESSION *, int, const char *words, int length, const char *, int, void **self);

    std::shared_ptr<void> m_carrier;
    Descriptor m_socket;
    LIBSSH2_SESSION *m_handle = nullptr;
    Exchange m_exchange;
    std::vector<char> m_incoming;
    size_t m_inStart = 0;
    size_t m_inEnd = 0;
    std::string m_outgoing;
    std::string m_greeting; ///< The first bytes from the server, which list its algorithms.
    std::optional<Error> m_problem;
};

} // namespace sandpiper::ssh
