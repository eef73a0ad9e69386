#pragma once

#include "core/service/session_pool.h"

namespace sandpiper::service {

/// Measures sandboxes when asked, and keeps the figures for a few seconds. Safe to use from any thread.
class UsageMeter
{
public:
    explicit UsageMeter(HostHandle &host);

    /// Returns usage by session id. A session that hibernates or cannot be measured is left out.
    [[nodiscard]] std::map<std::string, Usage> measure(const std::vector<SessionView> &sessions, const Call &call);

private:
    /// Samples the sandboxes whose figures are missing or older than `freshness`. Returns those that still have no CPU
    /// rate.
    std::vector<SessionInfo> sample(std::vector<SessionInfo> sandboxes, Milliseconds freshness, const Call &call);

    HostHandle &m_host;
    std::mutex m_mutex;
    std::map<std::string, Usage> m_latest; ///< By the sandbox's id.
};

} // namespace sandpiper::service
