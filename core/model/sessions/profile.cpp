#include "core/model/sessions/profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace sandpiper {
namespace {

constexpr std::array<std::string_view, 4> networkKindNames = {"none", "allowlist", "ask", "open"};

} // namespace

std::string_view NetworkAccess::kindName() const
{
    return networkKindNames.at(kind);
}

std::optional<NetworkAccess::Kind> NetworkAccess::kindNamed(std::string_view name)
{
    const auto place = static_cast<size_t>(std::ranges::find(networkKindNames, name) - networkKindNames.begin());
    return place < networkKindNames.size() ? std::optional(static_cast<Kind>(place)) : std::nullopt;
}

std::string ResourceLimits::text() const
{
    return fmt::format("{} of memory, {}, {} processes", memory ? formatSize(*memory) : "any amount",
                       cpus ? fmt::format("{:g} CPU{}", *cpus, cpus == 1.0 ? "" : "s") : "every CPU",
                       processes ? std::to_string(*processes) : "any number of");
}

} // namespace sandpiper
