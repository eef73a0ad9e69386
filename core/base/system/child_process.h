#pragma once

#include "core/base/call.h"
#include "core/base/system/descriptor.h"
#include "core/base/system/environment.h"

#include <vector>

namespace sandpiper {

/// Runs a program that returns at once, such as one that detaches another, and waits for it.
/// It gets a session of its own, only `environment`, / as its folder and default signals. Its descriptor n is
/// `descriptors[n]`, with -1 for /dev/null, and it inherits no other.
[[nodiscard]] Result<void> runInOwnSession(std::vector<std::string> argv, const std::vector<int> &descriptors,
                                           const Environment &environment = {});

struct ProgramOutput
{
    int exitCode = 0; ///< Above 128 for a signal.
    std::string output;
    std::string errors;
};

/// Runs a program to its end with a few kilobytes of input at most, keeping the first 64 KiB of each stream. It stays
/// on our terminal, so that it can ask for a passphrase there. It is killed when the call ends.
/// `onErrors` is given all of its standard error so far, whenever that grows.
[[nodiscard]] Result<ProgramOutput> runForOutput(std::vector<std::string> argv, std::string_view input,
                                                 const Environment &environment, const Call &call,
                                                 const std::function<void(const std::string &)> &onErrors = {});

/// Runs a program with this process's own streams, and returns its exit code.
[[nodiscard]] Result<int> runOnOwnTerminal(std::vector<std::string> argv, const Environment &environment);

/// Finds one of Sandpiper's helper programs, beside this executable or in the install location.
[[nodiscard]] Result<std::string> findHelper(const std::string &name);

/// Owns a child process. The process and everything that it started end when this object is destroyed, and also if this
/// process dies. It has no terminal.
class ChildProcess
{
public:
    struct Streams
    {
        int input = -1; ///< -1 for /dev/null.
        int output = -1;
    };

    [[nodiscard]] static Result<ChildProcess> start(const std::vector<std::string> &argv, Streams streams,
                                                    const Environment &environment);

    ChildProcess(ChildProcess &&other) noexcept;
    ~ChildProcess();

    /// Returns the exit code, or nullopt while the process runs.
    [[nodiscard]] std::optional<int> exitCode() const;

    /// Returns the last few kilobytes that the process wrote to its standard error.
    [[nodiscard]] std::string errors() const;

    void signal(int number) const;

private:
    ChildProcess(pid_t process, Descriptor lifeline, Descriptor errors);

    pid_t m_process;
    Descriptor m_lifeline;
    Descriptor m_errors;
};

} // namespace sandpiper
