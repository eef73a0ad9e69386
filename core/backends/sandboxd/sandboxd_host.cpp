#include "core/backends/sandboxd/sandboxd_host.h"

#include "core/backends/common/address_identity.h"
#include "core/backends/common/ssh_url.h"
#include "core/backends/sandboxd/pushed_events.h"
#include "core/backends/sandboxd/remote_permissions.h"
#include "core/backends/sandboxd/sandboxd_session.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/policy/policy_json.h"
#include "core/protocol/conventions.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper::sandboxd {
namespace {

const std::string authorityOption = "ca_file";
const std::string sessionOption = "session";

constexpr Milliseconds listingInterval = 2s;

HttpEndpoint serviceEndpoint(const WebAddress &address, const HostConfig &config, const Environment &environment,
                             ssh::Link *via)
{
    HttpEndpoint endpoint = proxiedEndpoint(address, environment);
    endpoint.tls.authority = environment.expandHome(config.option(authorityOption));
    endpoint.tunnel = via ? via->tunnelTo({address.host, address.port}) : nullptr;
    return endpoint;
}

class SandboxdHost final : public Host, Policies, Housekeeping
{
public:
    SandboxdHost(const HostConfig &config, const HostContext &context, const WebAddress &address,
                 std::shared_ptr<ssh::Link> via)
        : m_server(std::make_shared<Server>(config, context,
                                            serviceEndpoint(address, config, context.environment, via.get()),
                                            address.prefix, config.option(sessionOption)))
        , m_via(std::move(via))
        , m_address(address)
    {}

    Result<void> trace(const StepSink &steps, const Call &call) override
    {
        return m_via ? m_via->trace(steps, call) : Result<void>();
    }

    void reconnect() override
    {
        if (m_via)
            m_via->retry();
    }

    Result<std::string> probe(const Call &call) override
    {
        const std::shared_ptr<const ServerInfo> facts = SP_TRY(m_server->facts(call, 0ms));
        const std::string release = facts->routes.contains("/ruleset") ? "Sandpiper's own service"
                                    : facts->speaksRun()               ? "sandboxd 0.2.30 or later"
                                                                       : "sandboxd before 0.2.30";
        if (!hasServiceToken())
            return release + ", for the session " + SP_TRY(find(m_server->onlySession(), call)).name + " alone";
        return fmt::format("{}, with {} and {}stored workspaces", release,
                           counted(facts->policy.runtimes.size(), "runtime"), facts->showsWorkspaces() ? "" : "no ");
    }

    Result<HostIdentity> identity(const Call &call) override
    {
        HostIdentity found = m_via ? HostIdentity() : identityAt(m_address);
        std::vector<SessionReport> reports = SP_TRY(m_server->sessions(call));
        std::ranges::sort(reports, {}, &SessionReport::createdAt);
        for (const SessionReport &report : reports) {
            if (report.state != SessionState::Closed)
                found.addMark(report.keyOf({}));
        }
        return found;
    }

    Result<std::vector<SessionInfo>> list(const Call &call) override
    {
        const std::vector<SessionReport> reports = SP_TRY(m_server->sessions(call));
        return describe(reports, call);
    }

    /// Also finds a closed session that was never seen, if its workspace is there.
    Result<SessionInfo> find(const std::string &name, const Call &call) override
    {
        if (!checkServiceName(name, "id") || (!hasServiceToken() && name != m_server->onlySession()))
            return noSuchSession(name);
        SP_TRY(m_server->facts(call));
        std::optional<SessionReport> report = SP_TRY(m_server->session(name, call));
        if (!report && !SP_TRY(m_server->hasWorkspace(name, call)))
            return noSuchSession(name);
        if (!report && SP_TRY(m_server->facts(call))->routes.contains("/workspaces")) {
            if (Result<SessionInfo> listed = Host::find(name, call); !failedWith(listed, ErrorKind::NotFound))
                return listed;
        }
        if (!report) {
            report = m_server->known().rememberClosed(name, call);
            m_server->pollSleep().interrupt();
        }
        return SP_TRY(describe({*report}, call)).front();
    }

