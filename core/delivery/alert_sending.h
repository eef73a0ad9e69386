#pragma once

#include "core/delivery/alert_targets.h"

#include <span>

namespace sandpiper {

/// Alertmanager ends an alert that it has not heard of again in a few times this long.
constexpr Milliseconds alertmanagerResendInterval = 1min;

/// Tells a target once that these alerts are raised, or resolved if they have an end. No error quotes its address.
[[nodiscard]] Result<void> sendAlerts(const AlertTarget &target, std::span<const Alert> alerts,
                                      const Environment &environment, const Call &call);

/// Sends a made-up alert and then its end.
[[nodiscard]] Result<void> sendTestAlert(const AlertTarget &target, const Environment &environment, const Call &call);

} // namespace sandpiper
