#pragma once

#include "core/monitor/fleet_state.h"

namespace sandpiper {

/// Keeps the journal's alerts true to a FleetState, and tells that which are open. Alerts go on in memory while the
/// journal cannot be written, since a full disk is just when they are needed.
class AlertTracker
{
public:
    /// Several processes may watch at once, and each knows a little else. So one decides, and the others follow.
    enum class Duty { Decide, Follow };

    AlertTracker(Journal &journal, FleetState &state);

    /// With `onlyHost`, the alerts of other hosts are left as they are.
    void update(Duty duty, const std::string &onlyHost);

private:
    /// Stores what has begun and ended. Returns the open alerts only if they could not be stored.
    [[nodiscard]] std::optional<std::vector<Alert>> decide(const std::vector<Alert> &open, const std::string &onlyHost);

    AlertLog m_log;
    FleetState &m_state;
    std::vector<Alert> m_open;
};

} // namespace sandpiper
