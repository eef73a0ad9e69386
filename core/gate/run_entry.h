#pragma once

#include "core/gate/session_handle.h"
#include "core/observer/observation.h"

namespace sandpiper {

/// The journal's entry for something that is done in a session, starts now and ends later. Copies share one
/// observation.
class RunEntry
{
public:
    RunEntry(const SessionHandle &session, ActivityKind kind, std::string summary);

    /// Has the session's observer record the programs of this run, and returns the words that go before its command.
    /// There are none if the session has no observer, or if that cannot be started, which is recorded as a gap.
    [[nodiscard]] std::vector<std::string> observe(std::string flags, const Call &call);

    /// Call this before the host can report the same run, which would make it an agent's.
    void begin(const std::string &runId);
    /// `variables` are the run's own, whose secrets may be in its output.
    void setOutput(std::string output, const std::map<std::string, std::string> &variables);
    void end(std::optional<int> exitCode, std::string problem);
    /// Records the entry without an end. A later call adds to it.
    void note(std::string problem);

private:
    std::shared_ptr<const HostHandle> m_host;
    SessionInfo m_session;
    ActivityEvent m_event;
    std::shared_ptr<observer::Observation> m_observation;
};

} // namespace sandpiper
