#include "core/base/threads/workers.h"

#include <utility>

namespace sandpiper {

Workers::~Workers()
{
    std::unique_lock lock(m_mutex);
    m_threadEnded.wait(lock, [this] { return m_running.empty(); });
}

void Workers::post(const std::string &lane, Task task)
{
    const std::scoped_lock lock(m_mutex);
    m_lanes[lane].waiting.emplace_back(++m_posted, std::move(task));
    if (const auto next = nextLane(); next != m_lanes.end())
        startThread(
            [this, next, first = takeFrom(next->second)]() mutable { work(next, std::exchange(first, nullptr)); });
}

void Workers::spawn(Task task)
{
    const std::scoped_lock lock(m_mutex);
    startThread(std::move(task));
}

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

Workers::Lanes::iterator Workers::nextLane()
{
    const auto mayStart = [this](const std::string &name, const Lane &lane) {
        if (name == inOrder)
            return lane.threads == 0;
        return lane.threads < m_limits.perLane && m_busy < (lane.threads == 0 ? m_limits.total : m_limits.total / 2);
    };
    const auto rank = [](const Lane &lane) { return std::pair(lane.threads, lane.waiting.front().first); };
    auto best = m_lanes.end();
    for (auto one = m_lanes.begin(); one != m_lanes.end(); ++one) {
        const auto &[name, lane] = *one;
        if (!lane.waiting.empty() && mayStart(name, lane) && (best == m_lanes.end() || rank(lane) < rank(best->second)))
            best = one;
    }
    return best;
}

Workers::Task Workers::takeFrom(Lane &lane)
{
    Task task = std::move(lane.waiting.front().second);
    lane.waiting.pop_front();
    ++lane.threads;
    ++m_busy;
    return task;
}

void Workers::work(Lanes::iterator lane, Task task)
{
    while (true) {
        task();
        task = nullptr;
        const std::scoped_lock lock(m_mutex);
        --m_busy;
        if (--lane->second.threads == 0 && lane->second.waiting.empty())
            m_lanes.erase(lane);
        lane = nextLane();
        if (lane == m_lanes.end())
            return;
        task = takeFrom(lane->second);
    }
}

} // namespace sandpiper
