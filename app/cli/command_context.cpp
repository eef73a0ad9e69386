#include "app/cli/command_context.h"

#include "app/cli/output.h"
#include "app/cli/questions.h"
#include "core/base/log.h"
#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/gate/host_images.h"
#include "core/team/console/follower.h"
#include "core/workspace/history/version.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <unistd.h>

namespace sandpiper::cli {

Result<std::shared_ptr<SessionHandle>> CommandContext::session(const std::string &address, FileView view) const
{
    return fleet.session(address, call, view);
}

Result<std::shared_ptr<SessionHandle>> CommandContext::sessionFor(Ability ability, const std::string &address) const
{
    const std::shared_ptr<SessionHandle> found = SP_TRY(session(address));
    // For half a minute after a pause, a service may still say that the container runs.
    const bool mayBePaused = ability == Ability::Start && found->info().state == SessionState::Running;
    return found->info().abilities.has(ability) && !mayBePaused ? found : fleet.withContainer(found, call);
}

Result<std::shared_ptr<SessionHandle>> CommandContext::sessionToRead(const std::string &address, bool live) const
{
    std::shared_ptr<SessionHandle> found = SP_TRY(session(address, live ? FileView::Live : FileView::Passive));
    if (live)
        SP_TRY(found->allows(Ability::LiveFiles));
    Result<Ability> source = found->fileSource();
    if (!source && found->allows(Ability::LiveFiles))
        source.error().remedy += " Or add --live.";
    SP_TRY(source);
    return found;
}

Result<std::shared_ptr<SessionHandle>> CommandContext::sessionOrRecord(const std::string &address) const
{
    Result<std::shared_ptr<SessionHandle>> found = session(address);
    if (!failedWith(found, ErrorKind::NotFound))
        return found;
    const auto [hostName, nameOrId] = SessionAddress::parse(address);
    const std::shared_ptr<HostHandle> host = SP_TRY(fleet.host(hostName));
    const Result<std::shared_ptr<SessionHandle>> record = host->findRecord(nameOrId);
    return failedWith(record, ErrorKind::NotFound) ? found : record;
}

Result<std::shared_ptr<SessionHandle>> CommandContext::sessionToReview(const std::string &address, bool live) const
{
    const Result<std::shared_ptr<SessionHandle>> found = sessionToRead(address, live);
    return failedWith(found, ErrorKind::NotFound) ? sessionOrRecord(address) : found;
}

Result<std::vector<std::shared_ptr<HostHandle>>> CommandContext::hosts(const std::string &name) const
{
    std::vector<std::shared_ptr<HostHandle>> chosen;
    if (!name.empty())
        chosen.push_back(SP_TRY(fleet.host(name)));
    else
        std::ranges::transform(fleet.members(), std::back_inserter(chosen), &FleetMember::handle);
    return chosen;
}

Result<SandboxSpec> CommandContext::withProfile(SandboxSpec spec, const HostHandle &host, const std::string &name) const
{
    if (name.empty() && !host.choices().profile)
        return spec;
    spec.profile = SP_TRY(fleet.profiles().load(name.empty() ? ProfileStore::usualName : name));
    if (spec.profile->mountsProject && spec.workspace.empty())
        spec.workspace = SP_TRY(realPath("."));
    return spec;
}

Result<SandboxSpec> CommandContext::withImage(SandboxSpec spec, const std::shared_ptr<HostHandle> &host) const
{
    if (spec.runtime.empty() || !host->makesImages())
        return spec;
    const Runtime runtime = SP_TRY(fleet.runtimes().load(spec.runtime));
    return host->imageMaker().withImageOf(runtime, std::move(spec), progressNotes(), call);
}

Subcommands::Subcommands(CLI::App &parent, Invocation &chosen)
    : m_parent(parent)
    , m_chosen(chosen)
{
    parent.require_subcommand(0, 1);
}

Subcommands Subcommands::group(const std::string &name, const std::string &description)
{
    return {*m_parent.add_subcommand(name, description), m_chosen};
}

CLI::App &Subcommands::addParser(const std::string &name, const std::string &description, Invocation invocation)
{
    CLI::App &parser = *m_parent.add_subcommand(name, description);
    // People add this to the end of a command that has just failed. Only the program's own help lists it.
    parser.add_flag_callback("--verbose", log::setVerbose)->group("");
    parser.callback([&chosen = m_chosen, invocation = std::move(invocation)] { chosen = invocation; });
    return parser;
}

void addAddress(CLI::App &parser, std::string &address)
{
    const auto check = [](const std::string &text) -> std::string {
        const auto [host, nameOrId] = SessionAddress::parse(text);
        const bool whole = !host.empty() && !nameOrId.empty();
        return whole ? "" : "write it like local/scratch; “sandpiperctl ps” lists hosts and sessions";
    };
    parser.add_option("HOST/SESSION", address, "A session, by name or id")->required()->check(check);
}

void addLiveFlag(CLI::App &parser, bool &live)
{
    parser.add_flag("--live", live, "On sandboxd and Daytona: read the running sandbox, which resets its idle timer");
}

void addPaths(CLI::App &parser, std::vector<std::string> &paths, const std::string &description)
{
    // By default the parser would take a file named "[id]" for a list, and drop its brackets. With that turned off it
    // takes only as many values as it expects, and take_all() lets it accept fewer.
    constexpr int maxPaths = 10'000;
    parser.add_option("PATH", paths, description)->allow_extra_args(false)->expected(maxPaths, -1)->take_all();
}

Result<std::set<std::string>> pathsInWorkspace(const SessionInfo &session, const std::vector<std::string> &typed)
{
    std::set<std::string> chosen;
    for (const std::string &one : typed) {
        const std::string file = path::resolve(session.workDir, one);
        if (!path::isWithin(file, session.workDir))
            return fail(ErrorKind::Invalid,
                        printable(file) + " is outside the work directory, " + printable(session.workDir) + ".");
        chosen.insert(path::relative(file, session.workDir));
    }
    return chosen;
}

void addVersion(CLI::App &parser, const std::string &name, std::string &value, const std::string &description)
{
    addChecked(parser, name, value, description,
               [](const std::string &text) { return Version::parse(text).map([](const Version &) {}); });
}

void addChecked(CLI::App &parser, const std::string &name, std::string &value, const std::string &description,
                std::function<Result<void>(const std::string &)> parse)
{
    parser.add_option(name, value, description)->check([parse = std::move(parse)](const std::string &text) {
        const Result<void> parsed = parse(text);
        return parsed ? std::string() : parsed.error().text();
    });
}

void addSince(CLI::App &parser, std::string &since, const std::string &description)
{
    addChecked(parser, "--since", since, description,
               [](const std::string &text) { return parseSince(text).map([](Timestamp) {}); });
}

Result<Timestamp> parseSince(const std::string &text)
{
    const std::optional<Timestamp> time = parseTimestamp(trimmed(text));
    return time ? *time : now() - SP_TRY(parseDuration(text));
}

void CommandContext::fetchTeamRecord() const
{
    std::optional<team::LinkStatus> status = team::linkStatus(fleet);
    if (!status)
        return;
    const bool hasJustFailed = status->state == team::LinkStatus::Lost && status->triedAt > now() - 2s;
    if (!hasJustFailed && team::synchronise(fleet, call.within(5s)))
        return;
    status = team::linkStatus(fleet).value_or(*status);
    printNote((status->currentAt ? "The team's record is shown as of " + formatLocal(*status->currentAt) + ". "
                                 : "The team's record is not complete here. ")
              + (status->problem.empty() ? "“sandpiperctl team sync” fetches the rest." : status->problem));
}

Result<void> saveTypedToken(const CommandContext &context, bool mayUseFile,
                            const std::function<Result<void>(const NewToken &)> &save)
{
    if (isatty(STDIN_FILENO))
        printNote("Enter the token; it is not shown.");
    const std::string token = SP_TRY(readLine(STDIN_FILENO, true, context.call));
    Result<void> saved = save({token});
    if (!failedWith(saved, ErrorKind::Unsupported))
        return saved;
    if (!mayUseFile)
        SP_TRY(askPermission("Keep the token in " + context.fleet.tokensFile() + "?",
                             saved.error().message + " The file is not encrypted, though only you can read it.",
                             context.call));
    return save({token, TokenPlace::File});
}

} // namespace sandpiper::cli
