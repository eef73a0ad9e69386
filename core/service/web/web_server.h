#pragma once

#include "core/base/units.h"
#include "core/service/tls_identity.h"
#include "core/transport/http/message_channel.h"

#include <map>
#include <memory>

namespace sandpiper::service {

struct WebRequest
{
    std::string method;
    std::string path;
    std::map<std::string, std::string> query;
    std::string token; ///< The X-Sandbox-Token header.
    bool wantsWebSocket = false;
    std::string body;
    std::stop_token abandoned; ///< The client has gone, or the server is closing.
    std::string bearerToken;
};

struct WebReply
{
    int status = 200;
    std::string body;
    std::string contentType = "application/json";

    /// If set, upgrades the connection to a WebSocket. This runs on a thread of its own, even if the handshake fails.
    /// Its call ends when the connection does.
    std::function<void(MessageChannel &, const Call &)> talk;
};

/// Selects the threads that handle a request. Control has threads of its own, so that a stop gets through when all
/// others are busy.
enum class Lane { Loop, Control, Sandbox };

/// How a request is handled, decided from its head alone so that an unauthorised body is never kept.
struct Admission
{
    WebReply refusal; ///< The answer if there is no `work`, or if the body is too large.
    std::function<WebReply(WebRequest &)> work;
    Lane lane = Lane::Loop;
    size_t maxBodySize = 0;
};

struct WebLimits
{
    size_t connections = 1024;
    size_t headBytes = 16 * kibibyte;
    Milliseconds headTime = 10s;
    Milliseconds bodyTime = 60s; ///< The timeout for sending a body, and for receiving a reply.
    Milliseconds idleTime = 75s; ///< The timeout between requests.
    int controlThreads = 32;
    int sandboxThreads = 256;
};

/// Serves HTTP/1.1 and WebSockets on one thread, which hands any work that may block to thread pools.
class WebServer
{
public:
    using Router = std::function<Admission(const WebRequest &)>;

    [[nodiscard]] static Result<std::unique_ptr<WebServer>>
    listen(const std::string &host, int port, const WebLimits &limits, const std::optional<TlsIdentity> &tls);
    virtual ~WebServer() = default;

    /// Returns an address such as "https://127.0.0.1:8080", with the port that was chosen if none was requested.
    [[nodiscard]] virtual std::string address() const = 0;
    [[nodiscard]] virtual bool isOnLoopback() const = 0;

    /// Serves requests until `stop` is requested, and then waits for the work under way to end.
    virtual void serve(Router router, const std::stop_token &stop) = 0;
};

/// Returns {"detail": …}, which is how sandboxd reports a failure.
[[nodiscard]] WebReply problemReply(int status, const std::string &detail);

} // namespace sandpiper::service
