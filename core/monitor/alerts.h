#pragma once

#include "core/model/alert.h"
#include "core/monitor/host_status.h"
#include "core/monitor/session_row.h"
#include "core/store/alert_log.h"
#include "core/store/alert_thresholds.h"

#include <set>

namespace sandpiper {

/// What the alerts of a session depend on besides its row.
struct AlertContext
{
    AlertThresholds thresholds;
    std::optional<Timestamp> busySince;    ///< Since when it has been above the CPU threshold at every measurement.
    std::optional<Timestamp> waitingSince; ///< When the oldest of its waiting calls was made.
    std::span<const Alert> open;           ///< Its alerts that have been raised already.
    bool lostCutContainer = false;         ///< Its network was cut, in a container that has since ended.
};

/// Returns the alerts that apply to the session at time `at`. An old failure raises none, but keeps one open.
[[nodiscard]] std::vector<Alert> alertsFor(const SessionRow &row, const AlertContext &context, Timestamp at);
[[nodiscard]] std::vector<Alert> alertsFor(const HostStatus &host, const Occupancy &occupancy,
                                           std::span<const Alert> open, Timestamp at);

/// Selects the alerts to notify of. One that clears and returns is news again only if it was clear for a while.
class AlertDeduplicator
{
public:
    [[nodiscard]] std::vector<Alert> among(const std::vector<Alert> &present, const std::set<Alert::Kind> &muted,
                                           Timestamp at);

private:
    std::map<Alert::Identity, Timestamp> m_lastSeen;
};

} // namespace sandpiper
