#include "core/backends/kubernetes/pod_meter.h"

#include "core/backends/kubernetes/pod_facts.h"
#include "core/backends/shell/shell_processes.h"
#include "core/base/text.h"

namespace sandpiper::kubernetes {
namespace {

std::optional<std::uint64_t> wholeNumberIn(std::optional<double> number)
{
    return number >= 0 && number < 1e18 ? std::optional(static_cast<std::uint64_t>(*number)) : std::nullopt;
}

Failure notMeasuredYet()
{
    return fail(ErrorKind::Failed, "The cluster has no measurements for this pod yet.");
}

} // namespace

PodMeter::PodMeter(Cluster &cluster, const SessionInfo &session, Commands &commands)
    : m_cluster(cluster)
    , m_session(session)
    , m_commands(commands)
{}

Result<Usage> PodMeter::usageByMetrics(const std::string &container, const Call &call)
{
    if (Deadline::clock::now() < m_cluster.nextTryOfMetrics.load())
        return notMeasuredYet();
    const Result<Json> answer =
        m_cluster.api.get("/apis/metrics.k8s.io/v1beta1/namespaces/{}/pods/" + urlEscaped(podNameOf(m_session)), call);
    // A pod that is too new is named in the refusal. A cluster without that API says nothing of it.
    if (!answer && call.check() && !contains(answer.error().detail, podNameOf(m_session)))
        m_cluster.nextTryOfMetrics = Deadline::clock::now() + 5min;
    const Json measured = SP_TRY(answer);
    for (const JsonView one : JsonView(measured)["containers"].items()) {
        const std::optional<double> cpus = quantityIn(one["usage"]["cpu"]);
        if (one["name"].text() == container)
            return Usage{.memoryBytes = wholeNumberIn(quantityIn(one["usage"]["memory"])),
                         .cpuPercent = cpus ? std::optional(*cpus * 100) : std::nullopt};
    }
    return notMeasuredYet();
}

Result<std::shared_ptr<const Json>> PodMeter::summaryOf(const std::string &node, const Call &call)
{
    const auto turn = SP_TRY(lockWithin(m_cluster.summariesMutex, call));
    std::erase_if(m_cluster.summaries, [](const auto &kept) { return kept.second.first < Deadline::clock::now(); });
    if (!m_cluster.summaries.contains(node)) {
        auto summary = std::make_shared<const Json>(SP_TRY(m_cluster.api.get(
            "/api/v1/nodes/" + urlEscaped(node) + "/proxy/stats/summary?only_cpu_and_memory=true", call)));
        m_cluster.summaries[node] = {Deadline::clock::now() + 3s, std::move(summary)};
    }
    return m_cluster.summaries[node].second;
}

Result<Usage> PodMeter::usage(const Call &call)
{
    const Json fetched = SP_TRY(fetchPod(m_cluster, m_session, call));
    const JsonView pod = fetched;
    const std::string container = containerOf(pod, m_session)["name"].text();
    if (Result<Usage> measured = usageByMetrics(container, call))
        return measured;

    const std::shared_ptr<const Json> summary = SP_TRY(summaryOf(pod["spec"]["nodeName"].text(), call));
    for (const JsonView listed : JsonView(*summary)["pods"].items()) {
        if (listed["podRef"]["uid"].text() != pod["metadata"]["uid"].text())
            continue;
        for (const JsonView one : listed["containers"].items()) {
            const std::optional<double> nanocores = one["cpu"]["usageNanoCores"].number();
            if (one["name"].text() == container)
                return Usage{.memoryBytes = wholeNumberIn(one["memory"]["workingSetBytes"].number()),
                             .cpuPercent = nanocores ? std::optional(*nanocores / 1e7) : std::nullopt};
        }
    }
    return notMeasuredYet();
}

Result<std::vector<Process>> PodMeter::processes(const Call &call)
{
    return ShellProcesses(m_commands, {}).list(call);
}

Result<void> PodMeter::signal(const Process &process, const std::string &name, const Call &call)
{
    return ShellProcesses(m_commands, {}).signal(process, name, call);
}

} // namespace sandpiper::kubernetes
