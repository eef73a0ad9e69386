// sandpiper-enter TOKEN PROGRAM ARG…: the first thing that an observed command runs inside its sandbox.
//
// It installs a seccomp filter that all of its descendants inherit, hands the filter's listener to the observer
// outside, and becomes PROGRAM. If there is no observer, PROGRAM runs all the same.

#include "core/observer/protocol.h"
#include "core/transport/descriptor_passing.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

namespace {

using namespace sandpiper;

/// A system call that stops for the observer if one of its fields is within a range.
struct Trap
{
    std::uint32_t architecture;
    std::uint32_t call;
    std::uint32_t field = offsetof(seccomp_data, nr);
    std::uint32_t lowest = 0;
    std::uint32_t highest = UINT32_MAX;
};

constexpr std::uint32_t firstArgument = offsetof(seccomp_data, args);

/// execve itself is not trapped. A signal can interrupt a trapped call, and shells do not expect that of execve. The
/// calls here are those with which a new program sets up its thread: it has no signal handlers yet, and none of its own
/// code has run.
std::vector<Trap> trapsFor(bool trapsFailures)
{
#if defined(__x86_64__)
    constexpr std::uint32_t native = AUDIT_ARCH_X86_64;
    constexpr std::uint32_t setThreadPointer = 0x1002;
    constexpr std::uint32_t setThreadAreaOnI386 = 243;
    std::vector<Trap> traps = {
        {native, SYS_arch_prctl, firstArgument, setThreadPointer, setThreadPointer},
        {native, SYS_arch_prctl | __X32_SYSCALL_BIT, firstArgument, setThreadPointer, setThreadPointer},
        {AUDIT_ARCH_I386, setThreadAreaOnI386}};

    // A small program without a C library sets up nothing. It is seen as it leaves the place where linkers put it.
    constexpr std::uint32_t caller = offsetof(seccomp_data, instruction_pointer);
    for (const std::uint32_t call : {SYS_exit, SYS_exit_group, SYS_execve, SYS_execveat})
        traps.push_back({native, call, caller, 0x400000, 0x403fff});
    for (const std::uint32_t sameCallOnI386 : {1, 252, 11, 358})
        traps.push_back({AUDIT_ARCH_I386, sameCallOnI386, caller, 0x8048000, 0x804bfff});
#elif defined(__aarch64__)
    constexpr std::uint32_t native = AUDIT_ARCH_AARCH64;
    // Go has no C library, and is known by the size of its set of CPUs.
    std::vector<Trap> traps = {{native, SYS_set_tid_address},
                               {native, SYS_sched_getaffinity, firstArgument + 8, 8192, 8192}};
#else
    constexpr std::uint32_t native = 0;
    std::vector<Trap> traps;
    trapsFailures = false;
#endif

    // A success is not trapped, because the C library crashes if a signal interrupts this call.
    if (trapsFailures)
        traps.push_back({native, SYS_exit_group, firstArgument, 1});
    return traps;
}

/// Returns the listener, or -1.
int installFilter(const std::vector<Trap> &traps)
{
    std::vector<sock_filter> code;
    for (const Trap &trap : traps) {
        code.insert(code.end(), {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                 BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, trap.call, 0, 6),
                                 BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)),
                                 BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, trap.architecture, 0, 4),
                                 BPF_STMT(BPF_LD | BPF_W | BPF_ABS, trap.field),
                                 BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, trap.lowest, 0, 2),
                                 BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, trap.highest, 1, 0),
                                 BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF)});
    }
    code.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));

    const sock_fprog program{static_cast<unsigned short>(code.size()), code.data()};
    // Without SPEC_ALLOW, older kernels would slow the program down with a defence that it never asked for.
    const auto install = [&program](unsigned long more) {
        return static_cast<int>(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                                        SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW | more,
                                        &program));
    };
    // This is SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, which kernels and their headers have only since 5.19.
    constexpr unsigned long waitsKillably = 1UL << 5;
    const int listener = install(waitsKillably);
    return listener >= 0 ? listener : install(0);
}

/// Returns false only if the filter is in place and nobody listens, so that no program could start.
bool joinObserver(const std::string &token)
{
    sockaddr_un address{.sun_family = AF_UNIX};
    std::strncpy(address.sun_path, observer::socketInside, sizeof(address.sun_path) - 1);
    const int socket = ::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    const std::vector<Trap> traps = trapsFor(observer::hasFlag(token, observer::flag::trapsFailures));
    if (traps.empty() || connect(socket, reinterpret_cast<const sockaddr *>(&address), sizeof(address)) != 0)
        return true;
    const int listener = installFilter(traps);
    if (listener < 0)
        return true;

    // The observer masks the values of secret variables wherever a shell has expanded them.
    std::string datagram = token + '\0';
    for (char **variable = environ; *variable; ++variable) {
        if (datagram.size() + std::strlen(*variable) < observer::maxDatagram)
            datagram.append(*variable).push_back('\0');
    }
    return passDescriptor(socket, listener, datagram);
}

} // namespace

int main(int argc, char **argv)
{
    constexpr int notRunnable = 126;
    constexpr int notFound = 127;
    if (argc < 3) {
        std::fputs("sandpiper-enter is started by Sandpiper, inside a sandbox.\n", stderr);
        return 2;
    }
    if (!joinObserver(argv[1])) {
        std::perror("Sandpiper's observer could not be reached, so the command was not run");
        return notRunnable;
    }
    execvp(argv[2], argv + 2);
    const int reason = errno;
    std::perror(argv[2]);
    return reason == ENOENT ? notFound : notRunnable;
}
