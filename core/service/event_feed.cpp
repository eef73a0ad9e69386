#include "core/service/event_feed.h"

#include "core/base/formats/json.h"

namespace sandpiper::service {

Result<std::string> EventFeed::Listener::next(const Call &call)
{
    std::unique_lock lock(m_mutex);
    while (!m_arrived.wait_until(lock, call.stop, call.deadline, [this] { return !m_unsent.empty(); }))
        SP_TRY(call.check());
    if (m_hasMissed)
        return fail(ErrorKind::TooLarge, "The listener has fallen behind.");
    std::string message = std::move(m_unsent.front());
    m_unsent.pop_front();
    return message;
}

std::shared_ptr<EventFeed::Listener> EventFeed::listen()
{
    auto listener = std::make_shared<Listener>();
    const std::scoped_lock lock(m_mutex);
    std::erase_if(m_listeners, [](const std::weak_ptr<Listener> &one) { return one.expired(); });
    m_listeners.push_back(listener);
    return listener;
}

void EventFeed::publish(const std::string &message)
{
    const std::scoped_lock lock(m_mutex);
    for (const std::weak_ptr<Listener> &known : m_listeners) {
        if (const std::shared_ptr<Listener> listener = known.lock())
            listener->push(message);
    }
}

void EventFeed::Listener::push(const std::string &message)
{
    const std::scoped_lock lock(m_mutex);
    m_hasMissed = m_hasMissed || m_unsent.size() == maxUnsent;
    if (!m_hasMissed)
        m_unsent.push_back(message);
    m_arrived.notify_all();
}

void EventFeed::publishChange(std::string_view subject)
{
    publish(toJsonText({{"type", "changed"}, {"subject", subject}}));
}

} // namespace sandpiper::service
