#pragma once

// Beast is slow to compile: include this only in this folder.

#include "core/base/threads/workers.h"
#include "core/service/web/web_server.h"

#include <boost/asio/io_context.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>

#include <atomic>

namespace sandpiper::service {

namespace asio = boost::asio;
namespace beast = boost::beast;

/// Sockets that name their executor's type compile much quicker than those that take any.
using TcpStream = beast::basic_stream<asio::ip::tcp, asio::io_context::executor_type>;

/// Increments a counter for as long as it lives.
class Counted
{
public:
    explicit Counted(std::atomic<size_t> &count)
        : m_count(count)
    {
        ++m_count;
    }
    Counted(const Counted &) = delete;
    ~Counted() { --m_count; }

private:
    std::atomic<size_t> &m_count;
};

/// Holds the state that a server's connections share. The connections are destroyed with the loop, so what they refer
/// to comes before the loop.
struct WebSite
{
    WebLimits limits;
    WebServer::Router router;
    std::stop_source closing;
    std::atomic<size_t> connections = 0;
    std::atomic<size_t> tlsConnections = 0;
    std::atomic<size_t> busy = 0; ///< Requests that are owed an answer.
    asio::io_context loop{1};
    Workers control{{.perLane = limits.controlThreads}};
    Workers sandbox{{.perLane = limits.sandboxThreads}};
};

void serveConnection(WebSite &site, TcpStream::socket_type socket);

/// Takes over a connection whose `request` asked for a WebSocket.
void serveWebSocket(WebSite &site, TcpStream stream, const beast::http::request<beast::http::string_body> &request,
                    std::function<void(MessageChannel &, const Call &)> talk);

} // namespace sandpiper::service
