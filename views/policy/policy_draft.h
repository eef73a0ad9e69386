#pragma once

#include "core/policy/policy_review.h"

namespace sandpiper {

/// What has been typed over one service's policy. It outlasts errors, and changes that others make.
class PolicyDraft
{
public:
    [[nodiscard]] const std::optional<ServicePolicy> &base() const { return m_base; }

    /// Takes the policy as it is now, and lets go of what was typed but differs from neither.
    void rebase(ServicePolicy policy);

    /// The same after applying, when the differences are the operator's own.
    void settle(ServicePolicy policy);

    void type(const PolicyKey &key, std::string text);
    void discard();

    [[nodiscard]] std::string text(const PolicyKey &key) const;
    [[nodiscard]] Result<PolicyValue> value(const PolicyKey &key) const;
    [[nodiscard]] bool differs(const PolicyKey &key) const;
    [[nodiscard]] bool isEmpty() const;

    /// What differs and can be read.
    [[nodiscard]] PolicyValues wanted() const;

    /// With a refusal for each field that cannot be read.
    [[nodiscard]] PolicyReview review(const std::vector<SessionInfo> &sessions) const;

    /// What others have changed since typing began.
    [[nodiscard]] std::vector<PolicyChange> changedMeanwhile() const;

private:
    [[nodiscard]] std::vector<PolicyKey> keys() const;
    void dropWhatIsSo();

    std::optional<ServicePolicy> m_base;
    ServicePolicy m_beganFrom;
    std::map<std::string, std::string> m_typed;
};

} // namespace sandpiper
