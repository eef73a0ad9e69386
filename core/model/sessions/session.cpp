#include "core/model/sessions/session.h"

namespace sandpiper {

Usage withCpuRate(Usage current, const Usage &earlier)
{
    const std::chrono::duration<double> elapsed = current.measuredAt - earlier.measuredAt;
    // A counter that went back belongs to a session that restarted.
    const bool comparable = current.cpuTime && earlier.cpuTime && *current.cpuTime >= *earlier.cpuTime;
    if (!current.cpuPercent && comparable && elapsed > 0s)
        current.cpuPercent = 100 * ((*current.cpuTime - *earlier.cpuTime) / elapsed);
    return current;
}

Result<void> Session::changeLimits(const ResourceLimits &, const Call &)
{
    return fail(ErrorKind::Unsupported, "Its limits cannot be changed.");
}

} // namespace sandpiper
