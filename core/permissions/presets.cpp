#include "core/permissions/presets.h"

#include "core/base/secrets/credential_files.h"
#include "core/base/text.h"

#include <algorithm>

namespace sandpiper {
namespace {

using RuleList = std::vector<PermissionRule>;

RuleList denying(const std::vector<std::string> &patterns, const char *description, RuleList before = {})
{
    for (const std::string &pattern : patterns)
        before.push_back({pattern, Permission::Deny, description});
    return before;
}

RuleList secretRules()
{
    return denying(split("**/.env **/.env.* **/*.pem **/*.key **/*.crt **/credentials* **/secrets* **/*secret* "
                         "**/*password* **/.aws/** **/.ssh/** **/.gnupg/**",
                         ' '),
                   "It may hold a secret");
}

RuleList withSystemRules(RuleList before)
{
    return denying(split("/etc/** /var/** /usr/** /bin/** /sbin/** /boot/** /sys/** /proc/**", ' '),
                   "It is part of the system", std::move(before));
}

Ruleset upstreamPreset(Permission usual, Permission reading)
{
    using enum ToolOperation;
    const RuleList destructive =
        denying({"rm -rf /*", "rm -rf /", ":(){:|:&};:", "dd if=*of=/dev/*", "mkfs*", "> /dev/sda", "chmod -R 777 /"},
                "It destroys a system");
    const bool refusesAll = usual == Permission::Deny;
    const RuleList secrets = refusesAll ? RuleList() : secretRules();
    const OperationRules changing{usual, usual == Permission::Allow ? withSystemRules(secrets) : secrets};
    return {usual,
            {{Read, {reading, secretRules()}},
             {Write, changing},
             {Edit, changing},
             {Execute, {usual, refusesAll ? RuleList() : destructive}},
             {Glob, {reading}},
             {Grep, {reading}},
             {List, {reading}}}};
}

/// No pattern spans both lines and slashes, so whatever these miss is asked about and never allowed.
Ruleset hardenedPreset()
{
    using enum ToolOperation;
    const RuleList secrets = denying(split("**/.netrc **/.npmrc **/.pypirc **/.git-credentials **/id_rsa* **/id_ecdsa* "
                                           "**/id_ed25519* **/*.p12 **/*.pfx **/.kube/** **/.docker/** **/.azure/** "
                                           "**/.config/gcloud/** **/.config/gh/** /proc/**/environ",
                                           ' '),
                                     "It may hold a secret", secretRules());
    const RuleList changing =
        denying(split("**/.git/hooks/** **/.git/config **/.envrc **/.bashrc **/.profile **/.zshrc", ' '),
                "It could run on your own computer", withSystemRules(secrets));
    const RuleList commands = denying({"**mkfs**", "**mke2fs**", "**wipefs**", "**dd **of=/dev/[!n]**",
                                       "**dd **of=/dev/nv**", "**>*/dev/[sv]d**", "**>*/dev/nvme**", "**rm -* /",
                                       "**rm -* /[* ;&|]**", "**ch[mo][ow][dn] -R * /", "**:()*{**"},
                                      "It destroys a system");
    Ruleset ruleset = upstreamPreset(Permission::Ask, Permission::Ask);
    ruleset.operations[Read].rules = ruleset.operations[Grep].rules = secrets;
    ruleset.operations[Write].rules = ruleset.operations[Edit].rules = changing;
    RuleList &executing = ruleset.operations[Execute].rules;
    // The rule before it hides it. The other presets keep it, to be the same as upstream's.
    std::erase_if(executing, [](const PermissionRule &rule) { return rule.pattern == "rm -rf /"; });
    std::ranges::copy(commands, std::back_inserter(executing));
    return ruleset;
}

RuleList credentialRules(Permission action, RuleList rules = {})
{
    for (const std::string &pattern : credentialFilePatterns())
        rules.push_back({pattern, action, "It holds credentials"});
    return rules;
}

/// Keeps credential files in. `usual` is for every other change and command, but for those that cannot be undone.
Ruleset codingPreset(Permission usual)
{
    using enum ToolOperation;
    const auto lookalikes = [](Permission action) {
        RuleList rules;
        for (const std::string &pattern : credentialLookalikePatterns())
            rules.push_back({pattern, action, "It only looks like a credential file"});
        return rules;
    };
    const OperationRules reading{Permission::Allow, credentialRules(Permission::Deny, lookalikes(Permission::Allow))};
    OperationRules changing{usual, credentialRules(Permission::Ask, lookalikes(usual))};
    changing.rules.insert(changing.rules.begin(),
                          {"**/.git/**", Permission::Ask, "It is part of the repository itself"});

    OperationRules executing{
        usual, denying({"rm -** /", "rm -** /[*]", "mkfs**", "dd **of=/dev/[sv]d**"}, "It destroys a system")};
    const auto askAbout = [&executing](std::string_view patterns, const char *description) {
        for (const std::string &pattern : split(patterns, ','))
            executing.rules.push_back({pattern, Permission::Ask, description});
    };
    askAbout(
        "git push**,git -C ** push**,npm publish**,pnpm publish**,yarn publish**,cargo publish**,uv publish**,"
        "poetry publish**,twine upload**,gem push**,docker push**,gh pr merge**,gh release create**,gh repo delete**",
        "It changes something outside the sandbox");
    askAbout("git reset **--hard**,git clean -**,git checkout **-- .,git checkout .,git restore .,git stash drop**,"
             "git checkout -f**,git checkout **--force**,git switch **--discard-changes**,"
             "git stash clear,rm -** .,rm -** ./,rm -** [*],rm -** ./[*],rm -** ~,rm -** .git,rm -** /workspace,"
             "rm -** /workspace/[*]",
             "It throws away work that may not be the agent's");
    return {usual,
            {{Read, reading},
             {Write, changing},
             {Edit, changing},
             {Execute, executing},
             {Glob, reading},
             {Grep, reading},
             {List, {Permission::Allow}}}};
}

} // namespace

Result<Ruleset> presetNamed(std::string_view name)
{
    using enum Permission;
    const std::map<std::string, Ruleset> presets = {{"coding", codingPreset(Allow)},
                                                    {"supervised", codingPreset(Ask)},
                                                    {"default", upstreamPreset(Ask, Allow)},
                                                    {"permissive", upstreamPreset(Allow, Allow)},
                                                    {"readonly", upstreamPreset(Deny, Allow)},
                                                    {"strict", upstreamPreset(Ask, Ask)},
                                                    {"hardened", hardenedPreset()}};
    const auto found = presets.find(lowercase(trimmed(name)));
    if (found == presets.end())
        return fail(ErrorKind::NotFound, "There is no ruleset named “" + printable(name) + "”.", {},
                    "The presets are " + joined({presetNames.begin(), presetNames.end()}, ", ") + ".");
    return found->second;
}

} // namespace sandpiper
