#pragma once

#include "core/base/system/descriptor.h"

#include <map>
#include <optional>
#include <string>
#include <sys/types.h>

namespace sandpiper::observer {

/// What the kernel says of a process of this computer. None of it needs the right to trace that process.
struct ProcessStatus
{
    pid_t parent = 0;
    pid_t group = 0;
    pid_t session = 0;
    bool hasOwnProgram = false; ///< If not, it is a fork that still runs its parent's.
    std::uint64_t stack = 0;    ///< Differs with each new program. It is zero for another user's process.
    std::optional<int>
        waitStatus; ///< Set once it has ended, until it is reaped. It is zero for another user's process.

    [[nodiscard]] static std::optional<ProcessStatus> of(pid_t process);
};

/// Returns the start of a process's arguments, each of which ends with a NUL.
[[nodiscard]] std::string argumentsOf(pid_t process);

/// Returns those of its variables whose values are in `arguments`, and long enough to be secrets.
[[nodiscard]] std::map<std::string, std::string> variablesAmong(std::string_view arguments, pid_t process);
/// Returns its current folder as its sandbox sees it, or an empty string for another user's process.
[[nodiscard]] std::string folderOf(pid_t process);
[[nodiscard]] pid_t processOfThread(pid_t thread);

/// Returns whether waitStatusOf() works on this kernel, as it does from Linux 6.15 on.
[[nodiscard]] bool kernelKeepsWaitStatus();
/// Returns how the process behind a pidfd ended, once it has been reaped.
[[nodiscard]] std::optional<int> waitStatusOf(const Descriptor &process);

} // namespace sandpiper::observer
