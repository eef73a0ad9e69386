#include "core/backends/sandboxd/session_report.h"

#include "core/backends/sandboxd/service_facts.h"
#include "core/base/text.h"
#include "core/model/host_config.h"
#include "core/policy/policy_fields.h"

#include <fmt/format.h>

namespace sandpiper {
namespace {

std::string whyAbilitiesAreMissing(const ServiceFacts &facts, bool hasServiceToken)
{
    if (!facts.speaksRun() && !facts.hasSessionRoute("exec"))
        return "This release of sandboxd has no route for commands that Sandpiper knows.";
    return fmt::format("sandboxd has no terminals, logs or lists of processes, and puts sessions to sleep by itself: "
                       "run single commands, or close the session.{}",
                       hasServiceToken ? "" : " A session's own token allows less still.");
}

std::string whyNothingIsStored(const ServiceFacts &facts, bool hasServiceToken)
{
    if (!hasServiceToken)
        return "A session's own token cannot read stored workspaces; the service's token can.";
    if (!facts.hasWorkspaceRoute("ls"))
        return "This release of sandboxd cannot show stored workspaces.";
    return "This service keeps no workspaces on disk. Start it with SANDBOXD_WORKSPACE_ROOT set to a folder.";
}

std::string lossOnClosing(const ServiceFacts &facts, bool hasServiceToken)
{
    const std::string ends = "Its programs are ended and its token stops working. ";
    if (!hasServiceToken)
        return ends + "Unless the service keeps workspaces, all its files are deleted.";
    if (facts.policy.keepsContainers)
        return ends + "Its container is kept, with all its files but those in /tmp.";
    if (facts.policy.keepsWorkspaces)
        return ends + printable(facts.workDir) + " is kept; every other file is deleted.";
    return ends + "All its files are deleted, because this service keeps no workspaces.";
}

} // namespace

Result<void> checkServiceName(std::string_view name, const std::string &what)
{
    // One longer than ours may be.
    constexpr size_t longest = 64;
    if (checkName(name)
        || (name.size() == longest && checkName(name.substr(0, longest - 1))
            && checkName(fmt::format("a{}", name.back()))))
        return {};
    return fail(ErrorKind::Invalid, fmt::format("“{}” cannot be a session's {}.", printable(name), what), {},
                "Use up to 64 letters, digits, dots, dashes and underscores, starting with a letter or digit.");
}

std::optional<Milliseconds> secondsIn(JsonView value)
{
    constexpr double year2200 = 7.3e9;
    const std::optional<double> seconds = value.number();
    if (!seconds || *seconds < 0 || *seconds > year2200)
        return std::nullopt;
    return Milliseconds(static_cast<std::int64_t>(*seconds * 1000));
}

Result<SessionReport> SessionReport::parse(JsonView reported)
{
    const std::string id = reported["session_id"].text();
    const std::optional<Milliseconds> created = secondsIn(reported["created_at"]);
    const std::optional<Milliseconds> active = secondsIn(reported["last_activity"]);
    const std::optional<Milliseconds> idle = secondsIn(reported["idle_seconds"]);
    if (!checkServiceName(id, "id") || !created || !active || !idle)
        return fail(ErrorKind::Malformed, "The service's description of a session could not be understood.");

    // Releases before hibernation give no state.
    const std::string state = reported["state"].text();
    SessionReport report{id,
                         reported["runtime"].text(),
                         reported["tenant"].text(),
                         SessionState::Unknown,
                         reported["alive"].isTrue(),
                         Timestamp(*created),
                         Timestamp(*active),
                         *idle};
    if (state.empty() || state == "running")
        report.state = SessionState::Running;
    else if (state == "hibernated")
        report.state = SessionState::Hibernated;
    return report;
}

SessionInfo SessionReport::info(const std::string &host, const ServiceFacts &facts, bool hasServiceToken) const
{
    using enum Ability;
    const bool isOpen = state != SessionState::Closed;
    SessionInfo info{
        .host = host,
        .id = id,
        .name = id,
        .state = state,
        .tool = "sandboxd",
        .runtime = runtime,
        .tenant = tenant,
        .workDir = facts.workDir,
        .stateSince = closedAt,
        .trouble = state == SessionState::Running && !alive ? "container gone" : "",
        .lease = Lease(),
        .abilities = {Start, Remove, Purge, Usage},
        .commandTraits = {.exactOutput = false, .separateErrors = facts.speaksRun(), .stoppable = facts.speaksRun()},
        .limitation = whyAbilitiesAreMissing(facts, hasServiceToken),
        .removal = isOpen ? lossOnClosing(facts, hasServiceToken) : "",
        .purge = isOpen ? "It is closed, and its container and its whole workspace are deleted for good."
                        : "Its whole workspace is deleted for good. The service purges only open sessions, so it is "
                          "opened for a moment first.",
    };
    if (facts.speaksRun() || facts.hasSessionRoute("exec"))
        info.abilities.add({Commands, LiveFiles});
    if (facts.showsWorkspaces())
        info.abilities.add({StoredFiles});
    else
        info.lease->whyNothingStored = whyNothingIsStored(facts, hasServiceToken);
    if (!facts.hasSessionRoute("events"))
        info.blindSpot = "This release of sandboxd keeps no record of commands.";
    if (createdAt != Timestamp())
        info.createdAt = createdAt + clockOffset;
    if (!isOpen)
        return info;

    info.lease->lastActive = lastActive + clockOffset;
    if (const std::optional<Milliseconds> allowed = facts.duration("idle_timeout"))
        info.lease->endsAt = *info.lease->lastActive + *allowed;
    if (const std::optional<double> memory = policyNumber(facts.policy.values, "mem_limit", runtime))
        info.memoryLimit = static_cast<std::uint64_t>(*memory);
    return info;
}

ActivityEvent SessionReport::event(const std::string &host, const std::string &occasion, std::string summary) const
{
    return {.host = host, .sessionId = id, .sessionName = id, .summary = std::move(summary), .key = keyOf(occasion)};
}

std::string SessionReport::keyOf(const std::string &occasion) const
{
    return fmt::format("{}@{}#{}", id, epochMilliseconds(createdAt), occasion);
}

} // namespace sandpiper
