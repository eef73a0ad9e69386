#pragma once

#include "core/model/sessions/session_info.h"

#include <map>

namespace sandpiper {

/// A service's limits on sessions. A field that is nullopt means no limit.
struct Capacity
{
    std::optional<std::int64_t> running;
    std::optional<std::int64_t> open; ///< Running and hibernated together.
    std::optional<std::int64_t> perTenant;
    std::optional<Milliseconds> hibernateAfter; ///< Idle time before a session may be evicted; nullopt means never.
    std::optional<Milliseconds> workspaceLife;  ///< From a closed session's last start; nullopt means forever.

    bool operator==(const Capacity &) const = default;

    /// Says what happens to a workspace when its session closes: it "is kept", or is deleted after some time.
    [[nodiscard]] std::string fateOfWorkspace() const;
};

/// How much of a Capacity some sessions use.
struct Occupancy
{
    std::int64_t running = 0;
    std::int64_t open = 0;
    std::map<std::string, std::int64_t> openByTenant;

    void add(const SessionInfo &session);
};

/// What the service would do to other sessions to make room for one, in sentences. Each is empty if it does not apply.
struct Eviction
{
    std::string closes;
    std::string hibernates;
    std::string refusal; ///< Why there will probably be no room.
    std::string closedId;
    std::string hibernatedId;

    [[nodiscard]] std::string text() const;

    /// Changes `sessions` to what they would be once `id` runs, for working out the next of several actions.
    void suppose(const std::string &id, std::vector<SessionInfo> &sessions) const;
};

[[nodiscard]] Eviction evictionByOpening(const Capacity &capacity, const std::vector<SessionInfo> &sessions,
                                         const std::string &tenant, const std::string &id = {});

/// Works out the eviction that an action on one of `sessions` causes. Waking needs a running slot. Reopening, and
/// purging a closed session, also count against the limit on open sessions.
[[nodiscard]] Eviction evictionBy(Ability action, const SessionInfo &session, const Capacity &capacity,
                                  const std::vector<SessionInfo> &sessions);

} // namespace sandpiper
