#include "core/gate/host_permissions.h"

#include "core/base/text.h"

namespace sandpiper {

HostPermissions::HostPermissions(std::shared_ptr<HostHandle> host, Result<Rules *> rules, Result<Approvals *> approvals)
    : m_host(std::move(host))
    , m_rules(std::move(rules))
    , m_approvals(std::move(approvals))
{}

Result<Rules *> HostPermissions::rules() const
{
    if (Rules *found = SP_TRY(m_rules))
        return found;
    return fail(ErrorKind::Unsupported, m_host->name() + " has no rules of its own.", {},
                "Only a service run by “sandpiperctl serve” has rules.");
}

Result<Ruleset> HostPermissions::readRules(const Call &call) const
{
    return SP_TRY(rules())->readRules(call);
}

Result<void> HostPermissions::saveRules(const Ruleset &wanted, const std::optional<Ruleset> &seen,
                                        const Call &call) const
{
    Rules *backend = SP_TRY(rules());
    return m_host->change("Change the rules", [&] { return backend->saveRules(wanted, seen, call); });
}

Result<std::vector<Approval>> HostPermissions::waiting(const Call &call) const
{
    Approvals *approvals = SP_TRY(m_approvals);
    return approvals ? approvals->waiting(call) : std::vector<Approval>();
}

Result<void> HostPermissions::answer(const Approval &approval, const ApprovalReply &reply, const Call &call) const
{
    SP_TRY(m_host->checkWritable());
    Approvals *approvals = SP_TRY(m_approvals);
    ActivityEvent answered = activityOf(
        {.host = m_host->name(), .id = approval.session, .name = approval.session}, ActivityKind::Action,
        Actor::Operator, describe(reply, approval.workspace) + ": " + approval.operation + " " + approval.target);
    SP_TRY(approvals ? approvals->answer(approval.id, reply, call) : noLongerWaiting());
    // The service reports the answer too, but not whose it was. Recording a failed one could claim a colleague's.
    answered.runId = likenessOfAnswerIn(approval.session) + "/" + randomHex(16);
    m_host->record(answered);
    return {};
}

Result<std::vector<Grant>> HostPermissions::grants(const Call &call) const
{
    Approvals *approvals = SP_TRY(m_approvals);
    return approvals ? approvals->grants(call) : std::vector<Grant>();
}

Result<void> HostPermissions::revoke(const std::string &id, std::string summary, const Call &call) const
{
    Approvals *approvals = SP_TRY(m_approvals);
    return m_host->change(std::move(summary), [&] { return approvals ? approvals->revoke(id, call) : noSuchGrant(); });
}

} // namespace sandpiper
