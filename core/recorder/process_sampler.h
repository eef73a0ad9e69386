#pragma once

#include "core/gate/session_handle.h"
#include "core/store/program_log.h"

namespace sandpiper {

/// Records the programs of a session that cannot be observed, by looking at its list of processes. It misses whatever
/// starts and ends between two looks, and learns no exit codes.
class ProcessSampler
{
public:
    static constexpr size_t maxProcesses = 1000;

    [[nodiscard]] Result<void> look(SessionHandle &session, const Call &call);

private:
    std::optional<std::map<std::int64_t, ProgramReport>> m_running; ///< By serial.
    std::optional<ActivityEvent> m_group;                           ///< The entry that new programs are listed under.
    Timestamp m_lastNews;
};

} // namespace sandpiper
