#pragma once

#include "core/team/protocol.h"

namespace sandpiper::team {

/// How following the team's recorder is going, in whichever process does it.
struct LinkStatus
{
    enum State { Idle, CatchingUp, Live, Lost };

    State state = Idle;
    std::string url;
    std::string operatorName;
    std::string problem;                      ///< Why it is lost.
    std::optional<Timestamp> triedAt;         ///< When it was last found to be.
    std::optional<Timestamp> currentAt;       ///< When everything had last been fetched.
    std::map<std::string, std::string> hosts; ///< Our name for each of the recorder's.
    std::int64_t unreported = 0;

    bool operator==(const LinkStatus &) const = default;
};

/// Returns our name for a host of the recorder's that is none of ours. No saved host can have it.
[[nodiscard]] inline std::string aliasOf(const std::string &remote)
{
    return remote + "@team";
}

/// The team's record, as it is kept in this user's journal among their own.
class FetchedRecord
{
public:
    explicit FetchedRecord(Journal &journal)
        : m_journal(journal)
    {}

    [[nodiscard]] Result<std::string> cursor() const;
    /// Returns all but the address and the count of what is unreported.
    [[nodiscard]] Result<LinkStatus> status() const;

    [[nodiscard]] Result<void> noteWelcome(const Welcome &welcome) const;
    /// Stores the news together with its cursor, so that nothing is missed however this process ends.
    [[nodiscard]] Result<void> store(const News &news) const;
    /// Notes that the connection has ended. `problem` is empty if it was ended on purpose.
    [[nodiscard]] Result<void> noteProblem(const std::string &problem) const;

    /// Forgets what only holds for the recorder that was followed: the cursor, its hosts and its open alerts.
    [[nodiscard]] Result<void> forgetRecorder() const;

private:
    Journal &m_journal;
};

} // namespace sandpiper::team
