#pragma once

#include "core/base/descriptor.h"

/// Stream sockets. None of those that are returned blocks, except where it says so.
namespace sandpiper {

struct SocketPair
{
    Descriptor ours;
    Descriptor theirs; ///< Blocks, as a child process expects.
};

[[nodiscard]] Result<SocketPair> makeSocketPair();

[[nodiscard]] Result<Descriptor> connectToSocket(const std::string &file);
[[nodiscard]] Result<Descriptor> listenAtSocket(const std::string &file);

/// Tries each of the name's addresses in turn. `family` is AF_UNSPEC, AF_INET or AF_INET6.
[[nodiscard]] Result<Descriptor> connectToPort(const std::string &host, int port, int family, const Call &call);

/// These two give addresses as numbers: "127.0.0.1", "::1".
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

/// A new folder for sockets that no other user can enter. It is deleted with the object.
class SocketFolder
{
public:
    [[nodiscard]] static Result<SocketFolder> create(const std::string &runtimeFolder);

    SocketFolder(SocketFolder &&other) noexcept;
    ~SocketFolder();

    [[nodiscard]] std::string file(const std::string &name) const { return m_path + "/" + name; }

private:
    explicit SocketFolder(std::string path);

    std::string m_path;
};

} // namespace sandpiper
