#include "core/backends/kubernetes/cluster_host.h"

#include "core/backends/common/address_identity.h"
#include "core/backends/kubernetes/agent_sandbox.h"
#include "core/backends/kubernetes/cluster_watch.h"
#include "core/backends/kubernetes/inventory.h"
#include "core/backends/kubernetes/pod_facts.h"
#include "core/backends/kubernetes/pod_maker.h"
#include "core/backends/kubernetes/pod_session.h"
#include "core/base/path.h"
#include "core/base/text.h"

#include <fmt/format.h>

namespace sandpiper::kubernetes {
namespace {

const HostOption kubeconfigOption = {"kubeconfig", "Kubeconfig", "Optional; the file that kubectl uses by default"};
const HostOption selectorOption = {"selector", "Selector", "Extra pods to count as agents', such as app=my-agent"};
const HostOption claimOption = {"claim_size", "Claim size", "A size such as 5 GiB, for sandboxes that can be stopped"};
const HostOption storageClassOption = {"storage_class", "Storage", "Optional; the cluster's default class if empty"};
const HostOption execOption = {"exec_protocol", "Protocol", "Set to v4 only if a proxy needs it"};

class ClusterHost final : public Host
{
public:
    explicit ClusterHost(std::shared_ptr<Cluster> cluster)
        : m_cluster(std::move(cluster))
    {}

    Result<std::string> probe(const Call &call) override
    {
        const std::string version = SP_TRY(learnVersion(*m_cluster, call));
        SP_TRY(api().get(podsPath + "?limit=1", call));
        const std::string space = SP_TRY(api().login(call))->space;
        // A namespace that does not exist lists as empty, so ask for it directly, though most Roles may not.
        if (failedWith(api().get("/api/v1/namespaces/{}", call), ErrorKind::NotFound))
            return fail(ErrorKind::NotFound, "The cluster has no namespace “" + printable(space) + "”.");
        return fmt::format("Kubernetes {}, namespace {}", printable(version), space);
    }

    Result<HostIdentity> identity(const Call &call) override
    {
        const std::shared_ptr<const Login> login = SP_TRY(api().login(call));
        const HttpEndpoint &endpoint = login->http.endpoint();
        const WebAddress address = SP_TRY(parseWebAddress(endpoint.origin + login->prefix));
        // Clusters on private networks share addresses, but each has an authority of its own.
        HostIdentity found = identityAt(address, login->space + " " + endpoint.tls.authority);
        std::ranges::move(HostIdentity::ofSessions(SP_TRY(list(call))).marks, std::back_inserter(found.marks));
        return found;
    }

    void reconnect() override { api().forgetLogin(); }

    Result<void> trace(const StepSink &, const Call &call) override
    {
        // The plugin may be waiting for a person, so only a cancellation ends this.
        ignoreFailure(api().login({.stop = call.stop}));
        return {};
    }

    Result<std::vector<SessionInfo>> list(const Call &call) override
    {
        const Inventory all = SP_TRY(Inventory::fetch(*m_cluster, call));
        if (all.hasSandboxKinds && !m_isWatched)
            setNote(all.shortfall + describeWarmPools(*m_cluster, call));
        return all.sessions();
    }

    Result<SessionInfo> find(const std::string &name, const Call &call) override
    {
        const std::string podName = podNameOf({.name = name});
        if (!path::isPlainName(podName))
            return noSuchSession(name);
        // The id of a sandbox that Sandpiper made ends in its name.
        for (const std::string &guess : {podName, podName.substr(podName.find('-') + 1)}) {
            for (const SessionInfo &session : SP_TRY(sessionsNamed(guess, call))) {
                if (session.name == name || session.id == name)
                    return session;
            }
        }
        constexpr size_t uidLength = 36;
        return podName.size() == uidLength ? Host::find(name, call) : noSuchSession(name);
    }

    bool isPolled() const override { return false; }

    Result<void> watch(HostObserver &observer, const Call &call) override
    {
        m_isWatched = true;
        Result<void> ended = watchCluster(*m_cluster, observer, std::bind_front(&ClusterHost::setNote, this), call);
        m_isWatched = false;
        return ended;
    }

