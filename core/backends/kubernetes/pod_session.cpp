#include "core/backends/kubernetes/pod_session.h"

#include "core/backends/kubernetes/agent_sandbox.h"
#include "core/backends/kubernetes/pod_commands.h"
#include "core/backends/kubernetes/pod_examination.h"
#include "core/backends/kubernetes/pod_facts.h"
#include "core/backends/kubernetes/pod_maker.h"
#include "core/backends/kubernetes/pod_meter.h"
#include "core/backends/kubernetes/volume_reader.h"
#include "core/backends/shell/shell_background.h"
#include "core/backends/shell/shell_files.h"
#include "core/backends/shell/shell_ports.h"
#include "core/base/text.h"

#include <fmt/format.h>

namespace sandpiper::kubernetes {
namespace {

class PodSession final : public Session, Lifecycle, Logs
{
public:
    PodSession(std::shared_ptr<Cluster> cluster, SessionInfo info)
        : m_cluster(std::move(cluster))
        , m_info(std::move(info))
    {}

    Result<SessionDetails> details(const Call &call) override
    {
        const Result<Json> pod = fetchPod(*m_cluster, m_info, call);
        if (failedWith(pod, ErrorKind::NotFound) && isAgentSandbox(m_info)) {
            const Json sandbox = SP_TRY(fetchSandbox(*m_cluster, m_info, call));
            const Json planned = podOfSandbox(sandbox);
            return detailsOf(planned, containerOf(planned, m_info));
        }
        if (failedWith(pod, ErrorKind::NotFound) && m_info.state == SessionState::Stopped)
            return SessionDetails{.facts = {{"Volume claim", m_info.name}}, .factsOnly = true};
        SP_TRY(pod);
        return detailsOf(*pod, containerOf(*pod, m_info));
    }

    Result<void> mountVolume(const Call &call) override
    {
        if (fetchPod(*m_cluster, m_info, call))
            return fail(ErrorKind::Conflict, printable(m_info.name) + " has been started meanwhile.");
        if (isAgentSandbox(m_info)) {
            const Json sandbox = SP_TRY(fetchSandbox(*m_cluster, m_info, call));
            return startReader(*m_cluster, m_info, podOfSandbox(sandbox), sandbox, call);
        }
        const Json claim = SP_TRY(m_cluster->api.get(claimsPath + "/" + urlEscaped(m_info.name), call));
        return startReader(*m_cluster, m_info, SP_TRY(podOfClaim(claim)), claim, call);
    }

    Examination *examination() override { return &m_examination; }
    Lifecycle *lifecycle() override { return this; }
    Commands *commands() override { return &m_commands; }
    Background *background() override { return &m_background; }
    Terminals *terminals() override { return &m_commands; }
    Files *liveFiles() override { return &m_files; }
    Files *storedFiles() override { return &m_storedFiles; }
    Logs *logs() override { return this; }
    Meter *meter() override { return &m_meter; }
    Ports *ports() override { return &m_ports; }

private:
    Result<void> change(Ability action, const Call &call) override
    {
        // The helper would keep the volume on its own node, or from being deleted.
        if (m_info.abilities.has(Ability::MountVolume))
            SP_TRY(removeReader(*m_cluster, m_info, call));
        if (isAgentSandbox(m_info))
            return changeSandbox(*m_cluster, m_info, action, call);

        const Result<Json> pod = fetchPod(*m_cluster, m_info, call);
        if (!failedWith(pod, ErrorKind::NotFound))
            SP_TRY(pod);
        const bool hasEnded = pod && sessionsOfPod(*pod, *m_cluster).at(0).state == SessionState::Stopped;
        if (pod && action == Ability::Start && !hasEnded)
            return {};
        // With a grace of 0 the cluster would forget the pod without waiting for its node.
        if (pod)
            SP_TRY(removePod(*m_cluster, *pod, action == Ability::Stop ? 10s : 1s, call));
        if (action == Ability::Stop || action == Ability::Kill || !m_info.abilities.has(Ability::Start))
            return {};

        const Result<Json> claim = m_cluster->api.get(claimsPath + "/" + urlEscaped(m_info.name), call);
        const bool isGone = failedWith(claim, ErrorKind::NotFound) || (claim && idOfPod(*claim) != m_info.id);
        if (isGone)
            return action == Ability::Start ? noSuchSession(m_info.name) : Result<void>();
        SP_TRY(claim);
        if (action != Ability::Start)
            return removeClaim(*m_cluster, *claim, call);
        SP_TRY(startFromClaim(*m_cluster, *claim, call));
        return {};
    }

    Result<void> readLogs(const LogRequest &request, const Call &call) override
    {
        const Json pod = SP_TRY(fetchPod(*m_cluster, m_info, call));
        const JsonView failing = failingInitContainerOf(pod);
        const std::string target =
            fmt::format("{}/{}/log?container={}&follow={}{}", podsPath, urlEscaped(podNameOf(m_info)),
                        urlEscaped((failing.isNull() ? containerOf(pod, m_info) : failing)["name"].text()),
                        request.follow, request.lastLines ? fmt::format("&tailLines={}", *request.lastLines) : "");
        const std::unique_ptr<HttpExchange> exchange = SP_TRY(m_cluster->api.stream(target, call));
        return pump(exchange->source(), request.output, call);
    }

    std::shared_ptr<Cluster> m_cluster;
    SessionInfo m_info;
    PodCommands m_commands{m_cluster, m_info};
    ShellFiles m_files{{.commands = m_commands, .mayLoseOutput = true}};
    PodCommands m_readerCommands{m_cluster, readerOf(m_info)};
    ShellFiles m_storedFiles{{.commands = m_readerCommands, .mayLoseOutput = true}};
    ShellBackground m_background{m_commands, {}, m_info.id};
    ShellPorts m_ports{m_commands, {}};
    PodMeter m_meter{*m_cluster, m_info, m_commands};
    PodExamination m_examination{m_cluster, m_info};
};

} // namespace

std::unique_ptr<Session> openPod(std::shared_ptr<Cluster> cluster, const SessionInfo &info)
{
    return std::make_unique<PodSession>(std::move(cluster), info);
}

} // namespace sandpiper::kubernetes
