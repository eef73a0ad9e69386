#pragma once

#include "core/store/journal.h"

#include <map>

namespace sandpiper {

/// How much of a session's work directory differs from its first checkpoint.
struct ChangeCount
{
    std::int64_t files = 0;
    std::optional<std::int64_t> addedLines; ///< The lines are unset where no copies are kept, or there are too many.
    std::optional<std::int64_t> deletedLines;
    Timestamp at; ///< When the files last changed.

    bool operator==(const ChangeCount &) const = default;
};

/// The figures of a session that take long to find out, as whichever process last did so stored them.
struct SessionFigures
{
    std::optional<std::uint64_t> diskBytes;
    std::optional<Timestamp> diskMeasuredAt;
    std::optional<std::uint64_t> diskHourBefore; ///< The size an hour before that, or else the first that is known.
    std::optional<ChangeCount> changes;
    std::optional<Timestamp> reviewedAt; ///< When a review was last finished, or the work taken.
    std::string takenAs;                 ///< The branch, if it was taken then.

    bool operator==(const SessionFigures &) const = default;
};

class FigureLog
{
public:
    explicit FigureLog(Journal &journal)
        : m_journal(journal)
    {}

    [[nodiscard]] Result<void> noteChanges(const SessionInfo &session, const ChangeCount &count) const;
    [[nodiscard]] Result<void> noteReviewed(const SessionInfo &session, const std::string &takenAs) const;

    [[nodiscard]] Result<SessionFigures> of(const SessionKey &session) const;
    /// Returns the figures that changed after `position`, and moves that on. Start from zero.
    [[nodiscard]] Result<std::map<SessionKey, SessionFigures>> changedAfter(std::int64_t &position) const;

private:
    Journal &m_journal;
};

} // namespace sandpiper
