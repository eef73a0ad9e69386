#pragma once

#include "core/team/protocol.h"
#include "core/team/recorder/roster.h"

namespace sandpiper::team {

/// A place in the order of the changes to a journal's entries. One change may touch several.
struct EntryPosition
{
    std::int64_t revision = 0;
    std::int64_t id = 0;

    auto operator<=>(const EntryPosition &) const = default;
};

/// How far a follower has got with each part of the record.
struct Cursor
{
    std::string run;
    std::string scope; ///< Stands for the hosts that its token was for.
    EntryPosition entries;
    std::int64_t sessions = 0;
    Timestamp usage;
    Timestamp outputAt;
    std::int64_t outputId = 0;
    Timestamp alerts;

    [[nodiscard]] std::string text() const;
    /// Returns the start of the record for a text that is no cursor.
    [[nodiscard]] static Cursor parse(const std::string &text);
};

struct EncodedEntry
{
    EntryPosition position;
    std::string host; ///< Empty if the entry is for nobody.
    std::string json;
};

/// Where a pass through the sessions' usage has got to.
struct UsageSweep
{
    Timestamp after;
    Timestamp until;
    std::vector<std::pair<std::int64_t, SessionKey>> sessions; ///< Those that are left, the next one last.
    Timestamp nextAfter;                                       ///< How much of the next has been read.
};

/// A journal as a team's recorder reads it for its followers, and writes their reports to it. Each has a connection of
/// its own to the database, so that no reader waits for another.
class ServedRecord
{
public:
    static constexpr int entriesPerPage = 1000;

    explicit ServedRecord(const std::string &dataFolder)
        : m_journal(dataFolder)
    {}

    [[nodiscard]] Journal &journal() { return m_journal; }

    /// Notes that a run of the recorder begins, and returns its id.
    [[nodiscard]] Result<std::string> beginRun();
    /// Returns where a follower goes on in this run. A power cut or a restored backup may have undone changes that it
    /// has seen, and their revisions are then used again.
    [[nodiscard]] Result<Cursor> resume(Cursor cursor, const std::string &run, const Operator &reader);

    [[nodiscard]] Result<std::vector<EncodedEntry>> entriesAfter(EntryPosition position);

    // These three add a page to `news`, move on, and return whether there may be more.
    [[nodiscard]] Result<bool> addSessions(News &news, Cursor &cursor, const Operator &reader);
    [[nodiscard]] Result<bool> addOutput(News &news, Cursor &cursor, const Operator &reader);
    [[nodiscard]] Result<bool> addUsage(News &news, UsageSweep &sweep);

    [[nodiscard]] Result<UsageSweep> beginSweep(Timestamp after, const Operator &reader);

    [[nodiscard]] Result<Stored> store(Report report, const Operator &reporter);

private:
    Journal m_journal;
};

} // namespace sandpiper::team