    Result<std::vector<ActivityEvent>> history(Timestamp, const Call &call) override
    {
        const Inventory present = SP_TRY(Inventory::fetch(*m_cluster, call));
        std::vector<ActivityEvent> events;
        const auto take = [&](JsonView event) {
            if (std::optional<ActivityEvent> activity = present.activityOf(event))
                events.push_back(std::move(*activity));
        };
        if (const Result<std::string> listed = api().list(eventsPath, podEventsQuery, take, call);
            !failedWith(listed, ErrorKind::Denied))
            SP_TRY(listed);
        return events;
    }

    std::optional<CreateOptions> createOptions() const override
    {
        const bool hasClaims = m_cluster->claimSize.has_value();
        return CreateOptions{.image = true,
                             .memoryLimit = true,
                             .network = true,
                             .workspace = false,
                             .profile = true,
                             .description = hasClaims ? "A pod, with a volume claim for its workspace."
                                                      : "A pod whose workspace is deleted with it. To create pods that "
                                                        "can be stopped, give the host a claim size.",
                             .canStop = hasClaims};
    }

    Result<std::vector<std::string>> checkSpec(const SandboxSpec &spec, const Call &) override
    {
        return checkPodSpec(spec);
    }
    Result<SessionInfo> create(const SandboxSpec &spec, const Call &call) override
    {
        return createSandbox(*m_cluster, spec, call);
    }
    std::string withoutCredentials(std::string text) const override
    {
        return api().withoutCredentials(std::move(text));
    }

    std::string note() const override
    {
        const std::scoped_lock lock(m_mutex);
        return std::string(trimmed(
            (api().isUnverified() ? "Its kubeconfig says not to check the server's certificate. " : "") + m_note));
    }

    std::unique_ptr<Session> open(const SessionInfo &info) override { return openPod(m_cluster, info); }

private:
    ApiClient &api() const { return m_cluster->api; }

    void setNote(const std::string &text)
    {
        const std::scoped_lock lock(m_mutex);
        m_note = trimmed(text);
    }

    Result<std::vector<SessionInfo>> sessionsNamed(const std::string &name, const Call &call)
    {
        if (!path::isPlainName(name))
            return {};
        return SP_TRY(Inventory::fetchNamed(*m_cluster, name, call)).sessionsNamed(name);
    }

    std::shared_ptr<Cluster> m_cluster;
    mutable std::mutex m_mutex;
    std::string m_note;
    std::atomic<bool> m_isWatched = false;
};

} // namespace

HostKind clusterHostKind()
{
    return {.title = "Kubernetes",
            .description = "One namespace of a cluster, reached through your kubeconfig.",
            .schemes = {"k8s"},
            .exampleUrl = "k8s://CONTEXT or k8s://CONTEXT/NAMESPACE",
            .options = {kubeconfigOption, selectorOption, claimOption, storageClassOption, execOption}};
}

Result<std::unique_ptr<Host>> makeClusterHost(const HostConfig &config, const HostContext &context)
{
    const std::string protocol = lowercase(config.option(execOption.key));
    if (!protocol.empty() && protocol != "v4")
        return fail(ErrorKind::Invalid, "The exec protocol must be v4 or empty.");
    const std::shared_ptr<Cluster> cluster(new Cluster{
        config.name, {config.location(), config.option(kubeconfigOption.key), context.environment, context.tell}});
    cluster->selector = SP_TRY(LabelSelector::parse(config.option(selectorOption.key)));
    if (const std::string size = config.option(claimOption.key); !size.empty())
        cluster->claimSize = SP_TRY(parseSize(size));
    cluster->storageClass = config.option(storageClassOption.key);
    if (!cluster->storageClass.empty() && !cluster->claimSize)
        return fail(ErrorKind::Invalid, "A storage class is for volume claims, so give the host a claim size too.");
    cluster->speaksOldExec = !protocol.empty();
    return std::make_unique<ClusterHost>(cluster);
}

std::vector<FoundHost> kubernetesContexts(const Environment &environment)
{
    std::vector<FoundHost> hosts;
    for (const std::string &context : Kubeconfig::load({}, environment).value_or(Kubeconfig()).contextNames()) {
        std::string name = context.substr(context.find_last_of("/:@") + 1, 63);
        hosts.push_back({{checkName(name) ? name : "cluster", "k8s://" + context},
                         context,
                         "Kubernetes context “" + context + "”"});
    }
    return hosts;
}

} // namespace sandpiper::kubernetes
