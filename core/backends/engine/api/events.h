#pragma once

#include "core/backends/engine/api/engine_client.h"
#include "core/model/activity.h"
#include "core/transport/line_reader.h"

namespace sandpiper::engine {

/// An event of a container, in Docker's words whichever engine sent it.
struct EngineEvent
{
    std::string containerId;
    std::string containerName;
    std::string action;   ///< "exec_start", "die", "health_status".
    std::string argument; ///< What follows the action: a command line, "healthy".
    std::string execId;
    std::optional<int> exitCode;
    std::int64_t nanoseconds = 0;

    /// Parses an event, or returns nullopt if it is not about a container.
    [[nodiscard]] static std::optional<EngineEvent> parse(JsonView event);

    [[nodiscard]] Timestamp at() const { return fromEpochMilliseconds(nanoseconds / 1'000'000); }

    /// Returns whether the container may be different afterwards.
    [[nodiscard]] bool changesContainer() const;

    /// Returns an entry for the journal with this event's session, time and identity.
    [[nodiscard]] ActivityEvent activity(const std::string &host, ActivityKind kind, Actor actor) const;

    /// Returns the entry for a step in the container's life, if this is one worth recording.
    [[nodiscard]] std::optional<ActivityEvent> lifecycle(const std::string &host) const;
};

/// An engine's stream of container events.
class EventStream
{
public:
    /// Opens the stream. With `until`, it delivers what the engine remembers up to then, and ends. Times are by the
    /// engine's clock.
    [[nodiscard]] static Result<EventStream> open(EngineClient &client, Timestamp since, std::optional<Timestamp> until,
                                                  const Call &call);

    /// Returns the next event, or nullopt at the end of the stream. A call that times out can be repeated.
    [[nodiscard]] Result<std::optional<EngineEvent>> next(const Call &call);

private:
    EventStream(EngineClient &client, std::unique_ptr<HttpExchange> exchange);

    [[nodiscard]] bool repeatsHealth(EngineEvent &event, bool isPodmans);

    EngineClient &m_client;
    std::unique_ptr<HttpExchange> m_exchange;
    LineReader m_lines;
    std::map<std::string, std::string> m_health;
};

} // namespace sandpiper::engine
