#pragma once

#include "core/base/units.h"
#include "core/model/bytes.h"

#include <optional>
#include <vector>

namespace sandpiper {

/// A background command as the sandbox reports it, so an agent may have changed any field.
struct BackgroundJob
{
    int number = 0;
    bool isRunning = false;
    std::optional<int> exitCode; ///< Unset while the job runs, or if it was killed.
    bool isTruncated = false;    ///< It wrote more than is kept.
    std::string command;

    /// Returns "running", "exit 0" or "killed".
    [[nodiscard]] std::string state() const
    {
        if (isRunning)
            return "running";
        return exitCode ? "exit " + std::to_string(*exitCode) : "killed";
    }

    bool operator==(const BackgroundJob &) const = default;
};

/// Commands that run on without Sandpiper, until they end or the sandbox stops.
class Background
{
public:
    static constexpr size_t maxJobs = 16;
    static constexpr std::uint64_t maxOutput = 2 * mebibyte;

    virtual ~Background() = default;

    /// Starts a job and returns its number. If room is needed, the oldest finished job is dropped.
    [[nodiscard]] Result<int> start(const std::vector<std::string> &argv, const Call &call)
    {
        return startBehind({}, argv, call);
    }
    /// Works like start(), but runs `prefix` with `argv` as further arguments. The job is still described by `argv`.
    [[nodiscard]] virtual Result<int> startBehind(const std::vector<std::string> &prefix,
                                                  const std::vector<std::string> &argv, const Call &call) = 0;
    [[nodiscard]] virtual Result<std::vector<BackgroundJob>> list(const Call &call) = 0;

    /// Sends the job's output from `offset` on to `sink`. If the returned job has ended, the output is complete.
    [[nodiscard]] virtual Result<BackgroundJob> read(int number, std::uint64_t offset, const ByteSink &sink,
                                                     const Call &call) = 0;

    /// Kills the job and everything that it started. Fails unless that is confirmed.
    [[nodiscard]] virtual Result<void> kill(int number, const Call &call) = 0;
};

} // namespace sandpiper
