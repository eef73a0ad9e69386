#pragma once

#include "core/monitor/fleet_state.h"
#include "core/team/recorder/roster.h"

namespace sandpiper::team {

/// Keeps a fleet's figures for Prometheus. Its labels are hosts, states and kinds of alert, and never anything that a
/// session or a tenant could make more of.
class Metrics
{
public:
    static constexpr const char *contentType = "text/plain; version=0.0.4; charset=utf-8";

    void setHosts(const std::vector<HostStatus> &hosts);
    void putRows(const std::vector<SessionRow> &rows);
    void removeRows(const std::vector<SessionKey> &keys);
    void setAlerts(const std::vector<Alert> &open);

    /// Returns the figures of the hosts that `reader` may see. A host that is out of reach has no figures of sessions.
    [[nodiscard]] std::string text(const Operator &reader, size_t connections) const;

private:
    struct Figures
    {
        SessionState state = SessionState::Unknown;
        std::array<std::optional<double>, 3> used; ///< Cores, bytes of memory and bytes of disk.
    };

    mutable std::mutex m_mutex;
    std::map<std::string, bool> m_isLive;
    std::map<SessionKey, Figures> m_sessions;
    std::map<std::pair<std::string, Alert::Kind>, int> m_alerts;
};

} // namespace sandpiper::team
