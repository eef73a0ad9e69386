#include "core/transport/sockets.h"

#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/transport/descriptor_passing.h"

#include <arpa/inet.h>
#include <array>
#include <ifaddrs.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <thread>
#include <unistd.h>
#include <utility>

namespace sandpiper {
namespace {

constexpr int streamFlags = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK;

using AddressList = std::shared_ptr<addrinfo>;

int typeOf(SocketKind kind)
{
    constexpr std::array types = {SOCK_STREAM, SOCK_SEQPACKET, SOCK_DGRAM};
    return types.at(static_cast<size_t>(kind)) | SOCK_CLOEXEC;
}

Result<sockaddr_un> addressOfSocket(const std::string &file)
{
    sockaddr_un address{.sun_family = AF_UNIX};
    if (file.size() >= sizeof(address.sun_path))
        return fail(ErrorKind::TooLarge, "The path " + printable(file) + " is too long for a socket.");
    file.copy(address.sun_path, file.size());
    return address;
}

/// getaddrinfo() cannot be interrupted, so it runs on a thread that can be left behind.
Result<AddressList> lookUp(const std::string &host, int port, int family, const Call &call)
{
    struct Lookup
    {
        std::mutex mutex;
        AddressList found;
    };
    const auto lookup = std::make_shared<Lookup>();
    Pipe finished = SP_TRY(makePipe());
    std::thread([lookup, host, port, family, closedAtEnd = std::move(finished.writeEnd)] {
        const addrinfo wanted{.ai_family = family, .ai_socktype = SOCK_STREAM};
        addrinfo *first = nullptr;
        if (getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &first) != 0)
            return;
        const std::scoped_lock lock(lookup->mutex);
        lookup->found.reset(first, freeaddrinfo);
    }).detach();

    SP_TRY(waitUntilReady(finished.readEnd.get(), POLLIN, call));
    const std::scoped_lock lock(lookup->mutex);
    if (!lookup->found)
        return fail(ErrorKind::Unreachable, "The name " + printable(host) + " could not be found.", {},
                    "Check its spelling and your network.");
    return lookup->found;
}

/// Returns the address as numbers, or an empty string if it is not IPv4 or IPv6.
std::string numericText(const sockaddr *address)
{
    std::array<char, NI_MAXHOST> text{};
    if (address && (address->sa_family == AF_INET || address->sa_family == AF_INET6))
        getnameinfo(address, address->sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6), text.data(),
                    text.size(), nullptr, 0, NI_NUMERICHOST);
    return text.data();
}

Result<Descriptor> connectToAddress(const addrinfo &address, const std::string &place, const Call &call)
{
    Descriptor socket(::socket(address.ai_family, streamFlags, 0));
    int problem = socket && connect(socket.get(), address.ai_addr, address.ai_addrlen) == 0 ? 0 : errno;
    if (problem == EINPROGRESS) {
        SP_TRY(waitUntilReady(socket.get(), POLLOUT, call));
        socklen_t size = sizeof(problem);
        getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &problem, &size);
    }
    if (problem == ECONNREFUSED)
        return fail(ErrorKind::Unreachable, "Nothing is listening at " + place + ".", {},
                    "Check the port, and that the server is running.");
    if (problem != 0)
        return fail(ErrorKind::Unreachable, place + " could not be reached.", std::generic_category().message(problem),
                    "Check the address and your network.");

    const int on = 1;
    setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
    // What is written next, perhaps a keystroke, must not queue behind megabytes that the kernel has yet to send.
    const int maxUnsent = 128 * 1024;
    setsockopt(socket.get(), IPPROTO_TCP, TCP_NOTSENT_LOWAT, &maxUnsent, sizeof(maxUnsent));
    return socket;
}

} // namespace

Result<SocketPair> makeSocketPair(SocketKind kind)
{
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, typeOf(kind), 0, ends.data()) != 0)
        return failSystem("Could not make a socket", errno);
    makeNonBlocking(ends[0]);
    return SocketPair{Descriptor(ends[0]), Descriptor(ends[1])};
}

Result<Descriptor> connectToSocket(const std::string &file, SocketKind kind)
{
    const sockaddr_un address = SP_TRY(addressOfSocket(file));
    Descriptor socket(::socket(AF_UNIX, typeOf(kind) | SOCK_NONBLOCK, 0));
    if (connect(socket.get(), reinterpret_cast<const sockaddr *>(&address), sizeof(address)) != 0)
        return failSystem("Could not connect to " + printable(file), errno);
    return socket;
}

Result<Descriptor> listenAtSocket(const std::string &file, SocketKind kind)
{
    const sockaddr_un address = SP_TRY(addressOfSocket(file));
    Descriptor socket(::socket(AF_UNIX, typeOf(kind) | SOCK_NONBLOCK, 0));
    if (bind(socket.get(), reinterpret_cast<const sockaddr *>(&address), sizeof(address)) != 0
        || (kind != SocketKind::Datagrams && listen(socket.get(), SOMAXCONN) != 0))
        return failSystem("Could not listen at " + printable(file), errno);
    return socket;
}

Result<Descriptor> connectInFolder(const std::string &folder, const std::string &name, SocketKind kind)
{
    const Descriptor opened = SP_TRY(openFolder(folder));
    return connectToSocket(opened.procPath() + "/" + name, kind);
}

