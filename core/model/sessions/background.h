#pragma once

#include "core/base/units.h"
#include "core/model/bytes.h"

#include <optional>
#include <vector>

namespace sandpiper {

/// As the sandbox reports it, so an agent may have changed any of this.
struct BackgroundJob
{
    int number = 0;
    bool isRunning = false;
    std::optional<int> exitCode; ///< Nothing while it runs, or if it was killed.
    bool isTruncated = false;    ///< It wrote more than is kept.
    std::string command;

    /// "running", "exit 0" or "killed".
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

    /// Gives its number. The oldest that has ended makes room for it.
    [[nodiscard]] virtual Result<int> start(const std::vector<std::string> &argv, const Call &call) = 0;
    [[nodiscard]] virtual Result<std::vector<BackgroundJob>> list(const Call &call) = 0;

    /// Gives `sink` its output from `offset` on. If the job that is returned has ended, that was all of it.
    [[nodiscard]] virtual Result<BackgroundJob> read(int number, std::uint64_t offset, const ByteSink &sink,
                                                     const Call &call) = 0;

    /// Ends it with what it started, and fails unless that is confirmed.
    [[nodiscard]] virtual Result<void> kill(int number, const Call &call) = 0;
};

} // namespace sandpiper
