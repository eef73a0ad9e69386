#pragma once

#include "core/store/database.h"
#include "core/store/journal.h"

namespace sandpiper {

/// A file that was found to have changed. It belongs to whatever was running at that moment.
struct FileChange
{
    Timestamp at;
    std::string file;   ///< From the work directory.
    std::string status; ///< "added", "modified" or "deleted".
    // The checkpoints on either side of the change. They are zero where no contents are kept.
    int before = 0;
    int after = 0;
    bool isGuess = false; ///< The file changed once, and this is one of several moments at which that may have been.
};

/// The record of when each session's files changed.
class FileChanges
{
public:
    static constexpr size_t maxAtOnce = 20'000;

    struct Progress
    {
        int checkpoint = 0; ///< The changes up to this one are on record.
        std::optional<Timestamp> comparedAt;
    };

    explicit FileChanges(Journal &journal)
        : m_journal(journal)
    {}

    /// Stores the changes and the progress together, so that a crash neither loses nor repeats any.
    [[nodiscard]] Result<void> record(const SessionInfo &session, std::span<const FileChange> changes,
                                      const Progress &progress) const;
    [[nodiscard]] Result<Progress> progress(const SessionKey &session) const;
    /// Records that nothing has changed from the last comparison until this time.
    [[nodiscard]] Result<void> noteUnchanged(const SessionKey &session, Timestamp until) const;

    /// Returns the files that changed while the event lasted, by path. Several changes to a file are joined.
    [[nodiscard]] Result<std::vector<FileChange>> during(const ActivityEvent &event) const;
    /// Returns the commands and edits that ran in a span of time, oldest first, without the agents and shells that
    /// started them.
    [[nodiscard]] Result<std::vector<ActivityEvent>> workBetween(const SessionKey &session, Timestamp from,
                                                                 Timestamp to) const;

    struct Cause
    {
        ActivityEvent event;
        bool isUncertain = false; ///< Another command may have made the change.
    };
    /// Returns what was running whenever a file changed, oldest first.
    [[nodiscard]] Result<std::vector<Cause>> causesOf(const SessionKey &session, const std::string &file) const;

    /// Fills in ActivityEvent::changedFiles and ActivityEvent::areChangesGuessed.
    [[nodiscard]] static Result<void> countFor(Database &database, std::vector<ActivityEvent> &events);

private:
    Journal &m_journal;
};

} // namespace sandpiper
