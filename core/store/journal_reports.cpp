#include "core/store/journal_reports.h"

#include "core/base/text.h"
#include "core/model/output_tail.h"
#include "core/store/journal_rows.h"
#include "core/store/journal_search.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper::journal_reports {

namespace {

using journal_rows::fitForStoring;
using journal_rows::stored;

/// These bound how long before and after an operator's call a host may say that it began.
constexpr Milliseconds maxClockError = 1s;
constexpr Milliseconds maxHostLag = 60s;

/// Adds to a command only what a better source cannot know.
ActivityEvent withAgentsAccount(ActivityEvent known, const ActivityEvent &report)
{
    known.logKey = report.logKey;
    if (known.output.empty())
        known.output = report.output;
    return known;
}

/// Finds the event that an entry of a transcript was merged into, or else the command that the entry describes.
Result<std::vector<ActivityEvent>> eventsForLogEntry(Database &database, const ActivityEvent &report)
{
    std::vector<ActivityEvent> found =
        SP_TRY(journal_rows::select(database, "WHERE log_key = ?1 AND +host = ?2 AND +session_id = ?3",
                                    {report.logKey, report.host, report.sessionId}));
    if (!found.empty() || report.kind != ActivityKind::Command)
        return found;

    // An agent may write the entry before it asks for permission, or only once the command has ended.
    constexpr Milliseconds slack = 5s;
    return journal_rows::select(
        database,
        "INDEXED BY events_by_session WHERE host = ?1 AND session_id = ?2 AND at BETWEEN ?3 - 3600000 AND ?4 + ?5 "
        "AND (at + coalesce(duration, 0) >= ?3 - ?5 OR phase = ?6) AND kind = ?7 AND summary = ?8 AND log_key IS NULL "
        "ORDER BY abs(at - ?3) LIMIT 1",
        {report.host, report.sessionId, epochMilliseconds(report.at),
         epochMilliseconds(report.at + report.duration.value_or(0ms)), slack.count(), stored(Phase::Running),
         stored(ActivityKind::Command), report.summary});
}

/// Lets an agent's call stand for the decision that has just allowed it.
Result<void> foldDecisionInto(Database &database, ActivityEvent &call)
{
    constexpr Milliseconds maxLag = 60s;
    const std::vector<ActivityEvent> recent = SP_TRY(journal_rows::select(
        database, "INDEXED BY events_by_session WHERE host = ?1 AND session_id = ?2 ORDER BY at DESC LIMIT 32",
        {call.host, call.sessionId}));
    for (ActivityEvent decision : recent) {
        const std::string target = decision.summary.substr(decision.summary.find(' ') + 1);
        if (decision.kind != ActivityKind::Decision || decision.isFolded || decision.hasFailed()
            || call.at - decision.end() > maxLag || !call.summary.ends_with(target))
            continue;
        call.decision = decision.decision;
        decision.isFolded = true;
        return journal_rows::store(database, decision);
    }
    return {};
}

/// Finds the host's report of a run that is only now known to be an operator's.
Result<std::vector<ActivityEvent>> eventsResembling(Database &database, const ActivityEvent &run)
{
    const size_t slash = run.runId.find('/');
    // Our own commands are on record before they start, so the host's report of one can never have come first.
    const bool mayBeLate =
        !run.operatorName.empty() || (run.isOwn && run.kind == ActivityKind::Action && run.phase == Phase::Over);
    if (slash == std::string::npos || !mayBeLate)
        return {};
    const std::string likeness = run.runId.substr(0, slash);
    return journal_rows::select(
        database,
        "INDEXED BY events_by_session WHERE host = ?1 AND session_id = ?2 AND at BETWEEN ?3 - ?5 AND ?3 + ?6 "
        "AND likeness = ?4 AND run_id IS NULL ORDER BY abs(at - ?3) LIMIT 1",
        {run.host, run.sessionId, epochMilliseconds(run.at), likeness, maxClockError.count(), maxHostLag.count()});
}

/// Returns the id of a run of ours that a new report resembles, and that no report from this host has been matched
/// with. It may have been started under another name for the same service.
Result<std::string> runResembling(Database &database, const ActivityEvent &report)
{
    // A run's id is its likeness, a slash and more; "0" is the character after the slash.
    const std::vector<ActivityEvent> found = SP_TRY(journal_rows::select(
        database,
        "AS run WHERE run_id > ?2 || '/' AND run_id < ?2 || '0' AND abs(at - ?3) < ?4 "
        "AND (host = ?1 OR own_revision > 0 OR operator = '') AND NOT EXISTS ("
        "SELECT 1 FROM events WHERE run_id = run.run_id AND host = ?1 AND key IS NOT NULL) AND NOT EXISTS ("
        "SELECT 1 FROM events WHERE key = ?5 AND +host = ?1) ORDER BY abs(at - ?3) LIMIT 1",
        {report.host, report.likeness, epochMilliseconds(report.at), maxHostLag.count(), report.key}));
    return found.empty() ? "" : found.front().runId;
}

Result<void> recordOne(Database &database, ActivityEvent report)
{
    if (SP_TRY(journal_rows::isForgotten(database, {report.host, report.sessionId}, report.at)))
        return {};

    for (const std::string &key : report.unlessKnown) {
        if (SP_TRY(database.integer("SELECT 1 FROM events WHERE key = ?2 AND +host = ?1", {report.host, key})))
            return {};
    }

    if (!report.likeness.empty())
        report.runId = SP_TRY(runResembling(database, report));

    // One engine may be saved under two names, and a run of ours is ours under both.
    SP_TRY(database.run("SELECT actor, operator FROM events WHERE run_id = ?1", {report.runId},
                        [&report](const SqlRow &row) {
                            report.actor = std::max(report.actor, static_cast<Actor>(row.integer(0).value_or(0)));
                            report.operatorName = std::max(report.operatorName, row.text(1));
                        }));
    // What a colleague calls a helper command is kept, so that nobody can hide anything under that name.
    const bool isOurHelper = report.actor == Actor::Internal && report.operatorName.empty();
    report.summary = isOurHelper ? "" : fitForStoring(report.summary);
    report.problem = fitForStoring(report.problem);
    report.folder = fitForStoring(report.folder);
    report.decision = fitForStoring(report.decision);
    report.output = maskedEndOf(report.output);
    if (const std::optional<ActivityEvent> known = SP_TRY(earlierReport(database, report))) {
        const bool isWeaker = report.source == ActivitySource::AgentLog && known->source != report.source;
        ActivityEvent both = isWeaker ? withAgentsAccount(*known, report) : merged(*known, report);
        if (known->actor == Actor::Internal) {
            both = *known;
            both.key = report.likeness.empty() ? known->key : report.key;
            if (!known->operatorName.empty() && known->summary.empty())
                both.summary = report.summary;
        }
        return both == *known ? Result<void>() : journal_rows::store(database, both);
    }

    if (report.phase == Phase::Ended)
        report.phase = Phase::Over;
    if (report.isOwn && report.runId.empty())
        report.origin = randomHex(24);
    if (!report.parentKey.empty())
        report.parent = SP_TRY(database.integer("SELECT id FROM events WHERE key = ?2 AND +host = ?1",
                                                {report.host, report.parentKey}))
                            .value_or(0);
    if (report.actor == Actor::Agent && report.source == ActivitySource::Host && !report.summary.empty()
        && (report.kind == ActivityKind::Command || report.kind == ActivityKind::Action))
        SP_TRY(foldDecisionInto(database, report));
    if (report.endsCommands)
        SP_TRY(abandonCommands(database, report.host, report.sessionId, report.at));
    return journal_rows::store(database, report);
}

} // namespace

