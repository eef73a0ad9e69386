#include "core/gate/host_permissions.h"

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

Result<void> HostPermissions::answer(const std::string &id, const ApprovalReply &reply, const Call &call) const
{
    // The guard that receives the answer records it, so this does not use HostHandle::change().
    SP_TRY(m_host->checkWritable());
    Approvals *approvals = SP_TRY(m_approvals);
    return approvals ? approvals->answer(id, reply, call) : noLongerWaiting();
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
