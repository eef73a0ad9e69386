#include "core/backends/sandboxd/sandboxd_session.h"

#include "core/backends/sandboxd/commands/exact_commands.h"
#include "core/backends/sandboxd/commands/sandboxd_commands.h"
#include "core/backends/sandboxd/commands/sandboxd_terminal.h"
#include "core/backends/sandboxd/files/exact_route_files.h"
#include "core/backends/sandboxd/files/sandbox_files.h"
#include "core/backends/sandboxd/files/stored_workspace.h"
#include "core/model/folder_sizes.h"
#include "core/policy/policy_fields.h"

#include <algorithm>

namespace sandpiper::sandboxd {
namespace {

class SandboxdSession final : public Session, Lifecycle, Meter, Terminals
{
public:
    explicit SandboxdSession(SessionLink link)
        : m_link(std::move(link))
    {}

    Lifecycle *lifecycle() override { return this; }
    Meter *meter() override { return this; }
    Commands *commands() override { return &m_exact; }
    Terminals *terminals() override { return this; }
    Files *liveFiles() override { return &m_ruled; }
    Files *storedFiles() override { return &m_stored; }

    Result<SessionDetails> details(const Call &call) override
    {
        const std::shared_ptr<const ServerInfo> facts = SP_TRY(server().facts(call));
        const std::vector<ServiceRuntime> &runtimes = facts->policy.runtimes;
        SessionDetails details{.factsOnly = true};
        const auto runtime = std::ranges::find(runtimes, m_link.info.runtime, &ServiceRuntime::alias);
        if (runtime == runtimes.end())
            return details;

        details.facts = {
            {"Image", runtime->image}, {"Network", runtime->network}, {"OCI runtime", runtime->ociRuntime}};
        details.policyLimits = policyLimitsOf(facts->policy.values, runtime->alias);
        return details;
    }

private:
    Server &server() const { return *m_link.server; }

    Result<void> change(Ability action, const Call &call) override
    {
        const std::optional<SessionReport> present = SP_TRY(server().session(m_link.info.id, call));
        // What was agreed to for one state may cost more in another: an opening can close a third session.
        if (present.has_value() == (m_link.info.state == SessionState::Closed))
            return fail(ErrorKind::Conflict,
                        m_link.info.name
                            + (present ? " has been opened in the meantime." : " has closed in the meantime."),
                        {}, "Check its current state, then try again.");
        const Result<void> changed = action == Ability::Start  ? start(present, call)
                                     : action == Ability::Stop ? hibernate(call)
                                                               : close(present, action, call);
        server().pollSleep().interrupt();
        return changed;
    }

    Result<void> start(const std::optional<SessionReport> &present, const Call &call)
    {
        if (!server().onlySession().empty())
            return m_commands.wake(call);
        const SessionInfo &info = m_link.info;
        SP_TRY(server().open(present.value_or(SessionReport{info.id, info.runtime, info.tenant}), true, call));
        return {};
    }

    Result<void> hibernate(const Call &call)
    {
        SP_TRY(server().client().json(
            {.method = "POST", .target = m_link.target("hibernate"), .timeout = 2min, .changesSomething = true}, call));
        return {};
    }

    Result<std::unique_ptr<TerminalChannel>> openTerminal(const TerminalRequest &request, const Call &call) override
    {
        return openSandboxdTerminal(m_link, request, call);
    }

    Result<void> close(const std::optional<SessionReport> &present, Ability action, const Call &call)
    {
        const std::string &id = m_link.info.id;
        const bool purges = action == Ability::Purge;
        // The session's events are lost when it closes.
        if (present)
            server().context().record(server().events().read({*present}, call));
        else
            SP_TRY(server().open({.id = id}, false, call));
        server().known().noteClosing(id);
        SP_TRY(server().client().json({.method = "DELETE",
                                       .target = "/sessions/" + id + (purges ? "?purge=true" : ""),
                                       .timeout = 5min,
                                       .changesSomething = true},
                                      call));
        if (!server().onlySession().empty())
            return {};

        ignoreFailure(server().sessions(call));
        if (purges && SP_TRY(server().hasWorkspace(id, call)))
            return fail(ErrorKind::Failed,
                        "The session is closed, but the service could not delete all of its workspace.", {},
                        "Files that belong to root must be deleted manually, under SANDBOXD_WORKSPACE_ROOT.");
        if (purges)
            server().known().forget(id, call);
        return {};
    }

    Result<Usage> usage(const Call &call) override
    {
        const Json answer =
            SP_TRY(server().client().json({.target = "/sessions/" + m_link.info.id + "?usage=true"}, call));
        const JsonView used = JsonView(answer)["usage"];
        if (used.isNull())
            return fail(ErrorKind::Failed, "The service could not measure this session.");
        return Usage{.memoryBytes = used["memory_bytes"].positive(),
                     .memoryLimit = used["memory_limit_bytes"].positive(),
                     .processes = used["pids"].positive(),
                     .cpuPercent = used["cpu_percent"].number()};
    }

    /// Listing the stored workspace neither wakes the session nor resets its idle timer.
    Result<std::uint64_t> diskUsed(const Call &call) override
    {
        SP_TRY(m_link.info.can(Ability::StoredFiles));
        const FolderSizes::Size size = SP_TRY(measureFolders(m_stored, m_link.info.workDir, call)).total;
        if (!size.isWhole)
            return fail(ErrorKind::Failed, "The service could not list all of the workspace.");
        return size.bytes;
    }

    Result<std::vector<Process>> processes(const Call &) override
    {
        return Failure(m_link.info.can(Ability::Processes).error());
    }

    SessionLink m_link;
    SandboxdCommands m_commands{m_link};
    SandboxFiles m_live{m_link, m_commands};
    ExactCommands m_exact{m_link, m_commands, m_live};
    ExactRouteFiles m_ruled{m_link, m_live};
    StoredWorkspace m_stored{m_link};
};

} // namespace

std::unique_ptr<Session> openSandboxdSession(std::shared_ptr<Server> server, const SessionInfo &info)
{
    return std::make_unique<SandboxdSession>(SessionLink{std::move(server), info});
}

} // namespace sandpiper::sandboxd
