#pragma once

#include "core/monitor/session_row.h"
#include "core/recorder/process_sampler.h"
#include "core/recorder/workspace_recorder.h"

#include <mutex>

namespace sandpiper {

/// Decides when to look at one agent's session, and looks: at its files, its transcripts, its processes and its disk.
/// An idle session is left alone. One thread calls take() and claimStep(), and a pool then runs step().
class SessionRecorder
{
public:
    /// A session counts as in use for this long after its last sign of work.
    static constexpr Milliseconds afterglow = 2min;

    SessionRecorder(std::shared_ptr<HostHandle> host, const SessionRow &row);

    void take(const SessionRow &row);
    /// Returns whether step() is due. If so, it returns false from then on until that step has ended.
    [[nodiscard]] bool claimStep();
    void step(bool hostAllowsCopies, const Call &call);

    [[nodiscard]] const std::shared_ptr<HostHandle> &host() const { return m_host; }
    /// Returns whether it has shown signs of work lately.
    [[nodiscard]] bool isBusy() const;
    /// Returns how soon claimStep() should be called again, or nullopt if not before the next take().
    [[nodiscard]] std::optional<Milliseconds> pollInterval() const;

private:
    /// What step() works from.
    struct Facts
    {
        SessionInfo info;
        std::optional<ActivityEvent> lastCommand;
        std::optional<AgentStatus> agent;
        bool keepsTerminal = false;
        bool hasChanged = true; ///< Something has happened since the last step.
        Deadline busyUntil;
        Timestamp quietUntil = now();
    };

    /// Holds a chore back so that it takes only a small share of the time.
    struct Pace
    {
        Deadline next;
        bool isWanted = false;

        template <typename Chore>
        bool run(Milliseconds minInterval, Chore chore);
    };

    enum class Due {
        No,
        Sometime, ///< It is at work, but nothing tells whether files have changed.
        Now,
    };

    [[nodiscard]] Due comparisonDue(const Facts &facts, const WorkspaceRecorder &workspace,
                                    const SessionHandle &session, bool hostAllowsCopies) const;
    [[nodiscard]] bool needsSampling(const Facts &facts);
    void measureDisk(SessionHandle &session, const WorkspaceRecorder &workspace, const Call &call) const;
    void noteFailure(const SessionInfo &info, const Result<void> &outcome);

    std::shared_ptr<HostHandle> m_host;

    mutable std::mutex m_mutex;
    Facts m_facts;
    std::shared_ptr<WorkspaceRecorder> m_workspace; ///< Only while the session is in use, because it can be large.
    Deadline m_nextStep;
    SessionState m_takenState = SessionState::Unknown;
    Deadline m_heldUntil;
    bool m_isStepping = false;
    bool m_hasChoresLeft = true;
    bool m_hasWrites = false;
    Deadline m_measuredAt;
    bool m_ownWorkShowsAsUsage = false;

    // These belong to the step that is running.
    bool m_isFirstStep = true;
    SessionState m_steppedState = SessionState::Unknown;
    bool m_hasOthersCommands = false;
    Pace m_comparing;
    Pace m_reading;
    Pace m_sampling;
    Pace m_measuring;
    Pace m_counting;
    ProcessSampler m_sampler;
    std::string m_lastFailure;
};

} // namespace sandpiper
