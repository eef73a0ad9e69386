#pragma once

#include "core/model/alert.h"
#include "core/monitor/host_status.h"
#include "core/monitor/session_row.h"

#include <set>

namespace sandpiper {

/// Returns the alerts that apply to the session at time `at`.
[[nodiscard]] std::vector<Alert> alertsFor(const SessionRow &row, Timestamp at);
[[nodiscard]] std::optional<Alert> alertFor(const HostStatus &host, const Occupancy &occupancy, Timestamp at);

/// Selects the alerts to report. An alert that clears and returns is reported again only if it was clear for
/// `quietTime`.
class AlertDeduplicator
{
public:
    static constexpr Milliseconds quietTime = 10min;

    [[nodiscard]] std::vector<Alert> among(const std::vector<Alert> &present, const std::set<Alert::Kind> &muted,
                                           Timestamp at);

private:
    std::map<std::tuple<Alert::Kind, SessionKey, Timestamp>, Timestamp> m_lastSeen;
};

} // namespace sandpiper
