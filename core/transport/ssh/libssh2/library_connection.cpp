#include "core/transport/ssh/libssh2/library_connection.h"

#include "core/base/units.h"
#include "core/transport/sockets.h"
#include "core/transport/ssh/libssh2/library_channel.h"

#include <fmt/format.h>

#include <algorithm>
#include <fcntl.h>
#include <list>
#include <sys/eventfd.h>
#include <thread>

namespace sandpiper::ssh {
namespace {

/// The most that one channel moves before the next has its turn, and the most that may be waiting to be sent.
constexpr size_t oneTurn = 128 * kibibyte;

class LibraryConnection final : public Connection, public std::enable_shared_from_this<LibraryConnection>
{
public:
    LibraryConnection(std::unique_ptr<LibrarySession> session, const Settings &settings, Variables variables)
        : m_variables(std::move(variables))
        , m_session(std::move(session))
        , m_keepAliveInterval(settings.keepAliveInterval())
        , m_maxSilence(settings.keepAliveInterval() * (settings.keepAlivesMissed() + 1))
        , m_thread(std::bind_front(&LibraryConnection::run, this))
    {}

    Result<void> check() const override
    {
        const std::scoped_lock lock(m_mutex);
        return m_health;
    }

    Result<std::unique_ptr<Program>> start(const ProgramRequest &request, const Call &call) override;

    Result<Descriptor> tunnel(const TunnelEnd &end, const Call &call) override
    {
        SocketPair pair = SP_TRY(makeSocketPair());
        Descriptor copy(fcntl(pair.theirs.get(), F_DUPFD_CLOEXEC, 0));
        SP_TRY(open(end, {std::move(copy), std::move(pair.theirs)}, call));
        return std::move(pair.ours);
    }

    void wake() const { eventfd_write(m_alarm.get(), 1); }

private:
    Result<std::shared_ptr<ChannelState>> open(const LibraryChannel::Purpose &purpose, ProgramStreams sockets,
                                               const Call &call)
    {
        auto news = std::make_shared<ChannelState>();
        {
            const std::scoped_lock lock(m_mutex);
            SP_TRY(m_health);
            m_arrivals.emplace_back(purpose, std::move(sockets), news, m_variables);
        }
        wake();
        SP_TRY(news->awaitStart(call));
        return news;
    }

    void run(const std::stop_token &stop)
    {
        const std::stop_callback wakeToStop(stop, [this] { wake(); });
        Result<void> outcome;
        while (outcome && !stop.stop_requested())
            outcome = takeTurns();

        const Error why = outcome ? connectionLost().value() : outcome.error();
        const std::scoped_lock lock(m_mutex);
        m_health = Failure(why);
        m_channels.splice(m_channels.end(), m_arrivals);
        for (LibraryChannel &channel : m_channels)
            channel.lose(why);
        m_channels.clear();
        m_session.reset();
    }

    Result<void> takeTurns()
    {
        {
            const std::scoped_lock lock(m_mutex);
            m_channels.splice(m_channels.end(), m_arrivals);
        }
        if (SP_TRY(m_session->receive()))
            m_lastHeard = Deadline::clock::now();

        const size_t unreadBefore = m_session->unread();
        const bool maySend = m_session->unsent() < oneTurn;
        bool hasMoved = false;
        bool oneIsStarting = false;
        for (LibraryChannel &channel : m_channels) {
            if (!channel.isStarting() || !std::exchange(oneIsStarting, true))
                hasMoved = SP_TRY(channel.advance(*m_session, maySend, m_scratch)) || hasMoved;
        }
        m_channels.remove_if(std::mem_fn(&LibraryChannel::isDone));
        // One channel's turn may have read what is meant for another that has had its own.
        hasMoved = hasMoved || m_session->unread() < unreadBefore;

        const Deadline::duration silence = Deadline::clock::now() - m_lastHeard;
        if (silence >= m_maxSilence)
            return connectionLost(fmt::format("the server did not respond for {} s", m_maxSilence.count()));
        const bool nobodyReads = !hasMoved && m_session->unread() > 0;
        if (!oneIsStarting && (nobodyReads || silence >= m_keepAliveInterval)) {
            m_channels.emplace_back(KeepAlive(), ProgramStreams(), std::make_shared<ChannelState>(), Variables());
            hasMoved = true;
        }
        SP_TRY(m_session->send());
        const Deadline::duration untilDue = (oneIsStarting ? m_maxSilence : m_keepAliveInterval) - silence;
        wait(hasMoved ? 0ms : std::chrono::ceil<Milliseconds>(untilDue));
        return {};
    }

    void wait(Milliseconds maxDuration)
    {
        const short onSocket = m_session->unsent() > 0 ? POLLIN | POLLOUT : POLLIN;
        m_watched = {{m_session->socket(), onSocket, 0}, {m_alarm.get(), POLLIN, 0}};
        for (const LibraryChannel &channel : m_channels)
            std::ranges::copy(channel.interests(m_session->unsent() < oneTurn), std::back_inserter(m_watched));
        poll(m_watched.data(), m_watched.size(),
             static_cast<int>(std::clamp<Milliseconds>(maxDuration, 0ms, 1min).count()));

        eventfd_t rings = 0;
        if (m_watched[1].revents != 0)
            eventfd_read(m_alarm.get(), &rings);
        std::span<const pollfd> rest = std::span(m_watched).subspan(2);
        for (LibraryChannel &channel : m_channels) {
            channel.notePolled(rest);
            rest = rest.subspan(3);
        }
    }

    const Variables m_variables;

    // These belong to the thread.
    std::unique_ptr<LibrarySession> m_session;
    std::chrono::seconds m_keepAliveInterval;
    std::chrono::seconds m_maxSilence;
    Deadline m_lastHeard = Deadline::clock::now();
    std::list<LibraryChannel> m_channels;
    std::vector<char> m_scratch = std::vector<char>(oneTurn);
    std::vector<pollfd> m_watched;

    mutable std::mutex m_mutex;
    Result<void> m_health;
    std::list<LibraryChannel> m_arrivals;
    Descriptor m_alarm{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    std::jthread m_thread;
};

class LibraryProgram final : public Program
{
public:
    LibraryProgram(std::shared_ptr<LibraryConnection> connection, ProgramStreams streams,
                   std::shared_ptr<ChannelState> news)
        : m_connection(std::move(connection))
        , m_streams(std::move(streams))
        , m_news(std::move(news))
    {}

    const ProgramStreams &streams() const override { return m_streams; }
    Result<int> exitCode(const Call &call) override { return m_news->awaitEnd(call); }

    void resize(TerminalSize size) override
    {
        m_news->setSize(size);
        m_connection->wake();
    }

private:
    std::shared_ptr<LibraryConnection> m_connection;
    ProgramStreams m_streams;
    std::shared_ptr<ChannelState> m_news;
};

Result<std::unique_ptr<Program>> LibraryConnection::start(const ProgramRequest &request, const Call &call)
{
    StreamPairs pairs = SP_TRY(makeStreamPairs(request));
    std::shared_ptr<ChannelState> news = SP_TRY(open(request, std::move(pairs.theirs), call));
    return std::make_unique<LibraryProgram>(shared_from_this(), std::move(pairs.ours), std::move(news));
}

} // namespace

std::shared_ptr<Connection> runSession(std::unique_ptr<LibrarySession> session, const Settings &settings,
                                       Variables variables)
{
    session->waitWith({});
    return std::make_shared<LibraryConnection>(std::move(session), settings, std::move(variables));
}

} // namespace sandpiper::ssh
