#pragma once

#include "core/policy/policy_fields.h"

/// What a change of policy would do, and what came of it.
namespace sandpiper {

struct PolicyChange
{
    PolicyKey key;
    PolicyValue before;
    PolicyValue after;

    /// "Memory: 1 GiB → 2 GiB".
    [[nodiscard]] std::string text() const;
};

[[nodiscard]] std::string describeChanges(const std::vector<PolicyChange> &changes);

/// The keys of `wanted` that `policy` has with another value.
[[nodiscard]] std::vector<PolicyChange> changesTo(const ServicePolicy &policy, const PolicyValues &wanted);

struct PolicyReview
{
    std::vector<PolicyChange> changes;
    std::vector<std::string> refusals; ///< While there is one, nothing may be sent.
    std::vector<std::string> losses;   ///< What would be deleted or closed.
    std::vector<std::string> warnings;
    std::vector<std::string> effects; ///< Who is affected, and when.
};

/// `sessions` are those of the service.
[[nodiscard]] PolicyReview reviewPolicy(const ServicePolicy &policy, const PolicyValues &wanted,
                                        const std::vector<SessionInfo> &sessions);

/// A sentence for each setting that, read back, is not what the changes should have made it.
[[nodiscard]] std::vector<std::string> shortfallsOf(const ServicePolicy &before, const PolicyValues &wanted,
                                                    const ServicePolicy &after);

/// `values`, with each runtime that differs only in case from just one of the policy's spelt as that is.
[[nodiscard]] PolicyValues withItsAliases(const ServicePolicy &policy, const PolicyValues &values);

/// `values`, with `changes` laid over them.
[[nodiscard]] PolicyValues overlaid(PolicyValues values, const PolicyValues &changes);

} // namespace sandpiper
