#pragma once

#include "tests/support/real_service.h"

#include <functional>

namespace sandpiper::test {

/// Many clients at once on a service with few places. Each opens a session, writes a file, reads it back in a second
/// command and closes, and tries again whenever it is told that there is no room.
struct Crowd
{
    static constexpr int clients = 100;
    static constexpr int maxRunning = 6;
    static constexpr int maxPerTenant = 8;

    int served = 0;
    int requests = 0;
    int turnedAway = 0;
    std::string firstLoss; ///< A wrong answer, or none at all.

    // The most that were seen at one time.
    int peakSandboxes = 0;
    int peakPerTenant = 0;

    [[nodiscard]] static RealService::Settings settings();

    /// `countSandboxes` asks the host, and not the service, how many run.
    [[nodiscard]] static Crowd visit(RealService &service, const std::function<int()> &countSandboxes);
};

} // namespace sandpiper::test
