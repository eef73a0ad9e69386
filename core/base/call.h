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

/// The terms of one blocking call: when to give up, how to be interrupted and where to report progress.
struct Call
{
    std::stop_token stop;
    Deadline deadline = Deadline::max();
    std::function<void(std::uint64_t bytes)> progress;

    /// The same call, giving up after `limit` if that is sooner.
    [[nodiscard]] Call within(Milliseconds limit) const;

    /// The same call, for a step whose bytes are not its progress.
    [[nodiscard]] Call quietly() const { return {stop, deadline}; }

    /// Fails once the call is cancelled or late.
    [[nodiscard]] Result<void> check() const;

    /// The time left, for poll(): rounded up, and never more than a minute.
    [[nodiscard]] int pollTimeout() const;

    void report(std::uint64_t bytes) const;
};

/// Stops when asked to, or when any of several others does.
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

/// For a mutex whose holder may be waiting for a person or a network.
[[nodiscard]] Result<std::unique_lock<std::timed_mutex>> lockWithin(std::timed_mutex &mutex, const Call &call);

} // namespace sandpiper
