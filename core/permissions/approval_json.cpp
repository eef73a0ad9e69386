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
            {"preview", approval.preview}};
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
            reported["preview"].text()};
}

} // namespace sandpiper