    Result<void> watch(HostObserver &observer, const Call &call) override
    {
        // The service may have been upgraded since it was last reached.
        m_server->forgetFacts();
        ListingDiffer differ(observer);
        PushedEvents pushed(*m_server);
        while (true) {
            const std::vector<SessionReport> reports = SP_TRY(m_server->sessions(call));
            const std::shared_ptr<const ServerInfo> facts = SP_TRY(m_server->facts(call));
            if (hasServiceToken())
                observer.capacityIs(facts->capacity);
            differ.update(SP_TRY(describe(reports, call)));

            const Milliseconds maxCommandTime = facts->duration("execute_timeout").value_or(1h);
            for (const ActivityEvent &event :
                 m_server->events().read(m_server->events().due(reports, maxCommandTime), call))
                observer.happened(event);
            observer.awaiting(SP_TRY(m_supervision.waiting(call)));
            observer.alive();
            if (!pushed.relay(*facts, observer, listingInterval, call))
                m_server->pollSleep().sleep(listingInterval, call.stop);
            SP_TRY(call.check());
        }
    }

    Result<std::vector<ActivityEvent>> history(Timestamp, const Call &call) override
    {
        const std::vector<SessionReport> reports = SP_TRY(m_server->sessions(call));
        return m_server->events().read(reports, call);
    }

    std::optional<CreateOptions> createOptions() const override
    {
        if (!hasServiceToken())
            return std::nullopt;
        return CreateOptions{
            .workspace = false,
            .runtimeAndTenant = true,
            .description =
                "A session under the service's policy. Reuse a closed session's id to get its workspace back."};
    }

    Result<std::vector<std::string>> checkSpec(const SandboxSpec &spec, const Call &call) override
    {
        if (!hasServiceToken())
            return fail(ErrorKind::Denied, "A session's own token cannot open another session.");
        if (!spec.image.empty() || !spec.workspace.empty() || spec.memoryLimit || spec.network || spec.profile)
            return fail(ErrorKind::Invalid, "On sandboxd the runtime decides the image, memory, network and workspace.",
                        {}, "Choose a runtime instead.");
        if (!spec.name.empty())
            SP_TRY(checkServiceName(spec.name, "id"));
        if (!spec.tenant.empty())
            SP_TRY(checkServiceName(spec.tenant, "tenant"));
        const std::shared_ptr<const ServerInfo> facts = SP_TRY(m_server->facts(call));
        std::vector<std::string> aliases;
        std::ranges::transform(facts->policy.runtimes, std::back_inserter(aliases), &ServiceRuntime::alias);
        if (!spec.runtime.empty() && std::ranges::count(aliases, spec.runtime) == 0)
            return fail(ErrorKind::Invalid, "This service has no runtime “" + printable(spec.runtime) + "”.", {},
                        "It has " + printable(joined(aliases, ", ")) + ".");
        return {};
    }

    Result<SessionInfo> create(const SandboxSpec &spec, const Call &call) override
    {
        const SessionReport opened = SP_TRY(m_server->open({spec.name, spec.runtime, spec.tenant}, false, call));
        // List the sessions so that the new one is remembered, even if it closes before anyone looks again.
        ignoreFailure(m_server->sessions(call));
        return SP_TRY(describe({opened}, call)).front();
    }

    Result<std::optional<Capacity>> capacity(const Call &call) override
    {
        return hasServiceToken() ? std::optional(SP_TRY(m_server->facts(call))->capacity) : std::nullopt;
    }

    Policies *policies() override { return hasServiceToken() ? this : nullptr; }
    Housekeeping *housekeeping() override { return hasServiceToken() ? this : nullptr; }
    Rules *rules() override { return hasServiceToken() ? &m_supervision : nullptr; }
    Approvals *approvals() override { return hasServiceToken() ? &m_supervision : nullptr; }

    std::string withoutCredentials(std::string text) const override
    {
        return m_server->client().withoutToken(std::move(text));
    }

    std::string caution() const override { return m_address.caution(); }

