#pragma once

#include "core/model/hosts/policy.h"

#include <span>

/// The settings of a service's policy, and how people write their values.
namespace sandpiper {

enum class PolicyKind { Count, Cpus, Size, Duration, RuntimeAlias };

struct PolicyField
{
    std::string_view name; ///< As the service calls it.
    std::string_view group;
    std::string_view label;
    PolicyKind kind;
    std::string_view unset; ///< What no value means. Empty if it must have one.
    double minimum;         ///< Anything less would harm the service.
    double maximum;
    std::string_view hint;
    bool perRuntime = false;
};

/// In the order of the form.
[[nodiscard]] std::span<const PolicyField> policyFields();

/// A field, of the whole service or of one runtime.
struct PolicyKey
{
    const PolicyField *field = nullptr;
    std::string runtime;

    /// The field's name may be in any case, with dashes for underscores.
    [[nodiscard]] static Result<PolicyKey> parse(std::string_view text);

    [[nodiscard]] std::string text() const;

    /// "Memory", "Memory (python)".
    [[nodiscard]] std::string label() const;

    /// Reads "2g", "2 GiB", "90s", "no limit" and the like, and refuses what would harm the service.
    [[nodiscard]] Result<PolicyValue> read(std::string_view typed) const;
    [[nodiscard]] Result<void> check(const PolicyValue &value) const;

    /// Exact: read() gives the same value back.
    [[nodiscard]] std::string write(const PolicyValue &value) const;

    /// What applies: a runtime that sets nothing follows the service.
    [[nodiscard]] PolicyValue effectiveIn(const PolicyValues &values) const;
};

/// The keys that a policy has, the service's first.
[[nodiscard]] std::vector<PolicyKey> keysOf(const ServicePolicy &policy);

/// "Memory 1 GiB", "CPUs 2": the ceilings of a new sandbox of this runtime.
[[nodiscard]] std::vector<Fact> ceilingsOf(const PolicyValues &values, const std::string &runtime);

/// The number that applies, if one does.
[[nodiscard]] std::optional<double> policyNumber(const PolicyValues &values, std::string_view name,
                                                 const std::string &runtime = {});

/// Empty if the policy does not say.
[[nodiscard]] std::string defaultRuntimeIn(const PolicyValues &values);

/// Adds a setting as someone wrote it. Errors name it.
[[nodiscard]] Result<void> assignOnce(PolicyValues &values, const std::string &name, const std::string &text);

} // namespace sandpiper
