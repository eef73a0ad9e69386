#include "core/backends/sandboxd/service_host.h"

#include "core/backends/sandboxd/pushed_events.h"
#include "core/backends/sandboxd/service_session.h"
#include "core/backends/sandboxd/service_supervision.h"
#include "core/backends/ssh/ssh_url.h"
#include "core/base/text.h"
#include "core/policy/policy_json.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {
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

class ServiceHost final : public Host, Policies
{
public:
    ServiceHost(const HostConfig &config, const HostContext &context, const WebAddress &address,
                std::shared_ptr<ssh::Link> via)
        : m_service(std::make_shared<Service>(config, context,
                                              serviceEndpoint(address, config, context.environment, via.get()),
                                              address.prefix, config.option(sessionOption)))
        , m_via(std::move(via))
        , m_caution(address.caution())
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

    std::string note() const override { return m_via ? m_via->note() : ""; }

    Result<std::string> probe(const Call &call) override
    {
        const std::shared_ptr<const ServiceFacts> facts = SP_TRY(m_service->facts(call, 0ms));
        const std::string release = facts->routes.contains("/ruleset") ? "Sandpiper's own service"
                                    : facts->speaksRun()               ? "sandboxd 0.2.30 or later"
                                                                       : "sandboxd before 0.2.30";
        if (!hasServiceToken())
            return release + ", for the session " + SP_TRY(find(m_service->onlySession(), call)).name + " alone";
        return fmt::format("{}, with {} and {}stored workspaces", release,
                           counted(facts->policy.runtimes.size(), "runtime"), facts->showsWorkspaces() ? "" : "no ");
    }

    Result<std::vector<SessionInfo>> list(const Call &call) override
    {
        const std::vector<SessionReport> reports = SP_TRY(m_service->sessions(call));
        return describe(reports, call);
    }

    /// Also finds a closed session that was never seen, if its workspace is there.
    Result<SessionInfo> find(const std::string &name, const Call &call) override
    {
        if (!checkServiceName(name, "id") || (!hasServiceToken() && name != m_service->onlySession()))
            return noSuchSession(name);
        SP_TRY(m_service->facts(call));
        std::optional<SessionReport> report = SP_TRY(m_service->session(name, call));
        if (!report && !SP_TRY(m_service->hasWorkspace(name, call)))
            return noSuchSession(name);
        if (!report && SP_TRY(m_service->facts(call))->routes.contains("/workspaces")) {
            if (Result<SessionInfo> listed = Host::find(name, call); !failedWith(listed, ErrorKind::NotFound))
                return listed;
        }
        if (!report) {
            report = m_service->known().rememberClosed(name, call);
            m_service->rest().cutShort();
        }
        return SP_TRY(describe({*report}, call)).front();
    }

    Result<void> watch(HostObserver &observer, const Call &call) override
    {
        // It may be another release since it was last reached.
        m_service->forgetFacts();
        ListingTeller teller(observer);
        PushedEvents pushed(*m_service);
        while (true) {
            const std::vector<SessionReport> reports = SP_TRY(m_service->sessions(call));
            const std::shared_ptr<const ServiceFacts> facts = SP_TRY(m_service->facts(call));
            if (hasServiceToken())
                observer.capacityIs(facts->capacity);
            teller.tell(SP_TRY(describe(reports, call)));

            const Milliseconds longestCommand = facts->duration("execute_timeout").value_or(1h);
            for (const ActivityEvent &event :
                 m_service->events().read(m_service->events().due(reports, longestCommand), call))
                observer.happened(event);
            observer.awaiting(SP_TRY(m_supervision.waiting(call)));
            observer.alive();
            if (!pushed.relay(*facts, observer, listingInterval, call))
                m_service->rest().take(listingInterval, call.stop);
            SP_TRY(call.check());
        }
    }

    Result<std::vector<ActivityEvent>> history(Timestamp, const Call &call) override
    {
        const std::vector<SessionReport> reports = SP_TRY(m_service->sessions(call));
        return m_service->events().read(reports, call);
    }

    std::optional<CreateOptions> createOptions() const override
    {
        if (!hasServiceToken())
            return std::nullopt;
        return CreateOptions{.workspace = false,
                             .runtimeAndTenant = true,
                             .description = "A session under the service's policy. The id of a closed session gets its "
                                            "workspace back."};
    }

