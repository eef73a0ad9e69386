#include "app/cli/console.h"
#include "app/cli/output.h"
#include "core/base/text.h"
#include "core/fleet/supervisor.h"
#include "core/permissions/approval_json.h"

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
    bool json = false;
};

struct Gathered
{
    std::vector<Approval> approvals;
    bool isWhole = true;
};

Result<Gathered> gatherApprovals(const Console &console)
{
    Gathered all{SP_TRY(Supervisor(console.fleet).approvalBox().waiting(console.call))};
    std::map<std::string, std::future<Result<std::vector<Approval>>>> asked;
    for (const std::shared_ptr<HostHandle> &host : SP_TRY(console.hosts({}))) {
        if (host->hasPolicy())
            asked[host->name()] = std::async([host, &console] { return Supervisor::waitingAt(*host, console.call); });
    }
    for (auto &[name, answer] : asked) {
        const Result<std::vector<Approval>> waiting = answer.get();
        SP_TRY(console.call.check());
        all.isWhole = all.isWhole && waiting;
        if (waiting)
            std::ranges::copy(*waiting, std::back_inserter(all.approvals));
        else
            printError(waiting.error(), name);
    }
    std::ranges::stable_sort(all.approvals, {}, &Approval::askedAt);
    return all;
}

Result<int> listApprovals(const Console &console, const ApprovalArguments &arguments)
{
    const Gathered found = SP_TRY(gatherApprovals(console));
    Json array = Json::array();
    Table table({"ID", "SESSION", "DENIED IN", "OPERATION", "TARGET"});
    for (const Approval &approval : found.approvals) {
        array.push_back(approvalToJson(approval));
        table.add({approval.id, approval.host + "/" + approval.session,
                   formatAge(std::max(approval.expiresAt - now(), 0ms)), approval.operation, approval.target});
    }
    SP_TRY(arguments.json ? printJson(array) : table.print());
    return found.isWhole ? succeeded : failed;
}

Result<int> answerApproval(const Console &console, const ApprovalArguments &arguments)
{
    const Supervisor supervisor(console.fleet);
    const std::string id = lowercase(trimmed(arguments.id));
    // One that waits here should not wait for a host that is slow to answer.
    std::vector<Approval> waiting = SP_TRY(supervisor.approvalBox().waiting(console.call));
    if (std::ranges::count(waiting, id, &Approval::id) == 0)
        waiting = SP_TRY(gatherApprovals(console)).approvals;
    const auto found = std::ranges::find(waiting, id, &Approval::id);
    if (found == waiting.end())
        return noLongerWaiting();
    const Answer allowing = arguments.always ? Answer::Always : Answer::Once;
    SP_TRY(supervisor.answer(*found, arguments.allows ? allowing : Answer::Deny, console.call));
    return succeeded;
}

} // namespace

void addApprovalCommands(Subcommands &commands)
{
    Subcommands approvals = commands.group("approvals", "List and answer agents' calls that wait for a person");
    const auto list = approvals.add("ls", "List those that wait, here and at services", listApprovals);
    list.parser.add_flag("--json", list.arguments.json, "Print one JSON array");

    const auto allow = approvals.add("allow", "Let one go ahead", answerApproval);
    allow.arguments.allows = true;
    allow.parser.add_flag("--always", allow.arguments.always, "Also add a rule that allows exactly this");
    for (const auto &command : {allow, approvals.add("deny", "Refuse one", answerApproval)})
        command.parser.add_option("ID", command.arguments.id, "As “approvals ls” shows it")->required();
}

} // namespace sandpiper::cli
