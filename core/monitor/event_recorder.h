#pragma once

#include "core/store/journal.h"

#include <atomic>
#include <condition_variable>
#include <thread>

namespace sandpiper {

/// Writes what hosts report to the journal, on a thread of its own. The first event after a lull is written at once,
/// and those that follow in batches, since a commit costs as much as dozens of events. Destruction writes the rest.
class EventRecorder
{
public:
    /// `recorded` is called after each batch.
    EventRecorder(Journal &journal, std::function<void()> recorded);

    /// Queues an event. It blocks while the journal is far behind, which slows the host's reports down in turn.
    void add(ActivityEvent event, const std::stop_token &stop);

    void hurry() { m_batchInterval = 15ms; }

    /// Returns why the last batch was not written.
    [[nodiscard]] std::optional<Error> problem() const;

private:
    void run(const std::stop_token &stop);
    void writeWaiting();

    Journal &m_journal;
    std::function<void()> m_recorded;
    std::atomic<Milliseconds> m_batchInterval = 100ms;

    mutable std::mutex m_mutex;
    std::condition_variable_any m_changed;
    std::vector<ActivityEvent> m_waiting;
    std::optional<Error> m_problem;

    std::jthread m_thread;
};

} // namespace sandpiper
