#include "core/base/system/cgroups.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {

std::optional<std::string> cgroupFolderOf(int process, std::string_view controller)
{
    const bool isUnified = fileExists("/sys/fs/cgroup/cgroup.controllers");
    const std::string listing = readFile(fmt::format("/proc/{}/cgroup", process), 64 * kibibyte).value_or("");
    for (const std::string &line : split(listing, '\n')) {
        const size_t first = line.find(':');
        const size_t second = line.find(':', first + 1);
        const std::string controllers = line.substr(first + 1, second - first - 1);
        if (isUnified ? controllers.empty() : std::ranges::count(split(controllers, ','), controller) > 0)
            return path::resolve("/", fmt::format("/sys/fs/cgroup/{}{}", controllers, line.substr(second + 1)));
    }
    return std::nullopt;
}

} // namespace sandpiper
