#pragma once

#include "core/store/journal.h"

namespace sandpiper {

/// Keeps the journal's bulky parts within a budget: programs, output, changed files, usage, and the commands and
/// prompts that were observed or read from transcripts. What hosts, gateways and the operator reported is never
/// thinned.
class JournalThinning
{
public:
    explicit JournalThinning(Journal &journal)
        : m_journal(journal)
    {}

    /// Returns about how much disk those parts take.
    [[nodiscard]] Result<std::uint64_t> bytesUsed() const;
    /// Deletes from the sessions that take the most, so that no agent can push out another's record. Each loss is
    /// marked as a gap.
    [[nodiscard]] Result<void> fitInto(std::uint64_t budget, const Call &call) const;
    /// Deletes the usage, output, changed files and alerts from before `moment`.
    [[nodiscard]] Result<void> deleteBefore(Timestamp moment) const;

private:
    Journal &m_journal;
};

} // namespace sandpiper
