#include "core/policy/policy_history.h"

#include "core/base/formats/document.h"
#include "core/policy/policy_json.h"

namespace sandpiper {
namespace {

constexpr int policyHistoryVersion = 1;

} // namespace

PolicyValues PolicyRevision::undoing() const
{
    PolicyValues values;
    for (const PolicyChange &change : changes)
        values[change.key.text()] = change.before;
    return values;
}

std::string PolicyRevision::overtakenIn(const ServicePolicy &policy) const
{
    std::vector<PolicyChange> later;
    for (const PolicyChange &change : changes) {
        const auto present = policy.values.find(change.key.text());
        if (present != policy.values.end() && present->second != change.after && present->second != change.before)
            later.push_back({change.key, change.after, present->second});
    }
    return later.empty() ? "" : "This also undoes later changes. " + describeChanges(later) + ".";
}

PolicyHistory::PolicyHistory(std::string file)
    : m_file(std::move(file))
{}

Result<std::vector<PolicyRevision>> PolicyHistory::revisions() const
{
    const Json document = SP_TRY(readDocumentIfAny(m_file, policyHistoryVersion));
    std::vector<PolicyRevision> all;
    for (const JsonView stored : JsonView(document)["revisions"].items()) {
        PolicyRevision &revision = all.emplace_back();
        revision.number = static_cast<int>(stored["number"].integer().value_or(0));
        revision.at = parseTimestamp(stored["at"].text()).value_or(Timestamp());
        for (const JsonView change : stored["changes"].items()) {
            const PolicyKey key = SP_TRY(PolicyKey::parse(change["key"].text()));
            revision.changes.push_back(
                {key, policyValueIn(change["before"], *key.field), policyValueIn(change["after"], *key.field)});
        }
    }
    return all;
}

Result<void> PolicyHistory::add(const std::vector<PolicyChange> &changes, const Call &call) const
{
    Json revision = {{"at", formatUtc(now())}};
    for (const PolicyChange &change : changes)
        revision["changes"].push_back({{"key", change.key.text()},
                                       {"before", storedPolicyValue(change.before)},
                                       {"after", storedPolicyValue(change.after)}});

    const auto prepend = [&revision](Json &document) -> Result<void> {
        const Json earlier = document["revisions"].is_array() ? document["revisions"] : Json::array();
        revision["number"] = 1 + (earlier.empty() ? 0 : JsonView(earlier.front())["number"].integer().value_or(0));
        document["revisions"] = Json::array({revision});
        for (size_t place = 0; place < std::min(earlier.size(), maxRevisions - 1); ++place)
            document["revisions"].push_back(earlier[place]);
        return {};
    };
    return editDocument(m_file, policyHistoryVersion, prepend, call);
}

void PolicyHistory::recallOwnLimits(ServicePolicy &policy, const PolicyValues &sent, const Call &call) const
{
    std::vector<PolicyKey> keys = keysOf(policy);
    std::erase_if(keys, [](const PolicyKey &key) { return key.runtime.empty(); });
    for (const PolicyKey &key : keys) {
        if (policy.values[key.text()] == PolicyValue())
            policy.guessed.insert(key.text());
    }

    // A null in the file is a limit that is known to have been taken away.
    const auto recall = [&](Json &document) -> Result<void> {
        const JsonView stored = JsonView(document)["own_limits"];
        Json remembered = Json::object();
        for (const PolicyKey &key : keys) {
            const std::string name = key.text();
            const PolicyValue known = sent.contains(name) ? sent.at(name) : policyValueIn(stored[name], *key.field);
            const bool stillFits = known == PolicyValue() || known == key.effectiveIn(policy.values);
            if ((sent.contains(name) || stored.has(name)) && stillFits && policy.guessed.erase(name) > 0)
                policy.values[name] = known;
            if (!policy.guessed.contains(name))
                remembered[name] = storedPolicyValue(policy.values[name]);
        }
        document["own_limits"] = remembered;
        return {};
    };
    // Without the file they stay guesses, and the history says what is wrong with it.
    ignoreFailure(editDocument(m_file, policyHistoryVersion, recall, call));
}

} // namespace sandpiper
