#include "core/observer/process_facts.h"

#include "core/base/secrets/masking.h"
#include "core/base/text.h"
#include "core/store/journal.h"

#include <fmt/format.h>

#include <array>
#include <climits>
#include <cstring>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <unistd.h>

namespace sandpiper::observer {

namespace {

/// A program waits while this runs, and these files come whole in one read.
std::string procFile(pid_t process, const char *name)
{
    // More than is stored, which leaves room for an agent's wrapper and for a secret that straddles the cut.
    std::array<char, 4 * Journal::maxSummaryLength> buffer;
    const Descriptor file(open(fmt::format("/proc/{}/{}", process, name).c_str(), O_RDONLY | O_CLOEXEC));
    return {buffer.data(), static_cast<size_t>(std::max<ssize_t>(read(file.get(), buffer.data(), buffer.size()), 0))};
}

} // namespace

std::optional<ProcessStatus> ProcessStatus::of(pid_t process)
{
    const std::string line = procFile(process, "stat");
    // The name is in brackets and may hold anything, brackets included.
    const size_t nameEnd = line.rfind(')');
    if (nameEnd == std::string::npos)
        return std::nullopt;

    // Numbered as in proc(5), where the first field after the name is the third.
    const std::vector<std::string> fields = split(trimmed(std::string_view(line).substr(nameEnd + 1)), ' ');
    const auto field = [&fields](size_t number) {
        return number - 3 < fields.size() ? parseInteger<std::uint64_t>(fields[number - 3]).value_or(0) : 0;
    };
    constexpr std::uint64_t forkedWithoutExec = 0x40;
    return ProcessStatus{static_cast<pid_t>(field(4)),
                         static_cast<pid_t>(field(5)),
                         static_cast<pid_t>(field(6)),
                         (field(9) & forkedWithoutExec) == 0,
                         field(28),
                         fields.front() == "Z" ? std::optional(static_cast<int>(field(52))) : std::nullopt};
}

std::string argumentsOf(pid_t process)
{
    return procFile(process, "cmdline");
}

std::map<std::string, std::string> variablesAmong(std::string_view arguments, pid_t process)
{
    std::map<std::string, std::string> used;
    arguments.remove_prefix(std::min(arguments.find('\0'), arguments.size()));
    if (arguments.size() < minSecretLength)
        return used;
    for (const std::string &variable : split(procFile(process, "environ"), '\0')) {
        const size_t equals = variable.find('=');
        if (const std::string_view value = std::string_view(variable).substr(equals + 1);
            value.size() >= minSecretLength && contains(arguments, value))
            used.emplace(variable.substr(0, equals), value);
    }
    return used;
}

std::string folderOf(pid_t process)
{
    std::array<char, PATH_MAX> folder;
    const ssize_t length = readlink(fmt::format("/proc/{}/cwd", process).c_str(), folder.data(), folder.size());
    return {folder.data(), static_cast<size_t>(std::max<ssize_t>(length, 0))};
}

pid_t processOfThread(pid_t thread)
{
    for (const std::string &line : split(procFile(thread, "status"), '\n')) {
        if (constexpr std::string_view key = "Tgid:"; line.starts_with(key))
            return parseInteger<pid_t>(trimmed(std::string_view(line).substr(key.size()))).value_or(thread);
    }
    return thread;
}

bool kernelKeepsWaitStatus()
{
    utsname system{};
    uname(&system);
    return strverscmp(system.release, "6.15") >= 0;
}

std::optional<int> waitStatusOf(const Descriptor &process)
{
    // This is the kernel's pidfd_info, which the headers of the systems that we build on do not have yet.
    struct Info
    {
        std::uint64_t mask;
        std::array<std::uint32_t, 13> identity;
        std::int32_t waitStatus;
    };
    constexpr std::uint64_t ofExit = 1U << 3;
    Info info{.mask = ofExit};
    if (ioctl(process.get(), _IOWR(0xFF, 11, Info), &info) != 0 || (info.mask & ofExit) == 0)
        return std::nullopt;
    return info.waitStatus;
}

} // namespace sandpiper::observer
