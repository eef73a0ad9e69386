#include "core/base/threads/keyed_mutex.h"

namespace sandpiper {

Result<KeyedMutex::Lock> KeyedMutex::lock(const std::string &name, const Call &call)
{
    std::unique_lock guard(m_mutex);
    while (!m_freed.wait_until(guard, call.stop, call.deadline, [&] { return !m_locked.contains(name); }))
        SP_TRY(call.check());
    return hold(name);
}

KeyedMutex::Lock KeyedMutex::tryLock(const std::string &name)
{
    const std::scoped_lock guard(m_mutex);
    return m_locked.contains(name) ? nullptr : hold(name);
}

KeyedMutex::Lock KeyedMutex::hold(const std::string &name)
{
    m_locked.insert(name);
    const auto unlock = [name](KeyedMutex *owner) {
        const std::scoped_lock guard(owner->m_mutex);
        owner->m_locked.erase(name);
        owner->m_freed.notify_all();
    };
    return {this, unlock};
}

} // namespace sandpiper
