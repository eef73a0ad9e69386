#pragma once

#include "core/terminal/line.h"

#include <cstdint>
#include <deque>
#include <vector>

namespace sandpiper::terminal {

/// The lines that have left the top of the screen, in a ring. Lines are numbered from the first that ever entered, so
/// a number keeps meaning the same line while older ones are dropped.
class Scrollback
{
public:
    static constexpr int defaultLimit = 10'000;
    static constexpr int highestLimit = 100'000;

    explicit Scrollback(int limit);

    int limit() const { return m_limit; }
    int size() const { return static_cast<int>(m_lines.size()); }
    std::int64_t firstNumber() const { return m_dropped; }
    std::int64_t endNumber() const { return m_dropped + size(); }
    const Line &line(std::int64_t number) const;

    /// Sets the line limit. Lowering it drops the oldest lines.
    void setLimit(int limit);
    /// Takes the line. Once the ring is full it leaves the dropped one in its place, so scrolling allocates nothing.
    void push(Line &line);
    /// Empties the ring into a list, oldest first.
    std::deque<Line> takeAll();
    void clear();

private:
    std::vector<Line> m_lines;
    int m_limit;
    int m_oldest = 0;
    std::int64_t m_dropped = 0;
};

} // namespace sandpiper::terminal
