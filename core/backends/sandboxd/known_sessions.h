#pragma once

#include "core/backends/sandboxd/session_report.h"

#include <map>
#include <mutex>
#include <set>

namespace sandpiper::sandboxd {

/// The sessions that one sandboxd was last seen to have, in a file that all of this user's processes share. The service
/// reports no changes of state and cannot list its stored workspaces: both are known only by comparing with this.
class KnownSessions
{
public:
    static constexpr size_t maxClosed = 1000;

    using Recorder = std::function<void(const std::vector<ActivityEvent> &)>;

    KnownSessions(std::string file, std::string hostName, Recorder record);

    /// Takes the list that was asked for at `asked`, records how it differs, and returns the sessions that are closed.
    /// Sets each running session's `idleAllowed` to the value that was in force when its sandbox was first seen.
    [[nodiscard]] std::vector<SessionReport> update(std::vector<SessionReport> &open,
                                                    std::optional<Milliseconds> idleAllowed, Timestamp asked,
                                                    const Call &call);

    /// Remembers a closed session whose workspace was found by its id, and returns what is known about it.
    [[nodiscard]] SessionReport rememberClosed(const std::string &id, const Call &call);

    /// Forgets a closed session whose workspace is gone.
    void forget(const std::string &id, const Call &call);

    /// Returns whether to look for the session's workspace now: when first seen, soon after it closed, and then less
    /// and less often.
    [[nodiscard]] bool isDueForChecking(const SessionReport &closed);

    [[nodiscard]] bool hasNewSandbox(const std::vector<SessionReport> &open);
    void noteOutage();

    /// Notes that we are closing the session, and have read its events to the end.
    void noteClosing(const std::string &id);

private:
    struct Ledger
    {
        Timestamp changedAt;
        std::map<std::string, SessionReport> sessions;
    };

    /// Applies `change` to the ledger. While the file cannot be used, the ledger is kept in memory only.
    void edit(const std::function<void(Ledger &)> &change, const Call &call);
    [[nodiscard]] bool isCurrent(const std::vector<SessionReport> &open) const;
    [[nodiscard]] std::vector<ActivityEvent> compare(Ledger &ledger, const std::vector<SessionReport> &open,
                                                     std::optional<Milliseconds> idleAllowed);

    std::string m_file;
    std::string m_hostName;
    Recorder m_record;

    std::mutex m_mutex;
    Ledger m_ledger;
    Deadline m_readAt;
    std::map<std::string, Timestamp> m_nextChecks;
    std::set<std::string> m_closing;
    bool m_hasListed = false;
    bool m_sawOutage = false;
    bool m_hasComplained = false;
};

} // namespace sandpiper::sandboxd
