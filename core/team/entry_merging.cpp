#include "core/team/entry_merging.h"

#include "core/store/journal_reports.h"
#include "core/store/journal_rows.h"
#include "core/store/program_log.h"

namespace sandpiper::team {
namespace {

using journal_reports::earlierReport;
using journal_reports::merged;

/// Returns the host's own report of a run, if it is on record apart from the run.
Result<std::optional<ActivityEvent>> strayReportOf(Database &database, const ActivityEvent &known,
                                                   const ActivityEvent &entry)
{
    if (!known.key.empty() || entry.key.empty() || entry.runId.empty())
        return std::nullopt;
    const std::vector<ActivityEvent> found = SP_TRY(journal_rows::select(
        database, "WHERE key = ?2 AND +host = ?1 AND +run_id IS NULL LIMIT 1", {entry.host, entry.key}));
    return found.empty() ? std::nullopt : std::optional(found.front());
}

Result<void> deleteEntry(Database &database, const ActivityEvent &entry)
{
    SP_TRY(ProgramLog::deleteOf(database, "?1", {entry.id}));
    return database.run("DELETE FROM events WHERE id = ?1", {entry.id});
}

bool isOperatorsKind(const ActivityEvent &entry)
{
    return entry.kind == ActivityKind::Command || entry.kind == ActivityKind::Action;
}

bool mayClaim(const ActivityEvent &known, const ActivityEvent &report)
{
    if (known.sessionId != report.sessionId)
        return false;
    if (!known.operatorName.empty())
        return known.operatorName == report.operatorName;
    return isOperatorsKind(known) && !known.isOwn && known.actor != Actor::Internal
           && known.source == ActivitySource::Host;
}

} // namespace

Result<void> storeFetchedEntry(Database &database, ActivityEvent entry)
{
    if (SP_TRY(journal_rows::isForgotten(database, {entry.host, entry.sessionId}, entry.at)))
        return {};
    // The same engine may be saved here under a second name.
    if (!entry.operatorName.empty() && !entry.runId.empty())
        SP_TRY(database.run(
            "UPDATE events SET actor = ?3, operator = ?4 WHERE run_id = ?1 AND +host != ?2 AND +actor = ?5",
            {entry.runId, entry.host, journal_rows::stored(entry.actor), entry.operatorName,
             journal_rows::stored(Actor::Agent)}));

    const std::optional<ActivityEvent> known = SP_TRY(earlierReport(database, entry));
    if (!known) {
        if (!entry.parentKey.empty())
            entry.parent = SP_TRY(earlierReport(database, {.host = entry.host, .key = entry.parentKey}))
                               .value_or(ActivityEvent())
                               .id;
        return journal_rows::store(database, entry);
    }
    if (known->isOwn && known->actor == Actor::Internal)
        return {};

    ActivityEvent both = merged(*known, entry);
    if (const std::optional<ActivityEvent> stray = SP_TRY(strayReportOf(database, *known, entry))) {
        both = merged(both, *stray);
        SP_TRY(deleteEntry(database, *stray));
    }
    both.isFolded |= entry.isFolded && entry.kind != ActivityKind::Gap;
    if (both.origin.empty())
        both.origin = entry.origin;
    if (!entry.operatorName.empty()) {
        both.operatorName = entry.operatorName;
        both.actor = known->isOwn ? known->actor : entry.actor;
    }
    if (both == *known)
        return {};
    if (!both.isOwn)
        return journal_rows::store(database, both);

    // What the recorder has told us need not be reported back to it.
    const std::optional<std::int64_t> ownRevision =
        SP_TRY(database.integer("SELECT own_revision FROM events WHERE id = ?1", {both.id}));
    SP_TRY(journal_rows::store(database, both));
    return database.run("UPDATE events SET own_revision = ?2 WHERE id = ?1", {both.id, ownRevision});
}

Result<bool> storeReportedEntry(Database &database, const ActivityEvent &reported, const std::string &operatorName)
{
    // The recorder's own origins have a colon in them.
    const bool isNamed = !(reported.runId + reported.origin).empty() && reported.origin.find(':') == std::string::npos;
    if (!isNamed || !isOperatorsKind(reported) || reported.actor < Actor::Operator)
        return false;
    if (SP_TRY(journal_rows::isForgotten(database, {reported.host, reported.sessionId}, reported.at)))
        return true;

    ActivityEvent report{.at = reported.at,
                         .host = reported.host,
                         .sessionId = reported.sessionId,
                         .sessionName = reported.sessionName,
                         .kind = reported.kind,
                         .actor = reported.actor,
                         .phase = reported.phase,
                         .summary = journal_rows::fitForStoring(reported.summary),
                         .problem = journal_rows::fitForStoring(reported.problem),
                         .exitCode = reported.exitCode,
                         .duration = reported.duration,
                         .isFolded = reported.isFolded,
                         .key = reported.runId.empty() ? "" : reported.key,
                         .runId = reported.runId,
                         .operatorName = operatorName,
                         .origin = reported.origin};
    const std::optional<ActivityEvent> known = SP_TRY(earlierReport(database, report));
    if (known && !mayClaim(*known, report))
        return false;

    // A key only helps to find the host's report. Stored, it could claim one that the host has yet to make.
    const std::optional<ActivityEvent> stray = known ? SP_TRY(strayReportOf(database, *known, report)) : std::nullopt;
    report.key.clear();
    ActivityEvent both = known ? merged(*known, report) : report;
    if (stray && mayClaim(*stray, report)) {
        both = merged(both, *stray);
        SP_TRY(deleteEntry(database, *stray));
    }
    if (known && known->operatorName.empty()) {
        both.operatorName = operatorName;
        both.actor = report.actor;
    }
    if (both != known)
        SP_TRY(journal_rows::store(database, both));
    return true;
}

} // namespace sandpiper::team
