#include "core/gateway/proxy.h"

#include "core/base/text.h"
#include "core/gateway/proxy_request.h"
#include "core/model/activity.h"
#include "core/model/bytes.h"
#include "core/transport/sockets.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <semaphore>
#include <sys/socket.h>
#include <thread>

namespace sandpiper {
namespace {

constexpr size_t maxHeadLength = 64 * kibibyte;
constexpr std::string_view headEnd = "\r\n\r\n";
constexpr Milliseconds proxyTimeout = 30s;

/// Returns the request's head, and whatever came after it.
Result<std::pair<std::string, std::string>> readHead(const Descriptor &client)
{
    const Call call = Call().within(proxyTimeout);
    std::string bytes;
    while (!contains(bytes, headEnd)) {
        std::array<char, 4 * kibibyte> buffer;
        const size_t count = SP_TRY(readSome(client.get(), buffer, call));
        if (count == 0)
            return fail(ErrorKind::Invalid, "The request ended early.");
        SP_TRY(collectInto(bytes, maxHeadLength)({buffer.data(), count}));
    }
    const size_t end = bytes.find(headEnd);
    return std::pair(bytes.substr(0, end), bytes.substr(end + headEnd.size()));
}

void passAlong(const Descriptor &from, const Descriptor &to)
{
    const auto source = [&from](std::span<char> buffer, const Call &call) {
        return readSome(from.get(), buffer, call);
    };
    const auto sink = [&to](std::string_view bytes) { return writeAll(to.get(), bytes, {}); };
    const bool hasEnded = pump(source, sink, {}).has_value();
    shutdown(to.get(), hasEnded ? SHUT_WR : SHUT_RDWR);
}

std::string answerFor(const Error &error)
{
    const char *status = error.kind == ErrorKind::Denied                                         ? "403 Forbidden"
                         : error.kind == ErrorKind::Invalid || error.kind == ErrorKind::TooLarge ? "400 Bad Request"
                                                                                                 : "502 Bad Gateway";
    const std::string body = "Sandpiper's gateway: " + error.message + "\n";
    return fmt::format("HTTP/1.1 {}\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Length: {}\r\n"
                       "Connection: close\r\n\r\n{}",
                       status, body.size(), body);
}

} // namespace

Proxy::Proxy(NetworkAccess access, Observer witness)
    : m_access(std::move(access))
    , m_witness(std::move(witness))
{}

void Proxy::serve(const Descriptor &listener) const
{
    const auto room = std::make_shared<std::counting_semaphore<maxConnections>>(maxConnections);
    while (true) {
        room->acquire();
        Descriptor client(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
        if (!client && (errno == EBADF || errno == EINVAL || errno == ENOTSOCK))
            return;
        // The process is out of descriptors or memory, which may be temporary.
        if (!client)
            sleepFor(100ms, {});
        std::thread([proxy = *this, room, client = std::move(client)] {
            if (const Result<void> answered = client ? proxy.answer(client) : Result<void>(); !answered)
                ignoreFailure(writeAll(client.get(), answerFor(answered.error()), Call().within(proxyTimeout)));
            room->release();
        }).detach();
    }
}

Result<void> Proxy::answer(const Descriptor &client) const
{
    const auto [head, early] = SP_TRY(readHead(client));
    const ProxyRequest request = SP_TRY(ProxyRequest::parse(head));
    Result<Descriptor> connected = connectIfAllowed(request.destination);
    m_witness(request.destination, connected.map([](const Descriptor &) {}));
    const Descriptor server = SP_TRY(std::move(connected));

    if (request.forwardedHead.empty())
        SP_TRY(writeAll(client.get(), "HTTP/1.1 200 Connection established\r\n\r\n", {}));
    SP_TRY(writeAll(server.get(), request.forwardedHead + early, {}));
    const std::jthread outward([&] { passAlong(client, server); });
    passAlong(server, client);
    return {};
}

Result<Descriptor> Proxy::connectIfAllowed(const Destination &destination) const
{
    // This is checked before the name is looked up, because a look-up is itself a way to send something.
    if (m_access.kind != NetworkAccess::Open && !isOnAllowlist(m_access.allowlist, destination))
        return fail(ErrorKind::Denied, std::string(refusedPrefix) + ": it is not on the allowlist.");

    const Call call = Call().within(proxyTimeout);
    const std::vector<std::string> own = SP_TRY(ownAddresses());
    const std::vector<std::string> addresses = SP_TRY(addressesOf(destination.host, call));
    // The detail is for the operator: the sandbox is not told what private names stand for.
    Result<Descriptor> server =
        fail(ErrorKind::Denied, std::string(refusedPrefix) + ": its address is private, and not listed with this port.",
             Destination{addresses.at(0), destination.port}.text());
    // What is connected to is the address that was judged, so a second answer from DNS changes nothing.
    for (const std::string &found : addresses) {
        const std::string address = SP_TRY(Destination::parse(Destination{found}.text())).host;
        const bool isPrivate = !isPublicAddress(address) || std::ranges::count(own, address) > 0;
        if (isPrivate && !isOnAllowlist(m_access.allowlist, {address, destination.port}))
            continue;
        server = connectToPort(address, destination.port.value(), AF_UNSPEC, call.within(10s));
        if (server)
            break;
    }
    return server;
}

} // namespace sandpiper
