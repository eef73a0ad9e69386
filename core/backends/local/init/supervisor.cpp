#include "core/backends/local/init/supervisor.h"

#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <dirent.h>
#include <fcntl.h>
#include <fstream>
#include <functional>
#include <poll.h>
#include <pty.h>
#include <set>
#include <sstream>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

namespace sandpiper {
namespace {

using namespace init_protocol;
using namespace std::chrono_literals;

constexpr int couldNotStart = 126;
constexpr int notFound = 127;

struct ProcessRelation
{
    pid_t parent = 0;
    pid_t session = 0;
};

/// Returns the processes, without those that have ended and wait to be reaped.
std::map<pid_t, ProcessRelation> livingProcesses()
{
    std::map<pid_t, ProcessRelation> all;
    DIR *processes = opendir("/proc");
    while (const dirent *entry = processes ? readdir(processes) : nullptr) {
        const auto process = static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10));
        std::string facts;
        if (process <= 1 || !std::getline(std::ifstream("/proc/" + std::to_string(process) + "/stat"), facts, '\0'))
            continue;
        std::istringstream fields(facts.substr(facts.rfind(')') + 1));
        char state = 0;
        pid_t group = 0;
        if (ProcessRelation kin; fields >> state >> kin.parent >> group >> kin.session && state != 'Z')
            all[process] = kin;
    }
    if (processes)
        closedir(processes);
    return all;
}

void signalSession(pid_t session, int signal)
{
    for (const auto &[process, kin] : livingProcesses()) {
        if (kin.session == session)
            kill(process, signal);
    }
}

/// Adds the descendants of `tree` to it, and stops them, so that none acts on another's end. Returns the tree's living
/// processes.
std::set<pid_t> freeze(std::set<pid_t> &tree)
{
    std::set<pid_t> living;
    for (size_t before = 0; before != tree.size();) {
        before = tree.size();
        living.clear();
        for (const auto &[process, kin] : livingProcesses()) {
            if ((tree.contains(kin.parent) || tree.contains(kin.session)) && tree.insert(process).second)
                kill(process, SIGSTOP);
            if (tree.contains(process))
                living.insert(process);
        }
    }
    return living;
}

/// Returns whether all but `spared` had ended already.
bool sweep(std::set<pid_t> &tree, pid_t spared = 0)
{
    std::set<pid_t> living = freeze(tree);
    living.erase(spared);
    for (const pid_t process : tree) {
        if (process != spared)
            kill(process, SIGKILL);
    }
    return living.empty();
}

bool hasStoppedOrEnded(pid_t child)
{
    siginfo_t change{};
    return waitid(P_PID, child, &change, WSTOPPED | WEXITED | WNOHANG | WNOWAIT) != 0 || change.si_pid == child;
}

bool comesTrueWithin(std::chrono::milliseconds timeout, const std::function<bool()> &condition)
{
    const auto deadline = std::chrono::steady_clock::now() + timeout;
    while (!condition()) {
        if (std::chrono::steady_clock::now() > deadline)
            return false;
        poll(nullptr, 0, 2);
    }
    return true;
}

/// Returns whether the whole tree has ended. A signal does not cut a fork short, so the leader, which inherits whatever
/// is born late, goes last.
bool killTree(pid_t leader)
{
    std::set<pid_t> tree = {leader};
    kill(leader, SIGSTOP);
    // The wait is short, since a leader that traces the others can keep them from ending.
    comesTrueWithin(500ms, [&] {
        const bool canFork = !hasStoppedOrEnded(leader);
        return sweep(tree, leader) && !canFork;
    });
    return comesTrueWithin(2s, [&] { return sweep(tree); });
}

[[noreturn]] void becomeCommand(std::string arguments, bool hasVariables)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);

    std::vector<char *> argv;
    for (size_t at = 0; at < arguments.size(); at += std::strlen(&arguments[at]) + 1) {
        if (!hasVariables)
            argv.push_back(&arguments[at]);
        else if (arguments[at] != '\0')
            putenv(&arguments[at]);
        else
            hasVariables = false;
    }
    argv.push_back(nullptr);
    execvp(argv[0], argv.data());
    const int reason = errno;
    std::perror(argv[0]);
    _exit(reason == ENOENT ? notFound : couldNotStart);
}

void announceReadiness()
{
    if (write(STDOUT_FILENO, readyLine.data(), readyLine.size()) < 0)
        _exit(1);
    const int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
}

} // namespace

