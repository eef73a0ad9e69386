#pragma once

#include "core/model/sessions/session_info.h"

#include <map>

namespace sandpiper {

/// A service's ceilings on sessions. Nothing means no limit.
struct Capacity
{
    std::optional<std::int64_t> running;
    std::optional<std::int64_t> open; ///< Running and hibernated together.
    std::optional<std::int64_t> perTenant;
    std::optional<Milliseconds> hibernateAfter; ///< How idle a session must be to give up its place. Nothing: never.
    std::optional<Milliseconds> workspaceLife;  ///< From a closed session's last start. Nothing: forever.

    bool operator==(const Capacity &) const = default;

    /// "is kept", and for how long: what becomes of a workspace when its session closes.
    [[nodiscard]] std::string fateOfWorkspace() const;
};

/// How much of that some sessions take.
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

/// For an action on one of `sessions`. Waking needs a place; reopening, and purging a closed one, need an opening.
[[nodiscard]] Eviction evictionBy(Ability action, const SessionInfo &session, const Capacity &capacity,
                                  const std::vector<SessionInfo> &sessions);

} // namespace sandpiper
