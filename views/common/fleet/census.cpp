#include "views/common/fleet/census.h"

namespace sandpiper {

Census::Count Census::of(const std::string &host) const
{
    const auto found = m_counts.find(host);
    return found == m_counts.end() ? Count() : found->second;
}

void Census::count(const SessionRow &row, int change)
{
    const auto countOn = [&](const std::string &host) {
        Count &counted = m_counts[host];
        (row.info.tool.empty() ? counted.others : counted.agents) += change;
        counted.waiting += row.agentState() == AgentState::Waiting ? change : 0;
    };
    countOn({});
    countOn(row.info.host);
    for (const SessionAddress &part : row.parts)
        countOn(part.host);
}

} // namespace sandpiper
