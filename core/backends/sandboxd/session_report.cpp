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
    if (facts.hasSessionRoute("terminal"))
        return "This service keeps no logs or lists of processes, and hibernates a session only if it keeps its files.";
    return fmt::format("sandboxd has no terminals, logs or lists of processes, and puts sessions to sleep by itself: "
                       "run single commands, or close the session.{}",
                       hasServiceToken ? "" : " A session's own token allows less still.");
}

std::string whyNothingIsStored(const ServiceFacts &facts, bool hasServiceToken)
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

std::string lossOnClosing(const ServiceFacts &facts, bool hasServiceToken)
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

SessionInfo commonToAll(const std::string &host, const ServiceFacts &facts, bool hasServiceToken)
{
    using enum Ability;
    SessionInfo info{
        .host = host,
        .tool = "sandboxd",
        .workDir = facts.workDir,
        .lease = Lease{.whyNothingStored = facts.showsWorkspaces() ? "" : whyNothingIsStored(facts, hasServiceToken)},
        .abilities = {Start, Remove, Purge, Usage},
        .commandTraits = {.exactOutput = false, .separateErrors = facts.speaksRun(), .stoppable = facts.speaksRun()},
        .limitation = whyAbilitiesAreMissing(facts, hasServiceToken),
        .blindSpot = facts.hasSessionRoute("events") ? "" : "This release of sandboxd keeps no record of commands.",
        .removal = lossOnClosing(facts, hasServiceToken),
        .purge = "It is closed, and its container and its whole workspace are deleted for good.",
    };
    if (facts.speaksRun() || facts.hasSessionRoute("exec"))
        info.abilities.add({Commands, LiveFiles});
    if (facts.showsWorkspaces())
        info.abilities.add({StoredFiles});
    if (facts.hasSessionRoute("terminal"))
        info.abilities.add({Terminal});
    if (facts.hasSessionRoute("hibernate") && (facts.policy.keepsWorkspaces || facts.policy.keepsContainers))
        info.abilities.add({Stop});
    return info;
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

std::vector<SessionInfo> describeSessions(const std::vector<SessionReport> &reports, const std::string &host,
                                          const ServiceFacts &facts, bool hasServiceToken)
{
    const SessionInfo common = commonToAll(host, facts, hasServiceToken);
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
        info.state = report.state;
        info.runtime = report.runtime;
        info.tenant = report.tenant;
        if (report.createdAt != Timestamp())
            info.createdAt = report.createdAt + report.clockOffset;
        if (report.state == SessionState::Closed) {
            info.stateSince = report.closedAt;
            info.purge =
                "Its whole workspace is deleted for good. The service purges only open sessions, so it is opened "
                "for a moment first.";
            continue;
        }
        if (report.state == SessionState::Running && !report.alive)
            info.trouble = "container gone";
        info.memoryLimit = memoryLimits[report.runtime];
        info.lease->lastActive = report.lastActive + report.clockOffset;
        if (const std::optional<Milliseconds> allowed = report.idleAllowed ? report.idleAllowed : idleAllowed)
            info.lease->endsAt = *info.lease->lastActive + *allowed;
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

} // namespace sandpiper
