#include "core/transport/ssh/sftp/request_window.h"

#include <algorithm>

namespace sandpiper::ssh {

void RequestWindow::adjust(size_t sizeThen, Deadline::duration roundTrip, bool isFull)
{
    constexpr size_t narrowest = 2;
    constexpr size_t widest = 256;
    constexpr Milliseconds maxQueueTime = 40ms;

    // A response that took much longer than the quickest has stood in a queue, and so would a keystroke.
    m_quickest = std::min(m_quickest, roundTrip);
    const Deadline::duration allowed = m_quickest + maxQueueTime;
    const auto wouldBeLate = [&](size_t size) { return roundTrip * size > allowed * sizeThen; };

    // One queue delays a whole window of responses. Shrinking for each of them would leave the link idle.
    if (wouldBeLate(m_size))
        m_size = std::max(m_size - 1, narrowest);
    else if (isFull && !wouldBeLate(m_size + 1))
        m_size = std::min(m_size + 1, widest);
}

} // namespace sandpiper::ssh
