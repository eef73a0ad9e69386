#include "core/store/file_changes.h"

#include "core/store/journal_rows.h"

#include <algorithm>
#include <map>

namespace sandpiper {

Result<void> FileChanges::record(const SessionInfo &session, std::span<const FileChange> changes,
                                 const Progress &progress) const
{
    return m_journal.write([&](Database &database) -> Result<void> {
        const std::int64_t number = SP_TRY(journal_rows::storeSession(database, session));
        for (const FileChange &change : changes) {
            SP_TRY(database.run("INSERT INTO changes VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE SET "
                                "checkpoint_after = ?6",
                                {number, epochMilliseconds(change.at), change.file, change.status, change.before,
                                 change.after, change.isGuess}));
        }
        if (!changes.empty())
            SP_TRY(journal_rows::nextRevision(database));
        return database.run("UPDATE sessions SET checkpoint = ?2, compared_at = ?3 WHERE id = ?1",
                            {number, progress.checkpoint, epochMilliseconds(progress.comparedAt.value_or(now()))});
    });
}

Result<FileChanges::Progress> FileChanges::progress(const SessionKey &session) const
{
    Progress found;
    const auto take = [&found](const SqlRow &row) {
        found = {static_cast<int>(row.integer(0).value_or(0)), fromEpochMilliseconds(row.integer(1).value_or(0))};
    };
    SP_TRY(m_journal.read([&](Database &database) -> Result<void> {
        return database.run("SELECT checkpoint, compared_at FROM sessions WHERE host = ?1 AND session_id = ?2 AND "
                            "compared_at IS NOT NULL",
                            {session.host, session.id}, take);
    }));
    return found;
}

Result<void> FileChanges::noteUnchanged(const SessionKey &session, Timestamp until) const
{
    return m_journal.write([&](Database &database) {
        return database.run(
            "UPDATE sessions SET compared_at = ?3 WHERE host = ?1 AND session_id = ?2 AND compared_at < ?3",
            {session.host, session.id, epochMilliseconds(until)});
    });
}

Result<std::vector<FileChange>> FileChanges::during(const ActivityEvent &event) const
{
    std::vector<FileChange> changes;
    const auto take = [&changes](const SqlRow &row) {
        const auto number = [&row](int column) { return static_cast<int>(row.integer(column).value_or(0)); };
        const FileChange change{fromEpochMilliseconds(row.integer(0).value_or(0)), row.text(1), row.text(2), number(3),
                                number(4)};
        if (changes.empty() || changes.back().file != change.file)
            changes.push_back(change);
        changes.back().after = change.after;
        if (change.status == "deleted" || changes.back().status == "deleted")
            changes.back().status = change.status == "deleted" ? change.status : "modified";
    };
    SP_TRY(m_journal.read([&](Database &database) -> Result<void> {
        return database.run(
            "SELECT at, path, status, checkpoint_before, checkpoint_after FROM changes WHERE session = ?1 "
            "AND at BETWEEN ?2 AND ?3 ORDER BY path, at",
            {SP_TRY(journal_rows::findSession(database, {event.host, event.sessionId})), epochMilliseconds(event.at),
             epochMilliseconds(event.end())},
            take);
    }));
    return changes;
}

Result<std::vector<ActivityEvent>> FileChanges::workBetween(const SessionKey &session, Timestamp from,
                                                            Timestamp to) const
{
    using journal_rows::stored;
    std::vector<ActivityEvent> events;
    SP_TRY(m_journal.read([&](Database &database) -> Result<void> {
        events = SP_TRY(journal_rows::select(
            database,
            "INDEXED BY events_by_session WHERE host = ?1 AND session_id = ?2 AND at <= ?4 "
            "AND (phase = ?5 OR at + duration >= ?3) AND kind IN (?6, ?7) AND actor != ?8 AND NOT starts_commands "
            "ORDER BY at",
            {session.host, session.id, epochMilliseconds(from), epochMilliseconds(to), stored(Phase::Running),
             stored(ActivityKind::Command), stored(ActivityKind::Action), stored(Actor::Internal)}));
        return {};
    }));
    return events;
}

Result<std::vector<FileChanges::Cause>> FileChanges::causesOf(const SessionKey &session, const std::string &file) const
{
    std::map<Timestamp, bool> moments;
    SP_TRY(m_journal.read([&](Database &database) -> Result<void> {
        return database.run("SELECT at, is_guess FROM changes WHERE session = ?1 AND path = ?2",
                            {SP_TRY(journal_rows::findSession(database, session)), file},
                            [&moments](const SqlRow &row) {
                                moments[fromEpochMilliseconds(row.integer(0).value_or(0))] = row.integer(1) == 1;
                            });
    }));
    if (moments.empty())
        return {};

    const std::vector<ActivityEvent> work =
        SP_TRY(workBetween(session, moments.begin()->first, moments.rbegin()->first));
    std::map<const ActivityEvent *, bool> overlapped;
    for (const auto &[at, isGuess] : moments) {
        const auto wasRunning = [moment = at](const ActivityEvent &event) {
            return event.at <= moment && moment <= event.end();
        };
        const bool areSeveral = std::ranges::count_if(work, wasRunning) > 1;
        for (const ActivityEvent &event : work) {
            if (wasRunning(event))
                overlapped[&event] |= areSeveral || isGuess;
        }
    }
    std::vector<Cause> causes;
    causes.reserve(overlapped.size());
    for (const auto &[event, withOthers] : overlapped)
        causes.push_back({*event, withOthers});
    return causes;
}

Result<void> FileChanges::countFor(Database &database, std::vector<ActivityEvent> &events)
{
    std::map<SessionKey, std::optional<std::int64_t>> numbers;
    for (ActivityEvent &event : events) {
        if (event.kind == ActivityKind::Gap || (event.phase != Phase::Running && !event.duration))
            continue;
        const auto [number, isNew] = numbers.try_emplace({event.host, event.sessionId});
        if (isNew)
            number->second = SP_TRY(journal_rows::findSession(database, number->first));
        if (!number->second)
            continue;
        const auto take = [&event](const SqlRow &row) {
            event.changedFiles = row.integer(0).value_or(0);
            // An agent and its turn hold all the commands between which the guess lies.
            event.areChangesGuessed =
                row.integer(1) == 1 && !event.startsCommands && event.kind != ActivityKind::Prompt;
        };
        SP_TRY(database.run(
            "SELECT count(DISTINCT path), max(is_guess) FROM changes WHERE session = ?1 AND at BETWEEN ?2 AND ?3",
            {number->second, epochMilliseconds(event.at), epochMilliseconds(event.end())}, take));
    }
    return {};
}

} // namespace sandpiper
