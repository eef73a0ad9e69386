#include "core/monitor/event_recorder.h"

#include "core/base/log.h"

namespace sandpiper {
namespace {

constexpr size_t maxEventsWaiting = 2000;

} // namespace

EventRecorder::EventRecorder(Journal &journal, std::function<void()> recorded)
    : m_journal(journal)
    , m_recorded(std::move(recorded))
    , m_thread([this](const std::stop_token &stop) { run(stop); })
{}

void EventRecorder::add(ActivityEvent event, const std::stop_token &stop)
{
    std::unique_lock lock(m_mutex);
    m_changed.wait(lock, stop, [this] { return m_waiting.size() < maxEventsWaiting; });
    m_waiting.push_back(std::move(event));
    m_changed.notify_all();
}

std::optional<Error> EventRecorder::problem() const
{
    const std::scoped_lock lock(m_mutex);
    return m_problem;
}

void EventRecorder::run(const std::stop_token &stop)
{
    do {
        std::unique_lock lock(m_mutex);
        m_changed.wait(lock, stop, [this] { return !m_waiting.empty(); });
        lock.unlock();
        writeWaiting();
    } while (sleepFor(m_batchInterval, stop));
    writeWaiting();
}

void EventRecorder::writeWaiting()
{
    std::unique_lock lock(m_mutex);
    const std::vector<ActivityEvent> batch = std::exchange(m_waiting, {});
    m_changed.notify_all();
    lock.unlock();
    if (batch.empty())
        return;

    const Result<void> written = m_journal.record(batch);
    lock.lock();
    const bool failedBefore = m_problem.has_value();
    m_problem = written ? std::nullopt : std::optional(written.error());
    lock.unlock();
    if (!written && !failedBefore)
        log::warning("Events are not being recorded: " + written.error().text());
    m_recorded();
}

} // namespace sandpiper
