#include "core/model/alert.h"

#include <algorithm>

namespace sandpiper {

std::string_view Alert::stateName() const
{
    if (resolvedAt)
        return "resolved";
    if (!acknowledgedBy.empty())
        return "acknowledged";
    return isSilenced ? "silenced" : "raised";
}

std::string_view nameOf(Alert::Kind kind)
{
    constexpr std::array<std::string_view, Alert::kinds.size()> names = {
        "out-of-memory",     "near-limit",       "pool-nearly-full", "host-lost",        "about-to-close",
        "agent-waiting",     "agent-finished",   "sustained-cpu",    "growing-disk",     "failed-exit",
        "service-restarted", "approval-waiting", "policy-drift",     "containment-ended"};
    return names.at(kind);
}

std::optional<Alert::Kind> alertKindNamed(std::string_view name)
{
    const auto *found = std::ranges::find(Alert::kinds, name, [](Alert::Kind kind) { return nameOf(kind); });
    return found == Alert::kinds.end() ? std::nullopt : std::optional(*found);
}

} // namespace sandpiper
