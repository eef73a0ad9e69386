#include "core/base/threads/ordered_tasks.h"

#include <algorithm>
#include <utility>

namespace sandpiper {

size_t OrderedTasks::processors()
{
    static const size_t count = std::clamp(std::thread::hardware_concurrency(), 1U, 8U);
    return count;
}

OrderedTasks::OrderedTasks(size_t threads, size_t maxAhead, const Call &call)
    : m_threads(threads)
    , m_maxAhead(maxAhead)
    , m_stop({call.stop})
    , m_call{m_stop.token(), call.deadline}
{}

OrderedTasks::~OrderedTasks()
{
    m_stop.request();
    for (std::jthread &helper : m_helpers)
        helper.request_stop();
}

Result<void> OrderedTasks::post(Task task)
{
    {
        const std::scoped_lock lock(m_mutex);
        m_slots.push_back({std::move(task)});
        // A job of one task needs no thread.
        if (m_slots.size() - m_started > 1 && m_helpers.size() + 1 < m_threads)
            m_helpers.emplace_back(std::bind_front(&OrderedTasks::help, this));
    }
    m_changed.notify_all();
    return reportUntil(m_maxAhead - 1);
}

Result<void> OrderedTasks::finish()
{
    return reportUntil(0);
}

Result<void> OrderedTasks::reportUntil(size_t left)
{
    std::unique_lock lock(m_mutex);
    while (!m_slots.empty() && (m_slots.size() > left || m_slots.front().outcome)) {
        SP_TRY(m_call.check());
        if (m_slots.front().outcome) {
            Slot done = std::move(m_slots.front());
            m_slots.pop_front();
            --m_started;
            lock.unlock();
            SP_TRY(std::exchange(done, {}).outcome->and_then([](const Report &report) { return report(); }));
            lock.lock();
        } else if (m_started < m_slots.size()) {
            runNext(lock);
        } else {
            m_changed.wait(lock);
        }
    }
    return {};
}

void OrderedTasks::runNext(std::unique_lock<std::mutex> &lock)
{
    // A deque keeps its elements in place while others come and go at its ends.
    Slot &slot = m_slots[m_started++];
    lock.unlock();
    Result<Report> outcome = slot.task(m_call);
    lock.lock();
    slot.outcome = std::move(outcome);
    m_changed.notify_all();
}

void OrderedTasks::help(const std::stop_token &stop)
{
    std::unique_lock lock(m_mutex);
    while (m_changed.wait(lock, stop, [this] { return m_started < m_slots.size(); }) && !stop.stop_requested())
        runNext(lock);
}

} // namespace sandpiper
