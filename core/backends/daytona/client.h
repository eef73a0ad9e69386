#pragma once

#include "core/backends/common/host_token.h"
#include "core/backends/daytona/rate_limits.h"
#include "core/base/formats/json.h"
#include "core/transport/http/web_socket.h"

namespace sandpiper::daytona {

/// An API key, and the organisation that a personal token is used for. Safe to use from any thread.
class Credentials
{
public:
    Credentials(const HostConfig &config, const HostContext &context, std::string organisation);

    /// Returns the authentication headers. Daytona locks an address out after a few wrong keys, so a refused key is not
    /// sent again for a minute.
    [[nodiscard]] Result<std::vector<std::string>> headers(const Call &call);
    [[nodiscard]] Failure noteRefusal();
    void forgetRefusal();

    [[nodiscard]] std::string maskedIn(std::string text) const { return m_token.maskedIn(std::move(text)); }

private:
    HostToken m_token;
    std::string m_organisation;

    std::mutex m_mutex;
    std::string m_lastSent;
    std::string m_refused;
    Deadline m_nextTry;
};

/// Sends requests to one base address: Daytona's API, or a sandbox's toolbox. Only a rate-limited request is retried.
/// Safe to use from any thread.
class Client
{
public:
    static constexpr Milliseconds requestTimeout = 30s;

    Client(const WebAddress &address, const Environment &environment, std::shared_ptr<Credentials> credentials);

    [[nodiscard]] Result<Json> ask(Quota quota, const std::string &method, const std::string &target, const Json &body,
                                   const Call &call);

    /// Sends a request that uploads or downloads raw bytes. The status of the returned exchange has been checked.
    [[nodiscard]] Result<std::unique_ptr<HttpExchange>> exchange(Quota quota, HttpRequest request, const Call &call);
    [[nodiscard]] Result<std::unique_ptr<MessageChannel>> connect(const std::string &target,
                                                                  const std::string &protocol, const Call &call);

private:
    [[nodiscard]] Failure refusal(const std::string &target, int status, const std::string &body) const;

    HttpClient m_http;
    std::string m_prefix;
    std::shared_ptr<Credentials> m_credentials;
    RateLimits m_limits;
};

} // namespace sandpiper::daytona
