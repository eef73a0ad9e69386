#include "app/cli/command_context.h"
#include "app/cli/output.h"
#include "core/base/system/descriptor.h"
#include "core/base/text.h"
#include "core/policy/profile_fields.h"

#include <CLI/CLI.hpp>

#include <unistd.h>

namespace sandpiper::cli {
namespace {

struct ProfileArguments
{
    std::string name;
    std::string model;
    std::vector<std::string> settings;
    bool json = false;
};

/// A list's key may come several times, and together they replace it.
std::string keyOf(const std::string &setting)
{
    return lowercase(trimmed(setting.substr(0, setting.find('='))));
}

Result<void> applySettings(Profile &profile, const std::vector<std::string> &settings)
{
    std::map<std::string, std::vector<std::string>> values;
    for (const std::string &setting : settings) {
        const size_t equals = setting.find('=');
        if (equals == std::string::npos)
            return fail(ErrorKind::Invalid, "“" + printable(setting) + "” is not in the form KEY=VALUE.");
        values[keyOf(setting)].push_back(setting.substr(equals + 1));
    }
    for (const auto &[key, lines] : values)
        SP_TRY(setProfileField(profile, key, joined(lines, "\n")));
    return {};
}

Result<int> listProfiles(const CommandContext &context, const ProfileArguments &arguments)
{
    Json array = Json::array();
    Table table({"NAME", "SOURCE", "DESCRIPTION"});
    int status = succeeded;
    for (const ProfileStore::Entry &entry : context.fleet.profiles().list()) {
        if (!entry.profile) {
            printError(entry.profile.error(), entry.name);
            status = failed;
            continue;
        }
        const char *source = !entry.hasFile ? "built-in" : entry.isBuiltIn ? "edited" : "yours";
        array.push_back({{"name", entry.name}, {"source", source}, {"description", entry.profile->description}});
        table.add({entry.name, source, entry.profile->description});
    }
    SP_TRY(arguments.json ? printJson(array) : table.print());
    return status;
}

Result<int> showProfile(const CommandContext &context, const ProfileArguments &arguments)
{
    SP_TRY(writeAll(STDOUT_FILENO, profileAsJson(SP_TRY(context.fleet.profiles().load(arguments.name))), context.call));
    return succeeded;
}

Result<int> setProfile(const CommandContext &context, const ProfileArguments &arguments)
{
    SP_TRY(context.fleet.checkWritable());
    const ProfileStore store = context.fleet.profiles();
    const bool isNew = !arguments.model.empty();
    Result<Profile> seen = store.load(isNew ? arguments.model : arguments.name);
    if (failedWith(seen, ErrorKind::NotFound) && !isNew)
        seen.error().remedy = "Add --like standard to create it.";
    Profile profile = SP_TRY(Result<Profile>(seen));
    if (isNew) {
        profile.name = arguments.name;
        profile.description.clear();
    }
    SP_TRY(applySettings(profile, arguments.settings));
    SP_TRY(store.save(profile, isNew ? std::nullopt : std::optional(*seen), context.call));
    return succeeded;
}

Result<int> removeProfile(const CommandContext &context, const ProfileArguments &arguments)
{
    SP_TRY(context.fleet.checkWritable());
    SP_TRY(context.fleet.profiles().remove(arguments.name));
    return succeeded;
}

Result<int> changeLimits(const CommandContext &context, const ProfileArguments &arguments)
{
    const std::shared_ptr<SessionHandle> session = SP_TRY(context.session(arguments.name));
    if (!arguments.settings.empty())
        SP_TRY(session->allows(Ability::Limits));
    const std::optional<ResourceLimits> limits = SP_TRY(session->details(context.call)).limits;
    if (!limits)
        return fail(ErrorKind::Unsupported, session->info().address() + " has no limits of its own to show.", {},
                    session->info().traits->whyMissing(Ability::Limits));
    Profile wanted{.limits = *limits};
    SP_TRY(applySettings(wanted, arguments.settings));
    for (const std::string &setting : arguments.settings) {
        if (const std::string key = keyOf(setting); key != "memory" && key != "cpus" && key != "processes")
            return fail(ErrorKind::Invalid, "“" + printable(key) + "” cannot be changed in an existing container.", {},
                        "Only memory, cpus and processes can be changed.");
    }
    if (!arguments.settings.empty())
        SP_TRY(session->changeLimits(wanted.limits, context.call));
    SP_TRY(printLine(wanted.limits.text()));
    return succeeded;
}

} // namespace

void addProfileCommands(Subcommands &commands)
{
    Subcommands profile = commands.group("profile", "List and edit the profiles for new sandboxes");
    const auto list = profile.add("ls", "List the profiles", listProfiles);
    list.parser.add_flag("--json", list.arguments.json, "Print one JSON array");
    const auto set = profile.add("set", "Change a profile, or create one with --like", setProfile);
    for (const auto &named :
         {set, profile.add("show", "Print a profile as it is stored", showProfile),
          profile.add("rm", "Delete a profile of your own, or reset a built-in profile", removeProfile)})
        named.parser.add_option("NAME", named.arguments.name, "The profile")->required();
    set.parser.add_option("SETTING", set.arguments.settings, "KEY=VALUE; for a list, repeat it for each item");
    set.parser.add_option("--like", set.arguments.model, "The profile to copy when creating a new one");

    const auto limits = commands.add("limits", "Show or change a container's limits", changeLimits);
    addAddress(limits.parser, limits.arguments.name);
    limits.parser.add_option("SETTING", limits.arguments.settings, "memory=SIZE, cpus=NUMBER or processes=COUNT");
}

} // namespace sandpiper::cli
