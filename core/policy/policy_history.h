#pragma once

#include "core/policy/policy_review.h"

namespace sandpiper {

struct PolicyRevision
{
    int number = 0;
    Timestamp at;
    std::vector<PolicyChange> changes;

    /// Returns the values that undo this revision.
    [[nodiscard]] PolicyValues undoing() const;

    /// Returns a warning if undoing this revision would also undo a later change, and otherwise an empty string.
    [[nodiscard]] std::string overtakenIn(const ServicePolicy &policy) const;
};

/// The changes that were made from here to one service's policy. The service itself keeps none.
class PolicyHistory
{
public:
    static constexpr size_t maxRevisions = 100;

    explicit PolicyHistory(std::string file);

    /// Returns the revisions, newest first.
    [[nodiscard]] Result<std::vector<PolicyRevision>> revisions() const;
    [[nodiscard]] Result<void> add(const std::vector<PolicyChange> &changes, const Call &call) const;

    /// A service does not say which limits are a runtime's own. This fills that in from what has been seen and `sent`
    /// before, and remembers what can be seen now.
    void recallOwnLimits(ServicePolicy &policy, const PolicyValues &sent, const Call &call) const;

private:
    std::string m_file;
};

} // namespace sandpiper