    Result<std::vector<std::string>> checkSpec(const SandboxSpec &spec, const Call &call) override
    {
        if (!hasServiceToken())
            return fail(ErrorKind::Denied, "A session's own token cannot open another.");
        if (!spec.image.empty() || !spec.workspace.empty() || spec.memoryLimit || spec.network || spec.profile)
            return fail(ErrorKind::Invalid, "On sandboxd the runtime decides the image, memory, network and workspace.",
                        {}, "Choose a runtime instead.");
        if (!spec.name.empty())
            SP_TRY(checkServiceName(spec.name, "id"));
        if (!spec.tenant.empty())
            SP_TRY(checkServiceName(spec.tenant, "tenant"));
        const std::shared_ptr<const ServiceFacts> facts = SP_TRY(m_service->facts(call));
        std::vector<std::string> aliases;
        std::ranges::transform(facts->policy.runtimes, std::back_inserter(aliases), &ServiceRuntime::alias);
        if (!spec.runtime.empty() && std::ranges::count(aliases, spec.runtime) == 0)
            return fail(ErrorKind::Invalid, "This service has no runtime “" + printable(spec.runtime) + "”.", {},
                        "It has " + printable(joined(aliases, ", ")) + ".");
        return {};
    }

    Result<SessionInfo> create(const SandboxSpec &spec, const Call &call) override
    {
        const SessionReport opened = SP_TRY(m_service->open({spec.name, spec.runtime, spec.tenant}, false, call));
        // So that it is remembered, should it close before anyone looks again.
        ignoreFailure(m_service->sessions(call));
        return SP_TRY(describe({opened}, call)).front();
    }

    Result<std::optional<Capacity>> capacity(const Call &call) override
    {
        return hasServiceToken() ? std::optional(SP_TRY(m_service->facts(call))->capacity) : std::nullopt;
    }

    Policies *policies() override { return hasServiceToken() ? this : nullptr; }
    Rules *rules() override { return hasServiceToken() ? &m_supervision : nullptr; }
    Approvals *approvals() override { return hasServiceToken() ? &m_supervision : nullptr; }

    std::string withoutCredentials(std::string text) const override
    {
        return m_service->client().withoutToken(std::move(text));
    }

    std::string caution() const override { return m_caution; }

    std::unique_ptr<Session> open(const SessionInfo &info) override { return openServiceSession(m_service, info); }

private:
    bool hasServiceToken() const { return m_service->onlySession().empty(); }

    Result<ServicePolicy> readPolicy(const Call &call) override { return SP_TRY(m_service->facts(call, 0ms))->policy; }

    Result<void> changePolicy(const PolicyValues &changes, const Call &call) override
    {
        const Result<Json> answer = m_service->client().json(
            {.method = "PUT", .target = "/policy", .body = policyToJson(changes), .changesSomething = true}, call);
        m_service->forgetFacts();
        m_service->rest().cutShort();
        return answer.map([](const Json &) {});
    }

    Result<std::vector<SessionInfo>> describe(const std::vector<SessionReport> &reports, const Call &call)
    {
        const std::shared_ptr<const ServiceFacts> facts = SP_TRY(m_service->facts(call));
        return describeSessions(reports, m_service->hostName(), *facts, hasServiceToken());
    }

    std::shared_ptr<Service> m_service;
    std::shared_ptr<ssh::Link> m_via; ///< Null if it is reached directly.
    std::string m_caution;
    ServiceSupervision m_supervision{*m_service};
};

} // namespace

HostKind serviceHostKind()
{
    return {.title = "sandboxd service",
            .description =
                "The sandbox service of pydantic-ai-backend, directly, behind a reverse proxy or through SSH.",
            .schemes = {"http", "https"},
            .exampleUrl = "https://sandboxd.example.com or http://127.0.0.1:8080",
            .options = {{sessionOption, "Session", "Only if the token is one session's own: its id"},
                        {authorityOption, "CA file", "Only for a private certificate authority: its PEM file"},
                        {viaOption, "Via", "Only to reach that address from an SSH host: ssh://build-1"},
                        sshConfigOption},
            .takesToken = true};
}

Result<std::unique_ptr<Host>> makeServiceHost(const HostConfig &config, const HostContext &context)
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
    return std::make_unique<ServiceHost>(config, context, address, way.link);
}

} // namespace sandpiper
