#pragma once

#include "core/monitor/session_row.h"

#include <map>

namespace sandpiper {

/// A filter as the operator types it: `state:running,paused -host:staging tool:"dev container" idle>10m cpu>50 report`.
/// Every term must hold. A bare word is looked for in the name, id, host, tool, runtime, tenant and last command.
class SessionFilter
{
public:
    /// `saved` has the filters that `saved:NAME` stands for.
    [[nodiscard]] static Result<SessionFilter> parse(std::string_view text,
                                                     const std::map<std::string, std::string> &saved = {});
    /// Checks a filter and its name, and saves it in the preferences. Empty text deletes it.
    [[nodiscard]] static Result<void> save(const std::string &settingsFolder, const std::string &name,
                                           const std::string &text, const Call &call);

    [[nodiscard]] bool accepts(const SessionRow &row, Timestamp at) const;

    /// Returns whether a row can come to pass or fail just because time goes by.
    [[nodiscard]] bool dependsOnTime() const { return m_dependsOnTime; }

    /// Returns whether it asks about CPU or memory, which have to be measured first.
    [[nodiscard]] bool needsUsage() const { return m_needsUsage; }
    [[nodiscard]] bool needsDisk() const { return m_needsDisk; }
    [[nodiscard]] bool isEmpty() const { return m_terms.empty(); }

    using Term = std::function<bool(const SessionRow &, Timestamp)>;

private:
    std::vector<Term> m_terms;
    bool m_dependsOnTime = false;
    bool m_needsUsage = false;
    bool m_needsDisk = false;
};

} // namespace sandpiper
