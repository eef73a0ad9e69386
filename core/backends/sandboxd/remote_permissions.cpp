#include "core/backends/sandboxd/remote_permissions.h"

#include "core/permissions/approval_json.h"
#include "core/permissions/ruleset_file.h"

namespace sandpiper::sandboxd {

RemotePermissions::RemotePermissions(Server &server)
    : m_server(server)
{}

Result<Json> RemotePermissions::ask(const Request &request, const Call &call)
{
    const std::shared_ptr<const ServerInfo> facts = SP_TRY(m_server.facts(call));
    if (!facts->routes.contains("/ruleset"))
        return fail(ErrorKind::Unsupported, "This sandboxd has no rules of its own.", {},
                    "Only a service run by “sandpiperctl serve” has rules. For an agent on this computer, "
                    "“sandpiperctl mcp” applies one of your rulesets.");
    if (!facts->isOperator)
        return fail(ErrorKind::Denied, "Its rules and approvals need its operator's token.", {},
                    "Start the service with SANDBOXD_OPERATOR_TOKEN, and give this host that token.");
    return m_server.client().json(request, call);
}

Result<Ruleset> RemotePermissions::readRules(const Call &call)
{
    return parseRuleset(toJsonText(SP_TRY(ask({.target = "/ruleset"}, call))), "the service's rules");
}

Result<void> RemotePermissions::saveRules(const Ruleset &wanted, const std::optional<Ruleset> &seen, const Call &call)
{
    Json body;
    body["ruleset"] = SP_TRY(parseJson(rulesetAsJson(wanted)));
    if (seen)
        body["replaces"] = SP_TRY(parseJson(rulesetAsJson(*seen)));
    const Json kept =
        SP_TRY(ask({.method = "PUT", .target = "/ruleset", .body = body, .changesSomething = true}, call));
    if (parseRuleset(toJsonText(kept), {}) != wanted)
        return fail(ErrorKind::Failed,
                    "The service accepted the rules, but its current rules differ from those that were sent.");
    return {};
}

Result<std::vector<Approval>> RemotePermissions::waiting(const Call &call)
{
    std::vector<Approval> all;
    if (!SP_TRY(m_server.facts(call))->isOperator)
        return all;
    const Json listed = SP_TRY(ask({.target = "/approvals"}, call));
    for (const JsonView reported : JsonView(listed)["approvals"].items()) {
        Approval &approval = all.emplace_back(approvalIn(reported));
        approval.host = m_server.hostName();
        approval.waitsAtHost = true;
        approval.askedAt += m_server.clockOffset();
        approval.expiresAt += m_server.clockOffset();
    }
    return all;
}

Result<void> RemotePermissions::answer(const std::string &id, const ApprovalReply &reply, const Call &call)
{
    const Result<Json> taken = ask({.method = "POST",
                                    .target = "/approvals/" + urlEscaped(id),
                                    .body = replyToJson(reply),
                                    .changesSomething = true},
                                   call);
    return failedWith(taken, ErrorKind::NotFound) ? noLongerWaiting() : taken.map([](const Json &) {});
}

Result<std::vector<Grant>> RemotePermissions::grants(const Call &call)
{
    std::vector<Grant> all;
    const std::shared_ptr<const ServerInfo> facts = SP_TRY(m_server.facts(call));
    if (!facts->isOperator || !facts->routes.contains("/grants"))
        return all;
    const Json listed = SP_TRY(ask({.target = "/grants"}, call));
    for (const JsonView reported : JsonView(listed)["grants"].items()) {
        Grant &grant = all.emplace_back(grantIn(reported));
        grant.host = m_server.hostName();
        grant.isAtHost = true;
    }
    return all;
}

Result<void> RemotePermissions::revoke(const std::string &id, const Call &call)
{
    const Result<Json> taken =
        ask({.method = "DELETE", .target = "/grants/" + urlEscaped(id), .changesSomething = true}, call);
    return failedWith(taken, ErrorKind::NotFound) ? noSuchGrant() : taken.map([](const Json &) {});
}

} // namespace sandpiper::sandboxd
