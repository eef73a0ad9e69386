#include "app/cli/command_context.h"
#include "app/cli/output.h"
#include "core/base/text.h"
#include "core/gate/host_permissions.h"
#include "core/gate/permission_manager.h"
#include "core/permissions/approval_json.h"
#include "core/permissions/grants.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <future>

namespace sandpiper::cli {
namespace {

struct ApprovalArguments
{
    std::string id;
    bool allows = false;
    bool always = false;
    bool edits = false;
    bool project = false;
    std::optional<std::string> prefix;
    std::string reason;
    bool json = false;
};

struct Gathered
{
    std::vector<Approval> approvals;
    bool isWhole = true;
};

Result<Gathered> gatherApprovals(const CommandContext &context)
{
    Gathered all{SP_TRY(PermissionManager(context.fleet).approvalBox().waiting(context.call))};
    std::map<std::string, std::future<Result<std::vector<Approval>>>> asked;
    for (const std::shared_ptr<HostHandle> &host : SP_TRY(context.hosts({}))) {
        if (host->hasPolicy())
            asked[host->name()] = std::async([host, &context] { return host->permissions().waiting(context.call); });
    }
    for (auto &[name, answer] : asked) {
        const Result<std::vector<Approval>> waiting = answer.get();
        SP_TRY(context.call.check());
        all.isWhole = all.isWhole && waiting;
        if (waiting)
            std::ranges::copy(*waiting, std::back_inserter(all.approvals));
        else
            printError(waiting.error(), name);
    }
    std::ranges::stable_sort(all.approvals, {}, &Approval::askedAt);
    return all;
}

Result<int> listApprovals(const CommandContext &context, const ApprovalArguments &arguments)
{
    const Gathered found = SP_TRY(gatherApprovals(context));
    Json array = Json::array();
    Table table({"ID", "SESSION", "DENIED IN", "OPERATION", "TARGET"});
    for (const Approval &approval : found.approvals) {
        array.push_back(approvalToJson(approval));
        table.add({approval.id, approval.host + "/" + approval.session,
                   formatDuration(std::max(approval.expiresAt - now(), 0ms)), approval.operation, approval.target});
    }
    SP_TRY(arguments.json ? printJson(array) : table.print());
    return found.isWhole ? succeeded : failed;
}

ApprovalReply replyFor(const ApprovalArguments &arguments)
{
    if (!arguments.allows)
        return {Answer::Deny, std::string(trimmed(arguments.reason))};
    if (arguments.prefix)
        return {Answer::Prefix, std::string(trimmed(*arguments.prefix))};
    if (arguments.project)
        return Answer::Project;
    return arguments.edits ? Answer::Edits : arguments.always ? Answer::Always : Answer::Once;
}

Result<int> answerApproval(const CommandContext &context, const ApprovalArguments &arguments)
{
    const PermissionManager permissions(context.fleet);
    const std::string id = lowercase(trimmed(arguments.id));
    // A call that waits on this computer should not wait for a host that is slow to answer.
    std::vector<Approval> waiting = SP_TRY(permissions.approvalBox().waiting(context.call));
    if (std::ranges::count(waiting, id, &Approval::id) == 0)
        waiting = SP_TRY(gatherApprovals(context)).approvals;
    const auto found = std::ranges::find(waiting, id, &Approval::id);
    if (found == waiting.end())
        return noLongerWaiting();
    SP_TRY(permissions.answer(*found, replyFor(arguments), context.call));
    return succeeded;
}

Result<int> listGrants(const CommandContext &context, const ApprovalArguments &arguments)
{
    const PermissionManager::Grants found = PermissionManager(context.fleet).grants(context.call);
    SP_TRY(context.call.check());
    for (const auto &[host, problem] : found.problems)
        printError(problem, host);
    Json array = Json::array();
    Table table({"ID", "SESSION", "ALLOWED"});
    for (const Grant &grant : found.all) {
        array.push_back(grantToJson(grant));
        table.add({grant.id, grant.host + "/" + grant.session, describe(grant)});
    }
    SP_TRY(arguments.json ? printJson(array) : table.print());
    return found.problems.empty() ? succeeded : failed;
}

Result<int> revokeGrant(const CommandContext &context, const ApprovalArguments &arguments)
{
    const PermissionManager permissions(context.fleet);
    const PermissionManager::Grants found = permissions.grants(context.call);
    const auto grant = std::ranges::find(found.all, lowercase(trimmed(arguments.id)), &Grant::id);
    if (grant == found.all.end()) {
        for (const auto &[host, problem] : found.problems)
            printError(problem, host);
        return noSuchGrant();
    }
    SP_TRY(permissions.revoke(*grant, context.call));
    return succeeded;
}

} // namespace

void addApprovalCommands(Subcommands &commands)
{
    Subcommands approvals = commands.group("approvals", "List and answer agents' calls that are waiting for approval");
    const auto list = approvals.add("ls", "List the waiting calls, on this computer and on services", listApprovals);
    list.parser.add_flag("--json", list.arguments.json, "Print one JSON array");

    const auto allow = approvals.add("allow", "Allow a waiting call", answerApproval);
    allow.arguments.allows = true;
    CLI::Option_group *scope = allow.parser.add_option_group("From now on");
    scope->add_flag("--always", allow.arguments.always,
                    "Also allow exactly this path, command or place, in this session");
    scope->add_flag("--edits", allow.arguments.edits, "Also allow all edits in its workspace");
    scope->add_option("--prefix", allow.arguments.prefix, "Also allow commands that start with these words");
    scope->add_flag("--project", allow.arguments.project, "Also allow this place for the project's other sandboxes");
    scope->require_option(0, 1);

    const auto deny = approvals.add("deny", "Deny a waiting call", answerApproval);
    deny.parser.add_option("--reason", deny.arguments.reason, "What to tell the agent");
    for (const auto &command : {allow, deny})
        command.parser.add_option("ID", command.arguments.id, "The call's id, from “approvals ls”")->required();

    const auto grants = approvals.add("grants", "List what sessions may do without asking again", listGrants);
    grants.parser.add_flag("--json", grants.arguments.json, "Print one JSON array");
    const auto revoke = approvals.add("revoke", "Revoke a grant", revokeGrant);
    revoke.parser.add_option("ID", revoke.arguments.id, "The grant's id, from “approvals grants”")->required();
}

} // namespace sandpiper::cli
