#include "core/backends/engine/commands/exec_tracker.h"

#include "core/backends/engine/commands/wrappers.h"
#include "core/base/text.h"

#include <algorithm>

namespace sandpiper::engine {
namespace {

/// Stands in for the id of an exec that the engine has already forgotten.
constexpr std::string_view unnamedExec = "unnamed:";

} // namespace

ExecTracker::ExecTracker(Engine &engine, Report report)
    : m_engine(engine)
    , m_report(std::move(report))
{}

void ExecTracker::learn(const std::string &containerId, const Container &container)
{
    m_containers[containerId].healthCheck = container.healthCheck();
}

void ExecTracker::learnIsGone(const std::string &containerId)
{
    m_containers[containerId].isGone = true;
}

void ExecTracker::skipExisting(const std::string &containerId, const Container &container)
{
    const std::vector<std::string> ids = container.execIds();
    m_containers[containerId].seen = {ids.begin(), ids.end()};
}

void ExecTracker::forget(const std::string &containerId)
{
    m_containers.erase(containerId);
}

void ExecTracker::take(const EngineEvent &event, const Call &call)
{
    if (event.action == "exec_start")
        begin(event, call);
    else if (event.action == "exec_die")
        end(event, call);
}

Result<ExecTracker::ExecFacts> ExecTracker::inspect(const std::string &execId, const Call &call) const
{
    const Json answer = SP_TRY(m_engine.client.get("/exec/" + urlEscaped(execId) + "/json", call));
    const JsonView exec = answer;
    std::vector<std::string> argv = exec["ProcessConfig"]["arguments"].texts();
    argv.insert(argv.begin(), exec["ProcessConfig"]["entrypoint"].text());
    const bool running = exec["Running"].isTrue();
    // Podman gives an exec that has not started yet an exit code of 0.
    const bool finished = !running
                          && (exec["CanRemove"].isTrue() || exec["ExitCode"].integer().value_or(0) != 0
                              || exec["Pid"].integer().value_or(0) != 0);
    return ExecFacts{unwrappedCommand(std::move(argv)), running, finished,
                     finished ? exec["ExitCode"].integer() : std::nullopt};
}

void ExecTracker::begin(const EngineEvent &event, const Call &call)
{
    Known &known = m_containers[event.containerId];
    const bool checksHealth = !known.healthCheck.empty() && event.argument == known.healthCheck;
    ActivityEvent command =
        event.activity(m_engine.hostName, ActivityKind::Command, checksHealth ? Actor::Internal : Actor::Agent);
    command.phase = Phase::Running;
    command.runId = event.execId;
    if (event.execId.empty()) {
        beginUnnamed(std::move(command), call);
        return;
    }

    // The event joins the arguments with blanks, which loses where each began and ended.
    const Result<ExecFacts> exec = known.isGone ? fail(ErrorKind::NotFound, {}) : inspect(event.execId, call);
    command.summary = exec ? exec->commandLine : unwrappedText(event.argument);
    m_report(command);
    known.open.push_back(std::move(command));
}

void ExecTracker::beginUnnamed(ActivityEvent command, const Call &call)
{
    Known &known = m_containers[command.sessionId];
    const std::map<std::string, ExecFacts> fresh = newExecsIn(command.sessionId, call);
    if (fresh.empty() && known.reportedEarly > 0) {
        --known.reportedEarly;
    } else if (fresh.empty()) {
        m_report(command);
        command.runId = std::string(unnamedExec) + command.key;
        known.open.push_back(command);
    } else {
        known.reportedEarly += fresh.size() - 1;
    }

    for (const auto &[id, exec] : fresh) {
        command.runId = id;
        command.summary = exec.commandLine;
        // If there are several new execs, any may be this event's. One that is already over then has no duration that
        // could be trusted.
        const bool timeable = fresh.size() == 1 || exec.running;
        command.phase = timeable ? Phase::Running : Phase::Over;
        command.exitCode = timeable ? std::nullopt : exec.exitCode;
        ActivityEvent placed = command;
        // Whatever still runs is taken to have started after whatever has ended.
        placed.at += fresh.size() > 1 && exec.running ? 1ms : 0ms;
        m_report(placed);
        if (timeable)
            known.open.push_back(std::move(placed));
    }
}

std::map<std::string, ExecTracker::ExecFacts> ExecTracker::newExecsIn(const std::string &containerId, const Call &call)
{
    std::map<std::string, ExecFacts> fresh;
    const Result<Container> container = Container::inspect(m_engine.client, containerId, call);
    if (!container)
        return fresh;

    std::set<std::string> &seen = m_containers[containerId].seen;
    const std::set<std::string> before = std::exchange(seen, {});
    for (const std::string &id : container->execIds()) {
        if (before.contains(id)) {
            seen.insert(id);
        } else if (const Result<ExecFacts> exec = inspect(id, call); exec && (exec->running || exec->finished)) {
            seen.insert(id);
            fresh.emplace(id, *exec);
        }
    }
    return fresh;
}

std::string ExecTracker::whichEnded(const EngineEvent &event, const Call &call)
{
    std::string vanished;
    for (const ActivityEvent &command : m_containers[event.containerId].open) {
        const bool unnamed = command.runId.starts_with(unnamedExec);
        const Result<ExecFacts> exec = unnamed ? fail(ErrorKind::NotFound, {}) : inspect(command.runId, call);
        if (exec && exec->finished && exec->exitCode == event.exitCode)
            return command.runId;
        if (failedWith(exec, ErrorKind::NotFound) && vanished.empty())
            vanished = command.runId;
    }
    return vanished;
}

void ExecTracker::end(const EngineEvent &event, const Call &call)
{
    std::vector<ActivityEvent> &open = m_containers[event.containerId].open;
    ActivityEvent ending = event.activity(m_engine.hostName, ActivityKind::Command, Actor::Agent);
    ending.phase = Phase::Ended;
    ending.exitCode = event.exitCode;
    ending.runId = event.execId.empty() ? whichEnded(event, call) : event.execId;

    auto begun = std::ranges::find(open, ending.runId, &ActivityEvent::runId);
    // Newer Podman names an exec when it ends but not when it starts.
    if (begun == open.end() && !ending.runId.empty())
        begun = std::ranges::find_if(open, [](const auto &command) { return command.runId.starts_with(unnamedExec); });
    if (begun != open.end()) {
        ending.key = begun->key;
        open.erase(begun);
    } else if (ending.runId.empty()) {
        return;
    }
    if (ending.runId.starts_with(unnamedExec))
        ending.runId.clear();
    m_report(ending);
}

void ExecTracker::sweep(const Call &call)
{
    for (auto &[containerId, known] : m_containers) {
        known.reportedEarly = 0;
        std::erase_if(known.open, [&](ActivityEvent command) {
            const bool unnamed = command.runId.starts_with(unnamedExec);
            const Result<ExecFacts> exec = unnamed ? fail(ErrorKind::NotFound, {}) : inspect(command.runId, call);
            if (!failedWith(exec, ErrorKind::NotFound) && !(exec && exec->finished))
                return false;
            if (unnamed)
                command.runId.clear();
            command.phase = Phase::Over;
            command.exitCode = exec ? exec->exitCode : std::nullopt;
            m_report(command);
            return true;
        });
    }
}

} // namespace sandpiper::engine
