#pragma once

#include "core/base/call.h"

#include <array>
#include <map>
#include <optional>
#include <vector>

namespace sandpiper {

enum class Permission { Allow, Deny, Ask };
enum class ToolOperation { Read, Write, Edit, Execute, Glob, Grep, List };

inline constexpr std::array allOperations = {ToolOperation::Read,    ToolOperation::Write, ToolOperation::Edit,
                                             ToolOperation::Execute, ToolOperation::Glob,  ToolOperation::Grep,
                                             ToolOperation::List};

/// Returns the name used in a ruleset's file, such as "allow" or "ls".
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

/// The rules for what an agent's tools may do.
struct Ruleset
{
    Permission otherwise = Permission::Ask; ///< Only for an operation that is not here at all.
    std::map<ToolOperation, OperationRules> operations;

    /// Returns the operation's own rules or, if it has none, an empty list with the ruleset's default.
    [[nodiscard]] OperationRules rulesFor(ToolOperation operation) const;
    [[nodiscard]] bool allowsEverything() const;

    bool operator==(const Ruleset &) const = default;
};

/// An interface to a place where a ruleset is stored.
class Rules
{
public:
    virtual ~Rules() = default;

    [[nodiscard]] virtual Result<Ruleset> readRules(const Call &call) = 0;

    /// Saves a ruleset. Fails as Conflict unless the stored one still equals `seen`, which is nullopt for a new
    /// ruleset.
    [[nodiscard]] virtual Result<void> saveRules(const Ruleset &wanted, const std::optional<Ruleset> &seen,
                                                 const Call &call) = 0;
};

} // namespace sandpiper
