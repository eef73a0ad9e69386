#include "core/service/serve.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/service/maintenance.h"
#include "core/service/routes/route.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper::service {
namespace {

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
    if (!server.isOnLoopback() && server.address().starts_with("http:"))
        cautions.emplace_back(
            "This is plain HTTP beyond loopback, so add --tls or put a proxy with TLS in front of it.");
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
    request.host->actForOthers();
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
    const std::optional<TlsIdentity> tls = SP_TRY(request.tls.identity(fleet.folders().data, parts.settings.host));
    Result<std::unique_ptr<WebServer>> listening = WebServer::listen(
        parts.settings.host, parts.settings.port,
        {.controlThreads = parts.settings.workers, .sandboxThreads = parts.settings.runningCommands}, tls);
    if (failedWith(listening, ErrorKind::Failed))
        listening.error().remedy = "Set SANDBOXD_HOST or SANDBOXD_PORT.";
    const std::unique_ptr<WebServer> server = SP_TRY(std::move(listening));
    SP_TRY(parts.pool.restore(call));
    const Maintenance maintenance(parts, request.note);

    std::ranges::for_each(cautionsFor(parts, *server), request.note);
    if (request.tls.isSelfSigned && tls)
        request.note("Clients must trust its own certificate, which is " + printable(tls->certificateFile) + ".");
    request.note(fmt::format("Serving at {} on {}, with {}.", server->address(), request.host->name(),
                             counted(parts.pool.views().size(), "open session")));
    server->serve([&parts](const WebRequest &head) { return admit(parts, head); }, call.stop);
    return {};
}

} // namespace sandpiper::service
