#include "core/permissions/ruleset.h"

#include "core/base/text.h"
#include "core/permissions/rule_pattern.h"

#include <fmt/format.h>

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

std::string titleOfRule(const OperationRules &all, size_t place)
{
    return fmt::format("rule {} ({})", place + 1, printable(all.rules.at(place).pattern));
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

Decision Ruleset::decide(ToolOperation operation, std::string_view target) const
{
    const auto found = operations.find(operation);
    if (found == operations.end())
        return {otherwise, "the ruleset's default"};
    const OperationRules &own = found->second;
    const std::u32string text = charactersOf(target);
    for (size_t place = 0; place < own.rules.size(); ++place) {
        const PermissionRule &rule = own.rules[place];
        if (const Result<RulePattern> pattern = RulePattern::compile(rule.pattern); pattern && pattern->matches(text))
            return {rule.action,
                    titleOfRule(own, place) + (rule.description.empty() ? "" : ": " + printable(rule.description))};
    }
    return {own.otherwise, fmt::format("the default for {}", nameOf(operation))};
}

std::vector<std::string> Ruleset::warnings(ToolOperation operation) const
{
    const OperationRules own = operations.contains(operation) ? operations.at(operation) : OperationRules();
    std::vector<Result<RulePattern>> earlier;
    std::vector<std::string> found;
    for (size_t place = 0; place < own.rules.size(); ++place) {
        Result<RulePattern> pattern = RulePattern::compile(own.rules[place].pattern);
        const auto hidesIt = [&pattern](const Result<RulePattern> &one) {
            return one && pattern && one->covers(*pattern);
        };
        const std::string title = fmt::format("For {}, {}", nameOf(operation), titleOfRule(own, place));
        if (!pattern)
            found.push_back(title + " matches nothing. " + pattern.error().message);
        else if (const auto hider = std::ranges::find_if(earlier, hidesIt); hider != earlier.end())
            found.push_back(title + " is never reached: " + titleOfRule(own, hider - earlier.begin())
                            + " comes first.");
        earlier.push_back(std::move(pattern));
    }
    return found;
}

} // namespace sandpiper