Result<Descriptor> listenInFolder(const std::string &folder, const std::string &name, SocketKind kind)
{
    const Descriptor opened = SP_TRY(openFolder(folder));
    unlinkat(opened.get(), name.c_str(), 0);
    return listenAtSocket(opened.procPath() + "/" + name, kind);
}

Result<LoopbackListener> listenAtLoopbackPort(int port)
{
    sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    auto *generic = reinterpret_cast<sockaddr *>(&address);
    socklen_t size = sizeof(address);
    Descriptor socket(::socket(AF_INET, streamFlags, 0));
    const int on = 1;
    setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    if (bind(socket.get(), generic, size) != 0 || listen(socket.get(), SOMAXCONN) != 0
        || getsockname(socket.get(), generic, &size) != 0)
        return failSystem("Could not listen at port " + std::to_string(port) + " of this computer", errno);
    return LoopbackListener{std::move(socket), ntohs(address.sin_port)};
}

Result<Descriptor> acceptConnection(const Descriptor &listener, const Call &call)
{
    while (true) {
        SP_TRY(waitUntilReady(listener.get(), POLLIN, call));
        if (Descriptor client(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)); client) {
            const int on = 1;
            setsockopt(client.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
            return client;
        }
        if (errno == EBADF || errno == EINVAL || errno == ENOTSOCK)
            return failSystem("Could not accept a connection", errno);
        // The process is out of descriptors or memory, which may be temporary.
        sleepFor(100ms, call.stop);
    }
}

Result<Descriptor> connectToPort(const std::string &host, int port, int family, const Call &call)
{
    constexpr Milliseconds timeoutWhileOthersWait = 3s;
    const std::string place = printable(host) + " port " + std::to_string(port);
    const AddressList addresses = SP_TRY(lookUp(host, port, family, call));
    const addrinfo *address = addresses.get();
    for (; address->ai_next; address = address->ai_next) {
        if (Result<Descriptor> socket = connectToAddress(*address, place, call.within(timeoutWhileOthersWait)))
            return socket;
    }
    return connectToAddress(*address, place, call);
}

Result<std::vector<std::string>> addressesOf(const std::string &host, const Call &call)
{
    const AddressList found = SP_TRY(lookUp(host, 0, AF_UNSPEC, call));
    std::vector<std::string> addresses;
    for (const addrinfo *entry = found.get(); entry; entry = entry->ai_next)
        addresses.push_back(numericText(entry->ai_addr));
    return addresses;
}

Result<std::vector<std::string>> ownAddresses()
{
    ifaddrs *first = nullptr;
    if (getifaddrs(&first) != 0)
        return failSystem("Could not list this computer's addresses", errno);
    std::vector<std::string> addresses;
    for (const ifaddrs *entry = first; entry; entry = entry->ifa_next)
        addresses.push_back(numericText(entry->ifa_addr));
    freeifaddrs(first);
    return addresses;
}

Result<void> sendDescriptor(int socket, int descriptor, const Call &call)
{
    SP_TRY(waitUntilReady(socket, POLLOUT, call));
    if (!passDescriptor(socket, descriptor))
        return failSystem("Could not pass a descriptor", errno);
    return {};
}

BusySocket::BusySocket()
    : m_name("sandpiper-busy-" + randomHex(16))
    , m_listener(socket(AF_UNIX, streamFlags, 0))
    , m_waiting(socket(AF_UNIX, streamFlags, 0))
{
    const sockaddr_un address = addressOfSocket('\0' + m_name).value();
    const auto *generic = reinterpret_cast<const sockaddr *>(&address);
    const socklen_t size = offsetof(sockaddr_un, sun_path) + 1 + m_name.size();
    if (bind(m_listener.get(), generic, size) == 0 && listen(m_listener.get(), 0) == 0)
        std::ignore = connect(m_waiting.get(), generic, size);
}

Result<ScratchFolder> makeSocketFolder(const std::string &runtimeFolder)
{
    // A socket's whole path has to fit in about a hundred bytes.
    constexpr size_t maxParentLength = 48;
    if (runtimeFolder.starts_with('/') && runtimeFolder.size() <= maxParentLength) {
        if (Result<ScratchFolder> made = ScratchFolder::makeIn(runtimeFolder))
            return made;
    }
    return ScratchFolder::makeIn("/tmp");
}

Result<std::string> ownNetworkAddress()
{
    ifaddrs *first = nullptr;
    if (getifaddrs(&first) != 0)
        return failSystem("Could not list this computer's addresses", errno);
    const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> owned(first, freeifaddrs);
    for (const ifaddrs *one = first; one; one = one->ifa_next) {
        std::array<char, INET_ADDRSTRLEN> text{};
        if (one->ifa_addr && one->ifa_addr->sa_family == AF_INET
            && inet_ntop(AF_INET, &reinterpret_cast<const sockaddr_in *>(one->ifa_addr)->sin_addr, text.data(),
                         text.size())
            && !std::string_view(text.data()).starts_with("127."))
            return text.data();
    }
    return fail(ErrorKind::Unsupported, "This computer has no network address to listen on.");
}

} // namespace sandpiper
