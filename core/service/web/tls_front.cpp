#include "core/service/web/tls_front.h"

#include "core/base/log.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"

#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>

#include <filesystem>

namespace sandpiper::service {
namespace {

namespace ssl = asio::ssl;

Result<std::shared_ptr<ssl::context>> contextFor(const TlsIdentity &identity)
{
    SP_TRY(identity.pin());
    SP_TRY(readFile(identity.keyFile, mebibyte));
    auto context = std::make_shared<ssl::context>(ssl::context::tls_server);
    SSL_CTX *native = context->native_handle();
    SSL_CTX_set_min_proto_version(native, TLS1_2_VERSION);
    SSL_CTX_set_options(native, SSL_OP_NO_RENEGOTIATION);
    // Without this, OpenSSL would ask for a passphrase on the terminal.
    SSL_CTX_set_default_passwd_cb(native, [](char *, int, int, void *) { return 0; });

    const bool hasCertificate = SSL_CTX_use_certificate_chain_file(native, identity.certificateFile.c_str()) == 1;
    const bool hasKey = hasCertificate
                        && SSL_CTX_use_PrivateKey_file(native, identity.keyFile.c_str(), SSL_FILETYPE_PEM) == 1
                        && SSL_CTX_check_private_key(native) == 1;
    const char *reason = ERR_reason_error_string(ERR_peek_error());
    ERR_clear_error();
    if (!hasCertificate)
        return fail(ErrorKind::Invalid,
                    "The certificate in " + printable(identity.certificateFile) + " cannot be used.",
                    reason ? reason : "");
    if (!hasKey)
        return fail(ErrorKind::Invalid,
                    printable(identity.keyFile) + " is not the key of " + printable(identity.certificateFile) + ".", {},
                    "It must be in PEM format, and have no passphrase.");
    return context;
}

class TlsRelay : public std::enable_shared_from_this<TlsRelay>
{
public:
    TlsRelay(WebSite &site, TcpStream::socket_type socket, ssl::context &context)
        : m_site(site)
        , m_counted(site.tlsConnections)
        , m_outer(std::move(socket), context)
    {}

    void start()
    {
        closeAfter(m_site.limits.headTime);
        m_outer.async_handshake(ssl::stream_base::server, then(&TlsRelay::connect));
    }

private:
    using Step = void (TlsRelay::*)(beast::error_code, size_t);

    std::function<void(beast::error_code, size_t)> thenWithCount(Step step)
    {
        return std::bind_front(step, shared_from_this());
    }
    std::function<void(beast::error_code)> then(Step step)
    {
        return [next = thenWithCount(step)](beast::error_code error) { next(error, 0); };
    }

    void connect(beast::error_code error, size_t)
    {
        std::array<int, 2> ends = {};
        if (error || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
            return close();
        m_inner.assign(asio::ip::tcp::v4(), ends[0]);
        serveConnection(m_site, TcpStream::socket_type(m_site.loop, asio::ip::tcp::v4(), ends[1]));
        readOuter({}, 0);
        readInner({}, 0);
    }

    void readOuter(beast::error_code error, size_t)
    {
        if (!error)
            m_outer.async_read_some(asio::buffer(m_inward), thenWithCount(&TlsRelay::writeInner));
    }

    void writeInner(beast::error_code error, size_t count)
    {
        if (!error)
            return asio::async_write(m_inner, asio::buffer(m_inward, count), thenWithCount(&TlsRelay::readOuter));
        std::ignore = m_inner.shutdown(asio::socket_base::shutdown_send, error);
        if (std::exchange(m_isHalfClosed, true))
            close();
    }

    void readInner(beast::error_code error, size_t)
    {
        if (error)
            return close();
        m_timer.cancel();
        m_inner.async_read_some(asio::buffer(m_outward), thenWithCount(&TlsRelay::writeOuter));
    }

    void writeOuter(beast::error_code error, size_t count)
    {
        closeAfter(error ? m_site.limits.headTime : m_site.limits.bodyTime);
        if (!error)
            return asio::async_write(m_outer, asio::buffer(m_outward, count), thenWithCount(&TlsRelay::readInner));
        // Every reply states its length. TLS's own farewell would reset a client that is still sending, which would
        // then never see why it was refused.
        std::ignore = m_outer.next_layer().shutdown(asio::socket_base::shutdown_send, error);
        if (std::exchange(m_isHalfClosed, true))
            close();
    }

    void closeAfter(Milliseconds delay)
    {
        m_timer.expires_after(delay);
        m_timer.async_wait([self = shared_from_this()](beast::error_code cancelled) {
            if (!cancelled)
                self->close();
        });
    }

    void close()
    {
        beast::error_code ignored;
        std::ignore = m_outer.next_layer().close(ignored);
        std::ignore = m_inner.close(ignored);
        m_timer.cancel();
    }

    WebSite &m_site;
    Counted m_counted;
    ssl::stream<TcpStream::socket_type> m_outer;
    TcpStream::socket_type m_inner{m_site.loop};
    asio::steady_timer m_timer{m_site.loop};
    std::array<char, 16 * kibibyte> m_inward = {};
    std::array<char, 16 * kibibyte> m_outward = {};
    bool m_isHalfClosed = false;
};

class OpenSslFront final : public TlsFront
{
public:
    OpenSslFront(TlsIdentity identity, std::shared_ptr<ssl::context> context)
        : m_identity(std::move(identity))
        , m_context(std::move(context))
    {}

    void serve(WebSite &site, TcpStream::socket_type socket) override
    {
        // There is room for a few more, so that those can be told that the server is full.
        if (site.tlsConnections >= site.limits.connections + 64)
            return;
        if (const FileTimes times = fileTimes(); std::exchange(m_times, times) != times) {
            const Result<std::shared_ptr<ssl::context>> renewed = contextFor(m_identity);
            if (!renewed)
                log::warning("The earlier certificate stays in use: " + renewed.error().text());
            m_context = renewed.value_or(m_context);
        }
        std::make_shared<TlsRelay>(site, std::move(socket), *m_context)->start();
    }

private:
    using FileTimes = std::array<std::filesystem::file_time_type, 2>;

    [[nodiscard]] FileTimes fileTimes() const
    {
        std::error_code ignored;
        return {std::filesystem::last_write_time(m_identity.certificateFile, ignored),
                std::filesystem::last_write_time(m_identity.keyFile, ignored)};
    }

    TlsIdentity m_identity;
    std::shared_ptr<ssl::context> m_context;
    FileTimes m_times = fileTimes();
};

} // namespace

Result<std::unique_ptr<TlsFront>> TlsFront::load(const TlsIdentity &identity)
{
    return std::make_unique<OpenSslFront>(identity, SP_TRY(contextFor(identity)));
}

} // namespace sandpiper::service
