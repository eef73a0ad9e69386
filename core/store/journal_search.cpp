#include "core/store/journal_search.h"

#include "core/base/text.h"
#include "core/store/join_log.h"
#include "core/store/journal_rows.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper::journal_search {
namespace {

using journal_rows::stored;

constexpr size_t maxWords = 16;
constexpr size_t maxTrigrams = 24;
constexpr size_t maxAlternatives = 200;
constexpr int manyPlaces = 20'000;
constexpr int minIndexedAtOnce = 2000;
constexpr int maxIndexedAtOnce = 20'000;

constexpr const char *changesMeanwhile =
    "SELECT 1 FROM changes WHERE session = (SELECT id FROM sessions WHERE host = events.host AND session_id = "
    "events.session_id) AND changes.at BETWEEN events.at AND iif(events.phase = 1, 1e18, events.at + events.duration)";

/// Returns the index query for these words, or an empty string if no word has three characters.
std::string trigramsOf(const std::vector<std::string> &words)
{
    std::vector<std::string> trigrams;
    for (const std::string &word : words) {
        std::vector<size_t> starts;
        for (size_t place = 0; place <= word.size(); ++place) {
            const bool continuesCharacter = (word[place] & 0xc0) == 0x80;
            if (!continuesCharacter)
                starts.push_back(place);
        }
        for (size_t first = 0; first + 3 < starts.size() && trigrams.size() < maxTrigrams; ++first) {
            const std::string trigram = word.substr(starts[first], starts[first + 3] - starts[first]);
            if (printable(trigram) == trigram)
                trigrams.push_back(doubleQuoted(trigram));
        }
    }
    return joined(trigrams, " ");
}

/// Returns a query for any of the trigrams that begin with one of the words. It is empty if every word begins many:
/// reading events in order then finds enough of them soon.
Result<std::string> trigramsForShortWords(Database &database, const std::vector<std::string> &words)
{
    // The index folds the case of all letters, and the words only that of ASCII. Chinese and Japanese have none.
    const auto mayHaveCase = [](unsigned char byte) { return byte >= 0xc0 && (byte < 0xe3 || byte > 0xe9); };
    for (const std::string &word : words) {
        if (printable(word) != word || std::ranges::any_of(word, mayHaveCase))
            continue;
        // Start with a rare trigram, since there may be no other.
        std::vector<std::string> terms = {doubleQuoted("~^~")};
        std::int64_t places = 0;
        SP_TRY(
            database.run("SELECT term, count(*) FROM (SELECT term FROM trigram_places WHERE term >= ?1 AND term < ?2 "
                         "LIMIT ?3) GROUP BY term",
                         {word, word + '\xff', manyPlaces}, [&](const SqlRow &row) {
                             terms.push_back(doubleQuoted(row.text(0)));
                             places += row.integer(1).value_or(0);
                         }));
        if (places < manyPlaces && terms.size() < maxAlternatives && printable(joined(terms, "")) == joined(terms, ""))
            return joined(terms, " OR ");
    }
    return "";
}

/// A query as SQL. It names the index to use: SQLite would rather walk every event in order than sort a few.
class Selection
{
public:
    explicit Selection(const ActivityQuery &query)
        : m_query(query)
        , m_words(split(lowercase(query.text), ' '))
        , m_trigrams(trigramsOf(m_words))
    {}

    Result<std::vector<ActivityEvent>> latest(Database &database)
    {
        const std::string conditions = SP_TRY(allConditions());
        const bool isFewAlready = !m_query.session.empty() || m_query.actor == Actor::Operator;
        if (m_trigrams.empty() && !isFewAlready)
            m_trigrams = SP_TRY(trigramsForShortWords(database, m_words));
        std::string clauses;
        if (!m_query.session.empty())
            clauses = "NOT INDEXED WHERE " + conditions;
        else if (!m_trigrams.empty() && !isFewAlready)
            clauses = fmt::format("NOT INDEXED WHERE id IN ({})", foundByTrigrams(conditions));
        else
            clauses = fmt::format("INDEXED BY {} WHERE {}", orderedIndex(), conditions);
        return select(database, clauses + " ORDER BY at DESC, id DESC");
    }

