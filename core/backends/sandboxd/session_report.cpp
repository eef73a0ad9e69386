#include "core/backends/sandboxd/session_report.h"

#include "core/backends/sandboxd/server_info.h"
#include "core/base/text.h"
#include "core/model/hosts/host_config.h"
#include "core/policy/policy_fields.h"
#include "core/protocol/conventions.h"

#include <fmt/format.h>

namespace sandpiper::sandboxd {
namespace {

std::string whyNothingIsStored(const ServerInfo &facts, bool hasServiceToken)
{
    if (!hasServiceToken)
        return "A session's own token cannot read stored workspaces; the service's token can.";
    if (facts.workspacesProblem)
        return "The stored workspaces cannot be reached. " + facts.workspacesProblem->message;
    if (!facts.hasWorkspaceRoute("ls"))
        return "This release of sandboxd cannot show stored workspaces.";
    return "This service keeps no workspaces on disk. Unless it uses a cluster, start it with SANDBOXD_WORKSPACE_ROOT "
           "set to a folder.";
}

std::string lossOnClosing(const ServerInfo &facts, bool hasServiceToken)
{
    const std::string ends = "Its programs are ended and its token stops working. ";
    if (!hasServiceToken || facts.workspacesProblem)
        return ends + "Unless the service keeps workspaces, all its files are deleted.";
    const std::string workspace = facts.policy.keepsWorkspaces
                                      ? fmt::format("{} {}", printable(facts.workDir), facts.capacity.fateOfWorkspace())
                                      : "";
    if (facts.policy.keepsContainers) {
        const std::optional<Milliseconds> life = facts.duration("container_ttl");
        return fmt::format("{}Its container, without /tmp, is kept{}{}{}.", ends,
                           life ? " for " + formatDuration(*life) : "", workspace.empty() ? "" : "; ", workspace);
    }
    if (facts.policy.keepsWorkspaces)
        return ends + workspace + "; every other file is deleted.";
    return ends + "All its files are deleted, because this service keeps no workspaces.";
}

Abilities abilitiesOf(const ServerInfo &facts)
{
    using enum Ability;
    Abilities abilities = {Start, Remove, Purge, Usage};
    if (facts.speaksRun() || facts.hasSessionRoute("exec"))
        abilities.add({Commands, LiveFiles});
    if (facts.showsWorkspaces())
        abilities.add({StoredFiles});
    if (facts.hasSessionRoute("terminal"))
        abilities.add({Terminal});
    if (facts.hasSessionRoute("hibernate") && (facts.policy.keepsWorkspaces || facts.policy.keepsContainers))
        abilities.add({Stop});
    return abilities;
}

void explainMissingAbilities(SessionTraits &traits, const ServerInfo &facts, bool hasServiceToken)
{
    using enum Ability;
    traits.explainMissing({Commands, LiveFiles},
                          "This release of sandboxd has no API for commands that Sandpiper supports.");
    traits.explainMissing({StoredFiles}, whyNothingIsStored(facts, hasServiceToken));
    traits.explainMissing({Terminal, Background}, "This service runs only single commands, and waits for each to end.");
    traits.explainMissing({Logs, Processes, Signals},
                          "This service keeps no logs and does not list processes. If its engine is a host too, "
                          "Sandpiper asks that while the session has a container.");
    traits.explainMissing({CutNetwork}, "Only its engine can do that, while the session has a container. Add the "
                                        "engine as a host, directly or through SSH.");
    traits.explainMissing({Limits}, "A session's limits come from its service's policy.");
    if (abilitiesOf(facts).has(Stop))
        traits.explainMissing({Kill, Pause, Archive}, "Hibernate it or close it instead.");
    if (facts.hasSessionRoute("hibernate"))
        traits.explainMissing({Stop}, "This service hibernates a session only if it keeps the session's files.");
    traits.explainMissing({Stop, Kill, Pause, Archive},
                          "The service hibernates idle sessions by itself. To end a session now, close it.");
}

SessionTraits traitsOfOpenSession(const ServerInfo &facts, bool hasServiceToken)
{
    using enum Ability;
    SessionTraits traits;
    traits.commands = {.exactOutput = false,
                       .separateErrors = facts.speaksRun(),
                       .stoppable = facts.speaksRun(),
                       .maxOutputBytes = facts.speaksRun() ? 8 * mebibyte : 100'000};
    traits.useResetsIdleTimer = true;
    traits.closesWhenIdle = true;
    traits.isMeasuredOnDemand = true;
    traits.storedFilesWritable = false;
    traits.hasOwnClock = true;
    if (!facts.hasSessionRoute("events"))
        traits.blindSpot = "This release of sandboxd keeps no record of commands.";
    else if (!facts.isSandpipers())
        traits.activityCaveat =
            "The Python sandboxd reports an operation once it has ended, and at most 200 characters of it. It does not "
            "say who requested it, so every operation but your own counts as the agent's.";
    traits.fateWhenPaused = facts.isSandpipers()
                                ? "The service refuses its agent's commands until you resume it."
                                : "sandboxd takes a paused container for dead: at the agent's next command it deletes "
                                  "it, and starts a new one that has its usual network. It also deletes it to make "
                                  "room for another session.";
    if (!facts.isSandpipers())
        traits.fateWhenResumed =
            "For up to 30 seconds, sandboxd may still take it for dead and delete it at a command of the agent's.";
    traits.isolationAdvice = "Verify its sandbox on the host where the service runs it, such as its engine.";
    traits.agentTokenAdvice = "Replace TOKEN with the service's token, whatever the variable is called. An operator's "
                              "token would exempt the agent from the service's rules.";

    traits.action(Start) = {.verb = "Wake", .needsSlot = true};
    traits.action(Stop) = {"Hibernate",
                           "Its programs are ended, and files outside " + printable(facts.workDir)
                               + " may be lost. Its next use wakes it.",
                           true};
    traits.action(Remove) = {"Close", lossOnClosing(facts, hasServiceToken), true};
    traits.action(Purge) = {"Purge", "It is closed, and its sandbox and its whole workspace are deleted for good.",
                            true};
    explainMissingAbilities(traits, facts, hasServiceToken);
    return traits;
}

SessionTraits traitsOfClosedSession(SessionTraits traits, bool isRuntimeKnown)
{
    ActionTraits &purging = traits.action(Ability::Purge);
    purging.consequence = "Its whole workspace is deleted for good. The service purges only open sessions, so it is "
                          "opened for a moment first.";
    purging.needsSlot = true;
    if (!isRuntimeKnown) {
        ActionTraits &reopening = traits.action(Ability::Start);
        reopening.consequence =
            "Its runtime and tenant are not known, so it gets the default runtime and no tenant. To "
            "choose them, make a new sandbox with its id instead.";
        reopening.needsConsent = true;
    }
    return traits;
}

} // namespace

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

std::vector<SessionInfo> describeSessions(const std::vector<SessionReport> &reports, const std::string &host,
                                          const ServerInfo &facts, bool hasServiceToken)
{
    const SessionInfo common{.host = host,
                             .tool = "sandboxd",
                             .workDir = facts.workDir,
                             .abilities = abilitiesOf(facts),
                             .traits = traitsOfOpenSession(facts, hasServiceToken)};
    const SharedTraits closed = traitsOfClosedSession(*common.traits, true);
    const SharedTraits closedAndUnknown = traitsOfClosedSession(*common.traits, false);
    const std::optional<Milliseconds> idleAllowed = facts.duration("idle_timeout");
    std::map<std::string, std::optional<std::uint64_t>> memoryLimits;
    for (const ServiceRuntime &runtime : facts.policy.runtimes)
        memoryLimits[runtime.alias] = policyNumber(facts.policy.values, "mem_limit", runtime.alias);

    std::vector<SessionInfo> sessions;
    sessions.reserve(reports.size());
    for (const SessionReport &report : reports) {
        SessionInfo &info = sessions.emplace_back(common);
        info.id = report.id;
        info.name = report.id;
        info.serviceSessionId = report.id;
        info.state = report.state;
        info.runtime = report.runtime;
        info.tenant = report.tenant;
        if (report.createdAt != Timestamp())
            info.createdAt = report.createdAt + report.clockOffset;
        if (report.state == SessionState::Closed) {
            info.stateSince = report.closedAt;
            info.traits = report.runtime.empty() ? closedAndUnknown : closed;
            continue;
        }
        if (report.state == SessionState::Running && !report.alive) {
            info.isSandboxDown = true;
            info.trouble = "container down";
            info.troubleDetail = "The service counts it as running, but its container is paused, stopped or gone. The "
                                 "next command may get a new container, with only the files that the service keeps.";
        }
        info.memoryLimit = memoryLimits[report.runtime];
        info.idleTimer.lastActive = report.lastActive + report.clockOffset;
        if (const std::optional<Milliseconds> allowed = report.idleAllowed ? report.idleAllowed : idleAllowed)
            info.idleTimer.endsAt = *info.idleTimer.lastActive + *allowed;
    }
    return sessions;
}

ActivityEvent SessionReport::event(const std::string &host, const std::string &occasion, std::string summary) const
{
    return {.host = host, .sessionId = id, .sessionName = id, .summary = std::move(summary), .key = keyOf(occasion)};
}

std::string SessionReport::keyOf(const std::string &occasion) const
{
    return fmt::format("{}@{}#{}", id, epochMilliseconds(createdAt), occasion);
}

} // namespace sandpiper::sandboxd
