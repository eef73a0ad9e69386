#include "core/observer/tracer.h"

#include "core/base/text.h"
#include "core/observer/protocol.h"

#include <algorithm>
#include <array>
#include <fcntl.h>
#include <filesystem>
#include <poll.h>
#include <ranges>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

namespace sandpiper::observer {

namespace {

constexpr Milliseconds burstInterval = 5ms;

/// Unlike split(), this keeps empty arguments.
std::vector<std::string> argvIn(std::string_view arguments)
{
    std::vector<std::string> argv;
    while (!arguments.empty()) {
        argv.emplace_back(arguments.substr(0, arguments.find('\0')));
        arguments.remove_prefix(std::min(argv.back().size() + 1, arguments.size()));
    }
    return argv;
}

} // namespace

void HeldCall::release()
{
    seccomp_notif_resp answer{.id = call.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    ioctl(std::exchange(listener, -1), SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

Tracer::Tracer(HeldCall &held, std::function<void(Sighting)> report)
    : m_held(held)
    , m_report(std::move(report))
    , m_ends(epoll_create1(EPOLL_CLOEXEC))
    // A later observer of the same sandbox never uses an earlier one's numbers.
    , m_lastSerial(epochMilliseconds(now()) * 1000)
{}

bool Tracer::isListener(int descriptor)
{
    std::error_code unknown;
    return std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), unknown)
           == "anon_inode:seccomp notify";
}

void Tracer::add(Descriptor listener, Job job)
{
    const int number = listener.get();
    if (!isListener(number))
        return;
    // The observer that takes over after a crash inherits it.
    fcntl(number, F_SETFD, 0);
    // From Linux 6.6 on, this hands the CPU straight back and forth between the program and us.
    ioctl(number, SECCOMP_IOW(4, std::uint64_t), 1);

    m_listeners[number] = {std::move(listener), std::make_shared<Job>(std::move(job))};
}

void Tracer::wakeFor(int descriptor)
{
    m_others.push_back(descriptor);
}

std::vector<int> Tracer::serve(Milliseconds timeout)
{
    // Waking for each end would slow a burst of programs down, and the next start comes soon enough.
    const bool defersEnds = std::exchange(m_isInBurst, false) && m_kernelKeepsWaitStatus;
    if (defersEnds && (timeout < 0ms || timeout > burstInterval))
        timeout = burstInterval;

    // With epoll, the kernel would wake us on another CPU than the program's, which takes much longer.
    std::vector<pollfd> sources = {{defersEnds ? -1 : m_ends.get(), POLLIN, 0}};
    for (const int descriptor : m_others)
        sources.push_back({descriptor, POLLIN, 0});
    for (const auto &[descriptor, listener] : m_listeners)
        sources.push_back({descriptor, POLLIN, 0});
    poll(sources.data(), sources.size(), static_cast<int>(timeout.count()));
    takeEnds();

    std::vector<int> readable;
    for (const pollfd &source : std::span(sources).subspan(1)) {
        const auto listener = m_listeners.find(source.fd);
        if (listener == m_listeners.end() && source.revents != 0)
            readable.push_back(source.fd);
        else if ((source.revents & POLLIN) != 0)
            answer(listener->second);
        else if ((source.revents & POLLHUP) != 0)
            m_listeners.erase(listener);
    }
    return readable;
}

void Tracer::takeEnds()
{
    std::array<epoll_event, 256> ends;
    for (size_t count = ends.size(); count == ends.size();) {
        count = std::max(epoll_wait(m_ends.get(), ends.data(), ends.size(), 0), 0);
        for (const epoll_event &end : std::span(ends.data(), count))
            noteEnd(static_cast<pid_t>(end.data.u32), (end.events & EPOLLHUP) != 0);
    }
}

void Tracer::answer(const Listener &listener)
{
    m_held = {listener.descriptor.get()};
    if (ioctl(m_held.listener, SECCOMP_IOCTL_NOTIF_RECV, &m_held.call) != 0)
        return;

    const seccomp_data &call = m_held.call.data;
    auto process = static_cast<pid_t>(m_held.call.pid);
    const bool isExit = call.nr == SYS_exit_group && hasFlag(listener.job->token, flag::trapsFailures);
    if (isExit && !m_processes.contains(process))
        process = processOfThread(process);
    // A program may have changed its own title by the time that it exits.
    if (!isExit || !m_processes.contains(process))
        noteProgram(process, listener.job);
    if (const auto traced = m_processes.find(process); isExit && traced != m_processes.end())
        traced->second.waitStatus = W_EXITCODE(static_cast<int>(call.args[0] & 0xff), 0);
    m_held.release();
}

void Tracer::noteProgram(pid_t process, const std::shared_ptr<const Job> &job)
{
    const std::optional<ProcessStatus> status = ProcessStatus::of(process);
    if (!status || !status->hasOwnProgram)
        return;
    const auto [found, isNew] = m_processes.try_emplace(process);
    Traced &traced = found->second;
    std::string arguments = argumentsOf(process);
    if (!isNew && traced.stack == status->stack && traced.arguments == arguments)
        return;

    ProgramStart start{job,
                       ++m_lastSerial,
                       isNew ? parentOf(*status) : traced.serial,
                       !isNew,
                       now(),
                       argvIn(arguments),
                       folderOf(process),
                       variablesAmong(arguments, process)};
    if (isNew)
        traced.process = Descriptor(static_cast<int>(syscall(SYS_pidfd_open, process, 0)));

    traced.serial = start.serial;
    traced.arguments = std::move(arguments);
    traced.stack = status->stack;
    traced.trapsFailures = hasFlag(job->token, flag::trapsFailures) || !m_kernelKeepsWaitStatus;
    m_isInBurst = start.at - std::exchange(m_lastStart, start.at) < burstInterval;
    m_report(std::move(start));
    if (!traced.process)
        noteEnd(process, true);
    else if (epoll_event wanted{EPOLLIN | EPOLLET, {.u32 = static_cast<std::uint32_t>(process)}}; isNew)
        epoll_ctl(m_ends.get(), EPOLL_CTL_ADD, traced.process.get(), &wanted);
}

std::int64_t Tracer::parentOf(const ProcessStatus &status) const
{
    // A shell's subshells run no program of their own, so the parent may be further up.
    constexpr int maxSubshells = 64;
    pid_t ancestor = status.parent;
    for (int depth = 0; depth < maxSubshells; ++depth) {
        if (const auto traced = m_processes.find(ancestor); traced != m_processes.end())
            return traced->second.serial;
        const std::optional<ProcessStatus> further = ProcessStatus::of(ancestor);
        if (!further || further->hasOwnProgram)
            break;
        ancestor = further->parent;
    }

    // An orphan is still in the group or the session of whatever started it.
    for (const pid_t leader : {status.group, status.session}) {
        if (const auto traced = m_processes.find(leader); traced != m_processes.end() && traced->second.serial != 0)
            return traced->second.serial;
        const auto ended = std::ranges::find(m_ended, leader, &std::pair<pid_t, std::int64_t>::first);
        if (ended != m_ended.end())
            return ended->second;
    }
    return 0;
}

void Tracer::noteEnd(pid_t process, bool isReaped)
{
    const auto found = m_processes.find(process);
    if (found == m_processes.end())
        return;
    Traced &traced = found->second;
    const Timestamp endedAt = traced.endedAt.emplace(traced.endedAt.value_or(now()));

    const bool kernelTells = !traced.trapsFailures;
    std::optional<int> waitStatus = kernelTells ? waitStatusOf(traced.process) : traced.waitStatus;
    if (!waitStatus && kernelTells && !isReaped)
        return;
    if (!waitStatus && !isReaped && traced.stack != 0)
        waitStatus = ProcessStatus::of(process).value_or(ProcessStatus()).waitStatus;

    m_report(ProgramEnd{traced.serial, endedAt, waitStatus});
    m_ended.emplace_front(process, traced.serial);
    m_ended.resize(std::min(m_ended.size(), maxEndedRemembered));
    m_processes.erase(found);
}

} // namespace sandpiper::observer
