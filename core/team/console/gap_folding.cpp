#include "core/team/console/gap_folding.h"

#include "core/store/journal_rows.h"

#include <algorithm>

namespace sandpiper::team {
namespace {

struct Gap
{
    Timestamp from;
    Timestamp until;
    bool isTeams = false;
    const ActivityEvent *entry = nullptr; ///< Null for the time since one side last watched, which has none yet.

    /// Of two gaps that overlap, the shorter says better when nobody watched.
    [[nodiscard]] bool yieldsTo(const Gap &other) const
    {
        const auto rank = [](const Gap &gap) { return std::pair(gap.until - gap.from, gap.isTeams); };
        const bool overlaps = other.from < until && from < other.until;
        return other.isTeams == isTeams || !overlaps || (other.entry && rank(other) < rank(*this));
    }
};

Result<void> fold(Database &database, ActivityEvent entry)
{
    entry.isFolded = true;
    return journal_rows::store(database, entry);
}

/// Each side notices a service's restart for itself.
bool isRepeatedRestart(const ActivityEvent &entry, const std::vector<ActivityEvent> &all)
{
    return entry.summary == restartedSummary && !entry.origin.empty()
           && std::ranges::any_of(all, [&entry](const ActivityEvent &ours) {
                  return ours.summary == restartedSummary && ours.origin.empty()
                         && std::chrono::abs(ours.at - entry.at) < 1min;
              });
}

} // namespace

Result<void> foldCoveredGaps(Database &database, const std::string &host, Timestamp teamWatchedUntil)
{
    const std::vector<ActivityEvent> entries = SP_TRY(journal_rows::select(
        database, "INDEXED BY events_by_session WHERE host = ?1 AND session_id = '' AND key IS NULL AND actor = ?2",
        {host, journal_rows::stored(Actor::Host)}));
    const Timestamp watchedUntil = fromEpochMilliseconds(
        SP_TRY(database.integer("SELECT max(seen_at) FROM watchers WHERE host = ?1", {host})).value_or(0));

    std::vector<Gap> gaps = {{watchedUntil, Timestamp::max(), false}, {teamWatchedUntil, Timestamp::max(), true}};
    for (const ActivityEvent &entry : entries) {
        // The first gap has no beginning, and only the team's have an origin.
        if (entry.kind == ActivityKind::Gap)
            gaps.push_back({entry.duration ? entry.at : Timestamp(), entry.end(), !entry.origin.empty(), &entry});
        else if (!entry.isFolded && isRepeatedRestart(entry, entries))
            SP_TRY(fold(database, entry));
    }
    for (const Gap &gap : gaps) {
        if (gap.entry && !gap.entry->isFolded
            && std::ranges::all_of(gaps, [&gap](const Gap &other) { return gap.yieldsTo(other); }))
            SP_TRY(fold(database, *gap.entry));
    }
    return {};
}

} // namespace sandpiper::team
