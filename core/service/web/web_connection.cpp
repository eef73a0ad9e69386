#include "core/service/web/web_connection.h"

#include "core/base/log.h"
#include "core/base/text.h"
#include "core/transport/http/http.h"

#include <boost/beast/websocket/rfc6455.hpp>

namespace sandpiper::service {
namespace {

namespace http = beast::http;

/// What is still coming after a refusal is read and dropped for this long: a client that is reset never sees the
/// reason.
constexpr Milliseconds maxLinger = 10s;

WebRequest requestOf(const http::request<http::string_body> &head)
{
    const std::string target(head.target());
    const size_t mark = std::min(target.find('?'), target.size());
    WebRequest request{.method = std::string(head.method_string()),
                       .path = target.substr(0, mark),
                       .token = std::string(head["X-Sandbox-Token"]),
                       .wantsWebSocket = beast::websocket::is_upgrade(head)};
    constexpr std::string_view scheme = "bearer ";
    if (const std::string credentials(head[http::field::authorization]); lowercase(credentials).starts_with(scheme))
        request.bearerToken = trimmed(std::string_view(credentials).substr(scheme.size()));
    for (const std::string &pair : split(target.substr(std::min(mark + 1, target.size())), '&')) {
        const std::string plain = replacedAll(pair, "+", " ");
        const size_t sign = plain.find('=');
        // Decoding would end the text at a NUL, and so make it another.
        const std::string value = sign == std::string::npos || contains(plain, "%00") ? "" : plain.substr(sign + 1);
        request.query[urlUnescaped(plain.substr(0, sign))] = urlUnescaped(value);
    }
    return request;
}

/// Handles one request at a time: its head, its body, the work and the reply. It lives on the event loop.
class WebConnection : public std::enable_shared_from_this<WebConnection>
{
public:
    WebConnection(WebSite &site, TcpStream::socket_type socket)
        : m_site(site)
        , m_counted(site.connections)
        , m_stream(std::move(socket))
    {}

    void start()
    {
        if (m_site.connections <= m_site.limits.connections)
            return readHead();
        m_isUnwelcome = true;
        refuse(problemReply(503, "The service has " + counted(m_site.limits.connections, "connection") + " already."));
    }

private:
    using Step = void (WebConnection::*)(beast::error_code);

    auto then(Step step)
    {
        return [self = shared_from_this(), step](beast::error_code error, size_t = 0) { ((*self).*step)(error); };
    }

    void awaitNext()
    {
        m_parser.reset();
        m_response = {};
        if (m_buffer.size() > 0)
            return readHead();
        m_buffer.shrink_to_fit();
        m_stream.expires_after(m_site.limits.idleTime);
        m_stream.async_read_some(m_buffer.prepare(kibibyte),
                                 [self = shared_from_this()](beast::error_code error, size_t count) {
                                     self->m_buffer.commit(count);
                                     if (!error)
                                         self->readHead();
                                 });
    }

    void readHead()
    {
        m_parser.emplace();
        m_parser->header_limit(m_site.limits.headBytes);
        m_parser->body_limit(UINT64_MAX);
        m_stream.expires_after(m_site.limits.headTime);
        http::async_read_header(m_stream, m_buffer, *m_parser, then(&WebConnection::takeHead));
    }

    void takeHead(beast::error_code error)
    {
        if (error)
            return refuseUnreadable(error);
        m_request = requestOf(m_parser->get());
        m_admission = m_site.router(m_request);
        if (!m_admission.work || m_parser->content_length().value_or(0) > m_admission.maxBodySize)
            return m_parser->is_done() ? reply(m_admission.refusal) : refuse(m_admission.refusal);
        if (m_parser->is_done())
            return takeBody({});

        m_parser->body_limit(m_admission.maxBodySize);
        m_stream.expires_after(m_site.limits.bodyTime);
        if (!beast::iequals(m_parser->get()[http::field::expect], "100-continue"))
            return readBody({});
        static constexpr std::string_view goOn = "HTTP/1.1 100 Continue\r\n\r\n";
        asio::async_write(m_stream, asio::buffer(goOn.data(), goOn.size()), then(&WebConnection::readBody));
    }

    void readBody(beast::error_code error)
    {
        // Beast reads only as much at a time as the buffer has room for.
        m_buffer.reserve(std::min<std::uint64_t>(m_parser->content_length().value_or(UINT64_MAX), 64 * kibibyte));
        if (!error)
            http::async_read(m_stream, m_buffer, *m_parser, then(&WebConnection::takeBody));
    }

