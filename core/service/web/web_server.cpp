#include "core/base/text.h"
#include "core/service/web/tls_front.h"

#include <boost/asio/steady_timer.hpp>
#include <fmt/format.h>

#include <fcntl.h>
#include <sys/resource.h>

namespace sandpiper::service {
namespace {

using asio::ip::tcp;

/// Each connection takes several descriptors, and the usual soft limit is 1024.
void raiseDescriptorLimit()
{
    constexpr rlim_t wanted = 16384;
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = std::max(limit.rlim_cur, std::min(limit.rlim_max, wanted));
    setrlimit(RLIMIT_NOFILE, &limit);
}

class BeastServer final : public WebServer
{
public:
    BeastServer(const WebLimits &limits, std::unique_ptr<TlsFront> tls)
        : m_tls(std::move(tls))
        , m_site{limits}
    {}

    Result<void> bind(const std::string &host, int port)
    {
        try {
            const tcp::endpoint place = *tcp::resolver(m_site.loop).resolve(host, std::to_string(port)).begin();
            m_acceptor = Acceptor(m_site.loop, place);
        } catch (const boost::system::system_error &error) {
            return fail(ErrorKind::Failed, fmt::format("Could not listen at {}:{}.", printable(host), port),
                        error.code().message());
        }
        fcntl(m_acceptor.native_handle(), F_SETFD, FD_CLOEXEC);
        return {};
    }

    std::string address() const override
    {
        const tcp::endpoint place = m_acceptor.local_endpoint();
        const std::string host = place.address().to_string();
        return fmt::format("{}://{}:{}", m_tls ? "https" : "http", place.address().is_v6() ? "[" + host + "]" : host,
                           place.port());
    }

    bool isOnLoopback() const override { return m_acceptor.local_endpoint().address().is_loopback(); }

    void serve(Router router, const std::stop_token &stop) override
    {
        m_site.router = std::move(router);
        acceptNext();
        const std::stop_callback stopping(stop, [this] { asio::post(m_site.loop, [this] { close(); }); });
        m_site.loop.run();
    }

private:
    using Acceptor = asio::basic_socket_acceptor<tcp, asio::io_context::executor_type>;

    void acceptNext()
    {
        m_acceptor.async_accept([this](beast::error_code error, TcpStream::socket_type socket) {
            if (m_site.closing.stop_requested())
                return;
            // The process is most likely out of descriptors, and trying again at once would only spin.
            if (error)
                return inAMoment(&BeastServer::acceptNext);
            fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
            std::ignore = socket.set_option(tcp::no_delay(true), error);
            if (m_tls)
                m_tls->serve(m_site, std::move(socket));
            else
                serveConnection(m_site, std::move(socket));
            acceptNext();
        });
    }

    void close()
    {
        m_site.closing.request_stop();
        m_acceptor.close();
        if (m_site.busy == 0)
            m_site.loop.stop();
        else
            inAMoment(&BeastServer::close);
    }

    void inAMoment(void (BeastServer::*step)())
    {
        m_pause.expires_after(20ms);
        m_pause.async_wait([this, step](beast::error_code error) {
            if (!error)
                (this->*step)();
        });
    }

    std::unique_ptr<TlsFront> m_tls;
    WebSite m_site;
    Acceptor m_acceptor{m_site.loop};
    asio::steady_timer m_pause{m_site.loop};
};

} // namespace

Result<std::unique_ptr<WebServer>> WebServer::listen(const std::string &host, int port, const WebLimits &limits,
                                                     const std::optional<TlsIdentity> &tls)
{
    raiseDescriptorLimit();
    auto server = std::make_unique<BeastServer>(limits, tls ? SP_TRY(TlsFront::load(*tls)) : nullptr);
    SP_TRY(server->bind(host, port));
    return server;
}

} // namespace sandpiper::service
