#pragma once

#include "core/base/call.h"

#include <condition_variable>
#include <deque>
#include <optional>
#include <thread>
#include <vector>

namespace sandpiper {

/// Shares the steps of one job among a few threads, and hands their results back in the order of posting. Only the
/// thread that made it may post, and that thread works too.
class OrderedTasks
{
public:
    /// Runs on the posting thread. A failure ends the job.
    using Report = std::function<Result<void>()>;
    /// Runs on any thread, and lives until its report has run. Its call is cancelled if the job ends early.
    using Task = std::function<Result<Report>(const Call &call)>;

    /// Returns how many threads suit a job that keeps a processor busy.
    [[nodiscard]] static size_t processors();

    /// `threads` includes the caller's. At most `maxAhead` tasks and their results exist at a time.
    OrderedTasks(size_t threads, size_t maxAhead, const Call &call);
    OrderedTasks(const OrderedTasks &) = delete;
    ~OrderedTasks();

    /// Adds a task, and runs the reports of earlier ones until there is room for the next.
    [[nodiscard]] Result<void> post(Task task);
    /// Runs the remaining tasks and their reports.
    [[nodiscard]] Result<void> finish();

private:
    struct Slot
    {
        Task task;
        std::optional<Result<Report>> outcome;
    };

    [[nodiscard]] Result<void> reportUntil(size_t left);
    void runNext(std::unique_lock<std::mutex> &lock);
    void help(const std::stop_token &stop);

    size_t m_threads;
    size_t m_maxAhead;
    JointStop m_stop;
    Call m_call;
    std::mutex m_mutex;
    std::condition_variable_any m_changed;
    std::deque<Slot> m_slots;
    size_t m_started = 0; ///< This many slots at the front have been taken by a thread.
    std::vector<std::jthread> m_helpers;
};

} // namespace sandpiper
