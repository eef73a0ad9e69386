#pragma once

#include "core/base/system/descriptor.h"
#include "core/gateway/connection_judge.h"
#include "core/gateway/key_request.h"
#include "core/gateway/upstream_proxies.h"

#include <list>
#include <semaphore>

namespace sandpiper::gateway {

/// An HTTP proxy that is a sandbox's only way out, and lets it reach only what its rules allow. Its connections have
/// threads that nothing waits for, so it must last until the process ends.
class Proxy
{
public:
    static constexpr int maxConnections = 128;

    /// Is called for each requested connection, from any thread. A refusal is a failure of the kind Denied.
    using Observer = std::function<void(const Destination &destination, const Result<void> &outcome)>;

    Proxy(ConnectionJudge &judge, UpstreamProxies upstream, Observer observer);

    /// Starts serving requests in the background.
    void serve(Descriptor listener);

    /// Starts joining each connection to one destination, in the background and with no request before it.
    void forward(Descriptor listener, const Destination &destination);

    /// Adds keys, or replaces those of the same names.
    void broker(const std::vector<BrokeredKey> &keys);

    /// Closes the open connections that these rules deny.
    void closeDenied(const NetworkRules &network);

private:
    /// The far side of a connection.
    struct Route
    {
        Descriptor server;
        std::vector<Destination> places; ///< The destination, and each address that the connection may have gone to.
        std::string head;                ///< What to send first.
        std::string received;            ///< What has come from the destination already.
        std::optional<std::uint64_t> maxBytes; ///< How much of what follows the head may be sent.
    };

    struct OpenConnection
    {
        int client = -1;
        int server = -1;
        std::vector<Destination> places;
    };

    void acceptFrom(Descriptor listener, std::function<void(const Descriptor &client)> handle);
    [[nodiscard]] Result<void> answer(const Descriptor &client);
    [[nodiscard]] Result<void> answerWithKey(const Descriptor &client, std::string_view head, std::string_view early);
    [[nodiscard]] Result<Route> observedRouteFor(const ProxyRequest &request, const Descriptor &client);
    [[nodiscard]] Result<Route> routeFor(const ProxyRequest &request, const Descriptor &client);
    [[nodiscard]] static Result<Route> routeThrough(const UpstreamProxy &proxy, const ProxyRequest &request,
                                                    const Call &call);
    void relay(const Descriptor &client, const Route &route, std::string_view early);

    /// Runs `carry` unless the rules deny the connection by now. Meanwhile closeDenied() can cut it.
    void whileAllowed(OpenConnection connection, const std::function<void()> &carry);

    ConnectionJudge &m_judge;
    UpstreamProxies m_upstream;
    Observer m_observer;
    std::counting_semaphore<maxConnections> m_room{maxConnections};
    std::mutex m_mutex;
    std::list<OpenConnection> m_open;
    std::map<std::string, BrokeredKey> m_keys;
};

} // namespace sandpiper::gateway