    void takeBody(beast::error_code error)
    {
        if (error)
            return refuseUnreadable(error);
        if (m_site.closing.stop_requested())
            return refuse(problemReply(503, "The service is stopping."));
        m_request.body = std::move(m_parser->get().body());
        if (m_admission.lane == Lane::Loop)
            return reply(m_admission.work(m_request));

        m_busy.emplace(m_site.busy);
        m_abandoned.emplace({m_site.closing.get_token()});
        m_request.abandoned = m_abandoned->token();
        m_stream.expires_never();
        m_stream.socket().async_wait(asio::socket_base::wait_read, then(&WebConnection::noticeLeaving));
        Workers &workers = m_admission.lane == Lane::Control ? m_site.control : m_site.sandbox;
        workers.post({}, [self = shared_from_this()]() mutable {
            WebReply answer = self->m_admission.work(self->m_request);
            asio::io_context &loop = self->m_site.loop;
            asio::post(loop, [connection = std::move(self), answer = std::move(answer)]() mutable {
                beast::error_code ignored;
                std::ignore = connection->m_stream.socket().cancel(ignored);
                connection->reply(std::move(answer));
            });
        });
    }

    void noticeLeaving(beast::error_code error)
    {
        if (error || !m_busy)
            return;
        char next = 0;
        const ssize_t count = recv(m_stream.socket().native_handle(), &next, 1, MSG_PEEK | MSG_DONTWAIT);
        if (count < 0 && errno == EAGAIN)
            m_stream.socket().async_wait(asio::socket_base::wait_read, then(&WebConnection::noticeLeaving));
        else if (count <= 0)
            m_abandoned->request();
    }

    void refuseUnreadable(beast::error_code error)
    {
        if (error == http::error::body_limit)
            refuse(m_admission.refusal);
        else if (error == http::error::header_limit)
            refuse(problemReply(431, "A request's head is at most " + formatSize(m_site.limits.headBytes) + "."));
        else if (error != http::error::end_of_stream && error != beast::error::timeout)
            refuse(problemReply(400, "That is not a whole HTTP request."));
    }

    void refuse(WebReply refusal)
    {
        m_isLast = true;
        reply(std::move(refusal));
    }

    void reply(WebReply answer)
    {
        if (log::isVerbose())
            log::trace("Answer " + m_request.method + " " + m_request.path + ": "
                       + (answer.talk ? "101" : std::to_string(answer.status)));
        if (answer.talk) {
            m_busy.reset();
            m_stream.expires_never();
            return serveWebSocket(m_site, std::move(m_stream), m_parser->get(), std::move(answer.talk));
        }
        m_isLast = m_isLast || !m_parser->keep_alive() || m_request.method == "HEAD";
        m_request = {};
        m_response.result(answer.status);
        m_response.keep_alive(!m_isLast);
        if (answer.status != 204) {
            m_response.set(http::field::content_type, answer.contentType);
            m_response.body() = std::move(answer.body);
            m_response.prepare_payload();
        }
        m_stream.expires_after(m_site.limits.bodyTime);
        http::async_write(m_stream, m_response, then(&WebConnection::finishReply));
    }

    void finishReply(beast::error_code error)
    {
        m_busy.reset();
        if (error)
            return;
        if (!m_isLast)
            return awaitNext();
        std::ignore = m_stream.socket().shutdown(asio::socket_base::shutdown_send, error);
        m_stream.expires_after(m_isUnwelcome ? 200ms : maxLinger);
        linger(error);
    }

    void linger(beast::error_code error)
    {
        m_buffer.clear();
        if (!error)
            m_stream.async_read_some(m_buffer.prepare(16 * kibibyte), then(&WebConnection::linger));
    }

    WebSite &m_site;
    Counted m_counted;
    TcpStream m_stream;
    beast::flat_buffer m_buffer;
    std::optional<http::request_parser<http::string_body>> m_parser;
    WebRequest m_request;
    Admission m_admission;
    std::optional<Counted> m_busy;
    std::optional<JointStop> m_abandoned;
    http::response<http::string_body> m_response;
    bool m_isLast = false;
    bool m_isUnwelcome = false;
};

} // namespace

void serveConnection(WebSite &site, TcpStream::socket_type socket)
{
    std::make_shared<WebConnection>(site, std::move(socket))->start();
}

} // namespace sandpiper::service
