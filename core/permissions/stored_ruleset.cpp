#include "core/permissions/stored_ruleset.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/model/hosts/host_config.h"
#include "core/permissions/presets.h"
#include "core/permissions/ruleset_file.h"

#include <algorithm>
#include <unistd.h>

namespace sandpiper {
namespace {

constexpr std::string_view rulesetEnding = ".json";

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
                                              : "There is already a ruleset with that name.");
    return savePrivateFile(m_file, text);
}

RulesetStore::RulesetStore(const std::string &settingsFolder)
    : m_folder(path::join(settingsFolder, "rulesets"))
{}

std::vector<RulesetStore::Entry> RulesetStore::list() const
{
    constexpr size_t maxRulesets = 1000;
    std::vector<Entry> entries;
    entries.reserve(presetNames.size());
    for (const char *name : presetNames)
        entries.push_back({name, true});
    std::vector<std::string> files = namesIn(m_folder, maxRulesets).value_or(std::vector<std::string>());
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

std::string RulesetStore::usualFor(bool isIsolated) const
{
    const std::string usual = isIsolated ? usualName : "supervised";
    const auto isSaved = [this](std::string name) {
        return fileExists(path::join(m_folder, name.append(rulesetEnding)));
    };
    // Whoever has saved rules as "default" relies on them, and on their denials above all.
    return isSaved("default") && !isSaved(usual) ? "default" : usual;
}

Result<void> RulesetStore::remove(const std::string &name) const
{
    const std::string file = SP_TRY(named(name)).file();
    if (unlink(file.c_str()) != 0)
        return failSystem("Could not delete " + printable(file), errno);
    return {};
}

} // namespace sandpiper
