#pragma once

#include "core/policy/policy_review.h"

namespace sandpiper {

/// Holds the unsaved edits of one service's policy. It outlasts errors, and changes that others make.
class PolicyDraft
{
public:
    [[nodiscard]] const std::optional<ServicePolicy> &base() const { return m_base; }

    /// Takes the current policy as the new base. If it has changed, typed values that equal the old base are dropped.
    void rebase(ServicePolicy policy);

    /// Works like rebase(), for use after applying, when the differences are the operator's own.
    void settle(ServicePolicy policy);

    void type(const PolicyKey &key, std::string text);
    void discard();

    [[nodiscard]] std::string text(const PolicyKey &key) const;
    [[nodiscard]] Result<PolicyValue> value(const PolicyKey &key) const;
    [[nodiscard]] bool differs(const PolicyKey &key) const;
    [[nodiscard]] bool isEmpty() const;

    /// Returns the typed values that are valid and differ from the policy.
    [[nodiscard]] PolicyValues wanted() const;

    /// Reviews the draft, and adds a refusal for each field that cannot be parsed.
    [[nodiscard]] PolicyReview review(const std::vector<SessionInfo> &sessions) const;

    /// Returns what others have changed since typing began.
    [[nodiscard]] std::vector<PolicyChange> changedMeanwhile() const;

private:
    [[nodiscard]] std::vector<PolicyKey> keys() const;
    void dropUnchanged();

    std::optional<ServicePolicy> m_base;
    ServicePolicy m_beganFrom;
    std::map<std::string, std::string> m_typed;
};

} // namespace sandpiper
