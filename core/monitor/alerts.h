#pragma once

#include "core/model/alert.h"
#include "core/monitor/host_status.h"
#include "core/monitor/session_row.h"

#include <set>

namespace sandpiper {

/// What is worth an alert at this moment.
[[nodiscard]] std::vector<Alert> alertsFor(const SessionRow &row, Timestamp at);
[[nodiscard]] std::optional<Alert> alertFor(const HostStatus &host, const Occupancy &occupancy, Timestamp at);

/// Picks out the alerts to tell of. One that goes and comes back is news only if it stayed away for `quietTime`.
class AlertDeduplicator
{
public:
    static constexpr Milliseconds quietTime = 10min;

    [[nodiscard]] std::vector<Alert> among(const std::vector<Alert> &present, const std::set<Alert::Kind> &muted,
                                           Timestamp at);

private:
    std::map<std::pair<Alert::Kind, SessionKey>, Timestamp> m_lastSeen;
};

} // namespace sandpiper
