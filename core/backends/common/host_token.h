#pragma once

#include "core/backends/common/host_context.h"

#include <mutex>

namespace sandpiper {

/// A host's token, fetched when it is first needed. Safe to use from any thread.
class HostToken
{
public:
    HostToken(HostConfig config, const HostContext &context);

    /// Returns the token. It is fetched again, at most twice a minute, if it equals `refused` or the last fetch failed.
    [[nodiscard]] Result<std::string> get(const std::string &refused, const Call &call);

    /// Returns `text` with the token masked. Does no I/O.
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
