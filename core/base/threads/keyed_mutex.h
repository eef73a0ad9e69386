#pragma once

#include "core/base/call.h"

#include <condition_variable>
#include <memory>
#include <set>

namespace sandpiper {

/// A lock for each name, whether or not anything has that name yet.
class KeyedMutex
{
public:
    /// It lasts as long as any copy does.
    using Lock = std::shared_ptr<void>;

    [[nodiscard]] Result<Lock> lock(const std::string &name, const Call &call);

    /// Null if it is taken.
    [[nodiscard]] Lock tryLock(const std::string &name);

private:
    [[nodiscard]] Lock hold(const std::string &name);

    std::mutex m_mutex;
    std::condition_variable_any m_freed;
    std::set<std::string> m_locked;
};

} // namespace sandpiper
