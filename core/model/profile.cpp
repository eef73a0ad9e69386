#include "core/model/profile.h"

#include <fmt/format.h>

namespace sandpiper {

std::string ResourceLimits::text() const
{
    return fmt::format("{} of memory, {}, {} processes", memory ? formatSize(*memory) : "any amount",
                       cpus ? fmt::format("{:g} CPU{}", *cpus, cpus == 1.0 ? "" : "s") : "every CPU",
                       processes ? std::to_string(*processes) : "any number of");
}

} // namespace sandpiper
