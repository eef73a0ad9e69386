#include "core/team/recorder/hub.h"

#include "core/base/log.h"
#include "core/base/text.h"
#include "core/team/recorder/news_writer.h"

#include <fmt/format.h>

namespace sandpiper::team {
namespace {

/// A console is not read from for this long after each message and each of its entries, which limits their rates.
constexpr Milliseconds costOfMessage = 20ms;
constexpr Milliseconds costOfEntry = 1ms;

constexpr Milliseconds checkInterval = 1s;

/// An error of the recorder's own may name its files, which are no console's business.
Refusal refusalFor(const Error &problem)
{
    if (problem.kind == ErrorKind::Denied || problem.kind == ErrorKind::Unsupported)
        return {problem.text()};
    if (problem.kind == ErrorKind::TooLarge || problem.kind == ErrorKind::Conflict)
        return {problem.text(), false};
    log::warning("A console was turned away: " + problem.text());
    return {"The team's recorder cannot use its own files. Its log says why.", false};
}

} // namespace

Hub::Hub(Fleet &fleet, Feed &feed)
    : m_fleet(fleet)
    , m_feed(feed)
    , m_roster(fleet.folders().settings)
{}

size_t Hub::connections() const
{
    const std::scoped_lock lock(m_mutex);
    return m_connected.size();
}

void Hub::serve(MessageChannel &channel, const std::string &token, const std::string &version, const Call &call)
{
    const Result<void> ended = admit(channel, token, version, call);
    if (!ended && !call.stop.stop_requested() && !failedWith(ended, ErrorKind::Unreachable))
        ignoreFailure(channel.send({encode(refusalFor(ended.error())), true}, call.within(2s)));
}

Result<void> Hub::admit(MessageChannel &channel, const std::string &token, const std::string &version, const Call &call)
{
    const Operator who = SP_TRY(m_roster.find(token));
    if (who.readsOnlyMetrics)
        return fail(ErrorKind::Denied, "This token is only for reading the metrics.");
    if (version != std::to_string(protocolVersion))
        return fail(ErrorKind::Unsupported,
                    fmt::format("The team's recorder speaks version {} of the protocol, and this console does not.",
                                protocolVersion),
                    {}, "Upgrade whichever is older.");

    std::unique_lock lock(m_mutex);
    if (m_connected.count(who.name) >= maxConnectionsPerOperator)
        return fail(ErrorKind::TooLarge,
                    "This token has " + counted(maxConnectionsPerOperator, "connection") + " already.");
    const auto place = m_connected.insert(who.name);
    lock.unlock();

    log::info(who.name + " has connected");
    Result<void> ended = converse(channel, token, who, call);
    lock.lock();
    m_connected.erase(place);
    return ended;
}

bool Hub::isStillListed(const Operator &who)
{
    const std::scoped_lock lock(m_rosterMutex);
    if (Deadline::clock::now() - m_operatorsReadAt >= checkInterval) {
        m_operators = m_roster.load().value_or(std::vector<Operator>());
        m_operatorsReadAt = Deadline::clock::now();
    }
    return std::ranges::count(m_operators, who) > 0;
}

Welcome Hub::welcomeFor(const Operator &who, Milliseconds maxAge)
{
    Welcome welcome{who.name, m_feed.run()};
    for (const auto &[entry, host] : m_fleet.members()) {
        if (!who.maySee(host->name()))
            continue;
        m_survey.refresh(host, maxAge);
        HostIdentity &identity = welcome.hosts[host->name()] = m_survey.of(host);
        identity.marks.resize(std::min(identity.marks.size(), maxMarksPerHost));
    }
    return welcome;
}

Result<void> Hub::converse(MessageChannel &channel, const std::string &token, const Operator &who, const Call &outer)
{
    // A console that has just made a host's only session needs to find it among the marks.
    std::ignore = welcomeFor(who, 500ms);
    m_survey.settle(outer.within(1s));

    JointStop over({outer.stop});
    const Call call{over.token()};
    ServedRecord record(m_fleet.folders().data);
    std::optional<Welcome> welcomed;
    Result<void> written;
    std::jthread writing;

    const auto answer = [&](ConsoleMessage message) -> Result<void> {
        if (const auto *follow = std::get_if<Follow>(&message)) {
            if (writing.joinable())
                return fail(ErrorKind::Unsupported, "A connection can follow the record only once.");
            writing = std::jthread([&, cursor = follow->cursor] {
                written = NewsWriter(m_fleet, m_feed, who, channel).run(cursor, call);
                over.request();
            });
            return {};
        }
        auto &report = std::get<Report>(message);
        const Milliseconds cost = costOfMessage + std::ssize(report.entries) * costOfEntry;
        // The journal of a host that has been removed stays, but takes nothing new.
        const size_t unknown =
            std::erase_if(report.entries, [this](const ActivityEvent &entry) { return !m_fleet.host(entry.host); });
        Stored stored = SP_TRY(record.store(std::move(report), who));
        stored.refused += static_cast<std::int64_t>(unknown);
        SP_TRY(channel.send({encode(stored), true}, call));
        sleepFor(cost, call.stop);
        return {};
    };
    const auto listen = [&]() -> Result<void> {
        for (Deadline nextCheck; true;) {
            if (Deadline::clock::now() >= nextCheck) {
                nextCheck = Deadline::clock::now() + checkInterval;
                // The roster may be a moment older than this connection.
                if (!isStillListed(who) && SP_TRY(m_roster.find(token)) != who)
                    return fail(ErrorKind::Conflict, "What this token may see has changed.");
                if (const Welcome welcome = welcomeFor(who, heartbeat); std::exchange(welcomed, welcome) != welcome)
                    SP_TRY(channel.send({encode(welcome), true}, call));
            }
            const Result<std::optional<Message>> received = channel.receive({call.stop, nextCheck});
            if (failedWith(received, ErrorKind::TimedOut))
                continue;
            const std::optional<Message> message = SP_TRY(received);
            if (!message)
                return {};
            Result<ConsoleMessage> decoded = decodeConsoleMessage(message->bytes);
            if (!decoded)
                return fail(ErrorKind::Unsupported, decoded.error().message);
            SP_TRY(answer(std::move(*decoded)));
        }
    };

    const Result<void> heard = listen();
    over.request();
    writing = {};
    return failedWith(heard, ErrorKind::Cancelled) && !written ? written : heard;
}

} // namespace sandpiper::team
