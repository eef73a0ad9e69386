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

    /// With neither, the usual rules for such a session. It has been read once, so that a mistake shows now.
    [[nodiscard]] Result<StoredRuleset> stored(const CommandContext &context, bool isIsolated = true) const;
};

/// Adds --ask-timeout, which starts as the usual time.
void addAskTimeout(CLI::App &parser, std::string &timeout);

} // namespace sandpiper::cli