    std::unique_ptr<Session> open(const SessionInfo &info) override { return openSandboxdSession(m_server, info); }

private:
    bool hasServiceToken() const { return m_server->onlySession().empty(); }

    Result<ServicePolicy> readPolicy(const Call &call) override { return SP_TRY(m_server->facts(call, 0ms))->policy; }

    Result<ServicePolicy> recentPolicy(const Call &call) override { return SP_TRY(m_server->facts(call))->policy; }

    /// A closed session is listed only for as long as its workspace is there.
    Result<std::vector<Leftover>> leftovers(const CleaningRules &rules, const Call &call) override
    {
        std::vector<Leftover> found;
        for (const SessionInfo &session : SP_TRY(list(call))) {
            if (session.state != SessionState::Closed || !session.stateSince
                || now() - *session.stateSince < rules.stoppedFor)
                continue;
            Leftover &leftover =
                found.emplace_back(Leftover{.kind = Leftover::Closed,
                                            .id = session.id,
                                            .name = session.name,
                                            .reason = "Closed for " + formatAge(now() - *session.stateSince),
                                            .session = session});
            if (const auto bytes = rules.measuresDisk ? open(session)->meter()->diskUsed(call) : Failure(Error()))
                leftover.bytes = *bytes;
        }
        return found;
    }

    Result<void> discard(const Leftover &, const Call &) override
    {
        return fail(ErrorKind::Unsupported, "A service has only sessions to clean up.");
    }

    Result<void> changePolicy(const PolicyValues &changes, const Call &call) override
    {
        const Result<Json> answer = m_server->client().json(
            {.method = "PUT", .target = "/policy", .body = policyToJson(changes), .changesSomething = true}, call);
        m_server->forgetFacts();
        m_server->pollSleep().interrupt();
        return answer.map([](const Json &) {});
    }

    Result<std::vector<SessionInfo>> describe(const std::vector<SessionReport> &reports, const Call &call)
    {
        const std::shared_ptr<const ServerInfo> facts = SP_TRY(m_server->facts(call));
        return describeSessions(reports, m_server->hostName(), *facts, hasServiceToken());
    }

    std::shared_ptr<Server> m_server;
    std::shared_ptr<ssh::Link> m_via; ///< Null if it is reached directly.
    WebAddress m_address;
    RemotePermissions m_supervision{*m_server};
};

} // namespace

HostKind sandboxdHostKind()
{
    return {.title = "sandboxd service",
            .description =
                "The sandbox service of pydantic-ai-backend, directly, behind a reverse proxy or through SSH.",
            .schemes = {"http", "https"},
            .exampleUrl = "https://sandboxd.example.com or http://127.0.0.1:8080",
            .options = {{sessionOption, "Session", "The session's id, if the token is a session token"},
                        {authorityOption, "CA file", "The PEM file of a private certificate authority, if any"},
                        {viaOption, "Via", "An SSH host to connect through, such as ssh://build-1"},
                        sshConfigOption},
            .takesToken = true};
}

Result<std::unique_ptr<Host>> makeSandboxdHost(const HostConfig &config, const HostContext &context)
{
    const WebAddress address = SP_TRY(parseWebAddress(config.url));
    if (!address.isSecure && !config.option(authorityOption).empty())
        return fail(ErrorKind::Invalid, "A CA file is for https:// addresses.");
    if (!config.option(sessionOption).empty())
        SP_TRY(checkServiceName(config.option(sessionOption), "id"));
    const std::string via = config.option(viaOption);
    if (via.empty() && !config.option(sshConfigOption.key).empty())
        return fail(ErrorKind::Invalid, "An SSH configuration is for a service that is reached via an SSH host.");
    SshPlace way = via.empty() ? SshPlace() : SP_TRY(sshPlaceOf(via, config, context));
    // libssh2 opens one channel at a time, and a third machine that is silent would hold up every other.
    if (way.link && !address.isLoopback)
        way.link = way.link->apart();
    return std::make_unique<SandboxdHost>(config, context, address, way.link);
}

} // namespace sandpiper::sandboxd
