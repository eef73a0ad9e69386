#pragma once

#include "core/monitor/fleet_state.h"

namespace sandpiper::cli {

/// Prints a note when a host that is being watched is lost, and when the settings or the journal cannot be used.
class OutageNotes : public MonitorListener
{
protected:
    void hostsChanged(std::vector<HostStatus> hosts) override;
    void rowsChanged(std::vector<SessionRow>) override {}
    void rowsRemoved(std::vector<SessionKey>) override {}
    void journalChanged() override {}
    void problemsChanged(std::vector<Error> problems) override;

private:
    std::set<std::string> m_offline;
};

} // namespace sandpiper::cli