    Result<std::vector<ActivityEvent>> changedSince(Database &database, std::int64_t revision)
    {
        const std::string conditions = SP_TRY(allConditions());
        return select(database,
                      fmt::format("INDEXED BY events_by_revision WHERE revision > {} AND {} ORDER BY revision, id",
                                  parameter(revision), conditions));
    }

private:
    std::string parameter(SqlValue value)
    {
        m_parameters.push_back(value);
        return fmt::format("?{}", m_parameters.size());
    }

    Result<std::string> allConditions()
    {
        if (m_words.size() > maxWords)
            return fail(ErrorKind::TooLarge, fmt::format("A search can have at most {} words.", maxWords));
        std::string all = "actor != " + parameter(stored(Actor::Internal));
        if (m_query.withHelpers)
            all = "(" + all + " OR operator != '')";
        if (!m_query.operatorName.empty())
            all += " AND operator = " + parameter(m_query.operatorName) + " COLLATE NOCASE";
        if (m_query.actor)
            all += " AND actor = " + parameter(stored(*m_query.actor));
        if (!m_query.host.empty() && m_query.session.empty())
            all += " AND host = " + parameter(m_query.host);
        if (!m_query.session.empty())
            all += fmt::format(" AND id IN ({})", ofSession());
        if (!m_query.withFolded && m_query.actor != Actor::Operator)
            all += " AND NOT is_folded";
        if (!m_query.withFolded && m_query.host.empty())
            all += " AND NOT " + JoinLog::repeatCondition();
        if (m_query.since)
            all += " AND at >= " + parameter(epochMilliseconds(*m_query.since));
        if (m_query.kind)
            all += " AND kind = " + parameter(stored(*m_query.kind));
        if (m_query.source)
            all += " AND source = " + parameter(stored(*m_query.source));
        if (!m_query.tenant.empty())
            all += fmt::format(" AND (host, session_id) IN (SELECT host, session_id FROM sessions WHERE tenant = {0} "
                               "UNION ALL SELECT joins.host, joins.session_id FROM joins JOIN sessions ON "
                               "sessions.host = owner_host AND sessions.session_id = owner_id WHERE tenant = {0})",
                               parameter(m_query.tenant));
        if (m_query.onlyFailed)
            all += fmt::format(" AND {}", journal_rows::failureCondition);
        if (m_query.onlyWithChanges)
            all += fmt::format(" AND EXISTS ({})", changesMeanwhile);
        for (const std::string &word : m_words)
            all += fmt::format(" AND ({})", hasWord(parameter(word)));
        return all;
    }

    /// Both sides are lowered alike: an SQLite that is built with ICU lowers more than ASCII.
    [[nodiscard]] std::string hasWord(const std::string &word) const
    {
        std::string anywhere = fmt::format(
            "instr(lower(summary || ' ' || problem || ' ' || host || '/' || session_name), lower({}))", word);
        // These have no index, so they are searched only for one session.
        if (!m_query.session.empty())
            anywhere +=
                fmt::format(" OR instr(lower(output), lower({0})) OR EXISTS ({1} AND instr(lower(path), lower({0}))) "
                            "OR EXISTS (SELECT 1 FROM programs WHERE command = events.id "
                            "AND instr(lower(programs.summary), lower({0})))",
                            word, changesMeanwhile);
        return anywhere;
    }

