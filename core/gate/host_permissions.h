#pragma once

#include "core/gate/host_handle.h"
#include "core/permissions/ruleset.h"

namespace sandpiper {

/// The rules, approvals and grants that a host keeps itself, behind the gate; see HostHandle.
class HostPermissions
{
public:
    /// Use HostHandle::permissions().
    HostPermissions(std::shared_ptr<HostHandle> host, Result<Rules *> rules, Result<Approvals *> approvals);

    [[nodiscard]] Result<Ruleset> readRules(const Call &call) const;
    [[nodiscard]] Result<void> saveRules(const Ruleset &wanted, const std::optional<Ruleset> &seen,
                                         const Call &call) const;

    /// Returns the calls that wait for approval. The list is empty if the host has no approvals.
    [[nodiscard]] Result<std::vector<Approval>> waiting(const Call &call) const;
    [[nodiscard]] Result<void> answer(const Approval &approval, const ApprovalReply &reply, const Call &call) const;

    [[nodiscard]] Result<std::vector<Grant>> grants(const Call &call) const;
    [[nodiscard]] Result<void> revoke(const std::string &id, std::string summary, const Call &call) const;

private:
    [[nodiscard]] Result<Rules *> rules() const;

    std::shared_ptr<HostHandle> m_host;
    Result<Rules *> m_rules;
    Result<Approvals *> m_approvals;
};

} // namespace sandpiper
