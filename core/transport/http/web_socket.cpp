#include "core/transport/http/web_socket.h"

#include "core/base/text.h"
#include "core/transport/http/beast_channel.h"
#include "core/transport/http/curl_stream.h"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/basic_stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/bind_handler.hpp>
#include <boost/beast/core/buffers_range.hpp>

#include <thread>

namespace sandpiper {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;

constexpr size_t maxServerMessageBytes = 16 * mebibyte;
constexpr size_t writeBufferBytes = 64 * kibibyte;

/// How long the destructor waits for the server to answer our Close.
constexpr Milliseconds closeTimeout = 200ms;

/// Lets Beast use libcurl's connection, by giving it the interface of an asynchronous stream of Asio's.
// NOLINTBEGIN(readability-identifier-naming): Asio and Beast look these names up.
class AsioCurlStream
{
public:
    using executor_type = asio::io_context::executor_type;
    using Handler = std::function<void(beast::error_code, size_t)>;

    AsioCurlStream(asio::io_context &loop, std::unique_ptr<CurlStream> stream)
        : m_stream(std::move(stream))
        , m_readiness(loop, m_stream->socket())
    {}
    AsioCurlStream(const AsioCurlStream &) = delete;
    ~AsioCurlStream() { m_readiness.release(); }

    executor_type get_executor() { return m_readiness.get_executor(); }
    void close() { m_stream->closeWriting(); }

    template <typename Buffers, typename Done>
    void async_read_some(const Buffers &buffers, Done &&done)
    {
        read(firstOf<asio::mutable_buffer>(buffers), copyable(std::forward<Done>(done)));
    }

    template <typename Buffers, typename Done>
    void async_write_some(const Buffers &buffers, Done &&done)
    {
        // A frame's header and its payload are separate buffers, which should still leave in one packet.
        m_unsent.resize(std::min(asio::buffer_size(buffers), 2 * writeBufferBytes));
        asio::buffer_copy(asio::buffer(m_unsent), buffers);
        write(copyable(std::forward<Done>(done)));
    }

private:
    template <typename Buffer, typename Buffers>
    static Buffer firstOf(const Buffers &buffers)
    {
        for (const Buffer buffer : beast::buffers_range_ref(buffers)) {
            if (buffer.size() > 0)
                return buffer;
        }
        return {};
    }

    template <typename Done>
    static Handler copyable(Done &&done)
    {
        return [shared = std::make_shared<std::decay_t<Done>>(std::forward<Done>(done))](
                   beast::error_code error, size_t count) { (*shared)(error, count); };
    }

    void complete(Handler done, beast::error_code error, size_t count)
    {
        asio::post(get_executor(), [done = std::move(done), error, count] { done(error, count); });
    }

    void read(asio::mutable_buffer buffer, Handler done)
    {
        if (buffer.size() == 0)
            return complete(std::move(done), {}, 0);
        const Result<std::optional<size_t>> count =
            m_stream->tryRead({static_cast<char *>(buffer.data()), buffer.size()});
        if (!count)
            complete(std::move(done), asio::error::connection_reset, 0);
        else if (*count)
            complete(std::move(done), **count == 0 ? asio::error::eof : beast::error_code(), **count);
        else
            m_readiness.async_wait(Readiness::wait_read,
                                   [this, buffer, done = std::move(done)](beast::error_code error) {
                                       error ? done(error, 0) : read(buffer, done);
                                   });
    }

    void write(Handler done)
    {
        // After a failed write Beast would read no more, though a server that has hung up may have left its last
        // messages, such as a command's exit code. So the failure is left for the read to find.
        if (const std::optional<size_t> count = m_stream->tryWrite(m_unsent).value_or(m_unsent.size()))
            return complete(std::move(done), {}, *count);
        m_readiness.async_wait(Readiness::wait_write, [this, done = std::move(done)](beast::error_code error) {
            error ? done(error, 0) : write(done);
        });
    }

    using Readiness = asio::posix::basic_stream_descriptor<executor_type>;

    std::unique_ptr<CurlStream> m_stream;
    Readiness m_readiness;
    std::string m_unsent;
};

void beast_close_socket(AsioCurlStream &stream)
{
    stream.close();
}

template <typename Done>
void async_teardown(beast::role_type, AsioCurlStream &stream, Done &&done)
{
    stream.close();
    asio::post(stream.get_executor(), beast::bind_front_handler(std::forward<Done>(done), beast::error_code()));
}
// NOLINTEND(readability-identifier-naming)

/// The client's end of one WebSocket, with a thread for its event loop.
class WebSocketClient final : public MessageChannel
{
public:
    WebSocketClient(std::unique_ptr<CurlStream> stream, Milliseconds pingInterval)
        : m_channel(std::make_shared<Channel>(maxServerMessageBytes, m_loop, std::move(stream)))
        , m_pingInterval(pingInterval)
    {
        m_channel->socket().auto_fragment(false);
        m_channel->socket().write_buffer_bytes(writeBufferBytes);
    }

