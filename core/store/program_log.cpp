#include "core/store/program_log.h"

#include "core/base/text.h"
#include "core/store/journal_reports.h"
#include "core/store/journal_rows.h"

#include <fmt/format.h>

#include <map>

namespace sandpiper {

namespace {

/// An agent's own programs are the agent's doing, whoever started the agent.
const std::string actorOfProgram =
    fmt::format("iif(starts_commands AND kind = {}, {}, actor)", journal_rows::stored(ActivityKind::Command),
                journal_rows::stored(Actor::Agent));

Result<void> storeProgram(Database &database, std::int64_t command, const ProgramReport &program,
                          std::pair<std::int64_t, std::int64_t> &addedCountAndBytes)
{
    using journal_rows::stored;
    const std::optional<std::int64_t> known = SP_TRY(
        database.integer("SELECT id FROM programs WHERE command = ?1 AND serial = ?2", {command, program.serial}));
    if (known)
        return database.run(
            "UPDATE programs SET phase = ?2, problem = ?3, exit_code = ?4, duration = ?5, below = ?6 WHERE id = ?1",
            {known, stored(program.phase), program.problem, program.exitCode, stored(program.duration), program.below});

    const std::string line = journal_rows::fitForStoring(program.commandLine);
    const std::string folder(firstBytes(program.folder, Journal::maxSummaryLength));
    ++addedCountAndBytes.first;
    addedCountAndBytes.second += ProgramLog::bytesPerRow + std::ssize(line) + std::ssize(folder);
    return database.run("INSERT INTO programs (command, serial, parent, at, summary, folder, phase, problem, "
                        "exit_code, duration, below) "
                        "VALUES (?1, ?2, coalesce((SELECT id FROM programs WHERE command = ?1 AND serial = ?3), ?1), "
                        "?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)",
                        {command, program.serial, program.parentSerial, epochMilliseconds(program.at), line, folder,
                         stored(program.phase), program.problem, program.exitCode, stored(program.duration),
                         program.below});
}

/// `clauses` joins the programs to their commands, which are named "event".
Result<std::vector<ActivityEvent>> selectPrograms(Journal &journal, const std::string &clauses,
                                                  const std::vector<SqlValue> &parameters)
{
    std::vector<ActivityEvent> programs;
    const auto take = [&programs](const SqlRow &row) {
        const auto number = [&row](int column) { return row.integer(column).value_or(0); };
        programs.push_back({.at = fromEpochMilliseconds(number(0)),
                            .host = row.text(1),
                            .sessionId = row.text(2),
                            .sessionName = row.text(3),
                            .kind = ActivityKind::Process,
                            .actor = static_cast<Actor>(number(4)),
                            .phase = static_cast<Phase>(number(5)),
                            .summary = row.text(6),
                            .problem = row.text(7),
                            .exitCode = row.integer(8),
                            .duration = std::optional<Milliseconds>(row.integer(9)),
                            .source = static_cast<ActivitySource>(number(10)),
                            .folder = row.text(11),
                            .id = number(12),
                            .parent = number(13),
                            .programs = number(14)});
    };
    SP_TRY(journal.read([&](Database &database) {
        return database.run("SELECT programs.at, host, session_id, session_name, " + actorOfProgram
                                + ", programs.phase, programs.summary, "
                                  "programs.problem, programs.exit_code, programs.duration, source, programs.folder, "
                                  "programs.id, programs.parent, below FROM "
                                + clauses,
                            parameters, take);
    }));
    return programs;
}

} // namespace

Result<void> ProgramLog::record(const std::string &host, std::span<const ActivityEvent> commands,
                                std::span<const ProgramReport> programs) const
{
    return m_journal.write([&](Database &database) -> Result<void> {
        SP_TRY(journal_reports::record(database, commands));

        std::map<std::string, std::optional<std::int64_t>> ids;
        std::map<std::int64_t, std::pair<std::int64_t, std::int64_t>> added;
        for (const ProgramReport &program : programs) {
            const auto [id, isNew] = ids.try_emplace(program.commandKey);
            if (isNew)
                id->second = SP_TRY(database.integer("SELECT id FROM events WHERE key = ?2 AND +host = ?1",
                                                     {host, program.commandKey}));
            if (const std::optional<std::int64_t> command = id->second)
                SP_TRY(storeProgram(database, *command, program, added[*command]));
        }

        for (const auto &[command, totals] : added) {
            SP_TRY(database.run("INSERT INTO program_totals VALUES (?1, ?2, ?3) "
                                "ON CONFLICT DO UPDATE SET count = count + ?2, bytes = bytes + ?3",
                                {command, totals.first, totals.second}));
        }
        return journal_rows::nextRevision(database).map([](std::int64_t) {});
    });
}

Result<std::vector<ActivityEvent>> ProgramLog::childrenOf(std::int64_t parent, int limit) const
{
    return selectPrograms(m_journal,
                          "programs CROSS JOIN events AS event ON event.id = command WHERE programs.parent = ?1 "
                          "ORDER BY programs.id LIMIT ?2",
                          {parent, limit});
}

Result<std::vector<ActivityEvent>> ProgramLog::search(const ActivityQuery &query, std::int64_t after) const
{
    using journal_rows::stored;
    const std::vector<std::string> words = split(query.text, ' ');
    std::vector<SqlValue> parameters;
    const auto parameter = [&parameters](SqlValue value) {
        parameters.push_back(value);
        return fmt::format("?{}", parameters.size());
    };

    std::string own = "id > " + parameter(after);
    if (query.since)
        own += " AND at >= " + parameter(epochMilliseconds(*query.since));
    if (query.onlyFailed)
        own += fmt::format(" AND {}", journal_rows::failureCondition);
    for (const std::string &word : words)
        own += fmt::format(" AND instr(lower(summary), lower({}))", parameter(word));

    std::string ofCommand = "1";
    if (!query.host.empty())
        ofCommand += " AND host = " + parameter(query.host);
    if (!query.session.empty())
        ofCommand += fmt::format(" AND {} IN (session_id, session_name)", parameter(query.session));
    if (query.actor)
        ofCommand += " AND " + actorOfProgram + " = " + parameter(stored(*query.actor));
    if (query.source)
        ofCommand += " AND source = " + parameter(stored(*query.source));
    if (!query.tenant.empty())
        ofCommand += fmt::format(" AND (host, session_id) IN (SELECT host, session_id FROM sessions WHERE tenant = {})",
                                 parameter(query.tenant));

    const std::string clauses = fmt::format(
        "(SELECT * FROM programs NOT INDEXED WHERE {}) AS programs CROSS JOIN events AS event ON event.id = command "
        "WHERE {} ORDER BY programs.id DESC LIMIT {}",
        own, ofCommand, parameter(query.limit));
    return selectPrograms(m_journal, clauses, parameters);
}

Result<std::vector<ProgramReport>> ProgramLog::running(const SessionKey &session, ActivitySource source) const
{
    std::vector<ProgramReport> programs;
    const auto take = [&programs](const SqlRow &row) {
        programs.push_back({.commandKey = row.text(0),
                            .serial = row.integer(1).value_or(0),
                            .at = fromEpochMilliseconds(row.integer(2).value_or(0)),
                            .below = row.integer(3).value_or(0)});
    };
    SP_TRY(m_journal.read([&](Database &database) {
        return database.run("SELECT key, serial, programs.at, below FROM programs INDEXED BY programs_running "
                            "CROSS JOIN events ON events.id = command "
                            "WHERE programs.phase = 1 AND host = ?1 AND session_id = ?2 AND source = ?3",
                            {session.host, session.id, journal_rows::stored(source)}, take);
    }));
    return programs;
}

Result<void> ProgramLog::deleteOf(Database &database, const std::string &selection,
                                  const std::vector<SqlValue> &parameters)
{
    for (const char *table : {"programs", "program_totals"})
        SP_TRY(database.run(fmt::format("DELETE FROM {} WHERE command IN ({})", table, selection), parameters));
    return {};
}

} // namespace sandpiper
