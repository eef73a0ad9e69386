#pragma once

#include "core/permissions/ruleset.h"

namespace sandpiper {

/// A ruleset in a file, which other processes read and change too. Making one does no I/O.
class StoredRuleset final : public Rules
{
public:
    /// As `preset`, for rules that allow everything.
    static constexpr const char *unrestricted = "(unrestricted)";

    /// While there is no such file, `preset` stands in for it, unless that is empty.
    explicit StoredRuleset(std::string file, std::string preset = {});

    [[nodiscard]] const std::string &file() const { return m_file; }
    [[nodiscard]] const std::string &preset() const { return m_preset; }

    Result<Ruleset> readRules(const Call &call) override;
    Result<void> saveRules(const Ruleset &wanted, const std::optional<Ruleset> &seen, const Call &call) override;

private:
    std::string m_file;
    std::string m_preset;
};

/// The presets, and the user's own rulesets as one file each. A file takes the place of the preset of its name.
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

    /// The presets first.
    [[nodiscard]] std::vector<Entry> list() const;

    /// Whether or not it exists yet. Names are in lower case.
    [[nodiscard]] Result<StoredRuleset> named(std::string_view name) const;

    /// The name of the rules for a session, if none are chosen. Outside a sandbox, changes and commands are asked
    /// about.
    [[nodiscard]] std::string usualFor(bool isIsolated) const;

    /// A preset goes back to how it came.
    [[nodiscard]] Result<void> remove(const std::string &name) const;

private:
    std::string m_folder;
};

} // namespace sandpiper
