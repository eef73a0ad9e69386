#include "core/terminal/keyboard_stack.h"

namespace sandpiper::terminal {

void KeyboardStack::apply(const ControlSequence &sequence)
{
    enum How { Assign = 1, Set, Clear };
    const bool hasFlag = (sequence.at(0) & 1) != 0;
    if (sequence.marker == '>') {
        if (m_entries.size() == maxDepth)
            m_entries.erase(m_entries.begin());
        m_entries.push_back(hasFlag);
    } else if (sequence.marker == '<') {
        if (sequence.count() < std::ssize(m_entries))
            m_entries.resize(m_entries.size() - sequence.count());
        else
            m_entries = {false};
    } else if (sequence.marker == '=') {
        const int how = sequence.count(1);
        if (how == Assign || (hasFlag && how <= Clear))
            m_entries.back() = hasFlag && how != Clear;
    }
}

} // namespace sandpiper::terminal
