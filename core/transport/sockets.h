#pragma once

#include "core/base/system/descriptor.h"
#include "core/base/system/disk.h"

/// Helpers for sockets. The sockets that they return are non-blocking, unless stated otherwise.
namespace sandpiper {

enum class SocketKind { Stream, Messages, Datagrams };

struct SocketPair
{
    Descriptor ours;
    Descriptor theirs; ///< Blocks, as a child process expects.
};

[[nodiscard]] Result<SocketPair> makeSocketPair(SocketKind kind = SocketKind::Stream);

[[nodiscard]] Result<Descriptor> connectToSocket(const std::string &file, SocketKind kind = SocketKind::Stream);
[[nodiscard]] Result<Descriptor> listenAtSocket(const std::string &file, SocketKind kind = SocketKind::Stream);

/// These two work in a folder of any depth, although a socket's address holds only 107 bytes. Listening replaces an
/// earlier socket.
[[nodiscard]] Result<Descriptor> connectInFolder(const std::string &folder, const std::string &name,
                                                 SocketKind kind = SocketKind::Stream);
[[nodiscard]] Result<Descriptor> listenInFolder(const std::string &folder, const std::string &name,
                                                SocketKind kind = SocketKind::Stream);

struct LoopbackListener
{
    Descriptor socket;
    int port = 0;
};

/// Listens at 127.0.0.1, at any free port if `port` is zero.
[[nodiscard]] Result<LoopbackListener> listenAtLoopbackPort(int port);

/// Waits for a connection. What is then written to it is sent without delay.
[[nodiscard]] Result<Descriptor> acceptConnection(const Descriptor &listener, const Call &call);

/// Tries each of the name's addresses in turn. `family` is AF_UNSPEC, AF_INET or AF_INET6.
[[nodiscard]] Result<Descriptor> connectToPort(const std::string &host, int port, int family, const Call &call);

/// These two return addresses as numbers: "127.0.0.1", "::1".
[[nodiscard]] Result<std::vector<std::string>> addressesOf(const std::string &host, const Call &call);
[[nodiscard]] Result<std::vector<std::string>> ownAddresses();

/// Passes a copy of `descriptor` to the process at the other end.
[[nodiscard]] Result<void> sendDescriptor(int socket, int descriptor, const Call &call);

/// A socket in the abstract namespace whose queue is always full, so that nothing can ever connect to it.
class BusySocket
{
public:
    BusySocket();

    [[nodiscard]] const std::string &name() const { return m_name; }

private:
    std::string m_name;
    Descriptor m_listener;
    Descriptor m_waiting;
};

/// Makes a folder for sockets: in the runtime folder if a socket's path would fit there, and otherwise in /tmp.
[[nodiscard]] Result<ScratchFolder> makeSocketFolder(const std::string &runtimeFolder);

/// Returns one of this computer's IPv4 addresses other than loopback.
[[nodiscard]] Result<std::string> ownNetworkAddress();

} // namespace sandpiper
