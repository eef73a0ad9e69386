#pragma once

#include "core/policy/policy_fields.h"

/// Works out what a change of policy would do, and checks its result.
namespace sandpiper {

struct PolicyChange
{
    PolicyKey key;
    PolicyValue before;
    PolicyValue after;

    /// Returns text such as "Memory: 1 GiB → 2 GiB".
    [[nodiscard]] std::string text() const;
};

[[nodiscard]] std::string describeChanges(const std::vector<PolicyChange> &changes);

/// Returns a change for each key of `wanted` that has a different value in `policy`.
[[nodiscard]] std::vector<PolicyChange> changesTo(const ServicePolicy &policy, const PolicyValues &wanted);

struct PolicyReview
{
    std::vector<PolicyChange> changes;
    std::vector<std::string> refusals; ///< While there is one, nothing may be sent.
    std::vector<std::string> losses;   ///< What would be deleted or closed.
    std::vector<std::string> warnings;
    std::vector<std::string> effects; ///< Who is affected, and when.
};

/// Works out the effects of applying `wanted`. `sessions` are the service's sessions.
[[nodiscard]] PolicyReview reviewPolicy(const ServicePolicy &policy, const PolicyValues &wanted,
                                        const std::vector<SessionInfo> &sessions);

/// Returns a sentence for each setting that, read back, is not what the changes should have made it.
[[nodiscard]] std::vector<std::string> shortfallsOf(const ServicePolicy &before, const PolicyValues &wanted,
                                                    const ServicePolicy &after);

/// Returns `values` with each runtime's alias spelt as in the policy, if exactly one alias there differs only in case.
[[nodiscard]] PolicyValues withItsAliases(const ServicePolicy &policy, const PolicyValues &values);

/// Returns `values` with `changes` applied.
[[nodiscard]] PolicyValues overlaid(PolicyValues values, const PolicyValues &changes);

} // namespace sandpiper
