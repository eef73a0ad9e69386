#include "core/transport/ssh/libssh2/library_session.h"

#include "core/base/formats/binary_format.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/transport/ssh/connection.h"

#include <algorithm>
#include <cstring>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <set>
#include <sys/socket.h>

namespace sandpiper::ssh {
namespace {

/// libssh2 would drop the names that it does not know itself, but 1.10 does so with a memcpy() that overlaps.
std::string knownToLibrary(LIBSSH2_SESSION *session, int method, const std::string &names)
{
    const char **first = nullptr;
    const int count = std::max(libssh2_session_supported_algs(session, method, &first), 0);
    const std::set<std::string> supported(first, first + count);
    libssh2_free(session, static_cast<void *>(first));
    std::vector<std::string> known = split(names, ',');
    std::erase_if(known, [&supported](const std::string &name) { return !supported.contains(name); });
    return joined(known, ",");
}

} // namespace

LibrarySession::LibrarySession(Descriptor socket, std::shared_ptr<void> carrier)
    : m_carrier(std::move(carrier))
    , m_socket(std::move(socket))
    , m_incoming(256 * kibibyte)
{
    static std::once_flag initialised;
    std::call_once(initialised, [] { libssh2_init(0); });
    m_handle = libssh2_session_init_ex(nullptr, nullptr, nullptr, this);
    libssh2_session_set_blocking(m_handle, 0);
    libssh2_session_callback_set(m_handle, LIBSSH2_CALLBACK_RECV, reinterpret_cast<void *>(&giveBytes));
    libssh2_session_callback_set(m_handle, LIBSSH2_CALLBACK_SEND, reinterpret_cast<void *>(&takeBytes));
    libssh2_session_callback_set(m_handle, LIBSSH2_CALLBACK_DISCONNECT, reinterpret_cast<void *>(&hearGoodbye));
}

LibrarySession::~LibrarySession()
{
    m_exchange = {};
    if (!m_problem && libssh2_userauth_authenticated(m_handle)) {
        libssh2_session_disconnect(m_handle, "Finished");
        ignoreFailure(send());
    }
    // With nothing to wait for, freeing finishes in one call.
    abandon(connectionLost().value());
    libssh2_session_free(m_handle);
}

int LibrarySession::finish(const std::function<int()> &libraryCall)
{
    int outcome = libraryCall();
    while (outcome == LIBSSH2_ERROR_EAGAIN && m_exchange && !m_problem)
        outcome = libraryCall();
    return outcome;
}

Result<void> LibrarySession::handshake(const Settings &settings, const std::vector<std::string> &hostKeyTypes)
{
    const auto nothingInCommon = [] {
        return fail(ErrorKind::Unsupported, "It needs a host key or an algorithm that libssh2 does not have.");
    };

    const std::map<int, std::string> preferences = {
        {LIBSSH2_METHOD_KEX, settings.value("kexalgorithms")}, {LIBSSH2_METHOD_HOSTKEY, joined(hostKeyTypes, ",")},
        {LIBSSH2_METHOD_CRYPT_CS, settings.value("ciphers")},  {LIBSSH2_METHOD_CRYPT_SC, settings.value("ciphers")},
        {LIBSSH2_METHOD_MAC_CS, settings.value("macs")},       {LIBSSH2_METHOD_MAC_SC, settings.value("macs")}};
    for (const auto &[method, names] : preferences) {
        const std::string known = knownToLibrary(m_handle, method, names);
        if (known.empty() || libssh2_session_method_pref(m_handle, method, known.c_str()) != 0)
            return nothingInCommon();
    }

    const int outcome = finish([this] { return libssh2_session_handshake(m_handle, m_socket.get()); });
    if (outcome == LIBSSH2_ERROR_KEX_FAILURE)
        return nothingInCommon();
    return outcome == 0 ? Result<void>() : broken();
}

PublicKey LibrarySession::hostKey() const
{
    size_t length = 0;
    const char *key = libssh2_session_hostkey(m_handle, &length, nullptr);
    return {key ? std::string(key, length) : std::string()};
}

std::string LibrarySession::exchangeOfSsh(const Settings &settings) const
{
    constexpr char keyExchangeInit = 20;
    constexpr size_t cookieLength = 16;
    const size_t version = m_greeting.starts_with("SSH-") ? 0 : m_greeting.find("\nSSH-");
    const size_t lineEnd = version == std::string::npos ? version : m_greeting.find('\n', version + 1);
    BinaryReader packets(
        std::string_view(m_greeting).substr(lineEnd == std::string::npos ? m_greeting.size() : lineEnd + 1));
    while (!packets.overran()) {
        // A packet begins with the length of its padding, and its type.
        const std::string_view packet = packets.string();
        if (packet.size() < 2 + cookieLength || packet[1] != keyExchangeInit)
            continue;
        const std::vector<std::string> offered = split(BinaryReader(packet.substr(2 + cookieLength)).string(), ',');
        const std::vector<std::string> wanted = split(settings.value("kexalgorithms"), ',');
        const auto first = std::ranges::find_first_of(wanted, offered);
        return first == wanted.end() ? "" : *first;
    }
    return {};
}

std::string LibrarySession::exchangeInUse() const
{
    const char *name = libssh2_session_methods(m_handle, LIBSSH2_METHOD_KEX);
    return name ? name : "";
}

std::string LibrarySession::serverVersion() const
{
    const char *banner = libssh2_session_banner_get(m_handle);
    return printable(replacedAll(banner ? banner : "", "SSH-2.0-", ""));
}

Result<bool> LibrarySession::receive()
{
    SP_TRY(check());
    if (unread() > 0)
        return false;
    const ssize_t count = recv(m_socket.get(), m_incoming.data(), m_incoming.size(), MSG_DONTWAIT);
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
        return connectionLost("the server closed it");
    // Until it has a terminal, sshd holds back each small packet until the last has been acknowledged.
    const int on = 1;
    if (count > 0)
        setsockopt(m_socket.get(), IPPROTO_TCP, TCP_QUICKACK, &on, sizeof(on));
    m_inStart = 0;
    m_inEnd = std::max<ssize_t>(count, 0);
    if (constexpr size_t maxGreeting = 64 * kibibyte; m_greeting.size() < maxGreeting)
        m_greeting.append(m_incoming.data(), std::min(m_inEnd, maxGreeting - m_greeting.size()));
    return count > 0;
}

Result<void> LibrarySession::send()
{
    SP_TRY(check());
    if (m_outgoing.empty())
        return {};
    const ssize_t count = ::send(m_socket.get(), m_outgoing.data(), m_outgoing.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0 && errno != EAGAIN && errno != EINTR)
        return connectionLost("the server closed it");
    m_outgoing.erase(0, std::max<ssize_t>(count, 0));
    return {};
}

Result<void> LibrarySession::exchange(const Call &call)
{
    SP_TRY(send());
    while (unread() == 0) {
        SP_TRY(waitUntilReady(m_socket.get(), unsent() > 0 ? POLLIN | POLLOUT : POLLIN, call));
        SP_TRY(send());
        SP_TRY(receive());
    }
    return {};
}

Result<void> LibrarySession::check() const
{
    return m_problem ? Failure(*m_problem) : Result<void>();
}

void LibrarySession::abandon(Error why)
{
    if (!m_problem)
        m_problem = std::move(why);
}

Failure LibrarySession::broken() const
{
    return m_problem ? Failure(*m_problem) : connectionLost(lastComplaint());
}

std::string LibrarySession::lastComplaint() const
{
    char *words = nullptr;
    libssh2_session_last_error(m_handle, &words, nullptr, 0);
    return words ? words : "";
}

ssize_t LibrarySession::giveBytes(libssh2_socket_t, void *buffer, size_t room, int, void **self)
{
    LibrarySession &session = *static_cast<LibrarySession *>(*self);
    if (session.unread() == 0 && session.m_exchange && !session.m_problem) {
        if (const Result<void> exchanged = session.m_exchange(); !exchanged)
            session.abandon(exchanged.error());
    }
    if (session.m_problem)
        return -ECONNRESET;
    if (session.unread() == 0)
        return -EAGAIN;

    const size_t count = std::min(room, session.unread());
    std::memcpy(buffer, session.m_incoming.data() + session.m_inStart, count);
    session.m_inStart += count;
    return static_cast<ssize_t>(count);
}

ssize_t LibrarySession::takeBytes(libssh2_socket_t, const void *bytes, size_t count, int, void **self)
{
    static_cast<LibrarySession *>(*self)->m_outgoing.append(static_cast<const char *>(bytes), count);
    return static_cast<ssize_t>(count);
}

void LibrarySession::hearGoodbye(LIBSSH2_SESSION *, int, const char *words, int length, const char *, int, void **self)
{
    const std::string reason = words ? printable({words, static_cast<size_t>(length)}) : "";
    static_cast<LibrarySession *>(*self)->abandon(connectionLost(reason).value());
}

} // namespace sandpiper::ssh
