#include "core/permissions/ruleset.h"

#include "core/base/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace sandpiper {
namespace {

constexpr auto permissionNames = std::to_array<std::string_view>({"allow", "deny", "ask"});
constexpr auto operationNames =
    std::to_array<std::string_view>({"read", "write", "edit", "execute", "glob", "grep", "ls"});

template <typename Enum>
Result<Enum> valueNamed(std::string_view name, const auto &names)
{
    const auto place = static_cast<size_t>(std::ranges::find(names, lowercase(trimmed(name))) - names.begin());
    if (place == names.size())
        return fail(ErrorKind::Invalid, fmt::format("“{}” is not one of {}.", printable(name), fmt::join(names, ", ")));
    return static_cast<Enum>(place);
}

} // namespace

std::string_view nameOf(Permission permission)
{
    return permissionNames.at(static_cast<size_t>(permission));
}

std::string_view nameOf(ToolOperation operation)
{
    return operationNames.at(static_cast<size_t>(operation));
}

Result<Permission> permissionNamed(std::string_view name)
{
    return valueNamed<Permission>(name, permissionNames);
}

Result<ToolOperation> operationNamed(std::string_view name)
{
    return valueNamed<ToolOperation>(name, operationNames);
}

OperationRules Ruleset::rulesFor(ToolOperation operation) const
{
    const auto found = operations.find(operation);
    return found == operations.end() ? OperationRules{otherwise} : found->second;
}

bool Ruleset::allowsEverything() const
{
    return std::ranges::all_of(allOperations, [this](ToolOperation operation) {
        const OperationRules own = rulesFor(operation);
        const auto allows = [](const PermissionRule &rule) { return rule.action == Permission::Allow; };
        return own.otherwise == Permission::Allow && std::ranges::all_of(own.rules, allows);
    });
}

} // namespace sandpiper
