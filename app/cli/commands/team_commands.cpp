#include "app/cli/command_context.h"
#include "app/cli/output.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/team/console/follower.h"
#include "core/team/shared_setup.h"
#include "core/workspace/transfer.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <unistd.h>

namespace sandpiper::cli {
namespace {

struct TeamArguments
{
    HostConfig config;
    std::string file;
    bool yes = false;
    bool force = false;
    bool json = false;
};

Result<team::LinkStatus> statusOfLink(const CommandContext &context)
{
    if (const std::optional<team::LinkStatus> status = team::linkStatus(context.fleet))
        return *status;
    return fail(ErrorKind::NotFound, "You do not follow a team's recorder.", {},
                "“sandpiperctl team join URL” changes that.");
}

Result<void> askToDropUnreported(const CommandContext &context, const TeamArguments &arguments)
{
    const std::int64_t unreported = team::linkStatus(context.fleet).value_or(team::LinkStatus()).unreported;
    if (unreported == 0 || arguments.yes)
        return {};
    return askPermission("Leave your present recorder anyway?",
                         "It has yet to be told of " + counted(unreported, "action")
                             + " of yours, and then never will be.",
                         context.call);
}

Result<int> joinTeam(const CommandContext &context, const TeamArguments &arguments)
{
    HostConfig config = arguments.config;
    config.url = trimmed(config.url);
    std::erase_if(config.options, [](const auto &option) { return option.second.empty(); });
    if (config.options.contains(team::authorityOption))
        config.options[team::authorityOption] = SP_TRY(realPath(config.options[team::authorityOption]));
    SP_TRY(team::Membership{config}.destination(context.fleet.environment()));
    if (const auto present = team::linkStatus(context.fleet); present && present->url != config.url)
        SP_TRY(askToDropUnreported(context, arguments));

    std::string name;
    const auto save = [&](const std::optional<NewToken> &token) -> Result<void> {
        if (name.empty())
            name = SP_TRY(team::testMembership(context.fleet, config,
                                               token ? SP_TRY(Tokens::checked(token->text, "What was entered")) : "",
                                               team::dialWithCurl, context.call));
        return team::join(context.fleet, config, token, context.call);
    };
    const bool hasSource =
        config.options.contains(token_option::variable) || config.options.contains(token_option::command);
    SP_TRY(hasSource ? save(std::nullopt) : saveTypedToken(context, arguments.yes, save));
    printNote("You follow it as " + name + ". From now on, it is told what you do on the hosts that it watches.");
    return succeeded;
}

Result<int> leaveTeam(const CommandContext &context, const TeamArguments &arguments)
{
    if (SP_TRY(statusOfLink(context)).unreported > 0)
        ignoreFailure(team::synchronise(context.fleet, context.call.within(5s)));
    SP_TRY(askToDropUnreported(context, arguments));
    SP_TRY(team::leave(context.fleet, context.call));
    return succeeded;
}

Result<int> syncTeam(const CommandContext &context, const TeamArguments &)
{
    SP_TRY(statusOfLink(context));
    SP_TRY(team::synchronise(context.fleet, context.call));
    return succeeded;
}

Result<int> showTeam(const CommandContext &context, const TeamArguments &arguments)
{
    SP_TRY(statusOfLink(context));
    ignoreFailure(team::synchronise(context.fleet, context.call.within(5s)));
    const team::LinkStatus status = SP_TRY(statusOfLink(context));
    const bool isLost = status.state == team::LinkStatus::Lost;

    Json hosts = Json::array();
    Table table({"THE RECORDER'S HOST", "SHOWN AS", "ONE OF YOURS"});
    for (const auto &[remote, host] : status.hosts) {
        const bool isOurs = host != team::aliasOf(remote);
        hosts.push_back({{"name", remote}, {"shown_as", host}, {"matched", isOurs}});
        table.add({remote, host, isOurs ? "yes" : "no"});
    }
    if (arguments.json) {
        SP_TRY(printJson({{"url", status.url},
                          {"operator", orNull(status.operatorName)},
                          {"reachable", !isLost},
                          {"problem", orNull(status.problem)},
                          {"current_at", status.currentAt ? Json(formatUtc(*status.currentAt)) : Json()},
                          {"unreported", status.unreported},
                          {"hosts", hosts}}));
        return isLost ? failed : succeeded;
    }
    SP_TRY(printLine(printable(isLost ? "The link is lost. " + status.problem
                                      : fmt::format("Following {} as {}.", status.url, status.operatorName))));
    SP_TRY(printLine(status.currentAt ? "Its record is here up to " + formatLocal(*status.currentAt) + "."
                                      : "Its record has not been fetched whole yet."));
    if (status.unreported > 0)
        SP_TRY(printLine("It has yet to be told of " + counted(status.unreported, "action") + " of yours."));
    SP_TRY(table.print());
    return isLost ? failed : succeeded;
}

Result<int> exportSetup(const CommandContext &context, const TeamArguments &arguments)
{
    const team::SharedSetup setup = SP_TRY(team::SharedSetup::of(context.fleet));
    SP_TRY(
        arguments.file.empty()
            ? writeAll(STDOUT_FILENO, setup.text(), context.call)
            : withForceHint(saveText(arguments.file, arguments.force ? Overwrite::Yes : Overwrite::No, setup.text())));
    std::ranges::for_each(setup.notes, printNote);
    return succeeded;
}

Result<int> importSetup(const CommandContext &context, const TeamArguments &arguments)
{
    team::SharedSetup setup = SP_TRY(team::SharedSetup::read(arguments.file));
    std::ranges::for_each(setup.notes, printNote);
    std::vector<std::string> failures = setup.keepWhatIsNewTo(context.fleet);
    const std::vector<std::string> lines = setup.preview();
    for (const std::string &line : lines)
        SP_TRY(printLine(line));
    if (lines.empty())
        printNote("There is nothing new to add.");
    else if (!arguments.yes)
        SP_TRY(
            askPermission("Add these?", "Sandpiper connects to each new host as soon as it is added.", context.call));
    std::ranges::move(setup.addTo(context.fleet, context.call), std::back_inserter(failures));
    std::ranges::for_each(failures, printNote);
    if (failures.empty() && !lines.empty())
        printNote("Added.");
    return failures.empty() ? succeeded : failed;
}

} // namespace

void addTeamCommands(Subcommands &commands)
{
    Subcommands group = commands.group("team", "Follow a team's recorder, and share hosts and profiles");
    const auto join = group.add("join", "Follow a team's recorder. The token is read from standard input", joinTeam);
    std::map<std::string, std::string> &options = join.arguments.config.options;
    join.parser.add_option("URL", join.arguments.config.url, "Such as https://recorder.example:8443")->required();
    join.parser.add_option("--pin", options[team::pinOption],
                           "Trust only the key with this pin, which the recorder prints as it starts");
    join.parser.add_option("--ca-file", options[team::authorityOption],
                           "Or the certificate of a private certificate authority");
    join.parser.add_option("--token-env", options[token_option::variable], "The variable that holds the token");
    join.parser.add_option("--token-command", options[token_option::command], "Or a shell command that prints it");
    join.parser.add_flag(
        "-y,--yes", join.arguments.yes,
        "Do not ask for confirmation. Without a keychain, the token goes in a file that only you can read");

    const auto status =
        group.add("status", "Show the link and the matched hosts, and exit with 1 if the link is lost", showTeam);
    status.parser.add_flag("--json", status.arguments.json, "Print one JSON object");
    group.add("sync", "Report your actions and fetch the record, however long that takes", syncTeam);
    const auto leave = group.add("leave", "Stop following, and forget the token. What was fetched stays", leaveTeam);
    leave.parser.add_flag("-y,--yes", leave.arguments.yes, "Leave even if some of your actions have not been reported");

    const auto save = group.add("export", "Write your saved hosts and your profiles, without secrets", exportSetup);
    save.parser.add_option("FILE", save.arguments.file, "Standard output by default");
    save.parser.add_flag("-f,--force", save.arguments.force, "Replace the file if it exists");
    const auto load = group.add("import", "Add the hosts and profiles that a colleague has exported", importSetup);
    load.parser.add_option("FILE", load.arguments.file, "What “team export” wrote")->required();
    load.parser.add_flag("-y,--yes", load.arguments.yes, "Do not ask for confirmation");
}

} // namespace sandpiper::cli
