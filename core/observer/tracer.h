#pragma once

#include "core/observer/process_facts.h"
#include "core/observer/sighting.h"

#include <deque>
#include <functional>
#include <linux/seccomp.h>
#include <map>
#include <unordered_map>

namespace sandpiper::observer {

/// The call that the tracer has taken from the kernel and not yet answered. Its program waits for that answer.
struct HeldCall
{
    int listener = -1;
    seccomp_notif call = {};

    /// Lets the program go on.
    void release();
};

/// Answers the seccomp listeners of one sandbox's jobs, and reports each program's start and end. Programs wait for it,
/// so it reads a few files in /proc and leaves everything else to another thread.
class Tracer
{
public:
    /// `held` is where another process can find it if this one dies.
    Tracer(HeldCall &held, std::function<void(Sighting)> report);

    /// Takes a descriptor that is offered as a job's listener. Anything else is closed.
    void add(Descriptor listener, Job job);
    [[nodiscard]] static bool isListener(int descriptor);
    [[nodiscard]] bool hasJobs() const { return !m_listeners.empty(); }

    /// Makes serve() also return when this descriptor can be read.
    void wakeFor(int descriptor);
    /// Handles what has happened, waiting up to `timeout` for that. Returns those of the descriptors that can be read.
    [[nodiscard]] std::vector<int> serve(Milliseconds timeout);

private:
    struct Listener
    {
        Descriptor descriptor;
        std::shared_ptr<const Job> job;
    };

    struct Traced
    {
        Descriptor process;
        std::int64_t serial = 0;
        std::string arguments;
        std::uint64_t stack = 0;
        bool trapsFailures = false;
        std::optional<int> waitStatus;
        std::optional<Timestamp> endedAt;
    };

    void takeEnds();
    void answer(const Listener &listener);
    void noteProgram(pid_t process, const std::shared_ptr<const Job> &job);
    [[nodiscard]] std::int64_t parentOf(const ProcessStatus &status) const;
    void noteEnd(pid_t process, bool isReaped);

    HeldCall &m_held;
    std::function<void(Sighting)> m_report;
    Descriptor m_ends; ///< An epoll of the traced processes.
    std::vector<int> m_others;
    std::map<int, Listener> m_listeners;
    std::unordered_map<pid_t, Traced> m_processes;
    std::deque<std::pair<pid_t, std::int64_t>> m_ended; ///< The latest, whose orphans may be about to start.
    std::int64_t m_lastSerial;
    Timestamp m_lastStart;
    bool m_isInBurst = false;
    bool m_kernelKeepsWaitStatus = kernelKeepsWaitStatus();
};

} // namespace sandpiper::observer
