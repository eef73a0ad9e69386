#include "core/service/web/web_connection.h"
#include "core/transport/http/beast_channel.h"

#include <boost/beast/websocket.hpp>

namespace sandpiper::service {
namespace {

constexpr size_t maxPeerMessageBytes = mebibyte;

/// The server's end of one WebSocket.
class WebSocketPeer final : public BeastChannel<TcpStream>
{
public:
    WebSocketPeer(WebSite &site, TcpStream stream)
        : BeastChannel(maxPeerMessageBytes, std::move(stream))
        , m_counted(site.connections)
        , m_sendTimeout(site.limits.bodyTime)
    {
        socket().set_option(beast::websocket::stream_base::timeout{site.limits.headTime, site.limits.bodyTime, true});
        socket().auto_fragment(false);
    }

    Result<void> send(const Message &message, const Call &call) override
    {
        if (BeastChannel::send(message, call.within(m_sendTimeout)))
            return {};
        return fail(ErrorKind::Unreachable, "The client has gone, or does not read.");
    }

private:
    Counted m_counted;
    Milliseconds m_sendTimeout;
};

} // namespace

void serveWebSocket(WebSite &site, TcpStream stream, const beast::http::request<beast::http::string_body> &request,
                    std::function<void(MessageChannel &, const Call &)> talk)
{
    auto peer = std::make_shared<WebSocketPeer>(site, std::move(stream));
    auto converse = [&site, peer, talk = std::move(talk), busy = std::make_shared<Counted>(site.busy)]() mutable {
        const JointStop over({site.closing.get_token(), peer->ended()});
        talk(*peer, {.stop = over.token()});
        // The socket must be destroyed on the loop, so this thread gives up its reference.
        asio::post(site.loop,
                   [ending = std::move(peer)] { ending->close([ending] { ending->socket().next_layer().close(); }); });
    };
    peer->socket().async_accept(
        request, [&site, &channel = *peer, converse = std::move(converse)](beast::error_code error) mutable {
            if (error)
                channel.end(error);
            else
                channel.startReading();
            site.control.spawn(std::move(converse));
        });
}

} // namespace sandpiper::service
