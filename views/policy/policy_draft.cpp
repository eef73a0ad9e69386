#include "views/policy/policy_draft.h"

#include <algorithm>

namespace sandpiper {

void PolicyDraft::rebase(ServicePolicy policy)
{
    // Otherwise a field that was typed back to what it was would undo someone else's change of it.
    if (m_base && m_base->values != policy.values)
        dropUnchanged();
    if (isEmpty())
        m_beganFrom = policy;
    m_base = std::move(policy);
}

void PolicyDraft::settle(ServicePolicy policy)
{
    rebase(std::move(policy));
    m_beganFrom = *m_base;
    std::erase_if(m_typed, [this](const auto &typed) {
        const PolicyKey key = PolicyKey::parse(typed.first).value();
        return !differs(key) || value(key) == key.effectiveIn(m_base->values);
    });
}

void PolicyDraft::type(const PolicyKey &key, std::string text)
{
    if (m_base && isEmpty())
        m_beganFrom = *m_base;
    m_typed[key.text()] = std::move(text);
}

void PolicyDraft::discard()
{
    m_typed.clear();
}

std::string PolicyDraft::text(const PolicyKey &key) const
{
    if (const auto typed = m_typed.find(key.text()); typed != m_typed.end())
        return typed->second;
    const PolicyValue &present = m_base.value().values.at(key.text());
    return !key.runtime.empty() && present == PolicyValue() ? "" : key.write(present);
}

Result<PolicyValue> PolicyDraft::value(const PolicyKey &key) const
{
    const PolicyValue &present = m_base.value().values.at(key.text());
    // What the service has stands as it is, even if it could not be typed.
    return m_typed.contains(key.text()) && text(key) != key.write(present) ? key.read(text(key)) : present;
}

bool PolicyDraft::differs(const PolicyKey &key) const
{
    return m_base && m_base->values.contains(key.text()) && value(key) != m_base->values.at(key.text());
}

bool PolicyDraft::isEmpty() const
{
    return std::ranges::none_of(keys(), [this](const PolicyKey &key) { return differs(key); });
}

PolicyValues PolicyDraft::wanted() const
{
    PolicyValues values;
    for (const PolicyKey &key : keys()) {
        if (differs(key) && value(key))
            values[key.text()] = value(key).value();
    }
    return values;
}

PolicyReview PolicyDraft::review(const std::vector<SessionInfo> &sessions) const
{
    PolicyReview review = reviewPolicy(m_base.value_or(ServicePolicy()), wanted(), sessions);
    for (const PolicyKey &key : keys()) {
        if (const Result<PolicyValue> read = value(key); !read)
            review.refusals.push_back(key.label() + ": " + read.error().text());
    }
    return review;
}

std::vector<PolicyChange> PolicyDraft::changedMeanwhile() const
{
    return m_base && !isEmpty() ? changesTo(m_beganFrom, m_base->values) : std::vector<PolicyChange>();
}

std::vector<PolicyKey> PolicyDraft::keys() const
{
    return m_base ? keysOf(*m_base) : std::vector<PolicyKey>();
}

void PolicyDraft::dropUnchanged()
{
    std::erase_if(m_typed, [this](const auto &typed) { return !differs(PolicyKey::parse(typed.first).value()); });
}

} // namespace sandpiper
