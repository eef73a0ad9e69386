#include "core/permissions/approval_json.h"
#include "core/permissions/ruleset_file.h"
#include "core/service/routes/route.h"

namespace sandpiper::service {
namespace {

void recordChange(const Exchange &exchange, const std::string &summary)
{
    const HostHandle &host = exchange.parts.sandboxes.host();
    const Actor actor = exchange.caller == Caller::Operator ? Actor::Operator : Actor::Agent;
    host.record(activityOf({.host = host.name()}, ActivityKind::Action, actor, summary));
}

/// An operator writes these bodies by hand, and a second "read" must not drop the rules of the first.
Result<void> checkNoKeyRepeats(const WebRequest &request)
{
    const Result<Json> parsed = parseJsonStrictly(request.body);
    return parsed ? Result<void>() : unfitField({"body"}, parsed.error().text());
}

Result<WebReply> showPolicy(const Exchange &exchange)
{
    Json policy = exchange.parts.policy.toJson(exchange.parts.sandboxes.hasImages());
    policy["sandpiper"] = {{"caller", nameOf(exchange.caller)},
                           {"has_operator_token", !exchange.parts.settings.operatorToken.empty()}};
    return jsonReply(policy);
}

Result<WebReply> changePolicy(const Exchange &exchange)
{
    const Fields body = Fields::inBody(exchange.request);
    SP_TRY(checkNoKeyRepeats(exchange.request));
    SP_TRY(body.finish());
    SP_TRY(exchange.parts.policy.change(body.all()));
    recordChange(exchange, "Change the service's policy: " + toJsonText(body.all()));
    exchange.parts.feed.publishChange("policy");
    return showPolicy(exchange);
}

Result<WebReply> showRuleset(const Exchange &exchange)
{
    const Result<Ruleset> ruleset = exchange.parts.guard.rules().readRules({});
    if (!ruleset)
        return fail(ErrorKind::Conflict,
                    "All calls from agents are refused until this is fixed. " + ruleset.error().text());
    return WebReply{.body = rulesetAsJson(*ruleset)};
}

Result<WebReply> changeRuleset(const Exchange &exchange)
{
    const Fields body = Fields::inBody(exchange.request);
    SP_TRY(checkNoKeyRepeats(exchange.request));
    SP_TRY(body.finish());
    const auto given = [&body](const std::string &name) -> Result<Ruleset> {
        const Result<Ruleset> ruleset = parseRuleset(toJsonText(body.all().value(name, Json())), name);
        return ruleset ? ruleset : unfitField({"body", name}, ruleset.error().text());
    };
    StoredRuleset stored = exchange.parts.guard.rules();
    const Ruleset wanted = SP_TRY(given("ruleset"));
    const Ruleset seen = SP_TRY(body.has("replaces") ? given("replaces") : stored.readRules({}));
    SP_TRY(stored.saveRules(wanted, seen, exchange.lasting()));
    recordChange(exchange, "Change the service's rules");
    return showRuleset(exchange);
}

Result<WebReply> listApprovals(const Exchange &exchange)
{
    Json rows = Json::array();
    for (const Approval &approval : SP_TRY(exchange.parts.guard.approvals().waiting({})))
        rows.push_back(approvalToJson(approval));
    return jsonReply({{"approvals", rows}});
}

Result<WebReply> answerApproval(const Exchange &exchange)
{
    Fields body = Fields::inBody(exchange.request);
    const std::optional<ApprovalReply> reply = replyIn(body.all());
    body.require(reply.has_value(), "answer", "It must be once, always, edits, prefix or deny.");
    SP_TRY(body.finish());
    return exchange.parts.guard.approvals()
        .answer(exchange.named.at("approval_id"), *reply, exchange.lasting())
        .map(emptyReply);
}

Result<WebReply> listGrants(const Exchange &exchange)
{
    Json rows = Json::array();
    for (const Grant &grant : SP_TRY(exchange.parts.guard.approvals().grants({})))
        rows.push_back(grantToJson(grant));
    return jsonReply({{"grants", rows}});
}

Result<WebReply> revokeGrant(const Exchange &exchange)
{
    return exchange.parts.guard.approvals().revoke(exchange.named.at("grant_id"), exchange.lasting()).map(emptyReply);
}

} // namespace

Routes operatorRoutes()
{
    return {
        {"GET", "/policy", Access::Service, Lane::Loop, showPolicy},
        {"PUT", "/policy", Access::PolicyOwner, Lane::Control, changePolicy},
        {"GET", "/ruleset", Access::Operator, Lane::Control, showRuleset},
        {"PUT", "/ruleset", Access::Operator, Lane::Control, changeRuleset},
        {"GET", "/approvals", Access::Operator, Lane::Control, listApprovals},
        {"POST", "/approvals/{approval_id}", Access::Operator, Lane::Control, answerApproval},
        {"GET", "/grants", Access::Operator, Lane::Control, listGrants},
        {"DELETE", "/grants/{grant_id}", Access::Operator, Lane::Control, revokeGrant},
    };
}

} // namespace sandpiper::service
