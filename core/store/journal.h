#pragma once

#include "core/model/activity.h"

#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

namespace sandpiper {

class Database;
class JournalBacklog;

struct ActivityQuery
{
    std::string host;    ///< Empty for every host.
    std::string session; ///< An id, or a name that sessions of that host have had. Empty for all.
    std::string text;    ///< Words that must all appear, in any case.
    std::optional<Actor> actor;
    int limit = 500;
    std::optional<Timestamp> since; ///< Only what began then or later.
    std::optional<ActivityKind> kind;
    std::optional<ActivitySource> source;
    std::string tenant;
    bool onlyFailed = false;
    bool onlyWithChanges = false; ///< Only what ran while files changed.
    bool withFolded = false;      ///< See ActivityEvent::isFolded, and JoinLog::repeatCondition().
    bool withHelpers = false;     ///< Adds the helper commands that the team's recorder and other consoles ran.
    std::string operatorName;
};

/// The record of what happened, shared by every Sandpiper process of this user. Safe to use from any thread.
/// The file is opened on first use, and tried again by each call if that fails. One that turns out to be damaged is
/// set aside, and a new one begun.
class Journal
{
public:
    static constexpr size_t maxSummaryLength = 4096;

    /// How far back a host's own event history is ever read, and so how long Internal entries must be kept.
    static constexpr Milliseconds maxCatchUpTime = 7 * 24h;

    /// Deletions are done in batches of this size, so that nobody waits long for the journal.
    static constexpr int maxDeletedAtOnce = 5000;

    explicit Journal(const std::string &dataFolder);
    ~Journal();

    /// Masks secrets, then stores each report or merges it with an earlier one of the same event. What cannot be
    /// written now is written later if this process lasts, and leaves a gap in any case.
    [[nodiscard]] Result<void> record(std::span<const ActivityEvent> reports);
    [[nodiscard]] Result<void> record(const ActivityEvent &report) { return record({&report, 1}); }

    /// Returns whether events of this process are still waiting to be written.
    [[nodiscard]] bool hasBacklog();

    /// Returns the matching events, newest first. A session's events include the gaps that fell within its life.
    [[nodiscard]] Result<std::vector<ActivityEvent>> search(const ActivityQuery &query);

    /// Returns a number that grows with every change, whichever process makes it.
    [[nodiscard]] Result<std::int64_t> revision();

    /// Returns the events added or changed after `revision`, oldest change first.
    [[nodiscard]] Result<std::vector<ActivityEvent>> changesSince(std::int64_t revision, const ActivityQuery &query);

    [[nodiscard]] Result<std::optional<ActivityEvent>> lastCommand(const SessionKey &session);

    /// Returns whether an agent has done anything there, or the operator has run anything, since the last export.
    [[nodiscard]] Result<bool> hasUnexportedWork(const SessionKey &session);

    /// Deletes one batch of the events before `moment`, oldest first. Call it again for the rest.
    [[nodiscard]] Result<void> deleteBefore(Timestamp moment);

    /// Erases the events of a session and its parts, and keeps the host's own history from bringing them back.
    [[nodiscard]] Result<void> forget(const SessionKey &session);

    [[nodiscard]] Result<void> renameHost(const std::string &from, const std::string &to);

    /// Remembers whose these sessions are and which are no agent's, which is still needed after they are gone.
    [[nodiscard]] Result<void> noteSessions(std::span<const SessionInfo> sessions);
    [[nodiscard]] Result<std::vector<std::string>> tenants();

    /// Records that `watcher` sees the host at this moment. If nobody did until now, that gap is recorded.
    [[nodiscard]] Result<void> noteWatching(const std::string &host, const std::string &watcher, Timestamp at);
    [[nodiscard]] Result<void> noteNotWatching(const std::string &host, const std::string &watcher, Timestamp lastSeen);

    struct Coverage
    {
        std::optional<Timestamp> watchedUntil;
        bool watchedNow = false;
        std::optional<Timestamp> teamWatchedUntil; ///< As far as the team's record has been fetched.

        /// Returns since when nobody has watched the host, or nullopt if someone does. For never, that is the epoch.
        [[nodiscard]] std::optional<Timestamp> unwatchedSince() const;
    };
    [[nodiscard]] Result<Coverage> coverage(const std::string &host);

    /// These are for the classes that keep the journal's other tables. write() commits all of the work or none.
    [[nodiscard]] Result<void> read(const std::function<Result<void>(Database &)> &work);
    [[nodiscard]] Result<void> write(const std::function<Result<void>(Database &)> &work);
    /// Works like write(), but what it has committed also survives a power cut.
    [[nodiscard]] Result<void> writeDurably(const std::function<Result<void>(Database &)> &work);

private:
    template <typename Work>
    auto withDatabase(Work work);
    [[nodiscard]] Result<void> open();
    [[nodiscard]] Result<void> startAfresh();
    [[nodiscard]] Result<void> writeLate(std::span<const ActivityEvent> reports);

    std::string m_file;
    std::mutex m_mutex;
    std::unique_ptr<Database> m_database;
    std::unique_ptr<JournalBacklog> m_backlog;
};

} // namespace sandpiper
