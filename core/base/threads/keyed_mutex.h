#pragma once

#include "core/base/call.h"

#include <condition_variable>
#include <memory>
#include <set>

namespace sandpiper {

/// A mutex for each name. Any name can be locked, even one that nothing uses yet.
class KeyedMutex
{
public:
    /// The lock is held as long as any copy of this exists.
    using Lock = std::shared_ptr<void>;

    [[nodiscard]] Result<Lock> lock(const std::string &name, const Call &call);

    /// Locks the name without waiting. Returns null if it is already locked.
    [[nodiscard]] Lock tryLock(const std::string &name);

private:
    [[nodiscard]] Lock hold(const std::string &name);

    std::mutex m_mutex;
    std::condition_variable_any m_freed;
    std::set<std::string> m_locked;
};

} // namespace sandpiper
