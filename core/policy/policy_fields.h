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
    std::string_view unset; ///< What an unset value means. Empty if a value is required.
    double minimum;         ///< Anything less would harm the service.
    double maximum;
    std::string_view hint;
    bool perRuntime = false;
};

/// Returns the fields in the order in which the form shows them.
[[nodiscard]] std::span<const PolicyField> policyFields();

/// A field, of the whole service or of one runtime.
struct PolicyKey
{
    const PolicyField *field = nullptr;
    std::string runtime;

    /// Parses a key. The field's name may be in any case, with dashes for underscores.
    [[nodiscard]] static Result<PolicyKey> parse(std::string_view text);

    [[nodiscard]] std::string text() const;

    /// Returns a label such as "Memory" or "Memory (python)".
    [[nodiscard]] std::string label() const;

    /// Reads "2g", "2 GiB", "90s", "no limit" and the like, and refuses what would harm the service.
    [[nodiscard]] Result<PolicyValue> read(std::string_view typed) const;
    [[nodiscard]] Result<void> check(const PolicyValue &value) const;

    /// Formats a value exactly, so that read() returns the same value.
    [[nodiscard]] std::string write(const PolicyValue &value) const;

    /// Returns the value that applies. A runtime that sets none inherits the service's.
    [[nodiscard]] PolicyValue effectiveIn(const PolicyValues &values) const;
};

/// Returns the keys that a policy has, the service's first.
[[nodiscard]] std::vector<PolicyKey> keysOf(const ServicePolicy &policy);

/// Returns the limits of a new sandbox of this runtime, such as "Memory 1 GiB" and "CPUs 2".
[[nodiscard]] std::vector<Fact> policyLimitsOf(const PolicyValues &values, const std::string &runtime);

/// Returns the number that applies, if one does.
[[nodiscard]] std::optional<double> policyNumber(const PolicyValues &values, std::string_view name,
                                                 const std::string &runtime = {});

/// Returns the default runtime, or an empty string if the policy names none.
[[nodiscard]] std::string defaultRuntimeIn(const PolicyValues &values);

/// Adds a setting as someone wrote it. Errors name the setting.
[[nodiscard]] Result<void> assignOnce(PolicyValues &values, const std::string &name, const std::string &text);

} // namespace sandpiper
