#pragma once

#include "app/cli/command_context.h"
#include "core/permissions/stored_ruleset.h"

namespace sandpiper::cli {

/// --preset NAME or --ruleset FILE.
struct RulesetChoice
{
    std::string preset;
    std::string file;

    void addTo(CLI::App &parser, bool isRequired);
    [[nodiscard]] bool isMade() const { return !preset.empty() || !file.empty(); }

    /// Returns the chosen ruleset, or the default for such a session if neither option was given. The ruleset is read
    /// once here, so that a mistake is reported early.
    [[nodiscard]] Result<StoredRuleset> stored(const CommandContext &context, bool isIsolated = true) const;
};

/// Adds --ask-timeout, which is preset to the default timeout.
void addAskTimeout(CLI::App &parser, std::string &timeout);

} // namespace sandpiper::cli
