#include "core/gate/run_entry.h"

#include "core/base/secrets/masking.h"
#include "core/base/secrets/secret_signs.h"
#include "core/base/text.h"
#include "core/catalog/known_agents.h"
#include "core/observer/protocol.h"

#include <fmt/format.h>

namespace sandpiper {

namespace {

observer::AgentSigns agentSignsIn(const std::string &settingsFolder)
{
    observer::AgentSigns signs{.ownScripts = hookScripts()};
    for (const KnownAgent &agent : loadKnownAgents(settingsFolder).value_or(std::vector<KnownAgent>())) {
        signs.programs.insert(agent.programs.begin(), agent.programs.end());
        signs.ownScripts.insert(signs.ownScripts.end(), agent.ownScripts.begin(), agent.ownScripts.end());
    }
    return signs;
}

} // namespace

RunEntry::RunEntry(const SessionHandle &session, ActivityKind kind, std::string summary)
    : m_host(session.host().shared_from_this())
    , m_session(session.info())
    , m_event(activityOf(m_session, kind, session.actor(), std::move(summary)))
{}

std::vector<std::string> RunEntry::observe(std::string flags, const Call &call)
{
    if (m_session.observerFolder.empty())
        return {};
    if (m_event.actor == Actor::Agent)
        flags += observer::flag::byAgent;
    const Folders &folders = m_host->folders();
    Result<observer::Observation> begun = observer::Observation::begin(
        m_session, folders, std::move(flags), std::bind_front(agentSignsIn, folders.settings), call);
    if (!begun) {
        ActivityEvent gap = activityOf(m_session, ActivityKind::Gap, Actor::Host,
                                       "The programs of its commands are not being recorded. " + begun.error().message);
        gap.key = fmt::format("unobserved:{}:{}", m_session.id, gap.at.time_since_epoch() / 1h);
        m_host->record(gap);
        return {};
    }
    m_observation = std::make_shared<observer::Observation>(std::move(*begun));
    m_event.key = m_observation->key();
    return m_observation->prefix();
}

void RunEntry::begin(const std::string &runId)
{
    m_event.runId = runId;
    m_event.phase = Phase::Running;
    m_host->record(m_event);
}

void RunEntry::setOutput(std::string output, const std::map<std::string, std::string> &variables)
{
    for (const auto &[name, value] : variables) {
        if (isSecretName(name))
            output = withoutSecret(std::move(output), value);
    }
    for (const std::string &secret : secretsAssignedIn(m_event.summary))
        output = withoutSecret(std::move(output), secret);
    m_event.output = std::move(output);
}

void RunEntry::end(std::optional<int> exitCode, std::string problem)
{
    m_event.phase = Phase::Over;
    m_event.duration = now() - m_event.at;
    m_event.exitCode = exitCode;
    m_event.problem = std::move(problem);
    // Whoever sees the end on record also finds the programs there.
    if (m_observation)
        observer::flush(m_session);
    m_host->record(m_event);
}

void RunEntry::note(std::string problem)
{
    if (m_event.key.empty())
        m_event.key = "note:" + randomHex(16);
    m_event.problem = std::move(problem);
    m_host->record(m_event);
}

} // namespace sandpiper
