#pragma once

#include "core/base/call.h"

#include <condition_variable>
#include <deque>
#include <memory>
#include <vector>

namespace sandpiper::service {

/// Broadcasts events to listeners, without ever waiting for them. Safe to use from any thread.
class EventFeed
{
public:
    static constexpr size_t maxUnsent = 10'000;

    class Listener
    {
    public:
        /// Waits for the next message. Fails as TooLarge once this listener has fallen too far behind.
        [[nodiscard]] Result<std::string> next(const Call &call);

        /// Queues a message, or marks the listener as too far behind.
        void push(const std::string &message);

    private:
        std::mutex m_mutex;
        std::condition_variable_any m_arrived;
        std::deque<std::string> m_unsent;
        bool m_hasMissed = false;
    };

    /// Returns a new listener, which receives messages for as long as it lives.
    [[nodiscard]] std::shared_ptr<Listener> listen();
    void publish(const std::string &message);

    /// Notifies the listeners that "sessions", "policy" or "approvals" should be read again.
    void publishChange(std::string_view subject);

private:
    std::mutex m_mutex;
    std::vector<std::weak_ptr<Listener>> m_listeners;
};

} // namespace sandpiper::service
