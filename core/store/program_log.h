#pragma once

#include "core/store/database.h"
#include "core/store/journal.h"

namespace sandpiper {

/// A program that a command started. Reports with the same command and serial describe the same program.
struct ProgramReport
{
    std::string commandKey;
    std::int64_t serial = 0;
    std::int64_t parentSerial = 0; ///< Zero if the command itself started it.
    Timestamp at;
    std::string commandLine;
    std::string folder;
    Phase phase = Phase::Running;
    std::string problem;
    std::optional<int> exitCode;
    std::optional<Milliseconds> duration;
    std::int64_t below = 0; ///< How many programs descend from it.
};

/// The programs that commands started. There can be millions, so they are kept apart from the journal's events, and are
/// read only on request. They are returned as events of the kind Process.
class ProgramLog
{
public:
    explicit ProgramLog(Journal &journal)
        : m_journal(journal)
    {}

    /// Masks and stores all of these or none. A parent must come before its children. A program whose command is not
    /// on record has been forgotten with it, and is dropped.
    [[nodiscard]] Result<void> record(const std::string &host, std::span<const ActivityEvent> commands,
                                      std::span<const ProgramReport> programs) const;

    /// Returns the first programs that a command or a program started itself, oldest first.
    [[nodiscard]] Result<std::vector<ActivityEvent>> childrenOf(std::int64_t parent, int limit) const;
    /// Returns the latest matching programs whose ids are above `after`, newest first.
    [[nodiscard]] Result<std::vector<ActivityEvent>> search(const ActivityQuery &query, std::int64_t after = 0) const;
    /// Returns the programs of a session that this source last reported as running.
    [[nodiscard]] Result<std::vector<ProgramReport>> running(const SessionKey &session, ActivitySource source) const;

    /// Deletes the programs of the commands whose ids `selection` selects. It needs a transaction around it.
    [[nodiscard]] static Result<void> deleteOf(Database &database, const std::string &selection,
                                               const std::vector<SqlValue> &parameters);

    /// What a program takes on disk besides its text.
    static constexpr int bytesPerRow = 100;

private:
    Journal &m_journal;
};

} // namespace sandpiper
