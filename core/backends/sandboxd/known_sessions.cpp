#include "core/backends/sandboxd/known_sessions.h"

#include "core/base/formats/document.h"
#include "core/base/log.h"
#include "core/base/text.h"
#include "core/protocol/conventions.h"

#include <algorithm>

namespace sandpiper::sandboxd {
namespace {

constexpr int knownSessionsVersion = 1;

/// This many sessions stay within the size limit for reading the file.
constexpr size_t maxStoredSessions = 2500;

std::map<std::string, SessionReport> knownSessionsIn(JsonView stored)
{
    std::map<std::string, SessionReport> sessions;
    for (const JsonView entry : stored.items()) {
        SessionReport session{entry["id"].text(), entry["runtime"].text(), entry["tenant"].text()};
        for (const SessionState state : {SessionState::Running, SessionState::Hibernated, SessionState::Unknown}) {
            if (entry["state"].text() == nameOf(state))
                session.state = state;
        }
        session.createdAt = parseTimestamp(entry["created"].text()).value_or(Timestamp());
        session.closedAt = parseTimestamp(entry["closed"].text());
        session.idleAllowed = secondsIn(entry["idle_timeout"]);
        if (checkServiceName(session.id, "id"))
            sessions[session.id] = session;
    }
    return sessions;
}

Json knownSessionsToJson(const std::map<std::string, SessionReport> &sessions)
{
    Json stored = Json::array();
    for (const auto &[id, session] : sessions) {
        if (stored.size() == maxStoredSessions)
            break;
        stored.push_back({{"id", id},
                          {"runtime", session.runtime},
                          {"tenant", session.tenant},
                          {"state", nameOf(session.state)},
                          {"created", formatUtc(session.createdAt)},
                          {"idle_timeout", session.idleAllowed ? Json(*session.idleAllowed / 1s) : Json()},
                          {"closed", session.closedAt ? Json(formatUtc(*session.closedAt)) : Json()}});
    }
    return stored;
}

void dropOldestClosed(std::map<std::string, SessionReport> &sessions)
{
    std::multimap<std::optional<Timestamp>, std::string> closed;
    for (const auto &[id, session] : sessions) {
        if (session.state == SessionState::Closed)
            closed.emplace(session.closedAt, id);
    }
    while (closed.size() > KnownSessions::maxClosed)
        sessions.erase(closed.extract(closed.begin()).mapped());
}

} // namespace

KnownSessions::KnownSessions(std::string file, std::string hostName, Recorder record)
    : m_file(std::move(file))
    , m_hostName(std::move(hostName))
    , m_record(std::move(record))
{}

std::vector<SessionReport> KnownSessions::update(std::vector<SessionReport> &open,
                                                 std::optional<Milliseconds> idleAllowed, Timestamp asked,
                                                 const Call &call)
{
    const std::scoped_lock lock(m_mutex);
    std::vector<ActivityEvent> changes;
    const auto takeList = [&](Ledger &ledger) {
        // Another thread or process has already brought a later list.
        if (ledger.changedAt > asked && ledger.changedAt <= now())
            return;
        changes = compare(ledger, open, idleAllowed);
        if (!changes.empty())
            ledger.changedAt = asked;
    };
    if (!isCurrent(open))
        edit(takeList, call);
    for (const ActivityEvent &change : changes)
        m_nextChecks.erase(change.sessionId);
    m_record(changes);
    m_hasListed = true;
    m_sawOutage = false;

    for (SessionReport &session : open) {
        if (const auto known = m_ledger.sessions.find(session.id); known != m_ledger.sessions.end())
            session.idleAllowed = known->second.idleAllowed;
    }
    std::vector<SessionReport> closed;
    for (const auto &[id, session] : m_ledger.sessions) {
        if (session.state == SessionState::Closed && std::ranges::find(open, id, &SessionReport::id) == open.end())
            closed.push_back(session);
    }
    return closed;
}

/// Returns whether the file can be left unread: the list has no news, and other processes have had little time to add
/// any.
bool KnownSessions::isCurrent(const std::vector<SessionReport> &open) const
{
    const auto isOpen = [](const auto &known) { return known.second.state != SessionState::Closed; };
    const auto isAsKnown = [this](const SessionReport &session) {
        const auto known = m_ledger.sessions.find(session.id);
        return known != m_ledger.sessions.end() && known->second.state == session.state
               && known->second.createdAt == session.createdAt;
    };
    return m_hasListed && Deadline::clock::now() - m_readAt < 10s
           && std::ranges::count_if(m_ledger.sessions, isOpen) == std::ssize(open)
           && std::ranges::all_of(open, isAsKnown);
}

std::vector<ActivityEvent> KnownSessions::compare(Ledger &ledger, const std::vector<SessionReport> &open,
                                                  std::optional<Milliseconds> idleAllowed)
{
    std::vector<ActivityEvent> changes;
    const auto note = [&](const SessionReport &session, const std::string &occasion, const std::string &summary,
                          Timestamp at) {
        changes.push_back(session.event(m_hostName, occasion, summary));
        changes.back().at = std::min(at, now());
    };
    std::map<std::string, const SessionReport *> openById;
    for (const SessionReport &session : open)
        openById[session.id] = &session;

    size_t survivors = 0;
    for (auto &[id, known] : ledger.sessions) {
        if (known.state == SessionState::Closed)
            continue;
        const SessionReport *present = openById.contains(id) ? openById[id] : nullptr;
        if (present && present->createdAt == known.createdAt) {
            ++survivors;
            continue;
        }
        // Its ring of events went with it.
        const bool wasRead = m_closing.erase(id) > 0 || (m_hasListed && known.state == SessionState::Hibernated);
        const char *summary = m_hasListed && !m_sawOutage ? "Closed" : "Closed at some time before this";
        known.state = SessionState::Closed;
        known.closedAt = present ? present->createdAt + present->clockOffset - 1ms : now();
        note(known, "closed", wasRead ? "Closed" : summary + std::string("; its last operations may be missing"),
             *known.closedAt);
    }
    if (m_sawOutage && survivors == 0 && !changes.empty())
        changes.push_back({.host = m_hostName, .summary = std::string(restartedSummary)});

    for (const SessionReport &session : open) {
        const auto [place, isNew] = ledger.sessions.try_emplace(session.id);
        const SessionReport known = std::exchange(place->second, session);
        const SessionState before = known.state;
        if (session.state == SessionState::Running)
            place->second.idleAllowed = before == SessionState::Running ? known.idleAllowed : idleAllowed;
        const Timestamp active = session.lastActive + session.clockOffset;
        const std::string turn = std::to_string(epochMilliseconds(session.lastActive));
        if (before == SessionState::Closed)
            note(session, "opened", isNew ? "Opened" : "Opened again under the same id",
                 session.createdAt + session.clockOffset);
        if (before != SessionState::Hibernated && session.state == SessionState::Hibernated)
            note(session, "slept" + turn, "Hibernated", active);
        if (before == SessionState::Hibernated && session.state == SessionState::Running)
            note(session, "woke" + turn, "Woke", active);
    }
    dropOldestClosed(ledger.sessions);
    return changes;
}

SessionReport KnownSessions::rememberClosed(const std::string &id, const Call &call)
{
    const std::scoped_lock lock(m_mutex);
    edit([&id](Ledger &ledger) { ledger.sessions.try_emplace(id, SessionReport{.id = id}); }, call);
    SessionReport remembered = m_ledger.sessions[id];
    remembered.state = SessionState::Closed;
    return remembered;
}

void KnownSessions::forget(const std::string &id, const Call &call)
{
    const std::scoped_lock lock(m_mutex);
    std::vector<ActivityEvent> changes;
    const auto drop = [&](Ledger &ledger) {
        const auto known = ledger.sessions.find(id);
        if (known == ledger.sessions.end() || known->second.state != SessionState::Closed)
            return;
        changes = {known->second.event(m_hostName, "removed", std::string(removedSummary))};
        ledger.sessions.erase(known);
    };
    edit(drop, call);
    m_record(changes);
    m_nextChecks.erase(id);
}

bool KnownSessions::isDueForChecking(const SessionReport &closed)
{
    const std::scoped_lock lock(m_mutex);
    Timestamp &next = m_nextChecks[closed.id];
    if (now() < next)
        return false;
    // Checks of sessions of the same age are spread out, or all would fall due together.
    const Milliseconds wait = std::clamp<Milliseconds>(now() - closed.closedAt.value_or(Timestamp()), 1s, 5min);
    next = now() + wait / 2 + Milliseconds(std::hash<std::string>()(closed.id) % (wait / 2).count());
    return true;
}

bool KnownSessions::hasNewSandbox(const std::vector<SessionReport> &open)
{
    const std::scoped_lock lock(m_mutex);
    return std::ranges::any_of(open, [this](const SessionReport &session) {
        const auto known = m_ledger.sessions.find(session.id);
        return session.state == SessionState::Running
               && (known == m_ledger.sessions.end() || known->second.state != SessionState::Running);
    });
}

void KnownSessions::noteClosing(const std::string &id)
{
    const std::scoped_lock lock(m_mutex);
    m_closing.insert(id);
}

void KnownSessions::noteOutage()
{
    const std::scoped_lock lock(m_mutex);
    m_sawOutage = true;
}

void KnownSessions::edit(const std::function<void(Ledger &)> &change, const Call &call)
{
    m_readAt = Deadline::clock::now();
    bool changed = false;
    const auto changeStored = [&](Json &document) -> Result<void> {
        m_ledger = {parseTimestamp(JsonView(document)["changed"].text()).value_or(Timestamp()),
                    knownSessionsIn(JsonView(document)["sessions"])};
        change(m_ledger);
        changed = true;
        document["changed"] = formatUtc(m_ledger.changedAt);
        document["sessions"] = knownSessionsToJson(m_ledger.sessions);
        return {};
    };
    const Result<void> saved = editDocument(m_file, knownSessionsVersion, changeStored, call);
    if (!changed)
        change(m_ledger);
    if (!saved && !std::exchange(m_hasComplained, true))
        log::warning("The closed sessions of " + m_hostName + " are not being remembered: " + saved.error().text());
}

} // namespace sandpiper::sandboxd
