#pragma once

#include "core/model/activity.h"
#include "core/permissions/approval_box.h"
#include "core/permissions/rule_judge.h"
#include "core/permissions/stored_ruleset.h"

#include <memory>

namespace sandpiper {

/// Whose calls are decided, and who is to hear of it.
struct GuardContext
{
    SessionInfo session;
    std::function<void(const ActivityEvent &)> record;
};

/// Turns a decision into a yes or a no, asking a person where the rules say so, and puts each on record.
/// Safe to use from any thread.
class Guard
{
public:
    static constexpr Milliseconds defaultApprovalTimeout = 2min;

    struct Request
    {
        ToolOperation operation = ToolOperation::Read;
        std::string target;
        Decision decision;
        std::vector<std::string> alwaysAllows;
        std::string aside; ///< What else whoever is asked should know.
        std::string preview;
        std::string rule; ///< These three are for wider answers; see Grant and Approval.
        std::string workspace;
        std::string prefix;
    };

    /// `waitingChanged` is called when a request has come or gone.
    Guard(StoredRuleset rules, ApprovalBox approvals, Milliseconds approvalTimeout,
          std::function<void()> waitingChanged = {});

    [[nodiscard]] StoredRuleset rules() const { return m_rules; }
    [[nodiscard]] ApprovalBox approvals() const { return m_approvals; }
    [[nodiscard]] Milliseconds approvalTimeout() const { return m_approvalTimeout; }

    /// The rules as they are now. While they cannot be read, that is a refusal.
    [[nodiscard]] Result<std::shared_ptr<const RuleJudge>> judge();

    /// What people have allowed for a session. While that cannot be read, they are asked again.
    [[nodiscard]] std::vector<Grant> grantsFor(const SessionInfo &session) const;

    [[nodiscard]] Result<void> settle(const Request &request, const GuardContext &context, const Call &call) const;

private:
    [[nodiscard]] Result<void> ask(const Request &request, const GuardContext &context, const Call &call) const;

    StoredRuleset m_rules;
    ApprovalBox m_approvals;
    Milliseconds m_approvalTimeout;
    std::function<void()> m_waitingChanged;

    std::mutex m_mutex;
    std::shared_ptr<const RuleJudge> m_judge;
};

/// The guard's denial, whose reason is Refused or NotApproved. `why` completes "Permission denied …".
[[nodiscard]] Failure refusal(ErrorReason reason, const std::string &why);
[[nodiscard]] bool isRefusal(const Error &error);

} // namespace sandpiper