    /// Returns the ids of its own events, of its parts', and of the gaps between the first of them and its removal.
    std::string ofSession()
    {
        const std::string host = parameter(m_query.host);
        const std::string session = parameter(m_query.session);
        const std::string own = fmt::format("SELECT id FROM events WHERE host = {0} AND session_id = {1} UNION ALL "
                                            "SELECT id FROM events WHERE host = {0} AND session_name = {1}",
                                            host, session);
        const std::string parts =
            fmt::format("SELECT id FROM events WHERE (host, session_id) IN (SELECT host, session_id FROM joins "
                        "WHERE owner_host = {0} AND {1} IN (owner_id, owner_name)){2}",
                        host, session, m_query.withFolded ? "" : " AND NOT " + JoinLog::repeatCondition());
        const std::string gap = parameter(stored(ActivityKind::Gap));
        return fmt::format(
            "{0} UNION ALL {4} UNION ALL SELECT id FROM events WHERE host = {1} AND session_id = '' AND kind = {2} "
            "AND at + coalesce(duration, 0) >= (SELECT min(+at) FROM events WHERE id IN ({0})) "
            "AND at <= coalesce((SELECT iif(summary = {3}, max(+at), NULL) FROM events WHERE id IN ({0})), at)",
            own, host, gap, parameter(removedSummary), parts);
    }

    /// Returns the ids of the last that were recorded and fit, from the index and from those that it does not have yet.
    std::string foundByTrigrams(const std::string &conditions)
    {
        const std::string trigrams = parameter(m_trigrams);
        return fmt::format("SELECT id FROM events NOT INDEXED WHERE id > (SELECT last_id FROM indexed_events) AND {0} "
                           "UNION ALL SELECT * FROM (SELECT id FROM trigrams CROSS JOIN events NOT INDEXED "
                           "ON id = trigrams.rowid WHERE trigrams MATCH {1} AND {0} "
                           "ORDER BY trigrams.rowid DESC LIMIT {2})",
                           conditions, trigrams, parameter(m_query.limit));
    }

    [[nodiscard]] const char *orderedIndex() const
    {
        if (m_query.actor && (m_query.host.empty() || m_query.actor == Actor::Operator))
            return "events_by_actor";
        return m_query.host.empty() ? "events_by_time" : "events_by_host";
    }

    Result<std::vector<ActivityEvent>> select(Database &database, const std::string &clauses)
    {
        const std::string limit = parameter(m_query.limit);
        std::vector<ActivityEvent> events =
            SP_TRY(journal_rows::select(database, clauses + " LIMIT " + limit, m_parameters));
        // Whoever asks for a part, or for its host, gets it under its own name.
        const auto isElsewhere = [this](const ActivityEvent &event) { return event.host != m_query.host; };
        if (std::ranges::any_of(events, isElsewhere))
            SP_TRY(JoinLog::renameToOwners(database, events));
        return events;
    }

    const ActivityQuery &m_query;
    std::vector<std::string> m_words;
    std::string m_trigrams;
    std::vector<SqlValue> m_parameters; ///< Their text is not copied.
};

} // namespace

Result<std::vector<ActivityEvent>> latest(Database &database, const ActivityQuery &query)
{
    return Selection(query).latest(database);
}

Result<std::vector<ActivityEvent>> changedSince(Database &database, std::int64_t revision, const ActivityQuery &query)
{
    return Selection(query).changedSince(database, revision);
}

Result<void> extendIndex(Database &database)
{
    const std::int64_t indexed = SP_TRY(database.integer("SELECT last_id FROM indexed_events")).value_or(0);
    const std::int64_t newest = SP_TRY(database.integer("SELECT max(id) FROM events")).value_or(0);
    if (newest - indexed < minIndexedAtOnce)
        return {};
    const std::int64_t last = std::min(newest, indexed + maxIndexedAtOnce);
    SP_TRY(
        database.run("INSERT INTO trigrams (rowid, text) SELECT id, text FROM event_texts WHERE id > ?1 AND id <= ?2",
                     {indexed, last}));
    return database.run("UPDATE indexed_events SET last_id = ?1", {last});
}

Result<void> rewriteIndex(Database &database)
{
    return database.run("INSERT INTO trigrams (trigrams) VALUES ('optimize')");
}

} // namespace sandpiper::journal_search
