#pragma once

#include "core/base/system/environment.h"
#include "core/gateway/proxy_request.h"
#include "core/transport/http/http.h"

namespace sandpiper::gateway {

/// An HTTP proxy of the user's own, through which the gateway reaches the internet.
struct UpstreamProxy
{
    Destination address;       ///< With its port.
    std::string authorization; ///< A whole header line, or an empty string.

    /// Returns the head that passes the request on through this proxy. Refuses a request that the proxy might read as
    /// more than the one that was judged, or that would reveal its password.
    [[nodiscard]] Result<std::string> headFor(const ProxyRequest &request) const;
};

/// The proxies that HTTP_PROXY, HTTPS_PROXY and NO_PROXY choose, in either case of letters.
class UpstreamProxies
{
public:
    explicit UpstreamProxies(Environment environment);

    /// Returns only those variables of the environment.
    [[nodiscard]] static Environment variablesIn(const Environment &environment);

    /// Returns the proxy for a request, or nullopt if it is to be made directly.
    [[nodiscard]] Result<std::optional<UpstreamProxy>> choose(const ProxyRequest &request) const;

    /// Returns the endpoint for a connection that the gateway makes with libcurl.
    [[nodiscard]] HttpEndpoint endpointFor(const WebAddress &address) const
    {
        return proxiedEndpoint(address, m_environment);
    }

private:
    [[nodiscard]] std::string value(const std::string &name) const;
    [[nodiscard]] bool isExempt(const Destination &destination) const;

    Environment m_environment;
};

} // namespace sandpiper::gateway
