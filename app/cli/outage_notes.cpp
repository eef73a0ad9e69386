#include "app/cli/outage_notes.h"

#include "app/cli/output.h"

namespace sandpiper::cli {

void OutageNotes::hostsChanged(std::vector<HostStatus> hosts)
{
    for (const HostStatus &host : hosts) {
        const std::string &name = host.entry.config.name;
        if (!host.problem)
            m_offline.erase(name);
        else if (m_offline.insert(name).second)
            printError(*host.problem, name);
    }
}

void OutageNotes::problemsChanged(std::vector<Error> problems)
{
    for (const Error &problem : problems)
        printError(problem);
}

} // namespace sandpiper::cli
