#pragma once

#include "core/gate/fleet.h"
#include "tests/bench/probed_window.h"

namespace sandpiper::test {

/// The busy hosts of simulated_fleet.py.
class SimulatedFleet
{
public:
    ~SimulatedFleet();

    /// Saves them in `fleet`. They stay quiet until go().
    [[nodiscard]] Result<void> start(Fleet &fleet, int hosts, int sessions, int eventsPerSecond);
    [[nodiscard]] Result<Samples> go() { return askLine(m_process, "go"); }
    /// On engines, and on services.
    [[nodiscard]] Result<Samples> commandsBegun() { return askLine(m_process, "count"); }

private:
    QProcess m_process;
};

} // namespace sandpiper::test
