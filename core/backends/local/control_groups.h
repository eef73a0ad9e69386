#pragma once

#include "core/base/result.h"
#include "core/base/system/environment.h"
#include "core/model/sessions/profile.h"

namespace sandpiper::local {

/// The limits that the kernel enforces on a built-in sandbox.
struct EnforcedLimits
{
    ResourceLimits limits;
    bool includesSwap = false;
};

/// How a sandbox gets into its control groups.
struct CgroupPlacement
{
    std::vector<std::string> folders; ///< Made for it, and to be removed once it has ended.
    std::vector<std::string> words;   ///< To put between `sandpiper-init --detach` and bubblewrap.
};

/// Limits processes by whatever this account has: a scope from its systemd, or else control groups that it may write.
class ControlGroups
{
public:
    explicit ControlGroups(const Environment &environment);

    /// Names the profile's limits that cannot be enforced, such as "memory".
    [[nodiscard]] std::vector<std::string> unenforceable(const Profile &profile) const;

    [[nodiscard]] Result<CgroupPlacement> prepare(const std::string &sandboxId, const Profile &profile) const;

    /// Asks the kernel which limits apply to a running sandbox.
    [[nodiscard]] static EnforcedLimits heldFor(int process, const std::string &sandboxId, const Profile &profile);

    static void remove(const std::vector<std::string> &folders);

private:
    [[nodiscard]] CgroupPlacement scopeFor(const std::string &name, const Profile &profile) const;

    std::vector<std::string> m_systemdRun;        ///< Empty if this account has no systemd that can limit.
    std::map<std::string, std::string> m_parents; ///< By controller: where its groups are made.
};

} // namespace sandpiper::local
