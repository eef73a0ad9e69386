#include "core/backends/sandboxd/event_reader.h"

#include "core/base/text.h"
#include "core/model/approval.h"

#include <fmt/format.h>

#include <ranges>

namespace sandpiper::sandboxd {
namespace {

std::string likenessOf(const std::string &sessionId, const std::string &operation, const std::string &target)
{
    // The service keeps this many characters of a target.
    constexpr size_t charactersLogged = 200;
    return fingerprint(fmt::format("{}\n{}\n{}", sessionId, operation, firstCharacters(target, charactersLogged)));
}

std::string fileOperationInWords(const std::string &operation)
{
    static const std::map<std::string, std::string> words = {
        {"edit", "Edit"},        {"exists", "Look for"},
        {"glob", "Find"},        {"grep", "Search for"},
        {"ls", "List"},          {"mkdir", "Make folder"},
        {"read", "Read"},        {"read_bytes", "Read"},
        {"realpath", "Resolve"}, {"remove", "Delete"},
        {"stat", "Look at"},     {"write", "Write"},
        {"answer", ""},          {"terminal", "Open a terminal"},
    };
    return words.contains(operation) ? words.at(operation) : operation;
}

} // namespace

std::string runIdFor(const std::string &sessionId, const std::string &operation, const std::string &target)
{
    return likenessOf(sessionId, operation, target) + "/" + randomHex(16);
}

EventReader::EventReader(Client &client, std::string hostName, std::function<std::string()> caller)
    : m_client(client)
    , m_hostName(std::move(hostName))
    , m_caller(std::move(caller))
{}

std::vector<SessionReport> EventReader::due(const std::vector<SessionReport> &sessions, Milliseconds maxCommandTime)
{
    constexpr size_t maxAtOnce = 25;
    constexpr Milliseconds slowestWhileAwaiting = 4s;
    constexpr Milliseconds slowestSweep = 2min;

    const std::scoped_lock lock(m_mutex);
    std::map<std::string, Cursor> living;
    std::multimap<std::pair<bool, std::optional<Deadline>>, const SessionReport *> byUrgency;
    for (const SessionReport &session : sessions) {
        if (session.state == SessionState::Closed)
            continue;
        const Cursor &cursor = living[session.keyOf({})] = m_cursors[session.keyOf({})];
        const bool hasMoved = session.lastActive != cursor.lastActive;
        const bool awaitsEvent = session.state == SessionState::Running && session.idle < maxCommandTime + 10s
                                 && session.lastActive > std::max(cursor.lastEnded, session.createdAt);
        const Milliseconds interval = std::min(session.idle, awaitsEvent ? slowestWhileAwaiting : slowestSweep);
        if (hasMoved || !cursor.askedAt || Deadline::clock::now() - *cursor.askedAt >= interval / 2)
            byUrgency.emplace(std::pair(!hasMoved && !awaitsEvent, cursor.askedAt), &session);
    }
    m_cursors = std::move(living);

    std::vector<SessionReport> chosen;
    for (const auto &[urgency, session] : byUrgency | std::views::take(maxAtOnce))
        chosen.push_back(*session);
    return chosen;
}

std::vector<ActivityEvent> EventReader::read(const std::vector<SessionReport> &sessions, const Call &call)
{
    std::vector<ActivityEvent> news;
    for (const SessionReport &session : sessions) {
        if (session.state == SessionState::Closed)
            continue;
        std::unique_lock lock(m_mutex);
        Cursor cursor = m_cursors[session.keyOf({})];
        lock.unlock();

        const Result<void> asked = readOne(session, cursor, news, call);
        if (failedWith(asked, ErrorKind::Cancelled) || failedWith(asked, ErrorKind::TimedOut))
            break;
        // If the whole service is lost, the next list says so.
        const bool isExpected = failedWith(asked, ErrorKind::NotFound) || failedWith(asked, ErrorKind::Unsupported)
                                || failedWith(asked, ErrorKind::Unreachable);
        if (!asked && !isExpected) {
            news.push_back(session.event(m_hostName, fmt::format("unread{}", cursor.sequence),
                                         "Its operations could not be read: " + asked.error().message));
            news.back().kind = ActivityKind::Gap;
        }

        cursor.lastActive = session.lastActive;
        cursor.askedAt = Deadline::clock::now();
        lock.lock();
        m_cursors[session.keyOf({})] = cursor;
    }
    return news;
}

Result<void> EventReader::readOne(const SessionReport &session, Cursor &cursor, std::vector<ActivityEvent> &news,
                                  const Call &call)
{
    const Json answer = SP_TRY(
        m_client.json({.target = fmt::format("/sessions/{}/events?after={}", session.id, cursor.sequence)}, call));
    for (const JsonView event : JsonView(answer)["events"].items()) {
        const std::int64_t sequence = event["seq"].integer().value_or(0);
        if (sequence <= cursor.sequence)
            continue;
        const ActivityEvent activity = activityIn(event, session);
        if (sequence - 1 > cursor.sequence) {
            // Another process may have read them in time.
            ActivityEvent &gap = news.emplace_back(
                session.event(m_hostName, fmt::format("gap{}", sequence),
                              "Earlier operations are missing: the service keeps only the latest 200 of a session"));
            gap.kind = ActivityKind::Gap;
            gap.at = activity.at - 1ms;
            gap.unlessKnown = {session.keyOf(std::to_string(sequence - 1)), activity.key};
        }
        news.push_back(activity);
        cursor.sequence = sequence;
        cursor.lastEnded = Timestamp(secondsIn(event["at"]).value_or(0ms));
    }

    return {};
}

ActivityEvent EventReader::takePushed(JsonView event, const SessionReport &session)
{
    if (const std::scoped_lock lock(m_mutex); m_cursors.contains(session.keyOf({}))) {
        Cursor &cursor = m_cursors[session.keyOf({})];
        cursor.sequence += event["seq"].integer() == cursor.sequence + 1 ? 1 : 0;
    }
    return activityIn(event, session);
}

ActivityEvent EventReader::activityIn(JsonView event, const SessionReport &session)
{
    const std::string operation = event["op"].text();
    const std::string target = event["target"].text();
    const std::string detail = m_client.withoutToken(event["detail"].text());
    const bool isCommand = operation == "run" || operation == "exec";

    // Sandpiper's own service gives an event an id as it begins, and names its caller.
    const std::string occasion =
        event["id"].isText() ? "op" + event["id"].text() : std::to_string(event["seq"].integer().value_or(0));
    const std::string summary =
        isCommand ? target : std::string(trimmed(fileOperationInWords(operation) + " " + target));
    ActivityEvent activity = session.event(m_hostName, occasion, m_client.withoutToken(summary));
    activity.kind = isCommand ? ActivityKind::Command : ActivityKind::Action;
    activity.actor = event["caller"].text() == "operator" ? Actor::Operator : Actor::Agent;
    // An operator's call may be a colleague's, who tells the team's recorder of it.
    if (!event.has("caller") || event["caller"].text() == m_caller() || activity.actor == Actor::Operator)
        activity.likeness =
            operation == "answer" ? likenessOfAnswerIn(session.id) : likenessOf(session.id, operation, target);
    activity.duration =
        Milliseconds(static_cast<std::int64_t>(std::clamp(event["duration_ms"].number().value_or(0), 0.0, 1e12)));
    if (const std::optional<Milliseconds> ended = secondsIn(event["at"]))
        activity.at = Timestamp(*ended) + session.clockOffset - *activity.duration;

    if (!event.has("seq")) {
        activity.phase = Phase::Running;
        activity.duration.reset();
        return activity;
    }

    constexpr std::string_view exited = "exit ";
    if (isCommand && detail.starts_with(exited))
        activity.exitCode = parseInteger<int>(std::string_view(detail).substr(exited.size()));
    else if (detail == "via the sandbox")
        activity.summary += " (left to a command)";
    else if (!event["ok"].isTrue())
        activity.problem = detail.empty() ? "failed" : detail;
    return activity;
}

} // namespace sandpiper::sandboxd
