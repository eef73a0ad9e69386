#include "core/transport/child_process.h"

#include "core/base/descriptor.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <array>
#include <csignal>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace sandpiper {
namespace {

enum class Footing { OwnSession, OurTerminal };

std::vector<char *> pointersTo(std::vector<std::string> &words)
{
    std::vector<char *> pointers;
    pointers.reserve(words.size() + 1);
    for (std::string &word : words)
        pointers.push_back(word.data());
    pointers.push_back(nullptr);
    return pointers;
}

Result<pid_t> spawnChild(std::vector<std::string> argv, std::vector<std::string> variables,
                         const std::vector<int> &descriptors, Footing footing)
{
    const int count = static_cast<int>(descriptors.size());
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    // Copied out of the way first, so that putting one in its place cannot overwrite another.
    std::vector<Descriptor> copies;
    for (int number = 0; number < count; ++number) {
        if (descriptors[number] < 0) {
            posix_spawn_file_actions_addopen(&actions, number, "/dev/null", O_RDWR, 0);
        } else {
            copies.emplace_back(fcntl(descriptors[number], F_DUPFD_CLOEXEC, count));
            posix_spawn_file_actions_adddup2(&actions, copies.back().get(), number);
        }
    }
    posix_spawn_file_actions_addclosefrom_np(&actions, count);
    if (footing == Footing::OwnSession)
        posix_spawn_file_actions_addchdir_np(&actions, "/");

    sigset_t none;
    sigset_t all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    const int session = footing == Footing::OwnSession ? POSIX_SPAWN_SETSID : 0;
    posix_spawnattr_setflags(&attributes, static_cast<short>(session | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF));

    pid_t child = 0;
    const int problem = posix_spawn(&child, argv[0].c_str(), &actions, &attributes, pointersTo(argv).data(),
                                    pointersTo(variables).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (problem != 0)
        return failSystem("Could not start " + printable(argv[0]), problem);
    return child;
}

int awaitChild(pid_t child)
{
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/// Reads until the child has ended, which an agent that it started and left behind must not put off.
Result<void> collectOutput(pid_t child, int output, int errors, ProgramOutput &collected, const Call &call)
{
    constexpr size_t mostKept = 64 * kibibyte;
    const auto drain = [](int descriptor, std::string &into) {
        std::array<char, 4 * kibibyte> buffer;
        ssize_t count = 0;
        while (into.size() < mostKept && (count = read(descriptor, buffer.data(), buffer.size())) > 0)
            into.append(buffer.data(), count);
    };
    makeNonBlocking(output);
    makeNonBlocking(errors);
    while (true) {
        siginfo_t ending{};
        const bool ended = waitid(P_PID, child, &ending, WEXITED | WNOHANG | WNOWAIT) != 0 || ending.si_pid != 0;
        drain(output, collected.output);
        drain(errors, collected.errors);
        if (ended)
            return {};
        if (std::max(collected.output.size(), collected.errors.size()) >= mostKept)
            return fail(ErrorKind::TooLarge, "The program printed more than " + formatSize(mostKept) + ".");
        sleepFor(5ms, call.stop);
        SP_TRY(call.check());
    }
}

} // namespace

Result<void> runInOwnSession(std::vector<std::string> argv, const std::vector<int> &descriptors)
{
    awaitChild(SP_TRY(spawnChild(std::move(argv), {}, descriptors, Footing::OwnSession)));
    return {};
}

Result<ProgramOutput> runForOutput(std::vector<std::string> argv, std::string_view input,
                                   const Environment &environment, const Call &call)
{
    Pipe in = SP_TRY(makePipe());
    const Pipe out = SP_TRY(makePipe());
    const Pipe errors = SP_TRY(makePipe());
    SP_TRY(writeAll(in.writeEnd.get(), input, call));
    in.writeEnd.close();

    std::vector<std::string> variables;
    for (const auto &[name, value] : environment.variables())
        variables.push_back(name + "=" + value);
    const pid_t child =
        SP_TRY(spawnChild(std::move(argv), std::move(variables),
                          {in.readEnd.get(), out.writeEnd.get(), errors.writeEnd.get()}, Footing::OurTerminal));

    ProgramOutput collected;
    const Result<void> ended = collectOutput(child, out.readEnd.get(), errors.readEnd.get(), collected, call);
    if (!ended)
        kill(child, SIGKILL);
    collected.exitCode = awaitChild(child);
    return ended.map([&collected] { return collected; });
}

} // namespace sandpiper
