#pragma once

#include "core/base/call.h"

#include <condition_variable>
#include <memory>
#include <set>

namespace sandpiper::service {

/// A lock for each name, whether or not anything has that name yet.
class Turns
{
public:
    /// It lasts as long as any copy does.
    using Turn = std::shared_ptr<void>;

    [[nodiscard]] Result<Turn> take(const std::string &name, const Call &call);

    /// Null if it is taken.
    [[nodiscard]] Turn takeIfFree(const std::string &name);

private:
    [[nodiscard]] Turn hold(const std::string &name);

    std::mutex m_mutex;
    std::condition_variable_any m_freed;
    std::set<std::string> m_taken;
};

} // namespace sandpiper::service
