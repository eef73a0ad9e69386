#include "core/model/activity.h"

#include "core/base/text.h"

#include <array>

namespace sandpiper {

std::string ActivityEvent::description() const
{
    return summary.empty() ? "(a command that the host did not name)" : summary;
}

std::string ActivityEvent::actorName() const
{
    return operatorName.empty() ? std::string(nameOf(actor)) : operatorName;
}

std::string ActivityEvent::outcome() const
{
    if (!problem.empty())
        return problem;
    if (exitCode)
        return "exit " + std::to_string(*exitCode);
    if (phase == Phase::Running)
        return "running";
    if (kind == ActivityKind::Connection || kind == ActivityKind::Decision)
        return "allowed";
    return kind == ActivityKind::Command || kind == ActivityKind::Process ? "unknown" : "";
}

bool ActivityEvent::hasFailed() const
{
    return exitCode.value_or(0) != 0 || (!problem.empty() && problem != closedOutcome);
}

Timestamp ActivityEvent::end() const
{
    return phase == Phase::Running ? Timestamp::max() : at + duration.value_or(0ms);
}

bool ActivityEvent::wasRefused() const
{
    return problem.starts_with(kind == ActivityKind::Connection ? refusedPrefix : deniedPrefix);
}

std::string ActivityEvent::destination() const
{
    if (kind != ActivityKind::Connection || !summary.starts_with(connectionPrefix))
        return {};
    // The entry that stands for many connections is a sentence.
    const std::string place = summary.substr(connectionPrefix.size());
    return place.find(' ') == std::string::npos ? place : "";
}

ActivityEvent activityOf(const SessionInfo &session, ActivityKind kind, Actor actor, std::string summary)
{
    return {.host = session.host,
            .sessionId = session.id,
            .sessionName = session.name,
            .kind = kind,
            .actor = actor,
            .summary = std::move(summary),
            .isOwn = actor >= Actor::Operator};
}

std::string_view nameOf(ActivityKind kind)
{
    static constexpr std::array names = {"lifecycle", "command", "action", "gap",  "connection",
                                         "decision",  "process", "prompt", "reply"};
    return static_cast<size_t>(kind) < names.size() ? names[static_cast<size_t>(kind)] : "unknown";
}

std::string_view nameOf(Actor actor)
{
    static constexpr std::array names = {"host", "agent", "operator", "plumbing"};
    return static_cast<size_t>(actor) < names.size() ? names[static_cast<size_t>(actor)] : "unknown";
}

std::string_view nameOf(ActivitySource source)
{
    static constexpr std::array names = {"host", "observed", "gateway", "sampled", "agent-log"};
    return static_cast<size_t>(source) < names.size() ? names[static_cast<size_t>(source)] : "unknown";
}

std::string withoutOutputScript(const std::string &line)
{
    constexpr std::string_view opening = "sh -c 'run() { exec ";
    const size_t start = line.find(opening);
    if (start == std::string::npos)
        return line;
    const std::string rest = line.substr(start + opening.size());
    // The service's log may have cut the script short.
    const size_t end = rest.find("; }\nf=");
    return line.substr(0, start) + replacedAll(rest.substr(0, end), R"('\'')", "'")
           + (end == std::string::npos ? "…" : "");
}

} // namespace sandpiper