int Supervisor::serve()
{
    // Commands inherit neither the socket nor any lifeline to a gateway, which is among the next few.
    constexpr int beyondInherited = 16;
    for (int inherited = socketDescriptor; inherited < beyondInherited; ++inherited)
        fcntl(inherited, F_SETFD, FD_CLOEXEC);
    m_killScore = open("/proc/self/oom_score_adj", O_RDWR | O_CLOEXEC);
    // The sandbox's other processes have the same user: keep them from tracing this one or taking its descriptors.
    prctl(PR_SET_DUMPABLE, 0);

    sigset_t childEnded;
    sigemptyset(&childEnded);
    sigaddset(&childEnded, SIGCHLD);
    sigprocmask(SIG_BLOCK, &childEnded, nullptr);
    const int signals = signalfd(-1, &childEnded, SFD_CLOEXEC);

    // Listening from in here makes this process the peer that clients see, which is how they learn its id.
    if (signals < 0 || listen(socketDescriptor, SOMAXCONN) != 0) {
        std::perror("sandpiper-init");
        return 1;
    }
    announceReadiness();

    while (true) {
        std::vector<pollfd> watched = {{signals, POLLIN, 0}, {socketDescriptor, POLLIN, 0}};
        for (const auto &[connection, job] : m_jobs)
            watched.push_back({connection, POLLIN, 0});
        poll(watched.data(), watched.size(), -1);

        for (const pollfd &ready : watched) {
            signalfd_siginfo ignored{};
            if (ready.revents == 0)
                continue;
            if (ready.fd == signals) {
                if (read(signals, &ignored, sizeof(ignored)) > 0)
                    reap();
            } else if (ready.fd != socketDescriptor) {
                handle(ready.fd);
            } else if (const int connection = accept4(socketDescriptor, nullptr, nullptr, SOCK_CLOEXEC);
                       connection >= 0) {
                m_jobs[connection] = {};
            }
        }
    }
}

void Supervisor::handle(int connection)
{
    Message request;
    if (!receive(connection, request)) {
        end(m_jobs[connection]);
        m_jobs.erase(connection);
        close(connection);
        return;
    }

    const Verb verb = request.header.verb;
    const bool startsSomething =
        verb == Verb::Terminal || verb == Verb::Program || (verb == Verb::Run && request.descriptors.size() == 3);
    if (verb == Verb::Stop)
        stopSandbox();
    else if (startsSomething && !request.arguments.empty() && m_jobs[connection].leader == 0)
        launch(connection, request);
    else if (verb != Verb::End || !end(m_jobs[connection]))
        shutdown(connection, SHUT_RDWR);
    for (const int descriptor : request.descriptors)
        close(descriptor);
}

void Supervisor::launch(int connection, const Message &request)
{
    const bool onTerminal = request.header.verb != Verb::Run;
    const winsize size{.ws_row = request.header.rows, .ws_col = request.header.columns};
    int terminal = -1;
    // The child inherits the score, so that when memory runs out the kernel kills a command and not the whole sandbox.
    std::array<char, 16> usualScore{};
    const ssize_t length = pread(m_killScore, usualScore.data(), usualScore.size(), 0);
    const bool isRaised = length > 0 && pwrite(m_killScore, "1000", 4, 0) > 0;
    const pid_t child = onTerminal ? forkpty(&terminal, nullptr, nullptr, &size) : fork();
    if (child != 0 && isRaised && pwrite(m_killScore, usualScore.data(), length, 0) < 0)
        std::perror("sandpiper-init");

    if (child == 0) {
        if (onTerminal) {
            setenv("TERM", "xterm-256color", 1);
            setenv("COLORTERM", "truecolor", 1);
        } else {
            setsid();
            // Whatever it starts stays below it, even a daemon, and so can be ended with it.
            prctl(PR_SET_CHILD_SUBREAPER, 1);
            for (int stream = 0; stream < 3; ++stream)
                dup2(request.descriptors[stream], stream);
        }
        becomeCommand(request.arguments, request.header.verb == Verb::Program);
    }
    if (child < 0) {
        send(connection, {{Verb::Exited, couldNotStart}});
        return;
    }

    m_jobs[connection] = {child, onTerminal};
    if (onTerminal) {
        send(connection, {{Verb::Started}, {}, {terminal}});
        close(terminal);
    }
}

void Supervisor::reap()
{
    int status = 0;
    for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
        for (auto &[connection, job] : m_jobs) {
            if (job.leader != child)
                continue;
            job.leader = 0;
            send(connection, {{Verb::Exited, WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status)}});
        }
    }
}

bool Supervisor::end(const Job &job)
{
    if (job.leader == 0)
        return true;
    if (!job.onTerminal)
        return killTree(job.leader);
    // As when a real terminal closes: what was started with nohup lives on.
    signalSession(job.leader, SIGHUP);
    signalSession(job.leader, SIGCONT);
    kill(job.leader, SIGKILL);
    return true;
}

void Supervisor::stopSandbox()
{
    // Interactive shells ignore the first of these and obey the second.
    for (const int signal : {SIGTERM, SIGHUP, SIGCONT})
        kill(-1, signal);

    // When process 1 ends, the kernel kills whatever did not go within this time.
    constexpr int graceMilliseconds = 3000;
    for (int waited = 0; waited < graceMilliseconds;) {
        const pid_t child = waitpid(-1, nullptr, WNOHANG);
        if (child < 0)
            break;
        if (child == 0)
            poll(nullptr, 0, 1);
        ++waited;
    }
    _exit(0);
}

} // namespace sandpiper
