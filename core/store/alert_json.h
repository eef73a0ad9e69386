#pragma once

#include "core/base/formats/json.h"
#include "core/model/alert.h"

namespace sandpiper {

/// Returns an alert as the command line prints it and a webhook gets it. Include this from source files only.
[[nodiscard]] inline Json alertAsJson(const Alert &alert)
{
    return {{"id", alert.id},
            {"state", alert.stateName()},
            {"at", formatUtc(alert.resolvedAt.value_or(alert.raisedAt))},
            {"raised_at", formatUtc(alert.raisedAt)},
            {"kind", nameOf(alert.kind)},
            {"host", alert.subject.host},
            {"session_id", orNull(alert.subject.id)},
            {"tenant", orNull(alert.tenant)},
            {"text", alert.text},
            {"acknowledged_by", orNull(alert.acknowledgedBy)}};
}

} // namespace sandpiper
