#include "core/policy/policy_history.h"

#include "core/base/document.h"
#include "core/policy/policy_json.h"

namespace sandpiper {
namespace {

constexpr int policyHistoryVersion = 1;

Json storedPolicyValue(const PolicyValue &value)
{
    if (const double *number = std::get_if<double>(&value))
        return *number;
    const auto *text = std::get_if<std::string>(&value);
    return text ? Json(*text) : Json();
}

} // namespace

PolicyValues PolicyRevision::undoing() const
{
    PolicyValues values;
    for (const PolicyChange &change : changes)
        values[change.key.text()] = change.before;
    return values;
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
        for (size_t place = 0; place < std::min(earlier.size(), mostRevisions - 1); ++place)
            document["revisions"].push_back(earlier[place]);
        return {};
    };
    return editDocument(m_file, policyHistoryVersion, prepend, call);
}

} // namespace sandpiper
