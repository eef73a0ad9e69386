#pragma once

#include "core/backends/common/host_token.h"
#include "core/base/formats/json.h"
#include "core/base/units.h"
#include "core/transport/http/web_socket.h"

namespace sandpiper::sandboxd {

struct Request
{
    std::string method = "GET";
    std::string target;
    Json body;
    std::optional<std::string> rawBody; ///< Instead of `body`.
    Milliseconds timeout = 10s;
    size_t maxBytes = 32 * mebibyte;
    bool changesSomething = false;
};

struct Response
{
    int status = 0;
    std::string body;
    std::string location; ///< Of a redirect.
    bool isBinary = false;
    std::string target; ///< The route that was asked, so that an error can name the session.

    [[nodiscard]] bool isSuccess() const { return status >= 200 && status < 300; }

    /// Returns the reason that sandboxd itself gave, or nullopt if this response is not one of its refusals.
    [[nodiscard]] std::optional<std::string> reason() const;

    /// Returns the parsed body, or an error. The error is NotFound only if sandboxd itself says that something is
    /// missing.
    [[nodiscard]] Result<Json> json() const;
    [[nodiscard]] Failure refusal() const;
};

/// Sends requests to one sandboxd with its token. The token goes into one header of requests to that address, and
/// nowhere else: redirects are not followed, and it is taken out of any refusal that repeats it.
class Client
{
public:
    Client(HttpEndpoint endpoint, std::string prefix, const HostConfig &config, const HostContext &context);

    /// Sends a request and returns the response, whatever its status.
    [[nodiscard]] Result<Response> ask(const Request &request, const Call &call);
    [[nodiscard]] Result<Json> json(const Request &request, const Call &call);

    /// Opens a WebSocket.
    [[nodiscard]] Result<std::unique_ptr<MessageChannel>> connect(const std::string &target, const Call &call);

    /// Asks for "/" without the token, so that what turns out not to be a sandboxd never sees it.
    [[nodiscard]] Result<Json> index(const Call &call);

    [[nodiscard]] std::string withoutToken(std::string text) const { return m_token.maskedIn(std::move(text)); }

private:
    [[nodiscard]] Result<Response> send(const Request &request, const std::string &token, const Call &call);

    HttpClient m_http;
    std::string m_prefix;
    HostToken m_token;
};

} // namespace sandpiper::sandboxd
