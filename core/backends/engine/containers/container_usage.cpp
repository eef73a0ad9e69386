#include "core/backends/engine/containers/container_usage.h"

#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <unistd.h>

namespace sandpiper::engine {

namespace {

/// Returns where Docker and Podman put a container's control group, with either of their drivers.
std::vector<std::string> cgroupPathsOf(const std::string &id)
{
    const std::string user = fmt::format("user.slice/user-{0}.slice/user@{0}.service/user.slice/", getuid());
    return {"docker/" + id,
            "system.slice/docker-" + id + ".scope",
            user + "docker-" + id + ".scope",
            "libpod_parent/libpod-" + id,
            "machine.slice/libpod-" + id + ".scope",
            user + "libpod-" + id + ".scope"};
}

/// Returns the number after `key` in a control group's file.
std::optional<std::uint64_t> cgroupFigure(const std::string &file, std::string_view key = {})
{
    const std::string text = readFile("/sys/fs/cgroup/" + file, 64 * kibibyte).value_or("");
    return text.starts_with(key) ? parseInteger<std::uint64_t>(text.substr(key.size(), text.find('\n') - key.size()))
                                 : std::nullopt;
}

Usage usageOfCgroup(const std::string &group)
{
    Usage usage;
    if (const auto microseconds = cgroupFigure(group + "/cpu.stat", "usage_usec ")) {
        usage.cpuTime = std::chrono::microseconds(*microseconds);
        usage.memoryBytes = std::max(cgroupFigure(group + "/memory.peak"), cgroupFigure(group + "/memory.current"));
    } else if (const auto nanoseconds = cgroupFigure("cpuacct/" + group + "/cpuacct.usage")) {
        usage.cpuTime = std::chrono::nanoseconds(*nanoseconds);
        usage.memoryBytes = cgroupFigure("memory/" + group + "/memory.max_usage_in_bytes");
    }
    return usage;
}

} // namespace

Result<Usage> measureStartOf(const std::string &id, const Call &call)
{
    std::vector<std::string> groups = cgroupPathsOf(id);
    std::optional<Usage> seen;
    for (Call watching = call.within(5s); watching.check() && sleepFor(5ms, call.stop);) {
        const auto exists = [](const std::string &group) { return usageOfCgroup(group).cpuTime.has_value(); };
        if (const auto found = seen ? groups.end() : std::ranges::find_if(groups, exists); found != groups.end()) {
            groups = {*found};
            watching = call.within(1s);
            seen.emplace();
        }
        if (!seen)
            continue;
        const Usage usage = usageOfCgroup(groups.front());
        if (!usage.cpuTime)
            break;
        seen = Usage{.memoryBytes = std::max(usage.memoryBytes, seen->memoryBytes), .cpuTime = usage.cpuTime};
    }
    if (!seen)
        return fail(ErrorKind::NotFound, "The container's control group was not found.");
    return *seen;
}

} // namespace sandpiper::engine
