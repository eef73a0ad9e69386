#include "core/model/sessions/work.h"

#include <algorithm>
#include <array>

namespace sandpiper {
namespace {

constexpr std::array<std::string_view, 4> agentStateNames = {"working", "waiting", "done", "failed"};

} // namespace

std::string_view nameOf(AgentState state)
{
    return agentStateNames.at(static_cast<size_t>(state));
}

std::optional<AgentState> agentStateNamed(std::string_view name)
{
    const auto place = static_cast<size_t>(std::ranges::find(agentStateNames, name) - agentStateNames.begin());
    return place < agentStateNames.size() ? std::optional(static_cast<AgentState>(place)) : std::nullopt;
}

const KeptTerminal *Work::agentTerminal() const
{
    const auto found =
        std::find_if(terminals.rbegin(), terminals.rend(), [](const auto &one) { return one.runsAgent; });
    return found == terminals.rend() ? nullptr : &*found;
}

} // namespace sandpiper
