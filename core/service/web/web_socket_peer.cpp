#include "core/service/web/web_connection.h"

#include <boost/beast/websocket.hpp>

#include <condition_variable>
#include <deque>

namespace sandpiper::service {
namespace {

namespace websocket = beast::websocket;

constexpr size_t mostUnreadMessages = 16;
constexpr size_t longestPeerMessage = mebibyte;

/// A WebSocket on the loop, which other threads use as if it blocked.
class WebSocketPeer final : public MessageChannel, public std::enable_shared_from_this<WebSocketPeer>
{
public:
    WebSocketPeer(WebSite &site, TcpStream stream)
        : m_site(site)
        , m_counted(site.connections)
        , m_socket(std::move(stream))
        , m_over({site.closing.get_token()})
    {
        m_socket.read_message_max(longestPeerMessage);
        m_socket.set_option(websocket::stream_base::timeout{site.limits.headTime, site.limits.bodyTime, true});
    }

    void start(const beast::http::request<beast::http::string_body> &request,
               std::function<void(MessageChannel &, const Call &)> talk)
    {
        m_socket.async_accept(
            request, [self = shared_from_this(), talk = std::move(talk),
                      busy = std::make_shared<Counted>(m_site.busy)](beast::error_code error) mutable {
                if (error)
                    self->m_over.request();
                else
                    self->readNext();
                Workers &workers = self->m_site.control;
                workers.spawn([peer = std::move(self), work = std::move(talk), counted = std::move(busy)]() mutable {
                    work(*peer, {.stop = peer->m_over.token()});
                    asio::io_context &loop = peer->m_site.loop;
                    asio::post(loop, [ending = std::move(peer)] { ending->close(); });
                });
            });
    }

    Result<std::optional<Message>> receive(const Call &call) override
    {
        std::unique_lock lock(m_mutex);
        const JointStop either({call.stop, m_over.token()});
        if (!m_changed.wait_until(lock, either.token(), call.deadline, [this] { return !m_unread.empty(); }))
            return call.check().map([] { return std::optional<Message>(); });
        if (m_unread.size() == mostUnreadMessages)
            asio::post(m_site.loop, [self = shared_from_this()] { self->readNext(); });
        Message message = std::move(m_unread.front());
        m_unread.pop_front();
        return message;
    }

    Result<void> send(const Message &message, const Call &call) override
    {
        const auto turn = SP_TRY(lockWithin(m_sending, call));
        const JointStop either({call.stop, m_over.token()});
        std::unique_lock lock(m_mutex);
        const auto isIdle = [this] { return !m_isWriting; };
        if (!m_isWriting && !either.token().stop_requested()) {
            m_isWriting = true;
            m_outgoing = message;
            asio::post(m_site.loop, [self = shared_from_this()] { self->write(); });
            if (m_changed.wait_until(lock, either.token(), call.within(m_site.limits.bodyTime).deadline, isIdle))
                return {};
        }
        return fail(ErrorKind::Unreachable, "The client has gone, or does not read.");
    }

private:
    void readNext()
    {
        m_socket.async_read(m_incoming, [self = shared_from_this()](beast::error_code error, size_t) {
            if (error)
                return self->m_over.request();
            const std::scoped_lock lock(self->m_mutex);
            self->m_unread.push_back({beast::buffers_to_string(self->m_incoming.data()), self->m_socket.got_text()});
            self->m_incoming.clear();
            self->m_changed.notify_all();
            if (self->m_unread.size() < mostUnreadMessages)
                self->readNext();
        });
    }

    void write()
    {
        m_socket.text(m_outgoing.isText);
        m_socket.async_write(asio::buffer(m_outgoing.bytes),
                             [self = shared_from_this()](beast::error_code error, size_t) {
                                 if (error)
                                     return self->m_over.request();
                                 const std::scoped_lock lock(self->m_mutex);
                                 self->m_isWriting = false;
                                 self->m_changed.notify_all();
                             });
    }

    void close()
    {
        if (m_isWriting || m_over.token().stop_requested())
            return m_socket.next_layer().close();
        m_socket.async_close(websocket::close_code::normal, [self = shared_from_this()](beast::error_code) {});
    }

    WebSite &m_site;
    Counted m_counted;
    websocket::stream<TcpStream, false> m_socket;
    beast::flat_buffer m_incoming;
    JointStop m_over;

    std::timed_mutex m_sending;
    std::mutex m_mutex;
    std::condition_variable_any m_changed;
    std::deque<Message> m_unread;
    Message m_outgoing;
    bool m_isWriting = false;
};

} // namespace

void serveWebSocket(WebSite &site, TcpStream stream, const beast::http::request<beast::http::string_body> &request,
                    std::function<void(MessageChannel &, const Call &)> talk)
{
    std::make_shared<WebSocketPeer>(site, std::move(stream))->start(request, std::move(talk));
}

} // namespace sandpiper::service
