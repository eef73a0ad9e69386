#pragma once

#include "core/model/activity.h"
#include "core/permissions/approval_box.h"
#include "core/permissions/rule_judge.h"
#include "core/permissions/stored_ruleset.h"

#include <memory>

namespace sandpiper {

/// Says whose calls the guard decides, and where it reports its decisions.
struct GuardContext
{
    SessionInfo session;
    std::function<void(const ActivityEvent &)> record;
};

/// Turns a decision into a yes or a no, asking a person where the rules say so, and records each outcome. Safe to use
/// from any thread.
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
        std::string aside; ///< Extra information for the person who is asked.
        std::string preview;
        std::string rule; ///< This and the next two fields support lasting answers; see Grant and Approval.
        std::string workspace;
        std::string prefix;
    };

    /// `waitingChanged` is called when a request has come or gone.
    Guard(StoredRuleset rules, ApprovalBox approvals, Milliseconds approvalTimeout,
          std::function<void()> waitingChanged = {});

    [[nodiscard]] StoredRuleset rules() const { return m_rules; }
    [[nodiscard]] ApprovalBox approvals() const { return m_approvals; }
    [[nodiscard]] Milliseconds approvalTimeout() const { return m_approvalTimeout; }

    /// Returns a judge for the current rules. If they cannot be read, the failure counts as a refusal.
    [[nodiscard]] Result<std::shared_ptr<const RuleJudge>> judge();

    /// Returns the session's grants. While they cannot be read there are none, so people are asked again.
    [[nodiscard]] std::vector<Grant> grantsFor(const SessionInfo &session) const;

    [[nodiscard]] Result<void> settle(const Request &request, const GuardContext &context, const Call &call) const;

private:
    [[nodiscard]] Result<void> ask(const Request &request, const GuardContext &context, ActivityEvent &entry,
                                   const Call &call) const;

    StoredRuleset m_rules;
    ApprovalBox m_approvals;
    Milliseconds m_approvalTimeout;
    std::function<void()> m_waitingChanged;

    std::mutex m_mutex;
    std::shared_ptr<const RuleJudge> m_judge;
};

/// Returns the guard's denial, whose reason is Refused or NotApproved. `why` completes "Permission denied …".
[[nodiscard]] Failure refusal(ErrorReason reason, const std::string &why);
[[nodiscard]] bool isRefusal(const Error &error);

} // namespace sandpiper
