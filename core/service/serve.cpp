#include "core/service/serve.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/service/maintenance.h"
#include "core/service/routes/route.h"

#include <fmt/format.h>

#include <sys/resource.h>

#include <algorithm>

namespace sandpiper::service {
namespace {

/// Each command takes several descriptors besides its client's, and the usual soft limit is 1024.
void raiseDescriptorLimit()
{
    constexpr rlim_t wanted = 16384;
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = std::max(limit.rlim_cur, std::min(limit.rlim_max, wanted));
    setrlimit(RLIMIT_NOFILE, &limit);
}

/// Makes the workspace root and resolves it. It is swept and handed to agents, so nothing of ours may be in it.
Result<void> settleWorkspaceRoot(Settings &settings, const std::vector<std::string> &ours)
{
    if (settings.workspaceRoot.empty())
        return {};
    SP_TRY(makePrivateFolder(settings.workspaceRoot));
    settings.workspaceRoot = SP_TRY(realPath(settings.workspaceRoot));
    for (const std::string &file : ours) {
        if (!file.empty() && path::isWithin(realPath(file).value_or(file), settings.workspaceRoot))
            return fail(ErrorKind::Invalid,
                        printable(file) + " is in SANDBOXD_WORKSPACE_ROOT, where an agent could change it.", {},
                        "Move it outside that folder.");
    }
    return {};
}

std::vector<std::string> cautionsFor(Parts &parts, const WebServer &server)
{
    std::vector<std::string> cautions;
    if (!server.isOnLoopback())
        cautions.emplace_back("This is plain HTTP beyond loopback, so put a proxy with TLS in front of it.");
    if (parts.settings.wantsDashboard)
        cautions.emplace_back("There is no web dashboard; add this service to Sandpiper as a host instead.");
    if (parts.settings.operatorToken.empty() && guardFor(parts, Caller::Service))
        cautions.emplace_back(
            "Without SANDBOXD_OPERATOR_TOKEN, only this account on this computer can answer approvals.");
    return cautions;
}

} // namespace

Result<void> serve(Fleet &fleet, const ServeRequest &request, const Call &call)
{
    Settings settings = SP_TRY(Settings::from(request.environment, fleet.runtimes()));
    request.host->addSecret(settings.token);
    request.host->addSecret(settings.operatorToken);
    const std::string stateFolder = request.stateFolder.empty()
                                        ? fmt::format("{}/served/{}", fleet.folders().data, settings.port)
                                        : request.stateFolder;
    std::unique_ptr<StateStore> store = SP_TRY(StateStore::open(stateFolder));
    StoredRuleset rules = request.rules.value_or(
        StoredRuleset(path::join(SP_TRY(realPath(stateFolder)), "ruleset.json"), StoredRuleset::unrestricted));
    SP_TRY(rules.readRules(call));
    SP_TRY(settleWorkspaceRoot(settings, {stateFolder, rules.file(), settings.overridesFile}));
    const ApprovalBox approvals(settings.operatorToken.empty() ? fleet.folders().data : stateFolder);
    Parts parts(std::move(settings), std::move(store), request.host, rules, approvals, request.approvalTimeout,
                call.stop);

    SP_TRY(parts.policy.restore());
    std::ranges::for_each(SP_TRY(parts.sandboxes.check(call)), request.note);
    raiseDescriptorLimit();
    const std::unique_ptr<WebServer> server = SP_TRY(WebServer::listen(
        parts.settings.host, parts.settings.port,
        {.controlThreads = parts.settings.workers, .sandboxThreads = parts.settings.runningCommands}));
    SP_TRY(parts.pool.restore(call));
    const Maintenance maintenance(parts, request.note);

    std::ranges::for_each(cautionsFor(parts, *server), request.note);
    request.note(fmt::format("Serving at http://{} on {}, with {}.", server->address(), request.host->name(),
                             counted(parts.pool.views().size(), "open session")));
    server->serve([&parts](const WebRequest &head) { return admit(parts, head); }, call.stop);
    return {};
}

} // namespace sandpiper::service
