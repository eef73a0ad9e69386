#pragma once

#include "core/team/console/conversation.h"

#include <thread>

namespace sandpiper::team {

/// Returns nullopt if the user follows no team's recorder. Settings that cannot be read are a lost link.
[[nodiscard]] std::optional<LinkStatus> linkStatus(Fleet &fleet);

/// Follows the team's recorder for as long as it lives, whenever the user has one, and connects again after a loss.
class Follower
{
public:
    /// The personal recorder leaves the following to a window while one is open.
    enum class Role { Window, Recorder };

    /// These are called on the follower's thread.
    struct Hooks
    {
        Dialer dial = dialWithCurl;
        std::function<void(const News &)> stored;
        std::function<void(const std::optional<LinkStatus> &)> statusChanged;
    };

    Follower(Fleet &fleet, Role role, Hooks hooks);

    /// Looks at the settings now, and tries again even after a refusal.
    void reconnect();

private:
    void run(const std::stop_token &stop);
    [[nodiscard]] std::optional<Membership> membershipToFollow() const;
    [[nodiscard]] Result<void> follow(const Membership &membership, const Call &call);
    void tellStatus();
    void thinUsage();

    Fleet &m_fleet;
    Role m_role;
    Hooks m_hooks;
    InterruptibleSleep m_sleep;
    std::atomic<bool> m_isHurried = false;

    // These belong to the follower's own thread.
    std::string m_token; ///< Fetching it may ask the user for a passphrase.
    std::optional<LinkStatus> m_status;
    Deadline m_nextThinning;

    std::jthread m_thread;
};

/// Reports and fetches until both sides are up to date, or waits for the process that is following to get there. It
/// does nothing for a user who follows no team.
[[nodiscard]] Result<void> synchronise(Fleet &fleet, const Call &call);

/// Reports what the user has done since then, unless another process is following or the recorder has just been found
/// out of reach. Whatever stays behind goes with the next connection.
void reportUnlessFollowed(Fleet &fleet, Timestamp since, const Call &call);

} // namespace sandpiper::team
