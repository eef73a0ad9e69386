#pragma once

#include "core/gate/host_handle.h"

namespace sandpiper {

/// Finds and removes a host's leftovers, behind the gate; see HostHandle.
class HostCleaner
{
public:
    /// Use HostHandle::cleaner(). The user's runtimes are added to the rules at each search.
    HostCleaner(std::shared_ptr<HostHandle> host, Result<Housekeeping *> housekeeping, CleaningRules rules);

    [[nodiscard]] Result<std::vector<Leftover>> find(const Call &call) const;

    /// Removes the chosen leftovers and returns an outcome for each. One that has been started meanwhile is left alone.
    [[nodiscard]] Result<std::vector<Result<void>>> remove(const std::vector<Leftover> &chosen, const Call &call) const;

private:
    [[nodiscard]] Result<Housekeeping *> housekeeping() const;
    [[nodiscard]] Result<std::vector<Leftover>> findBy(CleaningRules rules, const Call &call) const;
    [[nodiscard]] Result<void> removeOne(const Leftover &leftover, const Call &call) const;

    std::shared_ptr<HostHandle> m_host;
    Result<Housekeeping *> m_housekeeping;
    CleaningRules m_rules;
};

/// Returns a summary such as "3 leftovers, holding 1.2 GiB".
[[nodiscard]] std::string tallyOf(const std::vector<Leftover> &leftovers);

} // namespace sandpiper
