#include "core/backends/engine/api/events.h"

#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

#include <set>

namespace sandpiper::engine {
namespace {

/// An event holds a command line twice, and the kernel allows one of 2 MiB, which JSON may make six times as long.
constexpr size_t maxEventLength = 32 * mebibyte;

std::string firstText(std::initializer_list<JsonView> candidates)
{
    for (const JsonView candidate : candidates) {
        if (std::string text = candidate.text(); !text.empty())
            return text;
    }
    return {};
}

} // namespace

std::optional<EngineEvent> EngineEvent::parse(JsonView event)
{
    const JsonView attributes = event["Actor"]["Attributes"];
    // Old engines have only "status" and "id"; Docker 29 has only "Action" and "Actor".
    const std::string action = firstText({event["Action"], event["status"]});
    const size_t colon = action.find(':');
    const std::int64_t seconds = std::clamp<std::int64_t>(event["time"].integer().value_or(0), 0, 9'000'000'000);
    EngineEvent parsed{
        .containerId = firstText({event["Actor"]["ID"], event["id"]}),
        .containerName = attributes["name"].text(),
        .action = action.substr(0, colon),
        .argument = colon == std::string::npos ? "" : std::string(trimmed(action.substr(colon + 1))),
        .execId = attributes["execID"].text(),
        .exitCode = parseInteger<int>(firstText({attributes["exitCode"], attributes["containerExitCode"]})),
        .nanoseconds = event["timeNano"].integer().value_or(seconds * 1'000'000'000),
    };
    if (parsed.action == "health_status" && parsed.argument.empty())
        parsed.argument = event["HealthStatus"].text();
    // Docker names the container in an attribute of the network's event, and Podman makes it the actor.
    const bool isOfNetwork = event["Type"].text() == "network" && (action == "connect" || action == "disconnect");
    if (isOfNetwork)
        parsed.containerId = firstText({attributes["container"], event["Actor"]["ID"]});
    if (parsed.containerId.empty() || (!event["Type"].isNull() && event["Type"].text() != "container" && !isOfNetwork))
        return std::nullopt;

    static const std::map<std::string, std::string> podmansWords = {
        {"died", "die"}, {"exec", "exec_start"}, {"exec_died", "exec_die"}, {"remove", "destroy"}};
    if (const auto translated = podmansWords.find(parsed.action); translated != podmansWords.end())
        parsed.action = translated->second;
    return parsed;
}

bool EngineEvent::changesContainer() const
{
    static const std::set<std::string> changing = {"create",        "start",  "restart", "die",       "stop",
                                                   "cleanup",       "oom",    "pause",   "unpause",   "rename",
                                                   "health_status", "update", "connect", "disconnect"};
    return changing.contains(action);
}

ActivityEvent EngineEvent::activity(const std::string &host, ActivityKind kind, Actor actor) const
{
    return {.at = at(),
            .host = host,
            .sessionId = containerId,
            .sessionName = containerName,
            .kind = kind,
            .actor = actor,
            .key = fmt::format("{}:{}:{}", nanoseconds, action, containerId.substr(0, 12))};
}

std::optional<ActivityEvent> EngineEvent::lifecycle(const std::string &host) const
{
    static const std::map<std::string, std::string_view> summaries = {
        {"create", "Created"},        {"start", "Started"},        {"die", "Stopped"},
        {"pause", "Paused"},          {"unpause", "Resumed"},      {"rename", "Renamed"},
        {"update", "Limits changed"}, {"destroy", removedSummary}, {"oom", memoryKillSummary},
    };
    ActivityEvent event = activity(host, ActivityKind::Lifecycle, Actor::Host);
    if (const auto known = summaries.find(action); known != summaries.end())
        event.summary = known->second;
    else if (action == "health_status" && !argument.empty())
        event.summary = "Became " + argument;
    else
        return std::nullopt;

    event.endsCommands = action == "die" || action == "destroy";
    event.outOfMemory = action == "oom";
    if (action == "die" && exitCode) {
        event.summary = describeExit(*exitCode);
        event.exitCode = exitCode;
    }
    return event;
}

Result<EventStream> EventStream::open(EngineClient &client, Timestamp since, std::optional<Timestamp> until,
                                      const Call &call)
{
    const auto seconds = [](Timestamp time) { return std::max<std::int64_t>(epochMilliseconds(time) / 1000, 1); };
    std::string target =
        fmt::format("/events?filters={}&since={}", urlEscaped(R"({"type":["container","network"]})"), seconds(since));
    // Given an end in the past, Podman closes the stream before it has sent anything.
    if (until && SP_TRY(client.version(call)).isPodman)
        target += "&stream=false";
    else if (until)
        target += fmt::format("&until={}.{:03}", seconds(*until), epochMilliseconds(*until) % 1000);
    return EventStream(client, SP_TRY(client.begin({.target = target}, call)));
}

EventStream::EventStream(EngineClient &client, std::unique_ptr<HttpExchange> exchange)
    : m_client(client)
    , m_exchange(std::move(exchange))
    , m_lines(m_exchange->source(), maxEventLength)
{}

/// Podman reports every health check, and Docker only a change.
bool EventStream::repeatsHealth(EngineEvent &event, bool isPodmans)
{
    if (event.action == "die" || event.action == "destroy")
        m_health.erase(event.containerId);
    if (event.action != "health_status" || !isPodmans)
        return false;
    const std::string before = std::exchange(m_health[event.containerId], event.argument);
    const bool isRepeated = before == event.argument;
    // A first report is news only if it is bad, but still makes the watch look at the container.
    if (before.empty() && event.argument != "unhealthy")
        event.argument.clear();
    return isRepeated;
}

Result<std::optional<EngineEvent>> EventStream::next(const Call &call)
{
    // Podman sends no head until there is a first event.
    SP_TRY(m_client.accept(*m_exchange, call));
    while (const std::optional<std::string> line = SP_TRY(m_lines.next(call))) {
        const Json event = trimmed(*line).empty() ? Json() : SP_TRY(parseJson(*line));
        std::optional<EngineEvent> parsed = EngineEvent::parse(event);
        if (parsed && !repeatsHealth(*parsed, JsonView(event).has("HealthStatus")))
            return parsed;
    }
    return std::nullopt;
}

} // namespace sandpiper::engine
