#pragma once

#include "core/base/result.h"

#include <map>
#include <optional>
#include <vector>

namespace sandpiper {

enum class Permission { Allow, Deny, Ask };
enum class ToolOperation { Read, Write, Edit, Execute, Glob, Grep, List };

/// As in a ruleset's file: "allow", "ls".
[[nodiscard]] std::string_view nameOf(Permission permission);
[[nodiscard]] std::string_view nameOf(ToolOperation operation);
[[nodiscard]] Result<Permission> permissionNamed(std::string_view name);
[[nodiscard]] Result<ToolOperation> operationNamed(std::string_view name);

struct PermissionRule
{
    std::string pattern;
    Permission action = Permission::Deny;
    std::string description;

    bool operator==(const PermissionRule &) const = default;
};

struct OperationRules
{
    Permission otherwise = Permission::Allow;
    std::vector<PermissionRule> rules; ///< The first that matches decides.

    bool operator==(const OperationRules &) const = default;
};

struct Decision
{
    Permission action = Permission::Deny;
    std::string reason; ///< Which rule or default decided. It quotes the ruleset.
};

/// What an agent's tools may do.
struct Ruleset
{
    Permission otherwise = Permission::Ask; ///< Only for an operation that is not here at all.
    std::map<ToolOperation, OperationRules> operations;

    /// `target` is a path or a command line, taken as it is.
    [[nodiscard]] Decision decide(ToolOperation operation, std::string_view target) const;

    /// A sentence for each rule that can never decide: it is invalid, or an earlier one matches all that it does.
    [[nodiscard]] std::vector<std::string> warnings(ToolOperation operation) const;

    bool operator==(const Ruleset &) const = default;
};

} // namespace sandpiper
