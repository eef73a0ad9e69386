#pragma once

#include "core/base/clock.h"
#include "core/base/system/environment.h"
#include "core/model/bytes.h"
#include "core/transport/tunnel.h"

#include <map>
#include <memory>
#include <optional>
#include <vector>

namespace sandpiper {

constexpr const char *userAgent = "Sandpiper";

struct TlsFiles
{
    std::string authority; ///< If empty, the system's authorities are trusted.
    std::string certificate;
    std::string key;
    bool areContents = false; ///< Those three are PEM text, and not paths.
    bool skipsVerification = false;
    std::string pin; ///< If set, the server's public key must have this digest, as in "sha256//BASE64", and nothing
                     ///< else is checked.
};

struct HttpEndpoint
{
    std::string origin;     ///< "https://host:port"
    std::string unixSocket; ///< If set, connections go here and the origin only names the host.
    TlsFiles tls;
    std::optional<std::string> proxy; ///< Empty for none. If not given, libcurl reads the environment.
    std::string proxyExceptions;      ///< As in NO_PROXY.
    std::shared_ptr<Tunnel> tunnel;   ///< If set, every connection is made through it.
    std::string connectTo; ///< "HOST:PORT", if that is not the origin's, whose name the certificate must still have.
    bool hasSecretPaths = false; ///< As a webhook's are. They are left out of traces.
};

struct HttpRequest
{
    std::string method = "GET";
    std::string target; ///< The path and query, already escaped.
    std::string contentType;
    std::string body;
    ByteSource bodySource;            ///< Instead of `body`, for one that should not be held in memory.
    std::vector<std::string> headers; ///< Whole lines, without their ends.
};

/// A request under way, whose answer is read as it arrives. A call that times out can be repeated.
class HttpExchange
{
public:
    virtual ~HttpExchange() = default;

    [[nodiscard]] virtual const std::string &target() const = 0;

    /// Sends the request and waits for the head of the answer.
    [[nodiscard]] virtual Result<int> status(const Call &call) = 0;

    /// Returns a response header, or an empty string if it is missing. Call it after status(), with a name in lower
    /// case.
    [[nodiscard]] virtual std::string header(const std::string &name) const = 0;

    /// Reads part of the body. Returns zero once the body is complete, and fails if it was cut short.
    [[nodiscard]] virtual Result<size_t> read(std::span<char> buffer, const Call &call) = 0;

    [[nodiscard]] ByteSource source();
};

/// Bytes in both directions. One thread may read while another writes.
class ByteStream
{
public:
    virtual ~ByteStream() = default;

    [[nodiscard]] virtual Result<size_t> read(std::span<char> buffer, const Call &call) = 0;
    [[nodiscard]] virtual Result<void> write(std::string_view bytes, const Call &call) = 0;

    /// Tells the remote side that nothing more is coming. Reading continues.
    virtual void closeWriting() = 0;
};

struct HttpUpgrade
{
    int status = 0;
    std::string refusal; ///< The start of the body, if the status is an error.
    std::unique_ptr<ByteStream> stream;
};

class CurlPool;

/// Talks to one server, from any number of threads. Follows no redirect, and never sends a change twice.
class HttpClient
{
public:
    explicit HttpClient(HttpEndpoint endpoint);

    [[nodiscard]] const HttpEndpoint &endpoint() const { return m_endpoint; }

    /// Prepares a request. Nothing is sent until the exchange is first waited on.
    [[nodiscard]] std::unique_ptr<HttpExchange> begin(HttpRequest request) const;

    /// Sends a request and then takes the connection over, as container engines expect for a command's streams.
    [[nodiscard]] Result<HttpUpgrade> upgrade(const HttpRequest &request, const Call &call) const;

private:
    HttpEndpoint m_endpoint;
    std::shared_ptr<CurlPool> m_pool;
};

/// Names what a request is about, for an error message: "the container “web”" for /v1.41/containers/web/json if `nouns`
/// maps "containers" to "container". The last match counts. Empty if there is none.
[[nodiscard]] std::string subjectOfRequest(std::string_view target, const std::map<std::string, std::string> &nouns);

/// Traces a request for --verbose. The query is left out, because it can hold a command and its secrets.
void traceRequest(const HttpEndpoint &endpoint, const HttpRequest &request, std::string_view outcome, Deadline sentAt);

/// Escapes any bytes for use as one path segment or query value.
[[nodiscard]] std::string urlEscaped(std::string_view bytes);
[[nodiscard]] std::string urlUnescaped(std::string_view text);

[[nodiscard]] std::optional<Timestamp> parseHttpDate(const std::string &text);

/// Returns whether `url` is a scheme, a host and perhaps a port, and nothing else.
[[nodiscard]] bool isBareOrigin(const std::string &url);

/// Returns the failure for a request to `server`, such as "The service", that got no answer. A change may have been
/// made.
[[nodiscard]] Failure unanswered(Error problem, const std::string &server, bool changesSomething);

/// Returns the failure for a server whose key is not the one in TlsFiles::pin.
[[nodiscard]] inline Failure notThePinnedKey(const std::string &place)
{
    return fail(ErrorKind::Denied, "The certificate of " + place + " does not match the pin.", {},
                "Ask whoever runs it whether its key has changed.");
}

struct WebAddress
{
    std::string origin;
    std::string host; ///< Without brackets.
    int port = 0;
    std::string prefix; ///< The path, without a final slash.
    bool isSecure = false;
    bool isLoopback = false;

    /// Returns a warning if others could read what is sent to this address.
    [[nodiscard]] std::string caution() const;
};

/// Parses an http:// or https:// address with no user, query or fragment. An error never quotes it: it may hold a
/// password.
[[nodiscard]] Result<WebAddress> parseWebAddress(const std::string &url);

/// Returns an endpoint that uses the proxy named by the usual variables, in upper or lower case, unless the address is
/// loopback.
[[nodiscard]] HttpEndpoint proxiedEndpoint(const WebAddress &address, const Environment &environment);

} // namespace sandpiper
