#pragma once

#include "core/base/call.h"

#include <condition_variable>

namespace sandpiper {

/// A sleep between the rounds of a loop that another thread can interrupt.
class InterruptibleSleep
{
public:
    /// Sleeps for at most `maxDuration`. Returns false if `stop` was requested.
    bool sleep(Milliseconds maxDuration, const std::stop_token &stop);

    /// Ends the wait that is under way, or else the next one.
    void interrupt();

private:
    std::mutex m_mutex;
    std::condition_variable_any m_ended;
    bool m_isInterrupted = false;
};

} // namespace sandpiper
