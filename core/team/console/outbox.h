#pragma once

#include "core/team/protocol.h"

#include <set>

namespace sandpiper::team {

/// What this user has done on the team's hosts, and the recorder has not stored yet. It is a view of the journal, so it
/// outlasts every process and outage.
class Outbox
{
public:
    struct Batch
    {
        Report report;
        std::string host;
        std::int64_t revision = 0; ///< That of its last entry.

        [[nodiscard]] bool isEmpty() const { return report.entries.empty() && report.acknowledged.empty(); }
    };

    Outbox(Journal &journal, Timestamp joinedAt)
        : m_journal(journal)
        , m_joinedAt(joinedAt)
    {}

    [[nodiscard]] Result<std::int64_t> size() const;
    [[nodiscard]] Result<Batch> next() const;
    [[nodiscard]] Result<void> markStored(const Batch &batch) const;

    /// Returns the hosts on which the user has done anything since then, whether or not they are the team's.
    [[nodiscard]] Result<std::set<std::string>> hostsUsedSince(Timestamp since) const;

private:
    Journal &m_journal;
    Timestamp m_joinedAt;
};

} // namespace sandpiper::team
