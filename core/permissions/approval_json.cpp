#include "core/permissions/approval_json.h"

namespace sandpiper {

Json approvalToJson(const Approval &approval)
{
    return {{"id", approval.id},
            {"host", approval.host},
            {"session", approval.session},
            {"operation", approval.operation},
            {"target", approval.target},
            {"reason", approval.reason},
            {"asked_at", formatUtc(approval.askedAt)},
            {"expires_at", formatUtc(approval.expiresAt)},
            {"preview", approval.preview},
            {"workspace", orNull(approval.workspace)},
            {"prefix", orNull(approval.prefix)},
            {"project", orNull(approval.project)}};
}

Approval approvalIn(JsonView reported)
{
    return {reported["id"].text(),
            reported["host"].text(),
            reported["session"].text(),
            reported["operation"].text(),
            reported["target"].text(),
            reported["reason"].text(),
            parseTimestamp(reported["asked_at"].text()).value_or(Timestamp()),
            parseTimestamp(reported["expires_at"].text()).value_or(Timestamp()),
            reported["preview"].text(),
            reported["workspace"].text(),
            reported["prefix"].text(),
            reported["project"].text()};
}

Json replyToJson(const ApprovalReply &reply)
{
    Json document = {{"answer", nameOf(reply.answer)}};
    if (!reply.text.empty())
        document[reply.answer == Answer::Prefix ? "prefix" : "reason"] = reply.text;
    return document;
}

std::optional<ApprovalReply> replyIn(JsonView given)
{
    const std::optional<Answer> answer = answerNamed(given["answer"].text());
    if (!answer)
        return std::nullopt;
    return ApprovalReply(*answer, given[answer == Answer::Prefix ? "prefix" : "reason"].text());
}

Json grantToJson(const Grant &grant)
{
    return {{"id", grant.id},
            {"host", grant.host},
            {"session", grant.session},
            {"scope", nameOf(grant.scope)},
            {"operation", grant.operation},
            {"target", grant.target},
            {"rule", orNull(grant.rule)}};
}

Grant grantIn(JsonView reported)
{
    // A scope that is not known allows nothing.
    return {reported["id"].text(),        reported["host"].text(),
            reported["session"].text(),   answerNamed(reported["scope"].text()).value_or(Answer::Once),
            reported["operation"].text(), reported["target"].text(),
            reported["rule"].text()};
}

} // namespace sandpiper
