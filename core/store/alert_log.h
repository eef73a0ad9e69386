#pragma once

#include "core/model/alert.h"
#include "core/store/journal.h"

namespace sandpiper {

/// The alerts that have been raised, shared by the recorder, the windows and the command line.
class AlertLog
{
public:
    /// An alert that returns within this time of its end is not news, and stays silenced if it was.
    static constexpr Milliseconds quietTime = 10min;
    static constexpr Milliseconds keptFor = 90 * 24h;

    explicit AlertLog(Journal &journal)
        : m_journal(journal)
    {}

    /// Returns the open alerts and those that were resolved at `since` or later, oldest first. One that
    /// the team's recorder raised too is listed once.
    [[nodiscard]] Result<std::vector<Alert>> list(Timestamp since = Timestamp::max()) const;
    /// Works like list(), but returns only those that were raised on this computer.
    [[nodiscard]] Result<std::vector<Alert>> listOwn(Timestamp since = Timestamp::max()) const;
    /// Stores each alert that has no id unless its like is open, and the text and the end of each that has one.
    [[nodiscard]] Result<void> store(std::span<const Alert> alerts) const;
    /// Fails as NotFound unless that alert is open.
    [[nodiscard]] Result<void> setSilenced(std::int64_t id, bool isSilenced) const;
    /// Marks an alert of the team's, for the follower to tell the team's recorder that this user has taken it on.
    [[nodiscard]] Result<void> acknowledge(std::int64_t id) const;

private:
    Journal &m_journal;
};

} // namespace sandpiper
