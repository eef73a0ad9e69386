#include "core/base/workers.h"

namespace sandpiper {

Workers::~Workers()
{
    std::unique_lock lock(m_mutex);
    m_threadEnded.wait(lock, [this] { return m_running.empty(); });
}

void Workers::post(const std::string &lane, Task task)
{
    const std::scoped_lock lock(m_mutex);
    Lane &queue = m_lanes[lane];
    queue.waiting.push_back(std::move(task));
    if (queue.threads == (lane == inOrder ? 1 : m_laneWidth))
        return;
    ++queue.threads;
    startThread([this, lane] {
        while (const Task next = nextIn(lane))
            next();
    });
}

void Workers::spawn(Task task)
{
    const std::scoped_lock lock(m_mutex);
    startThread(std::move(task));
}

/// The caller holds the mutex.
void Workers::startThread(Task body)
{
    m_ended.clear();
    const auto self = m_running.emplace(m_running.end());
    *self = std::jthread([this, self, body = std::move(body)]() mutable {
        body();
        // What the task captured may take time to release, or post more work.
        body = nullptr;
        const std::scoped_lock lock(m_mutex);
        m_ended.splice(m_ended.end(), m_running, self);
        m_threadEnded.notify_all();
    });
}

Workers::Task Workers::nextIn(const std::string &lane)
{
    const std::scoped_lock lock(m_mutex);
    Lane &queue = m_lanes[lane];
    if (queue.waiting.empty()) {
        --queue.threads;
        return nullptr;
    }
    Task task = std::move(queue.waiting.front());
    queue.waiting.pop_front();
    return task;
}

} // namespace sandpiper
