#include "core/gateway/proxy.h"

#include "core/base/text.h"
#include "core/model/bytes.h"
#include "core/transport/http/curl_stream.h"
#include "core/transport/sockets.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <sys/socket.h>
#include <thread>

namespace sandpiper::gateway {
namespace {

constexpr size_t maxHeadLength = 64 * kibibyte;
constexpr std::string_view headEnd = "\r\n\r\n";
constexpr Milliseconds proxyTimeout = 30s;

/// Returns the head of a request or an answer, and whatever came after it.
Result<std::pair<std::string, std::string>> readHead(const Descriptor &peer)
{
    const Call call = Call().within(proxyTimeout);
    std::string bytes;
    while (!contains(bytes, headEnd)) {
        std::array<char, 4 * kibibyte> buffer;
        const size_t count = SP_TRY(readSome(peer.get(), buffer, call));
        if (count == 0)
            return fail(ErrorKind::Invalid, "The request ended early.");
        SP_TRY(collectInto(bytes, maxHeadLength)({buffer.data(), count}));
    }
    const size_t end = bytes.find(headEnd);
    return std::pair(bytes.substr(0, end), bytes.substr(end + headEnd.size()));
}

void passAlong(const Descriptor &from, const Descriptor &to, std::optional<std::uint64_t> maxBytes = std::nullopt)
{
    const auto source = [&from](std::span<char> buffer, const Call &call) {
        return readSome(from.get(), buffer, call);
    };
    const auto sink = [&to](std::string_view bytes) { return writeAll(to.get(), bytes, {}); };
    // A proxy may take the end of a request's stream for a client that has left.
    if (!pump(source, sink, {}, maxBytes.value_or(UINT64_MAX)))
        shutdown(to.get(), SHUT_RDWR);
    else if (!maxBytes)
        shutdown(to.get(), SHUT_WR);
}

bool hasHungUp(const Descriptor &peer)
{
    pollfd watched{peer.get(), POLLRDHUP, 0};
    return poll(&watched, 1, 0) > 0;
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

bool isAnyDenied(const std::vector<Destination> &places, const NetworkRules &network)
{
    return std::ranges::any_of(
        places, [&network](const Destination &place) { return verdictOn(place, network) == NetworkVerdict::Denied; });
}

struct Addresses
{
    std::vector<Destination> usable;
    bool hasPrivate = false;
};

/// Returns those of a name's addresses that the rules let a sandbox reach, and fails if there are none.
Result<Addresses> usableAmong(const std::vector<std::string> &found, int port, const NetworkRules &network)
{
    const std::vector<std::string> own = SP_TRY(ownAddresses());
    Addresses addresses;
    for (const std::string &text : found) {
        const Destination address = SP_TRY(Destination::parse(Destination{text, port}.text()));
        const bool isPrivate = address.isPrivateAddress() || std::ranges::count(own, address.host) > 0;
        const NetworkVerdict verdict = verdictOn(address, network);
        if (verdict == NetworkVerdict::Allowed || (verdict == NetworkVerdict::Unlisted && !isPrivate))
            addresses.usable.push_back(address);
        addresses.hasPrivate |= isPrivate;
    }
    if (!addresses.usable.empty())
        return addresses;
    // The detail is for the operator: the sandbox is not told what private names stand for.
    return refused(addresses.hasPrivate ? "its address is private, and not listed with this port"
                                        : "the user has denied its address",
                   Destination{found.at(0), port}.text());
}

} // namespace

Proxy::Proxy(ConnectionJudge &judge, UpstreamProxies upstream, Observer observer)
    : m_judge(judge)
    , m_upstream(std::move(upstream))
    , m_observer(std::move(observer))
{}

void Proxy::serve(Descriptor listener)
{
    acceptFrom(std::move(listener), [this](const Descriptor &client) {
        if (const Result<void> answered = answer(client); !answered)
            ignoreFailure(writeAll(client.get(), answerFor(answered.error()), Call().within(proxyTimeout)));
    });
}

void Proxy::forward(Descriptor listener, const Destination &destination)
{
    acceptFrom(std::move(listener), [this, destination](const Descriptor &client) {
        if (const Result<Route> route = observedRouteFor({destination}, client))
            relay(client, *route, {});
    });
}

void Proxy::acceptFrom(Descriptor listener, std::function<void(const Descriptor &)> handle)
{
    std::thread([this, listener = std::move(listener), handle = std::move(handle)] {
        while (Result<Descriptor> client = acceptConnection(listener, {})) {
            m_room.acquire();
            std::thread([this, handle, client = std::move(*client)] {
                handle(client);
                m_room.release();
            }).detach();
        }
    }).detach();
}

Result<void> Proxy::answer(const Descriptor &client)
{
    const auto [head, early] = SP_TRY(readHead(client));
    if (KeyRequest::keyNamedIn(head))
        return answerWithKey(client, head, early);
    ProxyRequest request = SP_TRY(ProxyRequest::parse(head));
    request.destination = withoutLocalhost(request.destination);
    const Route route = SP_TRY(observedRouteFor(request, client));
    if (request.isTunnel())
        SP_TRY(writeAll(client.get(), "HTTP/1.1 200 Connection established\r\n\r\n" + route.received, {}));
    relay(client, route, early);
    return {};
}

void Proxy::broker(const std::vector<BrokeredKey> &keys)
{
    const std::scoped_lock lock(m_mutex);
    for (const BrokeredKey &key : keys)
        m_keys[key.name] = key;
}

Result<void> Proxy::answerWithKey(const Descriptor &client, std::string_view head, std::string_view early)
{
    std::unique_lock lock(m_mutex);
    const auto found = m_keys.find(KeyRequest::keyNamedIn(head).value_or(""));
    if (found == m_keys.end())
        return refused(
            "it has no such key. Keys are dropped when the sandbox stops, and come back when the agent is run again");
    const BrokeredKey key = found->second;
    lock.unlock();

    const KeyRequest request = SP_TRY(KeyRequest::parse(head, key));
    const Destination destination = withoutLocalhost({request.address.host, request.address.port});
    HttpEndpoint endpoint = m_upstream.endpointFor(request.address);
    endpoint.tls.authority = key.authorityFile;
    CurlStream server(endpoint);
    // The user named this address with the key, so it need not be listed. A denial or a cut still holds.
    const Result<void> connected =
        m_judge.rules()
            .and_then([&](const NetworkRules &network) { return checkNotDenied(destination, network); })
            .and_then([&] { return server.connect(Call().within(proxyTimeout)); });
    m_observer(destination, connected);
    SP_TRY(connected);
    whileAllowed({client.get(), server.socket(), {destination}},
                 [&] { relayWithKey(client, server, request.head + std::string(early), key.secret); });
    return {};
}

Result<Proxy::Route> Proxy::observedRouteFor(const ProxyRequest &request, const Descriptor &client)
{
    Result<Route> route = routeFor(request, client);
    m_observer(request.destination, route.map([](const Route &) {}));
    return route;
}

Result<Proxy::Route> Proxy::routeFor(const ProxyRequest &request, const Descriptor &client)
{
    const Destination &destination = request.destination;
    // This is checked before the name is looked up, because a look-up is itself a way to send something.
    const NetworkRules network = SP_TRY(m_judge.admit(destination, [&client] { return hasHungUp(client); }));
    const Call call = Call().within(proxyTimeout);
    const Result<std::optional<UpstreamProxy>> upstream = m_upstream.choose(request);
    // Behind a proxy, often only the proxy can look up a name, and our own look-up may never be answered.
    const auto found = addressesOf(destination.host, upstream && *upstream ? call.within(3s) : call);
    const Addresses addresses = found ? SP_TRY(usableAmong(*found, destination.port.value(), network)) : Addresses();

    // A proxy would reach its own loopback and private network, not ours.
    if (const auto proxy = addresses.hasPrivate ? std::nullopt : SP_TRY(upstream)) {
        Route route = SP_TRY(routeThrough(*proxy, request, call));
        route.places.insert(route.places.end(), addresses.usable.begin(), addresses.usable.end());
        return route;
    }
    SP_TRY(found);
    // What is connected to is the address that was judged, so a second answer from DNS changes nothing.
    for (auto address = addresses.usable.begin();; ++address) {
        Result<Descriptor> server = connectToPort(address->host, address->port.value(), AF_UNSPEC, call.within(10s));
        if (server)
            return Route{std::move(*server), {destination, *address}, request.forwardedHead};
        if (address + 1 == addresses.usable.end())
            return Failure(server.error());
    }
}

Result<Proxy::Route> Proxy::routeThrough(const UpstreamProxy &proxy, const ProxyRequest &request, const Call &call)
{
    std::string head = SP_TRY(proxy.headFor(request));
    Result<Descriptor> server = connectToPort(proxy.address.host, proxy.address.port.value(), AF_UNSPEC, call);
    if (!server)
        return fail(ErrorKind::Unreachable, "This computer's proxy could not be reached.", server.error().message);
    Route route{std::move(*server), {request.destination}};
    if (!request.isTunnel()) {
        // Anything after the body would be a second request, to a place that nobody has judged.
        route.head = std::move(head);
        route.maxBytes = request.bodyLength;
        return route;
    }
    SP_TRY(writeAll(route.server.get(), head, call));
    const auto [reply, received] = readHead(route.server).value_or(std::pair<std::string, std::string>());
    const std::vector<std::string> words = split(reply.substr(0, reply.find('\r')), ' ');
    const int status = words.size() > 1 ? parseInteger<int>(words[1]).value_or(0) : 0;
    if (status / 100 != 2)
        return fail(ErrorKind::Unreachable, status == 0 ? "This computer's proxy did not answer."
                                                        : fmt::format("This computer's proxy answered {}.", status));
    route.received = received;
    return route;
}

void Proxy::relay(const Descriptor &client, const Route &route, std::string_view early)
{
    early = early.substr(0, route.maxBytes.value_or(early.size()));
    whileAllowed({client.get(), route.server.get(), route.places}, [&] {
        if (!writeAll(route.server.get(), route.head + std::string(early), {}))
            return;
        const auto bytesLeft = route.maxBytes ? std::optional(*route.maxBytes - early.size()) : std::nullopt;
        const std::jthread outward([&] { passAlong(client, route.server, bytesLeft); });
        passAlong(route.server, client);
    });
}

void Proxy::whileAllowed(OpenConnection connection, const std::function<void()> &carry)
{
    std::unique_lock lock(m_mutex);
    const auto entry = m_open.insert(m_open.end(), std::move(connection));
    lock.unlock();

    // The rules may have changed while the connection was being made.
    if (const Result<NetworkRules> network = m_judge.rules(); network && !isAnyDenied(entry->places, *network))
        carry();
    lock.lock();
    m_open.erase(entry);
}

void Proxy::closeDenied(const NetworkRules &network)
{
    const std::scoped_lock lock(m_mutex);
    for (const auto &[client, server, places] : m_open) {
        if (isAnyDenied(places, network)) {
            shutdown(client, SHUT_RDWR);
            shutdown(server, SHUT_RDWR);
        }
    }
}

} // namespace sandpiper::gateway
