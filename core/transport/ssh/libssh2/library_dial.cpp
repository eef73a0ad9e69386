#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/transport/ssh/askpass.h"
#include "core/transport/ssh/dial.h"
#include "core/transport/ssh/exchange_memory.h"
#include "core/transport/ssh/known_hosts.h"
#include "core/transport/ssh/libssh2/agent.h"
#include "core/transport/ssh/libssh2/library_connection.h"
#include "core/transport/ssh/libssh2/library_login.h"

#include <algorithm>
#include <sys/socket.h>

namespace sandpiper::ssh {
namespace {

Failure exchangeIsBeyondLibrary(const std::string &exchange)
{
    return fail(ErrorKind::Unsupported,
                "Your ssh agrees on the key exchange " + printable(exchange) + ", which libssh2 lacks.");
}

/// Fails as Unsupported if it is clear beforehand that libssh2 would do worse than ssh.
Result<void> checkBeforeDialling(const Settings &hop, const Environment &environment, const Call &call)
{
    SP_TRY(hop.checkForLibrary());
    const auto hasCertificate = [&hop](const std::string &file) {
        return fileExists(hop.asPath(file).value_or(file) + "-cert.pub");
    };
    const auto isCertificate = [](const PublicKey &key) { return contains(key.type(), "-cert-"); };
    if (std::ranges::any_of(hop.values("identityfile"), hasCertificate)
        || std::ranges::any_of(Agent(hop.agentSocket(environment)).keys(call).value_or(std::vector<PublicKey>()),
                               isCertificate))
        return fail(ErrorKind::Unsupported, "The log-in uses a certificate.");
    if (const std::string exchange = ExchangeMemory(environment).recall(hop); !exchange.empty())
        return exchangeIsBeyondLibrary(exchange);
    return {};
}

/// Connects to one machine of a route.
class HopDialer
{
public:
    HopDialer(const Settings &settings, const DialContext &context, const Call &call)
        : m_settings(settings)
        , m_context(context)
        , m_ask(settings.isOn("batchmode") ? Asker() : context.ask)
        , m_call(call)
    {}

    /// `previous` is the jump host before it, if there is one.
    Result<std::shared_ptr<Connection>> run(const std::shared_ptr<Connection> &previous, const StepSink &steps)
    {
        const auto reported = [&steps](const std::string &name, Result<std::string> finding) {
            steps({name, finding});
            return finding;
        };
        SP_TRY(reported(step::connect, connect(previous)));
        SP_TRY(reported(step::hostKey, m_knownHosts->verify(m_session->hostKey(), m_ask, m_call)));
        const DialContext context{m_context.environment, m_context.keyring, m_ask};
        SP_TRY(reported(step::logIn, logIn(*m_session, m_settings, context, m_call)));
        return runSession(std::move(m_session), m_settings, m_settings.variablesToSend(m_context.environment));
    }

private:
    Result<std::string> connect(const std::shared_ptr<Connection> &previous)
    {
        m_knownHosts = SP_TRY(KnownHosts::lookUp(m_settings, m_context.environment, m_call));
        Result<Descriptor> socket = openSocket(previous, m_call.within(m_settings.connectTimeout()));
        if (failedWith(socket, ErrorKind::TimedOut))
            return serverIsSilent(m_settings);
        const std::shared_ptr<void> carrier = m_proxy ? std::shared_ptr<void>(m_proxy) : previous;
        m_session = std::make_unique<LibrarySession>(SP_TRY(std::move(socket)), carrier);
        m_session->waitWith([this] { return awaitServer(); });

        const Result<void> shaken = m_session->handshake(m_settings, m_knownHosts->algorithms());
        if (failedWith(shaken, ErrorKind::Unreachable) && m_proxy)
            return fail(ErrorKind::Unreachable, "The ProxyCommand did not reach an SSH server.",
                        printable(trimmed(m_proxy->errors())),
                        "Try the command by itself. If it only needs more time, raise ConnectTimeout.");
        if (failedWith(shaken, ErrorKind::Unreachable) && !failedWith(shaken, ErrorReason::NoAnswer))
            return fail(ErrorKind::Unreachable, m_settings.destination() + " hung up before the keys were exchanged.",
                        shaken.error().detail,
                        "Check that an SSH server listens there and has not banned this computer.");
        const std::string exchange = m_session->exchangeOfSsh(m_settings);
        if (shaken && exchange != m_session->exchangeInUse()) {
            ExchangeMemory(m_context.environment).remember(m_settings, exchange, m_call);
            return exchangeIsBeyondLibrary(exchange);
        }
        SP_TRY(shaken);
        m_timeout = loginTimeout;
        return m_session->serverVersion() + ", with libssh2 " + libssh2_version(0) + " and the key exchange "
               + exchange;
    }

