#include "core/permissions/rule_judge.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {
namespace {

std::string titleOfRule(const OperationRules &all, size_t place)
{
    return fmt::format("rule {} ({})", place + 1, printable(all.rules.at(place).pattern));
}

std::vector<std::u32string> charactersOfEach(const std::vector<std::string> &texts)
{
    std::vector<std::u32string> all;
    std::ranges::transform(texts, std::back_inserter(all), charactersOf);
    return all;
}

} // namespace

RuleJudge::RuleJudge(Ruleset ruleset)
    : m_ruleset(std::move(ruleset))
{
    for (const ToolOperation operation : allOperations) {
        std::vector<Result<RulePattern>> &patterns = m_patterns[operation];
        for (const PermissionRule &rule : m_ruleset.rulesFor(operation).rules)
            patterns.push_back(RulePattern::compile(rule.pattern));
    }
}

Decision RuleJudge::decide(ToolOperation operation, const std::string &target) const
{
    return decideAmong(operation, {{target}});
}

Decision RuleJudge::decideAmong(ToolOperation operation, const Spellings &spellings) const
{
    const auto found = m_ruleset.operations.find(operation);
    if (found == m_ruleset.operations.end())
        return {m_ruleset.otherwise, "the ruleset's default"};
    const OperationRules &own = found->second;
    const std::vector<std::u32string> exact = charactersOfEach(spellings.exact);
    const std::vector<std::u32string> loose = charactersOfEach(spellings.loose);
    for (size_t place = 0; place < own.rules.size(); ++place) {
        const PermissionRule &rule = own.rules[place];
        const Result<RulePattern> &pattern = m_patterns.at(operation)[place];
        const auto fits = [&pattern](const std::u32string &text) { return pattern && pattern->matches(text); };
        if (!std::ranges::any_of(exact, fits)
            && (rule.action == Permission::Allow || std::ranges::none_of(loose, fits)))
            continue;
        const std::string note = rule.description.empty() ? "" : ": " + printable(rule.description);
        return {rule.action, titleOfRule(own, place) + note, place};
    }
    return {own.otherwise, fmt::format("the default for {}", nameOf(operation))};
}

std::map<size_t, std::string> RuleJudge::flaws(ToolOperation operation) const
{
    const std::vector<Result<RulePattern>> &patterns = m_patterns.at(operation);
    std::map<size_t, std::string> found;
    for (auto pattern = patterns.begin(); pattern != patterns.end(); ++pattern) {
        const auto hidesIt = [&pattern](const Result<RulePattern> &one) { return one && one->covers(**pattern); };
        const size_t place = pattern - patterns.begin();
        if (!*pattern)
            found[place] = "matches nothing. " + pattern->error().message;
        else if (const auto hider = std::find_if(patterns.begin(), pattern, hidesIt); hider != pattern)
            found[place] = fmt::format("is never reached: {} comes first.",
                                       titleOfRule(m_ruleset.operations.at(operation), hider - patterns.begin()));
    }
    return found;
}

std::vector<std::string> RuleJudge::warnings() const
{
    std::vector<std::string> all;
    for (const auto &[operation, own] : m_ruleset.operations) {
        for (const auto &[place, flaw] : flaws(operation))
            all.push_back(fmt::format("For {}, {} {}", nameOf(operation), titleOfRule(own, place), flaw));
    }
    return all;
}

} // namespace sandpiper
