#pragma once

#include "core/store/database.h"
#include "core/store/journal.h"

namespace sandpiper {

/// The record of which sessions are one sandbox, so that they have one timeline and one usage even when they are gone.
/// The session that stands for the others is their owner, and those are its parts.
class JoinLog
{
public:
    struct Join
    {
        SessionKey part;
        SessionInfo owner;
    };
    struct Ending
    {
        Timestamp at;
        int exitCode = 0;
        bool outOfMemory = false;

        bool operator==(const Ending &) const = default;
    };

    explicit JoinLog(Journal &journal)
        : m_journal(journal)
    {}

    /// Stores the joins, and gives each owner the usage that its parts had.
    [[nodiscard]] Result<void> note(std::span<const Join> joins) const;
    /// Returns how the owner's latest container ended, or nullopt if it is not known to have.
    [[nodiscard]] Result<std::optional<Ending>> lastEnding(const SessionKey &owner) const;

    /// Works like note(), within a transaction.
    [[nodiscard]] static Result<void> noteOne(Database &database, const Join &join);
    /// Returns the SQL condition that an event of the table `events` is a part's, and that another tells the same.
    [[nodiscard]] static std::string repeatCondition();
    /// Gives the events of parts their owners' names.
    [[nodiscard]] static Result<void> renameToOwners(Database &database, std::vector<ActivityEvent> &events);
    [[nodiscard]] static Result<std::vector<SessionKey>> partsOf(Database &database, const SessionKey &owner);

private:
    Journal &m_journal;
};

} // namespace sandpiper