ActivityEvent merged(ActivityEvent known, const ActivityEvent &report)
{
    const bool namesAnonymous = known.runId.empty() && !report.runId.empty();
    if (namesAnonymous)
        known.runId = report.runId;
    if (known.key.empty())
        known.key = report.key;
    if (known.summary.empty())
        known.summary = report.summary;
    if (known.problem.empty())
        known.problem = report.problem;
    if (!known.exitCode)
        known.exitCode = report.exitCode;
    if (known.logKey.empty())
        known.logKey = report.logKey;
    if (known.folder.empty())
        known.folder = report.folder;
    if (known.output.empty())
        known.output = report.output;
    known.tokens = {std::max(known.tokens.input, report.tokens.input),
                    std::max(known.tokens.output, report.tokens.output)};
    known.startsCommands |= report.startsCommands;
    if (report.isOwn && known.operatorName.empty()) {
        known.isOwn = true;
        known.actor = std::max(known.actor, report.actor);
    }
    if (report.source == ActivitySource::Observed)
        known.source = report.source;
    if (report.phase == Phase::Ended && !known.duration && report.at != known.at)
        known.duration = std::max(report.at - known.at, 0ms);
    // The host's record of a start may be read after its end was seen.
    if (report.phase == Phase::Running && known.phase == Phase::Over && !known.duration && report.at < known.at) {
        known.duration = known.at - report.at;
        known.at = report.at;
    }
    if (report.duration)
        known.duration = report.duration;
    if (report.phase != Phase::Running)
        known.phase = Phase::Over;
    return known;
}

Result<std::optional<ActivityEvent>> earlierReport(Database &database, const ActivityEvent &report)
{
    std::vector<ActivityEvent> found;
    if (!report.logKey.empty())
        found = SP_TRY(eventsForLogEntry(database, report));
    if (found.empty() && !report.runId.empty())
        found = SP_TRY(journal_rows::select(database, "WHERE run_id = ?2 AND +host = ?1", {report.host, report.runId}));
    if (found.empty() && !report.origin.empty())
        found =
            SP_TRY(journal_rows::select(database, "WHERE origin = ?2 AND +host = ?1", {report.host, report.origin}));
    if (found.empty() && !report.key.empty())
        found = SP_TRY(journal_rows::select(database,
                                            "WHERE key = ?2 AND +host = ?1 AND (run_id IS NULL OR ?3 = '') LIMIT 1",
                                            {report.host, report.key, report.runId}));
    if (found.empty() && report.key.empty())
        found = SP_TRY(eventsResembling(database, report));
    return found.empty() ? std::nullopt : std::optional(found.front());
}

Result<void> record(Database &database, std::span<const ActivityEvent> reports)
{
    for (const ActivityEvent &report : reports)
        SP_TRY(recordOne(database, report));
    return journal_search::extendIndex(database);
}

Result<void> abandonCommands(Database &database, const std::string &host, const std::string &id, Timestamp before)
{
    const std::int64_t revision = SP_TRY(journal_rows::nextRevision(database));
    return database.run(fmt::format("UPDATE events SET phase = ?1, revision = ?2 "
                                    "WHERE host = ?3 AND phase = ?4 AND at <= ?5 AND {}",
                                    id.empty() ? "?6 = '' AND source != 1" : "session_id = ?6"),
                        {stored(Phase::Over), revision, host, stored(Phase::Running), epochMilliseconds(before), id});
}

} // namespace sandpiper::journal_reports
