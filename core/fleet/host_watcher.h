#pragma once

#include "core/fleet/board.h"
#include "core/fleet/event_recorder.h"

#include <thread>

namespace sandpiper {

/// Keeps one host's rows and activity current, reconnecting for as long as it lives. It has two threads of its own,
/// one to watch and one to measure, so a host that hangs holds up no other.
class HostWatcher final : HostObserver
{
public:
    HostWatcher(std::shared_ptr<HostHandle> host, Board &board, Journal &journal, EventRecorder &recorder);
    ~HostWatcher() override;

    [[nodiscard]] const std::shared_ptr<HostHandle> &host() const { return m_host; }

    /// Destruction does this too, and waits. Asked first, many hosts stop side by side.
    void requestStop() { m_stop.request_stop(); }

private:
    void keepWatching();
    void keepMeasuring();
    void catchUp();

    void listed(std::vector<SessionInfo> sessions) override;
    void changed(SessionInfo session) override;
    void removed(const std::string &id) override;
    void happened(const ActivityEvent &event) override;
    void capacityIs(const Capacity &capacity) override;
    void awaiting(const std::vector<Approval> &approvals) override;
    void alive() override;

    std::shared_ptr<HostHandle> m_host;
    Board &m_board;
    Journal &m_journal;
    EventRecorder &m_recorder;
    std::stop_source m_stop;

    std::mutex m_mutex;
    std::optional<Journal::Coverage> m_missed; ///< The coverage on connecting, until what it lacked has been read.

    // These belong to the watching thread.
    std::string m_watcherId;
    bool m_live = false;
    std::optional<Timestamp> m_lastSeen;
    Timestamp m_notedAt;

    // These belong to the measuring thread.
    Deadline m_nextCatchUp;
    Milliseconds m_catchUpRetry;

    std::jthread m_watching;
    std::jthread m_measuring;
};

} // namespace sandpiper
