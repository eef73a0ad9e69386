#pragma once

#include "core/monitor/session_row.h"

#include <map>

namespace sandpiper {

/// Counts a fleet's rows as they come and go, so that showing a count never takes a pass over all of them.
class Census
{
public:
    struct Count
    {
        int agents = 0; ///< Agents' sandboxes.
        int others = 0;
        int waiting = 0; ///< Those whose agent waits for a person.

        [[nodiscard]] int shown(bool withOthers) const { return agents + (withOthers ? others : 0); }
    };

    void add(const SessionRow &row) { count(row, 1); }
    void remove(const SessionRow &row) { count(row, -1); }

    /// Returns the count of the sandboxes that a host has under any name, or of all for an empty name.
    [[nodiscard]] Count of(const std::string &host) const;

private:
    void count(const SessionRow &row, int change);

    std::map<std::string, Count> m_counts;
};

} // namespace sandpiper
