#pragma once

#include "core/permissions/rule_pattern.h"
#include "core/permissions/ruleset.h"

namespace sandpiper {

struct Decision
{
    Permission action = Permission::Deny;
    std::string reason;         ///< Which rule or default decided. It quotes the ruleset.
    std::optional<size_t> rule; ///< The rule's index, unless a default decided.
};

/// The ways to write one path or command.
struct Spellings
{
    std::vector<std::string> exact;

    /// These may mislead, as "src/../.git" does, so they count only for rules that do not allow.
    std::vector<std::string> loose;
};

/// A ruleset with its patterns compiled. Safe to use from any thread.
class RuleJudge
{
public:
    explicit RuleJudge(Ruleset ruleset);

    [[nodiscard]] const Ruleset &ruleset() const { return m_ruleset; }

    /// Decides an operation on `target`, a path or a command line that is used exactly as given.
    [[nodiscard]] Decision decide(ToolOperation operation, const std::string &target) const;

    /// Decides by the first rule that matches any of the spellings.
    [[nodiscard]] Decision decideAmong(ToolOperation operation, const Spellings &spellings) const;

    /// Returns, by rule index, why a rule can never decide: it is invalid, or an earlier rule matches all that it does.
    [[nodiscard]] std::map<size_t, std::string> flaws(ToolOperation operation) const;

    /// Returns the flaws of every operation's rules, as whole sentences.
    [[nodiscard]] std::vector<std::string> warnings() const;

private:
    Ruleset m_ruleset;
    std::map<ToolOperation, std::vector<Result<RulePattern>>> m_patterns;
};

} // namespace sandpiper
