#include "core/permissions/stored_ruleset.h"

#include "core/base/disk.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/model/host_config.h"
#include "core/permissions/presets.h"
#include "core/permissions/rule_judge.h"
#include "core/permissions/ruleset_file.h"

#include <algorithm>
#include <unistd.h>

namespace sandpiper {
namespace {

constexpr std::string_view rulesetEnding = ".json";

/// Patterns have no escapes, but a set of one character serves.
std::string patternForExactly(std::string_view target)
{
    std::string pattern;
    for (const char c : target)
        pattern += c == '*' || c == '?' || c == '[' ? std::string{'[', c, ']'} : std::string(1, c);
    return pattern;
}

} // namespace

StoredRuleset::StoredRuleset(std::string file, std::string preset)
    : m_file(std::move(file))
    , m_preset(std::move(preset))
{}

Result<Ruleset> StoredRuleset::readRules(const Call &)
{
    Result<Ruleset> stored = readRuleset(m_file);
    if (!failedWith(stored, ErrorKind::NotFound) || m_preset.empty())
        return stored;
    return m_preset == unrestricted ? Ruleset{Permission::Allow} : presetNamed(m_preset);
}

Result<void> StoredRuleset::saveRules(const Ruleset &wanted, const std::optional<Ruleset> &seen, const Call &call)
{
    const std::string text = rulesetAsJson(wanted);
    if (SP_TRY(parseRuleset(text, "these rules")) != wanted)
        return fail(ErrorKind::Invalid, "A rule must be UTF-8.");
    SP_TRY(makePrivateFolder(path::parent(m_file)));
    const Descriptor lock = SP_TRY(lockFolder(path::parent(m_file), call.within(10s)));
    if (const Result<Ruleset> stored = readRules(call);
        !failedWith(stored, ErrorKind::NotFound) && SP_TRY(stored) != seen)
        return fail(ErrorKind::Conflict, seen ? "The rules have changed since they were read, so nothing was saved."
                                              : "There is already a ruleset of that name.");
    return savePrivateFile(m_file, text);
}

Result<void> StoredRuleset::allowAlways(ToolOperation operation, const std::vector<std::string> &targets,
                                        const Call &call)
{
    const Ruleset seen = SP_TRY(readRules(call));
    Ruleset wanted = seen;
    for (const std::string &target : targets) {
        OperationRules own = wanted.rulesFor(operation);
        const RuleJudge judge(wanted);
        // An earlier rule may have asked by another spelling, so it goes before the first that asks at all. It must
        // not go before one that denies this very target.
        if (judge.decide(operation, target).action == Permission::Deny)
            return fail(ErrorKind::Conflict, "The rules have come to deny this meanwhile.");
        const auto firstToAsk = std::ranges::find(own.rules, Permission::Ask, &PermissionRule::action);
        own.rules.insert(firstToAsk, {patternForExactly(target), Permission::Allow, "Allowed when asked"});
        wanted.operations[operation] = own;
    }
    Result<void> saved = saveRules(wanted, seen, call);
    if (failedWith(saved, ErrorKind::Invalid))
        return fail(ErrorKind::Invalid, "This cannot become a rule.", saved.error().message,
                    "Allow it once, or write a pattern for it.");
    return saved;
}

RulesetStore::RulesetStore(const std::string &settingsFolder)
    : m_folder(path::join(settingsFolder, "rulesets"))
{}

std::vector<RulesetStore::Entry> RulesetStore::list() const
{
    constexpr size_t mostRulesets = 1000;
    std::vector<Entry> entries;
    entries.reserve(presetNames.size());
    for (const char *name : presetNames)
        entries.push_back({name, true});
    std::vector<std::string> files = namesIn(m_folder, mostRulesets).value_or(std::vector<std::string>());
    std::ranges::sort(files);
    for (const std::string &file : files) {
        const std::string name = file.substr(0, file.rfind('.'));
        if (!file.ends_with(rulesetEnding) || !checkName(name))
            continue;
        if (const auto preset = std::ranges::find(entries, name, &Entry::name); preset != entries.end())
            preset->hasFile = true;
        else
            entries.push_back({name, false, true});
    }
    return entries;
}

Result<StoredRuleset> RulesetStore::named(std::string_view name) const
{
    const std::string typed(trimmed(name));
    SP_TRY(checkName(typed));
    const auto fileOf = [this](std::string stem) { return path::join(m_folder, stem.append(rulesetEnding)); };
    const std::string meant = fileExists(fileOf(typed)) ? typed : lowercase(typed);
    return StoredRuleset(fileOf(meant), meant);
}

Result<void> RulesetStore::remove(const std::string &name) const
{
    const std::string file = SP_TRY(named(name)).file();
    if (unlink(file.c_str()) != 0)
        return failSystem("Could not delete " + printable(file), errno);
    return {};
}

} // namespace sandpiper