    ~WebSocketClient() override
    {
        if (!m_thread.joinable())
            return;
        asio::post(m_loop, [this] {
            m_isClosing = true;
            m_timer.expires_after(closeTimeout);
            m_timer.async_wait([this](beast::error_code) { m_loop.stop(); });
            m_channel->close([this] { m_loop.stop(); });
        });
        m_thread.join();
    }

    /// Runs the handshake on this thread. Beast checks the server's Sec-WebSocket-Accept.
    Result<WebSocketOpening> handshake(const std::string &authority, const HttpRequest &request, const Call &call)
    {
        const auto addHeaders = [lines = request.headers](beast::websocket::request_type &head) {
            head.set(beast::http::field::user_agent, userAgent);
            for (const std::string_view line : lines)
                head.set(std::string(line.substr(0, line.find(':'))),
                         std::string(trimmed(line.substr(line.find(':') + 1))));
        };
        m_channel->socket().set_option(beast::websocket::stream_base::decorator(addHeaders));
        m_channel->socket().async_handshake(m_response, authority, request.target,
                                            [this](beast::error_code error) { m_handshake = error; });
        {
            const std::stop_callback interrupt(call.stop, [this] { m_loop.stop(); });
            while (!m_handshake) {
                SP_TRY(call.check());
                m_loop.run_one_for(Milliseconds(call.pollTimeout()));
            }
        }
        if (*m_handshake == beast::websocket::error::upgrade_declined)
            return WebSocketOpening{static_cast<int>(m_response.result_int()),
                                    m_response.body().substr(0, 4 * kibibyte)};
        if (*m_handshake == beast::websocket::condition::handshake_failed)
            return fail(ErrorKind::Malformed, authority + " did not answer as a WebSocket server must.",
                        m_handshake->message());
        if (*m_handshake)
            return fail(ErrorKind::Unreachable, "The connection to " + authority + " was lost.",
                        m_handshake->message());
        return WebSocketOpening{.status = static_cast<int>(m_response.result_int())};
    }

    void start()
    {
        m_loop.restart();
        m_channel->startReading();
        schedulePing();
        m_thread = std::thread([this] {
            const auto keepRunning = asio::make_work_guard(m_loop);
            m_loop.run();
        });
    }

    Result<std::optional<Message>> receive(const Call &call) override { return m_channel->receive(call); }
    Result<void> send(const Message &message, const Call &call) override { return m_channel->send(message, call); }

private:
    using Channel = BeastChannel<AsioCurlStream>;

    /// No pong is awaited, because a server that is held up by a command's input sends none. TCP's keep-alive notices
    /// one that has gone.
    void schedulePing()
    {
        if (m_isClosing)
            return;
        m_timer.expires_after(m_pingInterval);
        m_timer.async_wait([this](beast::error_code cancelled) {
            if (!cancelled && !m_isClosing && !m_channel->ended().stop_requested())
                m_channel->socket().async_ping({}, [this](beast::error_code) { schedulePing(); });
        });
    }

    // Handlers that never ran are destroyed with the loop, and may refer to these two.
    beast::websocket::response_type m_response;
    std::optional<beast::error_code> m_handshake;

    asio::io_context m_loop{1};
    std::shared_ptr<Channel> m_channel;
    asio::steady_timer m_timer{m_loop};
    Milliseconds m_pingInterval;
    bool m_isClosing = false;
    std::thread m_thread;
};

} // namespace

Result<WebSocketOpening> openWebSocket(const HttpClient &client, const HttpRequest &request, const Call &call,
                                       Milliseconds pingInterval)
{
    const Deadline sentAt = Deadline::clock::now();
    const HttpEndpoint &endpoint = client.endpoint();
    auto stream = std::make_unique<CurlStream>(endpoint);
    SP_TRY(stream->connect(call));
    auto socket = std::make_unique<WebSocketClient>(std::move(stream), pingInterval);
    const std::string authority = endpoint.origin.substr(endpoint.origin.find("://") + 3);
    WebSocketOpening opening = SP_TRY(socket->handshake(authority, request, call));
    traceRequest(endpoint, request, std::to_string(opening.status), sentAt);
    if (opening.status == 101) {
        socket->start();
        opening.channel = std::move(socket);
    }
    return opening;
}

} // namespace sandpiper
