#pragma once

#include "core/permissions/ruleset.h"

namespace sandpiper {

/// A ruleset in a file, which other processes read and change too. Making one does no I/O.
class StoredRuleset final : public Rules
{
public:
    /// Pass this as `preset` for rules that allow everything.
    static constexpr const char *unrestricted = "(unrestricted)";

    /// While the file does not exist, `preset` is used instead, unless that is empty.
    explicit StoredRuleset(std::string file, std::string preset = {});

    [[nodiscard]] const std::string &file() const { return m_file; }
    [[nodiscard]] const std::string &preset() const { return m_preset; }

    Result<Ruleset> readRules(const Call &call) override;
    Result<void> saveRules(const Ruleset &wanted, const std::optional<Ruleset> &seen, const Call &call) override;

private:
    std::string m_file;
    std::string m_preset;
};

/// Stores the presets, and the user's own rulesets as one file each. A file overrides the preset of the same name.
class RulesetStore
{
public:
    static constexpr const char *usualName = "coding";

    struct Entry
    {
        std::string name;
        bool isPreset = false;
        bool hasFile = false;

        bool operator==(const Entry &) const = default;
    };

    explicit RulesetStore(const std::string &settingsFolder);

    [[nodiscard]] const std::string &folder() const { return m_folder; }

    /// Lists the rulesets, with the presets first.
    [[nodiscard]] std::vector<Entry> list() const;

    /// Returns the named ruleset, whether or not it exists yet. Names are in lower case.
    [[nodiscard]] Result<StoredRuleset> named(std::string_view name) const;

    /// Returns the name of a session's default ruleset. Outside a sandbox, changes and commands need approval.
    [[nodiscard]] std::string usualFor(bool isIsolated) const;

    /// Deletes a ruleset's file. A preset reverts to its built-in rules.
    [[nodiscard]] Result<void> remove(const std::string &name) const;

private:
    std::string m_folder;
};

} // namespace sandpiper
