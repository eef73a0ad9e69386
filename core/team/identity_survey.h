#pragma once

#include "core/gate/fleet.h"

#include <condition_variable>

namespace sandpiper::team {

/// Asks a fleet's hosts who they are, in the background, and remembers what each last said. Safe to use from any
/// thread.
class IdentitySurvey
{
public:
    IdentitySurvey() = default;
    ~IdentitySurvey() { m_stop.request_stop(); }

    /// Asks the host, unless that is under way or was last done within `maxAge`.
    void refresh(const std::shared_ptr<HostHandle> &host, Milliseconds maxAge);
    /// Waits until no host is being asked, or the call ends.
    void settle(const Call &call);
    /// Returns an empty identity for a host that has not answered yet.
    [[nodiscard]] HostIdentity of(const std::shared_ptr<HostHandle> &host) const;

private:
    struct Known
    {
        HostIdentity identity;
        std::optional<Deadline> askedAt;
        bool isBeingAsked = false;
    };

    mutable std::mutex m_mutex;
    std::condition_variable_any m_answered;
    std::map<std::weak_ptr<HostHandle>, Known, std::owner_less<>> m_known;
    std::stop_source m_stop;
    Workers m_workers{{.perLane = 1, .total = 32}};
};

} // namespace sandpiper::team
