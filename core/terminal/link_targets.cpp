#include "core/terminal/link_targets.h"

#include <algorithm>

namespace sandpiper::terminal {

LinkId LinkTargets::add(std::string_view target)
{
    if (!isWebAddress(target))
        return 0;
    if (m_targets.empty() || m_targets.back() != target)
        m_targets.emplace_back(target);
    if (m_targets.size() > maxKept) {
        m_targets.pop_front();
        ++m_first;
    }
    return m_first + m_targets.size() - 1;
}

std::string_view LinkTargets::find(LinkId id) const
{
    return id - m_first < m_targets.size() ? m_targets[id - m_first] : std::string_view();
}

bool isWebAddress(std::string_view text)
{
    constexpr std::size_t maxAddressLength = 2048;
    const bool hasScheme = text.starts_with("http://") || text.starts_with("https://");
    return hasScheme && !text.ends_with("://") && text.size() <= maxAddressLength
           && std::ranges::all_of(text, [](char byte) { return byte > ' ' && byte <= '~'; });
}

} // namespace sandpiper::terminal
