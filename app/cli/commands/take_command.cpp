#include "app/cli/command_context.h"
#include "app/cli/output.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/review/take.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace sandpiper::cli {
namespace {

struct TakeArguments
{
    std::string address;
    TakeRequest request;
};

/// The commits are kept by the session's id, which still works once the journal has forgotten its name.
Result<std::shared_ptr<SessionHandle>> sessionToTakeFrom(const CommandContext &context, const std::string &address)
{
    Result<std::shared_ptr<SessionHandle>> found = context.sessionOrRecord(address);
    if (!failedWith(found, ErrorKind::NotFound))
        return found;
    const auto [host, id] = SessionAddress::parse(address);
    const std::shared_ptr<SessionHandle> record = SP_TRY(context.fleet.host(host))->openRecord(id, id);
    return hasOwnGitFolder(*record) ? record : found;
}

Result<int> takeWork(const CommandContext &context, const TakeArguments &arguments)
{
    SP_TRY(context.fleet.checkWritable());
    TakeRequest request = arguments.request;
    if (!request.into.empty())
        request.into = SP_TRY(realPath(request.into));
    const std::shared_ptr<SessionHandle> session = SP_TRY(sessionToTakeFrom(context, arguments.address));
    Result<std::vector<TakenBranch>> taken = takeCommits(*session, request, context.call);
    if (failedWith(taken, ErrorKind::Exists) || failedWith(taken, ErrorKind::Conflict))
        taken.error().remedy += " Use --branch to choose the name.";
    for (const TakenBranch &one : SP_TRY(taken))
        SP_TRY(printLine(fmt::format("{} in {} {} {}.", printable(one.branch), printable(one.repository),
                                     one.hasMoved ? "now has" : "already has", counted(one.commits, "commit"))));
    printNote("Your working files, index and other branches were not changed.");
    return succeeded;
}

} // namespace

void addTakeCommand(Subcommands &commands)
{
    const auto [parser, arguments] = commands.add(
        "take", "Copy a sandbox's commits to a branch in your repository, even after the sandbox is removed", takeWork);
    addAddress(parser, arguments.address);
    parser.add_option("--into", arguments.request.into,
                      "The repository to copy to; by default the one that the sandbox worked in");
    parser.add_option("--branch", arguments.request.branch, "The branch's name; sandpiper/SESSION by default");
}

} // namespace sandpiper::cli
