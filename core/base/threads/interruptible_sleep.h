#pragma once

#include "core/base/call.h"

#include <condition_variable>

namespace sandpiper {

/// The wait between the rounds of a loop, which another thread can cut short.
class InterruptibleSleep
{
public:
    /// Returns false if it was stopped.
    bool sleep(Milliseconds maxDuration, const std::stop_token &stop);

    /// Ends the wait that is under way, or else the next one.
    void interrupt();

private:
    std::mutex m_mutex;
    std::condition_variable_any m_ended;
    bool m_isInterrupted = false;
};

} // namespace sandpiper
