#include "core/terminal/scrollback.h"

#include <algorithm>
#include <utility>

namespace sandpiper::terminal {

Scrollback::Scrollback(int limit)
    : m_limit(std::clamp(limit, 1, highestLimit))
{}

const Line &Scrollback::line(std::int64_t number) const
{
    return m_lines[(m_oldest + number - m_dropped) % size()];
}

void Scrollback::setLimit(int limit)
{
    m_limit = std::clamp(limit, 1, highestLimit);
    for (Line &kept : takeAll())
        push(kept);
}

void Scrollback::push(Line &line)
{
    if (size() < m_limit) {
        m_lines.push_back(std::exchange(line, {}));
        return;
    }
    std::swap(m_lines[m_oldest], line);
    m_oldest = m_oldest + 1 < m_limit ? m_oldest + 1 : 0;
    ++m_dropped;
}

std::deque<Line> Scrollback::takeAll()
{
    std::deque<Line> lines;
    for (int index = 0; index < size(); ++index)
        lines.push_back(std::move(m_lines[(m_oldest + index) % size()]));
    m_lines.clear();
    m_oldest = 0;
    return lines;
}

void Scrollback::clear()
{
    m_dropped += size();
    m_lines.clear();
    m_oldest = 0;
}

} // namespace sandpiper::terminal
