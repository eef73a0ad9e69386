#pragma once

#include <climits>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <thread>

namespace sandpiper {

struct WorkerLimits
{
    int perLane = 6;
    int total = INT_MAX;
};

/// A thread pool for blocking calls. Tasks queue in lanes, one for each host, and a free thread goes to the lane that
/// has the fewest. Half of the pool is kept for lanes that have no thread yet, so a few hosts that hang hold up no
/// other. Threads exist only while there is work. The destructor waits for every task, so stop long ones first.
class Workers
{
public:
    using Task = std::function<void()>;

    /// A lane with one thread that never waits for the pool, for saves of which the last must win. No host can have
    /// this name.
    static constexpr const char *inOrder = "(in order)";

    explicit Workers(WorkerLimits limits = {})
        : m_limits(limits)
    {}
    Workers(const Workers &) = delete;
    ~Workers();

    void post(const std::string &lane, Task task);

    /// Runs a task on a thread of its own, outside the limits. This is for streams that stay open, such as terminals.
    void spawn(Task task);

private:
    struct Lane
    {
        std::deque<std::pair<std::uint64_t, Task>> waiting; ///< Each task has its place in the order of posting.
        int threads = 0;
    };
    using Lanes = std::map<std::string, Lane>;

    // The caller of these three holds the mutex.
    [[nodiscard]] Lanes::iterator nextLane();
    [[nodiscard]] Task takeFrom(Lane &lane);
    void startThread(Task body);

    void work(Lanes::iterator lane, Task task);

    WorkerLimits m_limits;
    std::mutex m_mutex;
    std::condition_variable m_threadEnded;
    Lanes m_lanes; ///< Only those with waiting or running tasks.
    int m_busy = 0;
    std::uint64_t m_posted = 0;
    std::list<std::jthread> m_running;
    std::list<std::jthread> m_ended;
};

} // namespace sandpiper
