#include "core/backends/sandboxd/service_session.h"

#include "core/backends/sandboxd/exact_commands.h"
#include "core/backends/sandboxd/live_files.h"
#include "core/backends/sandboxd/ruled_files.h"
#include "core/backends/sandboxd/service_commands.h"
#include "core/backends/sandboxd/service_terminal.h"
#include "core/backends/sandboxd/stored_workspace.h"
#include "core/policy/policy_fields.h"

#include <algorithm>

namespace sandpiper {
namespace {

class ServiceSession final : public Session, Lifecycle, Meter, Terminals
{
public:
    explicit ServiceSession(SessionLink link)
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
        const std::shared_ptr<const ServiceFacts> facts = SP_TRY(service().facts(call));
        const std::vector<ServiceRuntime> &runtimes = facts->policy.runtimes;
        SessionDetails details{.factsOnly = true};
        const auto runtime = std::ranges::find(runtimes, m_link.info.runtime, &ServiceRuntime::alias);
        if (runtime == runtimes.end())
            return details;

        details.facts = {
            {"Image", runtime->image}, {"Network", runtime->network}, {"OCI runtime", runtime->ociRuntime}};
        details.ceilings = ceilingsOf(facts->policy.values, runtime->alias);
        return details;
    }

private:
    Service &service() const { return *m_link.service; }

    Result<void> change(Ability action, const Call &call) override
    {
        const std::optional<SessionReport> present = SP_TRY(service().session(m_link.info.id, call));
        // What was agreed to for one state may cost more in another: an opening can close a third session.
        if (present.has_value() == (m_link.info.state == SessionState::Closed))
            return fail(ErrorKind::Conflict,
                        m_link.info.name + (present ? " has been opened since." : " has closed since."), {},
                        "Look again before going on.");
        const Result<void> changed = action == Ability::Start  ? start(present, call)
                                     : action == Ability::Stop ? hibernate(call)
                                                               : close(present, action, call);
        service().rest().cutShort();
        return changed;
    }

    Result<void> start(const std::optional<SessionReport> &present, const Call &call)
    {
        if (!service().onlySession().empty())
            return m_commands.wake(call);
        const SessionInfo &info = m_link.info;
        SP_TRY(service().open(present.value_or(SessionReport{info.id, info.runtime, info.tenant}), true, call));
        return {};
    }

    Result<void> hibernate(const Call &call)
    {
        SP_TRY(service().client().json(
            {.method = "POST", .target = m_link.target("hibernate"), .patience = 2min, .changesSomething = true},
            call));
        return {};
    }

    Result<std::unique_ptr<TerminalChannel>> openTerminal(const TerminalRequest &request, const Call &call) override
    {
        return openServiceTerminal(m_link, request, call);
    }

    Result<void> close(const std::optional<SessionReport> &present, Ability action, const Call &call)
    {
        const std::string &id = m_link.info.id;
        const bool purges = action == Ability::Purge;
        // Its record goes with it.
        if (present)
            service().context().record(service().events().read({*present}, call));
        else
            SP_TRY(service().open({.id = id}, false, call));
        service().known().noteClosing(id);
        SP_TRY(service().client().json({.method = "DELETE",
                                        .target = "/sessions/" + id + (purges ? "?purge=true" : ""),
                                        .patience = 5min,
                                        .changesSomething = true},
                                       call));
        if (!service().onlySession().empty())
            return {};

        ignoreFailure(service().sessions(call));
        if (purges && SP_TRY(service().hasWorkspace(id, call)))
            return fail(ErrorKind::Failed,
                        "The session is closed, but the service could not delete all of its workspace.", {},
                        "Files that belong to root need deleting by hand, under SANDBOXD_WORKSPACE_ROOT.");
        if (purges)
            service().known().forget(id, call);
        return {};
    }

    Result<Usage> usage(const Call &call) override
    {
        const Json answer =
            SP_TRY(service().client().json({.target = "/sessions/" + m_link.info.id + "?usage=true"}, call));
        const JsonView used = JsonView(answer)["usage"];
        if (used.isNull())
            return fail(ErrorKind::Failed, "The service could not measure this session.");
        return Usage{.memoryBytes = used["memory_bytes"].positive(),
                     .memoryLimit = used["memory_limit_bytes"].positive(),
                     .processes = used["pids"].positive(),
                     .cpuPercent = used["cpu_percent"].number()};
    }

    Result<std::vector<Process>> processes(const Call &) override
    {
        return Failure(m_link.info.can(Ability::Processes).error());
    }

    SessionLink m_link;
    ServiceCommands m_commands{m_link};
    LiveServiceFiles m_live{m_link, m_commands};
    ExactCommands m_exact{m_link, m_commands, m_live};
    RuledServiceFiles m_ruled{m_link, m_live};
    StoredWorkspace m_stored{m_link};
};

} // namespace

std::unique_ptr<Session> openServiceSession(std::shared_ptr<Service> service, const SessionInfo &info)
{
    return std::make_unique<ServiceSession>(SessionLink{std::move(service), info});
}

} // namespace sandpiper
