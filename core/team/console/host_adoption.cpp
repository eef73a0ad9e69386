#include "core/team/console/host_adoption.h"

#include "core/store/journal_rows.h"
#include "core/store/usage_history.h"
#include "core/team/entry_merging.h"

namespace sandpiper::team {
namespace {

Result<void> adoptEntries(Database &database, const std::string &alias, const std::string &host)
{
    const auto isAlsoOurs = [](const char *column) {
        return std::string("EXISTS (SELECT 1 FROM events AS ours WHERE +ours.host = ?2 AND ours.") + column
               + " = events." + column + ")";
    };
    const std::string shared = "WHERE host = ?1 AND (" + isAlsoOurs("key") + " OR " + isAlsoOurs("run_id") + " OR "
                               + isAlsoOurs("origin") + " OR " + isAlsoOurs("log_key") + ")";
    for (ActivityEvent entry : SP_TRY(journal_rows::select(database, shared, {alias, host}))) {
        SP_TRY(database.run("DELETE FROM events WHERE id = ?1", {entry.id}));
        entry.host = host;
        entry.id = 0;
        SP_TRY(storeFetchedEntry(database, std::move(entry)));
    }
    return database.run("UPDATE OR REPLACE events SET host = ?2 WHERE host = ?1", {alias, host});
}

Result<void> mergeSession(Database &database, std::int64_t fetched, std::int64_t ours)
{
    SP_TRY(UsageHistory::storeFetched(database, ours,
                                      SP_TRY(UsageHistory::rowsOf(database, fetched, Timestamp(), Timestamp::max()))));
    std::map<Timestamp, std::uint64_t> sizes;
    SP_TRY(database.run("SELECT at, bytes FROM disk WHERE session = ?1", {fetched}, [&sizes](const SqlRow &row) {
        sizes[row.time(0).value_or(Timestamp())] = row.integer(1).value_or(0);
    }));
    for (const auto &[at, bytes] : sizes)
        SP_TRY(UsageHistory::storeDisk(database, ours, at, bytes));
    SP_TRY(database.run("UPDATE output SET session = ?2 WHERE session = ?1", {fetched, ours}));
    return database.run("DELETE FROM sessions WHERE id = ?1", {fetched});
}

} // namespace

Result<void> adoptRecord(Database &database, const std::string &alias, const std::string &host)
{
    SP_TRY(adoptEntries(database, alias, host));

    std::map<std::int64_t, std::int64_t> twins;
    SP_TRY(database.run("SELECT fetched.id, ours.id FROM sessions AS fetched JOIN sessions AS ours USING (session_id) "
                        "WHERE fetched.host = ?1 AND ours.host = ?2",
                        {alias, host}, [&twins](const SqlRow &row) {
                            twins[row.integer(0).value_or(0)] = row.integer(1).value_or(0);
                        }));
    for (const auto &[fetched, ours] : twins)
        SP_TRY(mergeSession(database, fetched, ours));

    for (const char *statement :
         {"UPDATE sessions SET host = ?2 WHERE host = ?1", "UPDATE OR REPLACE forgotten SET host = ?2 WHERE host = ?1",
          "UPDATE OR REPLACE joins SET host = ?2 WHERE host = ?1",
          "UPDATE joins SET owner_host = ?2 WHERE owner_host = ?1",
          "UPDATE alerts SET host = ?2, text = replace(text, ?1, ?2) WHERE host = ?1"})
        SP_TRY(database.run(statement, {alias, host}));
    SP_TRY(journal_rows::nextRevision(database));
    return {};
}

} // namespace sandpiper::team
