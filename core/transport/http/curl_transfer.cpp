#include "core/transport/http/curl_transfer.h"

#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/transport/sockets.h"

#include <fcntl.h>
#include <unistd.h>

namespace sandpiper {
namespace {

constexpr size_t idleConnectionsKept = 4;
constexpr long connectSeconds = 10;
// This is often enough that a proxy or NAT does not drop a terminal that is left alone.
constexpr long keepAliveSeconds = 20;

} // namespace

Failure unanswered(Error problem, const std::string &server, bool changesSomething)
{
    if (problem.kind == ErrorKind::TimedOut)
        problem.message = server + " did not answer in time.";
    const bool neverLeft = problem.reason == ErrorReason::NeverSent || problem.kind == ErrorKind::Denied
                           || problem.kind == ErrorKind::Invalid;
    if (changesSomething && !neverLeft) {
        problem.reason = ErrorReason::MayHaveRun;
        problem.remedy =
            trimmed("The request may have succeeded anyway, so check before trying again. " + problem.remedy);
    }
    return Failure(std::move(problem));
}

CurlPool::~CurlPool()
{
    for (CURLM *multi : m_idle)
        curl_multi_cleanup(multi);
}

CURLM *CurlPool::take()
{
    static std::once_flag initialised;
    std::call_once(initialised, [] { curl_global_init(CURL_GLOBAL_DEFAULT); });

    const std::scoped_lock lock(m_mutex);
    if (m_idle.empty())
        return curl_multi_init();
    CURLM *multi = m_idle.back();
    m_idle.pop_back();
    return multi;
}

void CurlPool::giveBack(CURLM *multi)
{
    const std::scoped_lock lock(m_mutex);
    if (m_idle.size() < idleConnectionsKept)
        m_idle.push_back(multi);
    else
        curl_multi_cleanup(multi);
}

CurlTransfer::CurlTransfer(HttpEndpoint endpoint, const std::string &target, std::shared_ptr<CurlPool> pool)
    : m_endpoint(std::move(endpoint))
    , m_pool(std::move(pool))
    , m_multi(m_pool->take())
    , m_easy(curl_easy_init())
{
    const auto setIfGiven = [this](CURLoption option, const std::string &value) {
        if (!value.empty())
            curl_easy_setopt(m_easy, option, value.c_str());
    };
    setIfGiven(CURLOPT_URL, m_endpoint.origin + target);
    setIfGiven(CURLOPT_UNIX_SOCKET_PATH, m_endpoint.unixSocket);
    useTls();
    if (!m_endpoint.connectTo.empty()) {
        m_connectTo = curl_slist_append(nullptr, ("::" + m_endpoint.connectTo).c_str());
        curl_easy_setopt(m_easy, CURLOPT_CONNECT_TO, m_connectTo);
    }
    if (!m_endpoint.unixSocket.empty())
        curl_easy_setopt(m_easy, CURLOPT_PROXY, "");
    if (m_endpoint.proxy) {
        curl_easy_setopt(m_easy, CURLOPT_PROXY, m_endpoint.proxy->c_str());
        curl_easy_setopt(m_easy, CURLOPT_NOPROXY, m_endpoint.proxyExceptions.c_str());
    }

    if (m_endpoint.tunnel)
        useTunnel();

    // Without a passphrase of ours, OpenSSL would ask for one on the terminal.
    curl_easy_setopt(m_easy, CURLOPT_KEYPASSWD, "");
    curl_easy_setopt(m_easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(m_easy, CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
    // Some firewalls turn down a request that has none.
    curl_easy_setopt(m_easy, CURLOPT_USERAGENT, userAgent);
    curl_easy_setopt(m_easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(m_easy, CURLOPT_CONNECTTIMEOUT, connectSeconds);
    curl_easy_setopt(m_easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(m_easy, CURLOPT_TCP_KEEPIDLE, keepAliveSeconds);
    curl_easy_setopt(m_easy, CURLOPT_TCP_KEEPINTVL, keepAliveSeconds);
    curl_easy_setopt(m_easy, CURLOPT_ERRORBUFFER, m_errorText.data());
}

void CurlTransfer::useTls()
{
    TlsFiles &tls = m_endpoint.tls;
    for (const auto &[value, asPath, asContents] : {std::tuple(&tls.authority, CURLOPT_CAINFO, CURLOPT_CAINFO_BLOB),
                                                    {&tls.certificate, CURLOPT_SSLCERT, CURLOPT_SSLCERT_BLOB},
                                                    {&tls.key, CURLOPT_SSLKEY, CURLOPT_SSLKEY_BLOB}}) {
        if (value->empty())
            continue;
        curl_blob contents{value->data(), value->size(), CURL_BLOB_COPY};
        curl_easy_setopt(m_easy, asPath, tls.areContents ? nullptr : value->c_str());
        if (tls.areContents)
            curl_easy_setopt(m_easy, asContents, &contents);
    }
    if (!tls.authority.empty())
        curl_easy_setopt(m_easy, CURLOPT_CAPATH, nullptr);
    // Some TLS proxies that ask for a certificate offer to resume a session, and then fail when a client tries.
    if (!tls.certificate.empty())
        curl_easy_setopt(m_easy, CURLOPT_SSL_SESSIONID_CACHE, 0L);
    if (!tls.pin.empty())
        curl_easy_setopt(m_easy, CURLOPT_PINNEDPUBLICKEY, tls.pin.c_str());
    if (tls.skipsVerification || !tls.pin.empty()) {
        curl_easy_setopt(m_easy, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(m_easy, CURLOPT_SSL_VERIFYHOST, 0L);
    }
}

void CurlTransfer::useTunnel()
{
    const curl_opensocket_callback open = [](void *owner, curlsocktype, curl_sockaddr *) -> curl_socket_t {
        CurlTransfer &self = *static_cast<CurlTransfer *>(owner);
        const Result<Descriptor> socket = self.m_endpoint.tunnel->open(*self.m_call);
        if (!socket)
            self.m_tunnelProblem = socket.error();
        return socket ? fcntl(socket->get(), F_DUPFD_CLOEXEC, 0) : CURL_SOCKET_BAD;
    };
    const curl_sockopt_callback skipConnecting = [](void *, curl_socket_t, curlsocktype) {
        return CURL_SOCKOPT_ALREADY_CONNECTED;
    };
    // Given a socket's name, libcurl does not look the host's up on this side. libcurl 7.88 then connects to it all
    // the same, and the one failure that it takes for progress is that of a listener whose queue is full.
    static const BusySocket busy;
    curl_easy_setopt(m_easy, CURLOPT_ABSTRACT_UNIX_SOCKET, busy.name().c_str());
    curl_easy_setopt(m_easy, CURLOPT_PROXY, "");
    curl_easy_setopt(m_easy, CURLOPT_OPENSOCKETFUNCTION, open);
    curl_easy_setopt(m_easy, CURLOPT_OPENSOCKETDATA, this);
    curl_easy_setopt(m_easy, CURLOPT_SOCKOPTFUNCTION, skipConnecting);
}

CurlTransfer::~CurlTransfer()
{
    curl_multi_remove_handle(m_multi, m_easy);
    curl_easy_cleanup(m_easy);
    curl_slist_free_all(m_connectTo);
    m_pool->giveBack(m_multi);
}

Result<void> CurlTransfer::runUntil(const std::function<bool()> &enough, const Call &call)
{
    m_call = &call;
    if (!std::exchange(m_started, true))
        curl_multi_add_handle(m_multi, m_easy);

    const std::stop_callback interrupt(call.stop, [this] { curl_multi_wakeup(m_multi); });
    for (bool first = true; !m_outcome && !enough(); first = false) {
        SP_TRY(call.check());
        if (!first)
            curl_multi_poll(m_multi, nullptr, 0, call.pollTimeout(), nullptr);
        int remaining = 0;
        if (curl_multi_perform(m_multi, &remaining) != CURLM_OK)
            m_outcome = CURLE_FAILED_INIT;
        else if (const CURLMsg *message = curl_multi_info_read(m_multi, &remaining))
            m_outcome = message->data.result;
    }
    return {};
}

Result<void> CurlTransfer::outcome() const
{
    if (m_outcome && *m_outcome != CURLE_OK)
        return failure(*m_outcome);
    return {};
}

Failure CurlTransfer::failure(CURLcode code) const
{
    const bool neverConnected =
        code == CURLE_COULDNT_CONNECT || code == CURLE_COULDNT_RESOLVE_HOST || code == CURLE_COULDNT_RESOLVE_PROXY;
    return neverConnected ? withReason(ErrorReason::NeverSent, inWords(code)) : inWords(code);
}

Failure CurlTransfer::inWords(CURLcode code) const
{
    if (m_tunnelProblem)
        return Failure(*m_tunnelProblem);
    const std::string &socket = m_endpoint.unixSocket;
    const std::string direct = socket.empty() ? m_endpoint.origin : socket;
    const std::string place = printable(m_endpoint.tunnel ? m_endpoint.tunnel->place() : direct);
    const std::string detail = m_errorText[0] ? m_errorText.data() : curl_easy_strerror(code);

    switch (code) {
    case CURLE_COULDNT_CONNECT:
        if (!socket.empty() && access(socket.c_str(), W_OK) != 0 && errno == EACCES)
            return fail(ErrorKind::Denied, "You are not permitted to use " + place + ".");
        if (!m_endpoint.proxy.value_or("").empty())
            return fail(ErrorKind::Unreachable, "Neither " + place + " nor its proxy could be reached.", detail);
        return fail(ErrorKind::Unreachable, "Nothing is listening at " + place + ".");
    case CURLE_COULDNT_RESOLVE_PROXY:
        return fail(ErrorKind::Unreachable, "The proxy for " + place + " could not be found.", {},
                    "Check HTTPS_PROXY and HTTP_PROXY.");
    case CURLE_PARTIAL_FILE:
        return fail(ErrorKind::Unreachable, "The answer from " + place + " was cut short.");
    case CURLE_COULDNT_RESOLVE_HOST:
        return fail(ErrorKind::Unreachable, "The name in " + place + " could not be found.", {},
                    "Check its spelling and your network.");
    case CURLE_OPERATION_TIMEDOUT:
        // This is not TimedOut, which means that the caller's own deadline passed and waiting again makes sense.
        return fail(ErrorKind::Unreachable, place + " did not answer in time.");
    case CURLE_PEER_FAILED_VERIFICATION:
        return fail(ErrorKind::Denied, "The certificate of " + place + " is not trusted.", detail,
                    "Check that the CA certificate is the one that signed it, and that it covers this name.");
    case CURLE_SSL_PINNEDPUBKEYNOTMATCH:
        return notThePinnedKey(place);
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_SSL_CACERT_BADFILE:
        return fail(ErrorKind::Invalid, "A certificate or key for " + place + " could not be loaded.", detail,
                    "They must be PEM files, and the key must have no passphrase.");
    default:
        break;
    }
    if (code == CURLE_SSL_CONNECT_ERROR || contains(detail, " alert "))
        return fail(ErrorKind::Denied, "A secure connection to " + place + " was refused.", detail,
                    "Check that it speaks TLS and accepts this client certificate.");
    // A tunnel may learn that it was refused only once it is in use.
    if (m_endpoint.tunnel)
        return fail(ErrorKind::Unreachable, "The tunnel to " + place + " was lost or refused.",
                    "nothing may be listening there, or the SSH server may not allow forwarding");
    return fail(ErrorKind::Unreachable, "The connection to " + place + " was lost.", detail);
}

} // namespace sandpiper
