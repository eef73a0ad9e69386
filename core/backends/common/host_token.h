#pragma once

#include "core/backends/common/host_context.h"

#include <mutex>

namespace sandpiper {

/// A host's token, fetched when it is first needed. Safe to use from any thread.
class HostToken
{
public:
    HostToken(HostConfig config, const HostContext &context);

    /// Fetches it again if it is the one that was `refused`, or could not be had, though not more than twice a minute.
    [[nodiscard]] Result<std::string> get(const std::string &refused, const Call &call);

    /// Does no I/O.
    [[nodiscard]] std::string maskedIn(std::string text) const;

private:
    std::function<Result<std::string>(const Call &)> m_fetch;

    std::timed_mutex m_fetching;
    std::optional<Result<std::string>> m_token;
    Deadline m_nextFetch;

    mutable std::mutex m_mutex;
    std::string m_lastGiven;
};

} // namespace sandpiper