    Result<Descriptor> openSocket(const std::shared_ptr<Connection> &previous, const Call &call)
    {
        if (previous)
            return previous->tunnel({m_settings.hostName(), m_settings.port()}, call);
        if (m_settings.isOn("proxycommand"))
            return startProxy();
        const std::string family = m_settings.value("addressfamily");
        return connectToPort(m_settings.hostName(), m_settings.port(),
                             family == "inet"    ? AF_INET
                             : family == "inet6" ? AF_INET6
                                                 : AF_UNSPEC,
                             call);
    }

    Result<Descriptor> startProxy()
    {
        const std::string command = SP_TRY(m_settings.withTokens(m_settings.value("proxycommand")));
        const std::string shell = m_context.environment.get("SHELL");
        m_askpass = SP_TRY(Askpass::start(m_settings.address().host, m_ask, m_context.environment));
        SocketPair pair = SP_TRY(makeSocketPair());
        m_proxy = std::make_shared<ChildProcess>(
            SP_TRY(ChildProcess::start({shell.empty() ? "/bin/sh" : shell, "-c", "exec " + command},
                                       {pair.theirs.get(), pair.theirs.get()}, m_askpass->environment())));
        return std::move(pair.ours);
    }

    /// The time that the operator takes over a ProxyCommand's questions is not held against the server.
    Result<void> awaitServer()
    {
        for (Deadline since = Deadline::clock::now(); Deadline::clock::now() - since < m_timeout;) {
            Result<void> exchanged = m_session->exchange(m_call.within(100ms));
            if (!failedWith(exchanged, ErrorKind::TimedOut))
                return exchanged;
            if (m_askpass && m_askpass->declined())
                return m_ask ? loginCancelled(m_settings) : loginRefused(m_settings, "its ProxyCommand asks", true);
            if (m_askpass && m_askpass->wasAskingSince(since))
                since = Deadline::clock::now();
        }
        return serverIsSilent(m_settings);
    }

    const Settings &m_settings;
    const DialContext &m_context;
    Asker m_ask;
    const Call &m_call;
    std::optional<KnownHosts> m_knownHosts;
    Milliseconds m_timeout = m_settings.connectTimeout();
    std::unique_ptr<Askpass> m_askpass;
    std::shared_ptr<ChildProcess> m_proxy;
    std::unique_ptr<LibrarySession> m_session;
};

} // namespace

Result<std::shared_ptr<Connection>> dialWithLibrary(const Route &route, const DialContext &context,
                                                    const StepSink &steps, const Call &call)
{
    for (const Settings &hop : route)
        SP_TRY(checkBeforeDialling(hop, context.environment, call));

    std::shared_ptr<Connection> connection;
    for (const Settings &hop : route) {
        const auto named = [&](ConnectionStep step) {
            if (&hop != &route.back())
                step.name += " (" + hop.address().host + ")";
            steps(step);
        };
        connection = SP_TRY(HopDialer(hop, context, call).run(connection, named));
    }
    return connection;
}

} // namespace sandpiper::ssh
