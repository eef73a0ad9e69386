#pragma once

#include "core/base/formats/json.h"
#include "core/model/activity.h"

namespace sandpiper::sandboxd {

struct ServerInfo;

/// A session as sandboxd reports it, or as it is remembered once closed. Times are by the service's clock.
struct SessionReport
{
    std::string id;
    std::string runtime;
    std::string tenant;
    SessionState state = SessionState::Closed;
    bool alive = false;
    Timestamp createdAt; ///< With the id, this tells one session from a later one of that name.
    Timestamp lastActive;
    Milliseconds idle = 0ms;
    Milliseconds clockOffset = 0ms;          ///< What to add to get our time.
    std::optional<Timestamp> closedAt;       ///< When that was noticed, by our clock.
    std::optional<Milliseconds> idleAllowed; ///< For a running one, if it is known apart from the present policy.

    [[nodiscard]] static Result<SessionReport> parse(JsonView reported);

    /// Returns a journal entry whose key is `occasion` within this session's life.
    [[nodiscard]] ActivityEvent event(const std::string &host, const std::string &occasion, std::string summary) const;
    [[nodiscard]] std::string keyOf(const std::string &occasion) const;
};

[[nodiscard]] std::vector<SessionInfo> describeSessions(const std::vector<SessionReport> &reports,
                                                        const std::string &host, const ServerInfo &facts,
                                                        bool hasServiceToken);

/// Reads a time or a duration, which sandboxd sends as fractional seconds. Returns nullopt if the value can be neither.
[[nodiscard]] std::optional<Milliseconds> secondsIn(JsonView value);

} // namespace sandpiper::sandboxd
