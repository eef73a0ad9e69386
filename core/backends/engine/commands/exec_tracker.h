#pragma once

#include "core/backends/engine/api/events.h"
#include "core/backends/engine/containers/container.h"

#include <set>

namespace sandpiper::engine {

/// Turns an engine's exec events into the beginnings and ends of commands.
///
/// Docker's events name the exec and its command line. Podman's may name neither, so both are looked up while the
/// engine still has them; a command that is gone by then is recorded without its text.
class ExecTracker
{
public:
    using Report = std::function<void(const ActivityEvent &)>;

    ExecTracker(Engine &engine, Report report);

    /// Remembers a container's health check, so that it is not mistaken for an agent's command.
    void learn(const std::string &containerId, const Container &container);

    /// Notes that a container is gone. Its execs went with it, so they are not looked up.
    void learnIsGone(const std::string &containerId);

    /// Takes the execs that a container has now as older than any event to come.
    void skipExisting(const std::string &containerId, const Container &container);

    void forget(const std::string &containerId);
    void take(const EngineEvent &event, const Call &call);

    /// Polls commands that are still open: Docker sends no end for one that could not be started.
    void sweep(const Call &call);

private:
    struct Known
    {
        bool isGone = false;
        std::string healthCheck;
        std::set<std::string> seen;
        size_t reportedEarly = 0;        ///< Commands that were found before their own events came.
        std::vector<ActivityEvent> open; ///< Oldest first.
    };

    struct ExecFacts
    {
        std::string commandLine;
        bool running = false;
        bool finished = false;
        std::optional<int> exitCode;
    };

    [[nodiscard]] Result<ExecFacts> inspect(const std::string &execId, const Call &call) const;
    void begin(const EngineEvent &event, const Call &call);
    void end(const EngineEvent &event, const Call &call);
    void beginUnnamed(ActivityEvent command, const Call &call);
    [[nodiscard]] std::map<std::string, ExecFacts> newExecsIn(const std::string &containerId, const Call &call);
    [[nodiscard]] std::string whichEnded(const EngineEvent &event, const Call &call);

    Engine &m_engine;
    Report m_report;
    std::map<std::string, Known> m_containers;
};

} // namespace sandpiper::engine
