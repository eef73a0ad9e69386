#include "core/service/turns.h"

namespace sandpiper::service {

Result<Turns::Turn> Turns::take(const std::string &name, const Call &call)
{
    std::unique_lock lock(m_mutex);
    while (!m_freed.wait_until(lock, call.stop, call.deadline, [&] { return !m_taken.contains(name); }))
        SP_TRY(call.check());
    return hold(name);
}

Turns::Turn Turns::takeIfFree(const std::string &name)
{
    const std::scoped_lock lock(m_mutex);
    return m_taken.contains(name) ? nullptr : hold(name);
}

Turns::Turn Turns::hold(const std::string &name)
{
    m_taken.insert(name);
    const auto giveBack = [name](Turns *turns) {
        const std::scoped_lock lock(turns->m_mutex);
        turns->m_taken.erase(name);
        turns->m_freed.notify_all();
    };
    return {this, giveBack};
}

} // namespace sandpiper::service
