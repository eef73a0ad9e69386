#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <thread>

namespace sandpiper {

/// Threads for blocking calls. Work queues in lanes, one for each host, so that a host that hangs holds up only
/// itself. Threads exist only while there is work. Destruction waits for all of it: stop long work first.
class Workers
{
public:
    using Task = std::function<void()>;

    static constexpr int threadsPerLane = 6;

    /// A lane with one thread, for saves of which the last must win. No host can have its name.
    static constexpr const char *inOrder = "(in order)";

    explicit Workers(int laneWidth = threadsPerLane)
        : m_laneWidth(laneWidth)
    {}
    Workers(const Workers &) = delete;
    ~Workers();

    void post(const std::string &lane, Task task);

    /// Runs a stream that may last for hours on a thread of its own, outside every lane.
    void spawn(Task task);

private:
    struct Lane
    {
        std::deque<Task> waiting;
        int threads = 0;
    };

    void startThread(Task body);
    Task nextIn(const std::string &lane);

    int m_laneWidth;
    std::mutex m_mutex;
    std::condition_variable m_threadEnded;
    std::map<std::string, Lane> m_lanes;
    std::list<std::jthread> m_running;
    std::list<std::jthread> m_ended;
};

} // namespace sandpiper
