#include "core/base/system/child_process.h"

#include "core/base/path.h"
#include "core/base/system/descriptor.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <array>
#include <csignal>
#include <dlfcn.h>
#include <fcntl.h>
#include <filesystem>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utility>

namespace sandpiper {
namespace {

enum class SpawnMode { OwnSession, OwnSessionHere, OurTerminal };

// Becomes the program, leaving a watcher that ends the whole process group when descriptor 3 reaches its end.
constexpr const char *watchdogScript = R"sh({ read -r _ <&3; kill 0; } <&- >&- 2>&- & exec "$@" 3<&-)sh";

std::vector<std::string> assignmentsOf(const Environment &environment)
{
    std::vector<std::string> variables;
    for (const auto &[name, value] : environment.variables())
        variables.push_back(name + "=" + value);
    return variables;
}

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
                         const std::vector<int> &descriptors, SpawnMode footing)
{
    const int count = static_cast<int>(descriptors.size());
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    // The descriptors are copied out of the way first, so that putting one in its place cannot overwrite another.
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
    if (footing == SpawnMode::OwnSession)
        posix_spawn_file_actions_addchdir_np(&actions, "/");

    sigset_t none;
    sigset_t all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    const int session = footing == SpawnMode::OurTerminal ? 0 : POSIX_SPAWN_SETSID;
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
Result<void> collectOutput(pid_t child, int output, int errors, ProgramOutput &collected,
                           const std::function<void(const std::string &)> &onErrors, const Call &call)
{
    constexpr size_t maxKept = 64 * kibibyte;
    const auto drain = [](int descriptor, std::string &into) {
        std::array<char, 4 * kibibyte> buffer;
        ssize_t count = 0;
        while (into.size() < maxKept && (count = read(descriptor, buffer.data(), buffer.size())) > 0)
            into.append(buffer.data(), count);
    };
    makeNonBlocking(output);
    makeNonBlocking(errors);
    while (true) {
        siginfo_t ending{};
        const bool ended = waitid(P_PID, child, &ending, WEXITED | WNOHANG | WNOWAIT) != 0 || ending.si_pid != 0;
        drain(output, collected.output);
        const size_t errorsBefore = collected.errors.size();
        drain(errors, collected.errors);
        if (ended)
            return {};
        if (onErrors && collected.errors.size() > errorsBefore)
            onErrors(collected.errors);
        if (std::max(collected.output.size(), collected.errors.size()) >= maxKept)
            return fail(ErrorKind::TooLarge, "The program printed more than " + formatSize(maxKept) + ".");
        sleepFor(2ms, call.stop);
        SP_TRY(call.check());
    }
}

} // namespace

Result<void> runInOwnSession(std::vector<std::string> argv, const std::vector<int> &descriptors,
                             const Environment &environment)
{
    awaitChild(SP_TRY(spawnChild(std::move(argv), assignmentsOf(environment), descriptors, SpawnMode::OwnSession)));
    return {};
}

Result<ProgramOutput> runForOutput(std::vector<std::string> argv, std::string_view input,
                                   const Environment &environment, const Call &call,
                                   const std::function<void(const std::string &)> &onErrors)
{
    Pipe in = SP_TRY(makePipe());
    const Pipe out = SP_TRY(makePipe());
    const Pipe errors = SP_TRY(makePipe());
    SP_TRY(writeAll(in.writeEnd.get(), input, call));
    in.writeEnd.close();

    const pid_t child =
        SP_TRY(spawnChild(std::move(argv), assignmentsOf(environment),
                          {in.readEnd.get(), out.writeEnd.get(), errors.writeEnd.get()}, SpawnMode::OurTerminal));

    ProgramOutput collected;
    const Result<void> ended = collectOutput(child, out.readEnd.get(), errors.readEnd.get(), collected, onErrors, call);
    if (!ended)
        kill(child, SIGKILL);
    collected.exitCode = awaitChild(child);
    return ended.map([&collected] { return collected; });
}

Result<int> runOnOwnTerminal(std::vector<std::string> argv, const Environment &environment)
{
    return awaitChild(SP_TRY(spawnChild(std::move(argv), assignmentsOf(environment),
                                        {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}, SpawnMode::OurTerminal)));
}

Result<std::string> findHelper(const std::string &name)
{
    // The link is not followed, because an upgrade may have replaced this program.
    std::error_code unreadable;
    const std::string programs = std::filesystem::read_symlink("/proc/self/exe", unreadable).parent_path();
    std::vector folders = {programs, path::resolve(programs, SANDPIPER_HELPER_FOLDER)};
    // In someone else's program, only the library's own place says where they are.
    Dl_info code = {};
    if (dladdr(reinterpret_cast<void *>(&findHelper), &code) != 0 && contains(code.dli_fname, "libsandpiper.so")) {
        const std::string library = path::parent(SP_TRY(realPath(code.dli_fname)));
        folders = {library, path::resolve(library, SANDPIPER_HELPERS_FROM_LIBRARY)};
    }
    for (const std::string &folder : folders) {
        if (std::string helper = path::join(folder, name); fileExists(helper))
            return helper;
    }
    return fail(ErrorKind::NotFound, "The helper program " + name + " is missing.", {}, "Reinstall Sandpiper.");
}

Result<ChildProcess> ChildProcess::start(const std::vector<std::string> &argv, Streams streams,
                                         const Environment &environment)
{
    Pipe lifeline = SP_TRY(makePipe());
    // This is a file rather than a pipe, which would fill up and stop the program.
    Descriptor errors(memfd_create("errors", MFD_CLOEXEC));
    std::vector<std::string> command = {"/bin/sh", "-c", watchdogScript, "sandpiper"};
    command.insert(command.end(), argv.begin(), argv.end());
    const pid_t process = SP_TRY(spawnChild(std::move(command), assignmentsOf(environment),
                                            {streams.input, streams.output, errors.get(), lifeline.readEnd.get()},
                                            SpawnMode::OwnSessionHere));
    return ChildProcess(process, std::move(lifeline.writeEnd), std::move(errors));
}

ChildProcess::ChildProcess(pid_t process, Descriptor lifeline, Descriptor errors)
    : m_process(process)
    , m_lifeline(std::move(lifeline))
    , m_errors(std::move(errors))
{}

ChildProcess::ChildProcess(ChildProcess &&other) noexcept
    : m_process(std::exchange(other.m_process, 0))
    , m_lifeline(std::move(other.m_lifeline))
    , m_errors(std::move(other.m_errors))
{}

ChildProcess::~ChildProcess()
{
    if (m_process == 0)
        return;
    kill(-m_process, SIGKILL);
    awaitChild(m_process);
}

std::optional<int> ChildProcess::exitCode() const
{
    // The child is not reaped before the end, so that its id cannot pass to another process.
    siginfo_t ending{};
    if (waitid(P_PID, m_process, &ending, WEXITED | WNOHANG | WNOWAIT) == 0 && ending.si_pid == 0)
        return std::nullopt;
    return ending.si_code == CLD_EXITED ? ending.si_status : 128 + ending.si_status;
}

std::string ChildProcess::errors() const
{
    std::array<char, 4 * kibibyte> tail;
    struct stat facts = {};
    fstat(m_errors.get(), &facts);
    const off_t start = std::max<off_t>(facts.st_size - static_cast<off_t>(tail.size()), 0);
    const ssize_t count = pread(m_errors.get(), tail.data(), tail.size(), start);
    return replacedAll(std::string(tail.data(), std::max<ssize_t>(count, 0)), "\r", "");
}

void ChildProcess::signal(int number) const
{
    kill(m_process, number);
}

} // namespace sandpiper
