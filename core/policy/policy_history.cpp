#include "core/policy/policy_history.h"

#include "core/base/formats/document.h"
#include "core/policy/policy_json.h"

namespace sandpiper {
namespace {

constexpr int policyHistoryVersion = 1;

void prepareIntended(Json &document)
{
    for (const char *part : {"intended", "intended_fixed"}) {
        if (!document[part].is_object())
            document[part] = Json::object();
    }
}

/// Returns the value that the newest revision with this key gave it.
std::optional<PolicyValue> lastApplied(JsonView document, const PolicyKey &key)
{
    for (const JsonView revision : document["revisions"].items()) {
        for (const JsonView change : revision["changes"].items()) {
            if (change["key"].text() == key.text())
                return policyValueIn(change["after"], *key.field);
        }
    }
    return std::nullopt;
}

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

Result<PolicyDrift> PolicyHistory::driftOf(const ServicePolicy &policy, Timestamp askedAt, const Call &call) const
{
    PolicyDrift drift;
    const auto compare = [&](Json &document) -> Result<void> {
        if (parseTimestamp(JsonView(document)["intended_at"].text()) > askedAt)
            return fail(ErrorKind::Conflict, "The policy is being changed from this computer.", {},
                        "Try again in a moment.");

        PolicyValues intended;
        prepareIntended(document);
        for (const PolicyKey &key : keysOf(policy)) {
            Json &stored = document["intended"];
            if (!stored.contains(key.text()))
                stored[key.text()] =
                    storedPolicyValue(lastApplied(document, key).value_or(policy.values.at(key.text())));
            intended[key.text()] = policyValueIn(stored[key.text()], *key.field);
        }
        for (const Fact &setting : policy.fixed)
            document["intended_fixed"].emplace(setting.name, setting.value);
        drift = PolicyDrift::between(intended, JsonView(document)["intended_fixed"].textMap(), policy);
        return {};
    };
    SP_TRY(editDocument(m_file, policyHistoryVersion, compare, call));
    return drift;
}

Result<void> PolicyHistory::announceChange(const Call &call) const
{
    const auto announce = [](Json &document) -> Result<void> {
        // A process that is killed halfway holds the comparing up for no longer than this.
        document["intended_at"] = formatUtc(now() + 30s);
        return {};
    };
    return editDocument(m_file, policyHistoryVersion, announce, call);
}

Result<void> PolicyHistory::intend(const PolicyValues &values, const std::vector<Fact> &fixed, const Call &call) const
{
    const auto store = [&](Json &document) -> Result<void> {
        prepareIntended(document);
        for (const auto &[key, value] : values)
            document["intended"][key] = storedPolicyValue(value);
        for (const Fact &setting : fixed)
            document["intended_fixed"][setting.name] = setting.value;
        document["intended_at"] = formatUtc(now());
        return {};
    };
    return editDocument(m_file, policyHistoryVersion, store, call);
}

std::string PolicyHistory::lastIntention() const
{
    const Json document = readDocumentIfAny(m_file, policyHistoryVersion).value_or(Json());
    return JsonView(document)["intended_at"].text();
}

} // namespace sandpiper
