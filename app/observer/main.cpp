// sandpiper-observer FOLDER DATA_FOLDER SETTINGS_FOLDER HOST ID NAME AGENT/AGENT… [OWN_SCRIPT…]: records the programs
// that start in one sandbox. See core/observer.

#include "core/base/path.h"
#include "core/base/secrets/secret_signs.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/observer/protocol.h"
#include "core/observer/sighting_writer.h"
#include "core/observer/tracer.h"
#include "core/transport/descriptor_passing.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

using namespace sandpiper;
using namespace sandpiper::observer;

namespace {

constexpr int firstOwnScript = 8;
constexpr const char *takeoverVariable = "SANDPIPER_TAKES_OVER";

/// No program can start in a job whose listener has been closed. So a second process shares this one's descriptors,
/// and becomes the observer if this one dies. Returns that process's id.
pid_t startStandby(const Descriptor &observer, HeldCall &held, char **argv)
{
    if (const auto standby = static_cast<pid_t>(syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0)); standby != 0)
        return standby;

    pollfd ended{observer.get(), POLLIN, 0};
    TEMP_FAILURE_RETRY(poll(&ended, 1, -1));
    held.release();
    // An observer that fails at once must not take a whole core.
    poll(nullptr, 0, 50);
    setenv(takeoverVariable, "1", 1);
    execv("/proc/self/exe", argv);
    _exit(1);
}

void takeJob(Tracer &tracer)
{
    std::string datagram(maxDatagram, '\0');
    Descriptor listener(takeDescriptor(jobsDescriptor, &datagram));
    const std::vector<std::string> words = split(datagram, '\0');
    if (words.empty())
        return;
    Job job{words.front()};
    for (const std::string &variable : words) {
        if (const size_t equals = variable.find('=');
            equals != std::string::npos && isSecretName(variable.substr(0, equals)))
            job.secrets.push_back(variable.substr(equals + 1));
    }
    tracer.add(std::move(listener), std::move(job));
}

void takeOverJobs(Tracer &tracer)
{
    for (const std::string &name : namesIn("/proc/self/fd", SIZE_MAX).value_or(std::vector<std::string>())) {
        if (const int descriptor = parseInteger<int>(name).value_or(-1); Tracer::isListener(descriptor))
            tracer.add(Descriptor(descriptor), {});
    }
}

/// Returns once the sandbox has been removed, or nothing has run in it for a while. The returned lock keeps new jobs
/// from counting on this observer.
Descriptor observe(const std::string &folder, Tracer &tracer, SightingWriter &writer)
{
    constexpr Milliseconds maxIdleTime = 30s;
    tracer.wakeFor(jobsDescriptor);
    tracer.wakeFor(flushDescriptor);
    for (Deadline busyAt = Deadline::clock::now(); true;) {
        for (const int descriptor : tracer.serve(tracer.hasJobs() ? -1ms : 250ms)) {
            if (descriptor == jobsDescriptor) {
                takeJob(tracer);
                continue;
            }
            Descriptor connection(accept4(flushDescriptor, nullptr, nullptr, SOCK_CLOEXEC));
            // Whoever asks may have seen the end of a program before we have.
            static_cast<void>(tracer.serve(0ms));
            writer.flushAndClose(std::move(connection));
        }

        if (tracer.hasJobs()) {
            busyAt = Deadline::max();
            continue;
        }
        busyAt = std::min(busyAt, Deadline::clock::now());
        if (!fileExists(folder)) {
            static_cast<void>(tracer.serve(50ms));
            return {};
        }
        if (Deadline::clock::now() - busyAt < maxIdleTime)
            continue;
        if (Result<Descriptor> lock = lockFile(path::join(folder, useLock), Call().within(0ms));
            lock && tracer.serve(0ms).empty())
            return std::move(*lock);
    }
}

} // namespace

int main(int argc, char **argv)
{
    if (argc < firstOwnScript) {
        std::fputs("sandpiper-observer is started by Sandpiper, beside a sandbox.\n", stderr);
        return 2;
    }
    // The observer outlives whoever started the command.
    const bool takesOver = getenv(takeoverVariable) != nullptr;
    if (const pid_t child = takesOver ? 0 : fork(); child != 0)
        _exit(child < 0 ? 1 : 0);

    // It leaves when its sandbox's programs have, and they could start nothing without it.
    for (const int signal : {SIGHUP, SIGINT, SIGTERM, SIGPIPE})
        std::signal(signal, SIG_IGN);
    rlimit descriptors{};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    descriptors.rlim_cur = descriptors.rlim_max;
    setrlimit(RLIMIT_NOFILE, &descriptors);
    // A core dump would put unmasked arguments on disk.
    const rlimit none{};
    setrlimit(RLIMIT_CORE, &none);

    auto *held =
        new (mmap(nullptr, sizeof(HeldCall), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)) HeldCall;
    const Descriptor self(static_cast<int>(syscall(SYS_pidfd_open, getpid(), 0)));
    const pid_t standby = startStandby(self, *held, argv);

    const std::vector<std::string> agents = split(argv[7], '/');
    SightingWriter writer(argv[2], argv[3], {.host = argv[4], .id = argv[5], .name = argv[6]},
                          {{agents.begin(), agents.end()}, {argv + firstOwnScript, argv + argc}});
    Tracer tracer(*held, std::bind_front(&SightingWriter::add, &writer));
    if (takesOver) {
        writer.noteTakingOver();
        takeOverJobs(tracer);
    }

    const Descriptor leaving = observe(argv[1], tracer, writer);
    if (standby > 0)
        kill(standby, SIGKILL);
    close(jobsDescriptor);
    close(flushDescriptor);
    if (leaving)
        unlink(path::join(mountedObserverFolder(argv[1]), path::name(programInside)).c_str());
    return 0;
}
