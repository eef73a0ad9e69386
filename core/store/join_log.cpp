#include "core/store/join_log.h"

#include "core/store/journal_rows.h"
#include "core/store/usage_history.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {
namespace {

/// Returns SQL for a text without its quotes and backslashes, which each report of a command puts elsewhere.
std::string withoutQuoting(std::string_view text)
{
    return fmt::format("replace(replace(replace({}, char(39), ''), char(34), ''), char(92), '')", text);
}

} // namespace

Result<void> JoinLog::noteOne(Database &database, const Join &join)
{
    const auto &[part, owner] = join;
    const std::vector<SqlValue> both = {part.host, part.id, owner.host, owner.id};
    if (SP_TRY(database.integer(
            "SELECT 1 FROM joins WHERE host = ?1 AND session_id = ?2 AND owner_host = ?3 AND owner_id = ?4", both)))
        return {};

    // While a host is offline, another stands in for it. So an owner may have been a part, and the other way round.
    const std::vector<SqlValue> named = {part.host, part.id, owner.host, owner.id, owner.name};
    SP_TRY(database.run("DELETE FROM joins WHERE host = ?3 AND session_id = ?4 AND owner_host = ?1 AND owner_id = ?2",
                        both));
    SP_TRY(database.run(
        "UPDATE joins SET owner_host = ?3, owner_id = ?4, owner_name = ?5 WHERE owner_host = ?1 AND owner_id = ?2",
        named));
    SP_TRY(database.run("INSERT OR REPLACE INTO joins VALUES (?1, ?2, ?3, ?4, ?5)", named));

    const std::int64_t to = SP_TRY(journal_rows::storeSession(database, owner));
    if (const std::optional<std::int64_t> from = SP_TRY(journal_rows::findSession(database, part)))
        SP_TRY(UsageHistory::transfer(database, *from, to));
    SP_TRY(journal_rows::nextRevision(database));
    return {};
}

Result<void> JoinLog::note(std::span<const Join> joins) const
{
    return m_journal.write([joins](Database &database) -> Result<void> {
        for (const Join &join : joins)
            SP_TRY(noteOne(database, join));
        return {};
    });
}

Result<std::optional<JoinLog::Ending>> JoinLog::lastEnding(const SessionKey &owner) const
{
    std::vector<ActivityEvent> latest;
    SP_TRY(m_journal.read([&](Database &database) -> Result<void> {
        latest = SP_TRY(journal_rows::select(
            database,
            "WHERE (host, session_id) IN (SELECT host, session_id FROM joins WHERE owner_host = ?1 AND owner_id = ?2) "
            "AND kind = ?3 AND summary != ?4 ORDER BY at DESC LIMIT 8",
            {owner.host, owner.id, journal_rows::stored(ActivityKind::Lifecycle), removedSummary}));
        return {};
    }));

    // An engine may report that memory ran out a little before or after the death that it caused.
    const auto isMemoryKill = [](const ActivityEvent &event) { return event.summary == memoryKillSummary; };
    const auto last = std::ranges::find_if_not(latest, isMemoryKill);
    const std::optional<int> exitCode = last == latest.end() ? std::nullopt : last->exitCode;
    if (!exitCode)
        return std::nullopt;
    const auto isCause = [&](const ActivityEvent &event) {
        return isMemoryKill(event) && std::chrono::abs(event.at - last->at) < 3s;
    };
    return Ending{last->at, *exitCode, exitCode != 0 && std::ranges::any_of(latest, isCause)};
}

std::string JoinLog::repeatCondition()
{
    using journal_rows::stored;
    const std::string sameEvent =
        "EXISTS (SELECT 1 FROM events AS other WHERE other.key = events.key AND other.id != events.id "
        "AND (+other.host = owner_host OR other.id < events.id)) "
        "OR EXISTS (SELECT 1 FROM events AS other WHERE other.run_id = events.run_id AND other.host = owner_host)";
    // A service runs commands in the container for each of its operations. Only the times and the words tell which.
    const std::string servicesWork =
        fmt::format("events.kind = {0} AND events.session_id != owner_id AND EXISTS (SELECT 1 FROM events AS other "
                    "INDEXED BY events_by_session "
                    "WHERE other.host = owner_host AND other.session_id = owner_id AND other.source = {1} "
                    "AND other.at BETWEEN events.at - 60000 AND events.at + 1500 "
                    "AND (other.at + coalesce(other.duration, 0) >= events.at - 1500 OR other.phase = {2}) "
                    "AND iif(other.kind = {0}, other.actor != {3} OR instr({4}, substr({5}, 1, 40)), other.kind = {6} "
                    "AND other.key IS NOT NULL OR other.actor = {7}))",
                    stored(ActivityKind::Command), stored(ActivitySource::Host), stored(Phase::Running),
                    stored(Actor::Agent), withoutQuoting("events.summary"), withoutQuoting("other.summary"),
                    stored(ActivityKind::Action), stored(Actor::Internal));
    return fmt::format("EXISTS (SELECT 1 FROM joins WHERE joins.host = events.host AND joins.session_id = "
                       "events.session_id AND ({} OR ({})))",
                       sameEvent, servicesWork);
}

Result<void> JoinLog::renameToOwners(Database &database, std::vector<ActivityEvent> &events)
{
    std::map<SessionKey, std::optional<std::array<std::string, 3>>> owners;
    for (ActivityEvent &event : events) {
        const auto [known, isNew] = owners.try_emplace({event.host, event.sessionId});
        auto &owner = known->second;
        if (isNew)
            SP_TRY(
                database.run("SELECT owner_host, owner_id, owner_name FROM joins WHERE host = ?1 AND session_id = ?2",
                             {event.host, event.sessionId},
                             [&owner](const SqlRow &row) { owner = {row.text(0), row.text(1), row.text(2)}; }));
        if (!owner)
            continue;
        // A container's start is not its session's, and its removal leaves the session and its workspace.
        if (event.kind == ActivityKind::Lifecycle && event.sessionId != owner->at(1))
            event.summary = "Container: " + event.summary;
        std::tie(event.host, event.sessionId, event.sessionName) = std::tuple_cat(*owner);
    }
    return {};
}

Result<std::vector<SessionKey>> JoinLog::partsOf(Database &database, const SessionKey &owner)
{
    std::vector<SessionKey> parts;
    SP_TRY(database.run("SELECT host, session_id FROM joins WHERE owner_host = ?1 AND owner_id = ?2",
                        {owner.host, owner.id},
                        [&parts](const SqlRow &row) { parts.push_back({row.text(0), row.text(1)}); }));
    return parts;
}

} // namespace sandpiper
