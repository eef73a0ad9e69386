#pragma once

#include "core/policy/policy_drift.h"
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

/// The changes that were made from here to one service's policy, and the policy that is intended for it. The service
/// itself keeps neither.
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

    /// Compares a policy that was asked for at `askedAt` with the intended one. A setting that is seen for the first
    /// time is taken as intended. Fails as Conflict if a change from this computer was under way meanwhile.
    [[nodiscard]] Result<PolicyDrift> driftOf(const ServicePolicy &policy, Timestamp askedAt, const Call &call) const;
    /// Says that a change is about to be sent, so that nobody takes it for drift. intend() ends that.
    [[nodiscard]] Result<void> announceChange(const Call &call) const;
    /// Makes these values the intended ones, and leaves the others as they are.
    [[nodiscard]] Result<void> intend(const PolicyValues &values, const std::vector<Fact> &fixed,
                                      const Call &call) const;
    /// Returns a text that changes with each call of intend().
    [[nodiscard]] std::string lastIntention() const;

private:
    std::string m_file;
};

} // namespace sandpiper
