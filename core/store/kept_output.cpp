#include "core/store/kept_output.h"

#include "core/store/journal_rows.h"

#include <algorithm>
#include <ranges>

namespace sandpiper {

namespace {

/// Small rows let the oldest output go a little at a time.
constexpr size_t maxOutputRow = 16 * kibibyte;

void keepLastLines(std::vector<OutputPiece> &pieces, int count)
{
    bool isAtEnd = true;
    for (OutputPiece &piece : pieces | std::views::reverse) {
        size_t start = piece.text.size();
        for (; start > 0 && count > 0; --start) {
            const bool endsEarlierLine = !std::exchange(isAtEnd, false) && piece.text[start - 1] == '\n';
            if (endsEarlierLine && --count == 0)
                break;
        }
        piece.text.erase(0, start);
    }
}

} // namespace

Result<void> KeptOutput::append(const SessionInfo &session, std::span<const OutputPiece> pieces, Earlier earlier) const
{
    return m_journal.write([&](Database &database) -> Result<void> {
        const std::int64_t number = SP_TRY(journal_rows::storeSession(database, session));
        if (earlier == Earlier::Replace)
            SP_TRY(database.run("DELETE FROM output WHERE session = ?1 AND team_id IS NULL", {number}));
        for (const OutputPiece &piece : pieces) {
            for (std::string_view rest = piece.text; !rest.empty();) {
                std::string_view row = rest.substr(0, maxOutputRow);
                if (const size_t lineEnd = row.rfind('\n');
                    row.size() < rest.size() && lineEnd != std::string_view::npos)
                    row = row.substr(0, lineEnd + 1);
                SP_TRY(database.run("INSERT INTO output VALUES (NULL, ?1, ?2, ?3, CAST(?4 AS BLOB), NULL)",
                                    {number, epochMilliseconds(now()), piece.isError, row}));
                rest.remove_prefix(row.size());
            }
        }
        return trim(database, number);
    });
}

Result<void> KeptOutput::trim(Database &database, std::int64_t session)
{
    return database.run("DELETE FROM output WHERE id IN (SELECT id FROM (SELECT id, sum(length(bytes)) OVER (PARTITION "
                        "BY team_id IS NULL "
                        "ORDER BY id DESC) AS total FROM output WHERE session = ?1) WHERE total > ?2)",
                        {session, maxBytes});
}

Result<void> KeptOutput::read(const SessionKey &session, const LogRequest &request) const
{
    std::vector<OutputPiece> pieces;
    SP_TRY(m_journal.read([&](Database &database) -> Result<void> {
        // The team's recorder has a copy of its own, and the one that was kept up longer has more.
        return database.run(
            "SELECT is_error, bytes FROM output WHERE session = ?1 AND (team_id IS NULL) = "
            "(SELECT team_id IS NULL FROM output WHERE session = ?1 ORDER BY at DESC LIMIT 1) ORDER BY id",
            {SP_TRY(journal_rows::findSession(database, session))},
            [&pieces](const SqlRow &row) { pieces.push_back({row.integer(0) == 1, row.text(1)}); });
    }));
    if (pieces.empty())
        return fail(ErrorKind::NotFound, "This session has been removed, and none of its output was recorded.", {},
                    "The recorder keeps the output of agents' containers while it runs.");
    if (request.lastLines)
        keepLastLines(pieces, *request.lastLines);
    for (const OutputPiece &piece : pieces) {
        if (const ByteSink &sink = piece.isError ? request.errorOutput : request.output; sink && !piece.text.empty())
            SP_TRY(sink(piece.text));
    }
    return {};
}

} // namespace sandpiper
