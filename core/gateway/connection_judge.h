#pragma once

#include "core/gateway/network_store.h"
#include "core/model/activity.h"
#include "core/permissions/approval_box.h"
#include "core/policy/allowlist.h"

#include <future>

namespace sandpiper::gateway {

/// Decides a sandbox's connections by its current rules, and asks a person where they say so. Safe to use from any
/// thread.
class ConnectionJudge
{
public:
    static constexpr Milliseconds usualTimeout = 2min;

    /// Programs retry, so a place that a person has just denied is refused for this long without a new question.
    static constexpr Milliseconds denialLifetime = 30s;

    /// This leaves room among the proxy's connections for those that need no answer.
    static constexpr int maxWaiting = 64;

    /// `answered` is called with the entry for Activity once a person's answer has been saved.
    ConnectionJudge(const Settings &settings, SessionInfo session, std::function<void(const ActivityEvent &)> answered,
                    Milliseconds timeout = usualTimeout);

    /// Returns the current rules. If they cannot be read, that is a refusal.
    [[nodiscard]] Result<NetworkRules> rules() const;

    /// Returns the rules under which the connection may go ahead, with one for it if a person has just allowed it. A
    /// refusal is a failure of the kind Denied. `isAbandoned` is asked after any wait for a person.
    [[nodiscard]] Result<NetworkRules> admit(const Destination &destination,
                                             const std::function<bool()> &isAbandoned = {});

    /// Withdraws the questions that the rules now answer.
    void rulesChanged(const NetworkRules &network);

private:
    /// Every connection to one place shares the question about it.
    struct Question
    {
        Destination destination;
        std::stop_source withdrawn;
        std::shared_future<Result<void>> outcome;
    };

    [[nodiscard]] Result<void> awaitAnswer(const Destination &destination, const NetworkRules &network);
    [[nodiscard]] Result<void> ask(const std::string &place, const std::string &project, const Call &call);

    NetworkStore m_store;
    ApprovalBox m_approvals;
    SessionInfo m_session;
    std::function<void(const ActivityEvent &)> m_answered;
    Milliseconds m_timeout;

    std::mutex m_mutex;
    std::map<std::string, Question> m_questions; ///< These two are by the place's entry.
    std::map<std::string, Deadline> m_deniedUntil;
    int m_waiting = 0;
};

/// Returns a refused connection's failure. `why` completes "Refused: ".
[[nodiscard]] Failure refused(const std::string &why, std::string detail = {});

/// Fails if the network is cut, or a rule denies the destination.
[[nodiscard]] Result<void> checkNotDenied(const Destination &destination, const NetworkRules &network);

} // namespace sandpiper::gateway
