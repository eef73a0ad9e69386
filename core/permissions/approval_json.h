#pragma once

// Include this from source files only, like json.h.

#include "core/base/formats/json.h"
#include "core/model/approval.h"

namespace sandpiper {

/// Returns the approval in the JSON form that is stored, sent by a service and printed.
[[nodiscard]] Json approvalToJson(const Approval &approval);
[[nodiscard]] Approval approvalIn(JsonView reported);

[[nodiscard]] Json replyToJson(const ApprovalReply &reply);
[[nodiscard]] std::optional<ApprovalReply> replyIn(JsonView given);

[[nodiscard]] Json grantToJson(const Grant &grant);
[[nodiscard]] Grant grantIn(JsonView reported);

} // namespace sandpiper
