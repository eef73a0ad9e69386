#pragma once

#include "core/gate/host_handle.h"

namespace sandpiper {

struct PolicyOutcome
{
    ServicePolicy policy;                ///< As read back.
    std::vector<std::string> shortfalls; ///< The changes that did not take effect.
};

/// A service's policy behind the gate; see HostHandle.
class HostPolicy
{
public:
    /// Use HostHandle::policy().
    HostPolicy(std::shared_ptr<HostHandle> host, Result<Policies *> policies, PolicyHistory history);

    [[nodiscard]] Result<ServicePolicy> read(const Call &call) const;

    /// Sends what `wanted` changes in `seen`, reads back, and keeps a revision. If the policy is no longer as it was
    /// seen, it sends nothing and fails as Conflict.
    [[nodiscard]] Result<PolicyOutcome> apply(const ServicePolicy &seen, const PolicyValues &wanted,
                                              const Call &call) const;

    [[nodiscard]] Result<std::vector<PolicyRevision>> revisions() const { return m_history.revisions(); }

    /// Reads the policy, and returns how it differs from the intended one. A difference is recorded, once.
    [[nodiscard]] Result<PolicyDrift> drift(const Call &call) const;
    /// Works like drift(), from what was read a few seconds ago. That may be from before a change, so nothing is
    /// recorded.
    [[nodiscard]] Result<PolicyDrift> recentDrift(const Call &call) const;
    /// Makes the present policy the intended one. Fails as Conflict unless its drift is still `seen`.
    [[nodiscard]] Result<void> accept(const std::string &seen, const Call &call) const;

private:
    [[nodiscard]] Result<Policies *> policies() const;
    [[nodiscard]] Result<ServicePolicy> readAfter(const PolicyValues &sent, const Call &call) const;
    [[nodiscard]] Result<PolicyDrift> driftOf(const ServicePolicy &policy, Timestamp askedAt, const Call &call) const;

    std::shared_ptr<HostHandle> m_host;
    Result<Policies *> m_policies;
    PolicyHistory m_history;
};

} // namespace sandpiper
