#include "app/cli/ruleset_choice.h"

#include "core/agent/guard.h"
#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/gate/permission_manager.h"

#include <CLI/CLI.hpp>

namespace sandpiper::cli {

void RulesetChoice::addTo(CLI::App &parser, bool isRequired)
{
    // An empty value, as from a variable that is not set, must not be taken for no rules.
    const auto isGiven = [](const std::string &text) { return text.empty() ? "it is empty" : ""; };
    CLI::Option_group *source = parser.add_option_group("Ruleset");
    source
        ->add_option("--preset", preset,
                     "coding, supervised, default, permissive, readonly, strict, hardened, or one that you have saved")
        ->check(isGiven);
    source->add_option("--ruleset", file, "A JSON file")->check(isGiven);
    source->require_option(isRequired ? 1 : 0, 1);
}

Result<StoredRuleset> RulesetChoice::stored(const CommandContext &context, bool isIsolated) const
{
    const RulesetStore store = PermissionManager(context.fleet).rulesets();
    StoredRuleset chosen = file.empty()
                               ? SP_TRY(store.named(preset.empty() ? store.usualFor(isIsolated) : preset))
                               : StoredRuleset(file.starts_with('/') ? file : path::join(SP_TRY(realPath(".")), file));
    SP_TRY(chosen.readRules(context.call));
    return chosen;
}

void addAskTimeout(CLI::App &parser, std::string &timeout)
{
    timeout = formatAge(Guard::defaultApprovalTimeout);
    addChecked(parser, "--ask-timeout", timeout, "How long a call waits for approval before it is denied: " + timeout,
               [](const std::string &text) -> Result<void> {
                   const Milliseconds time = SP_TRY(parseDuration(text));
                   return time >= 1s && time <= 24h
                              ? Result<void>()
                              : fail(ErrorKind::Invalid, "It must be between one second and one day.");
               });
}

} // namespace sandpiper::cli
