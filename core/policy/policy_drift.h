#pragma once

#include "core/policy/policy_review.h"

namespace sandpiper {

/// How a service's policy differs from the one that was intended.
struct PolicyDrift
{
    std::vector<PolicyChange> changes; ///< From the intended value to the present one.
    std::vector<std::string> fixed;    ///< Differences in what is set when the service starts, in words.

    [[nodiscard]] static PolicyDrift between(const PolicyValues &intended,
                                             const std::map<std::string, std::string> &intendedFixed,
                                             const ServicePolicy &policy);

    [[nodiscard]] bool isEmpty() const { return changes.empty() && fixed.empty(); }
    [[nodiscard]] std::string text() const;
    /// Returns the values that would put the changes right.
    [[nodiscard]] PolicyValues undoing() const;
};

/// One setting of several services, side by side.
struct ComparedSetting
{
    std::string key; ///< Empty for what is set when a service starts.
    std::string label;
    std::vector<std::string> values; ///< One for each service, and empty where it has no such setting.

    [[nodiscard]] bool differs() const;
};

[[nodiscard]] std::vector<ComparedSetting> comparePolicies(const std::vector<ServicePolicy> &policies);
/// Returns the lines of one preview for several services, given by name. What holds for several is said once.
[[nodiscard]] std::vector<std::string> previewOf(const std::vector<std::pair<std::string, PolicyReview>> &reviews);

} // namespace sandpiper
