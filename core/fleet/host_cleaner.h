#pragma once

#include "core/fleet/fleet.h"

namespace sandpiper {

/// Finds and removes a host's leftovers, behind the gate; see HostHandle.
class HostCleaner
{
public:
    /// Does no I/O. The rules' runtimes are read from the fleet's each time.
    HostCleaner(const Fleet &fleet, std::shared_ptr<HostHandle> host, CleaningRules rules);

    [[nodiscard]] Result<std::vector<Leftover>> find(const Call &call) const;

    /// Gives an outcome for each. One that is no longer a leftover, having been started meanwhile, is left alone.
    [[nodiscard]] Result<std::vector<Result<void>>> remove(const std::vector<Leftover> &chosen, const Call &call) const;

private:
    [[nodiscard]] Result<Housekeeping *> housekeeping() const;
    [[nodiscard]] Result<std::vector<Leftover>> findBy(CleaningRules rules, const Call &call) const;
    [[nodiscard]] Result<void> removeOne(const Leftover &leftover, const Call &call) const;

    RuntimeStore m_runtimes;
    std::shared_ptr<HostHandle> m_host;
    CleaningRules m_rules;
};

/// "3 leftovers, holding 1.2 GiB".
[[nodiscard]] std::string tallyOf(const std::vector<Leftover> &leftovers);

} // namespace sandpiper
