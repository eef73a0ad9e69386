#pragma once

#include "core/base/call.h"

namespace sandpiper::ssh {

/// How many requests may be on their way at once: enough to fill the link, but not so many that they build a queue
/// which would delay keystrokes.
class RequestWindow
{
public:
    [[nodiscard]] size_t size() const { return m_size; }

    /// Learns from one response. `sizeThen` is what size() was when its request was sent. The window grows only while
    /// it `isFull`, because a wider one is otherwise untried.
    void adjust(size_t sizeThen, Deadline::duration roundTrip, bool isFull);

private:
    size_t m_size = 8;
    Deadline::duration m_quickest = Deadline::duration::max();
};

} // namespace sandpiper::ssh
