#pragma once

#include "core/base/result.h"

#include <chrono>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>
#include <stop_token>

namespace sandpiper {

using namespace std::chrono_literals;

using Milliseconds = std::chrono::milliseconds;
using Deadline = std::chrono::steady_clock::time_point;

/// Carries the deadline, the stop token and the progress callback of one blocking call.
struct Call
{
    std::stop_token stop;
    Deadline deadline = Deadline::max();
    std::function<void(std::uint64_t bytes)> progress;

    /// Returns a copy of this call that times out after `limit`, if that is sooner than its deadline.
    [[nodiscard]] Call within(Milliseconds limit) const;

    /// Returns a copy of this call without progress reports, for a step whose bytes should not count.
    [[nodiscard]] Call quietly() const { return {stop, deadline}; }

    /// Fails once the call is cancelled or past its deadline.
    [[nodiscard]] Result<void> check() const;

    /// Returns the time left, for poll(): rounded up, and never more than a minute.
    [[nodiscard]] int pollTimeout() const;

    void report(std::uint64_t bytes) const;
};

/// A stop source that stops on request, or when any of several other tokens stops.
class JointStop
{
public:
    JointStop(std::initializer_list<std::stop_token> others);

    [[nodiscard]] std::stop_token token() const { return m_source.get_token(); }
    void request() { m_source.request_stop(); }

private:
    std::stop_source m_source;
    std::list<std::stop_callback<std::function<void()>>> m_links;
};

/// Waits, unless stopped first. Returns whether the whole time passed.
bool sleepFor(Milliseconds duration, const std::stop_token &stop);

/// Locks a mutex unless the call ends first. Use it where the holder may be waiting for a person or the network.
[[nodiscard]] Result<std::unique_lock<std::timed_mutex>> lockWithin(std::timed_mutex &mutex, const Call &call);

} // namespace sandpiper
