#include "core/gate/host_policy.h"

#include "core/base/text.h"

namespace sandpiper {
namespace {

/// Returns whether the newest of `entries` to mention a setting is a colleague's, who left it with this value.
bool isColleaguesChoice(const std::vector<ActivityEvent> &entries, const std::string &label, const std::string &value)
{
    for (const ActivityEvent &entry : entries) {
        const std::string prefix(entry.summary.starts_with(policyChangePrefix) ? policyChangePrefix
                                                                               : policyAcceptedPrefix);
        if (!entry.summary.starts_with(prefix) || !entry.sessionId.empty() || !entry.problem.empty())
            continue;
        const std::string changes = replacedAll(entry.summary, prefix, "; ") + "; ";
        if (const size_t start = changes.find("; " + label + ": "); start != std::string::npos)
            return !entry.isOwn && !entry.operatorName.empty()
                   && changes.substr(0, changes.find("; ", start + 1)).ends_with(" → " + printable(value));
    }
    return false;
}

} // namespace

HostPolicy::HostPolicy(std::shared_ptr<HostHandle> host, Result<Policies *> policies, PolicyHistory history)
    : m_host(std::move(host))
    , m_policies(std::move(policies))
    , m_history(std::move(history))
{}

Result<Policies *> HostPolicy::policies() const
{
    if (Policies *found = SP_TRY(m_policies))
        return found;
    return fail(ErrorKind::Unsupported, m_host->name() + " has no policy to show.", {},
                "Only a sandboxd host has a policy, and a session's own token cannot read it.");
}

Result<ServicePolicy> HostPolicy::read(const Call &call) const
{
    return readAfter({}, call);
}

Result<ServicePolicy> HostPolicy::readAfter(const PolicyValues &sent, const Call &call) const
{
    ServicePolicy policy = SP_TRY(SP_TRY(policies())->readPolicy(call));
    m_history.recallOwnLimits(policy, sent, call);
    return policy;
}

Result<PolicyOutcome> HostPolicy::apply(const ServicePolicy &seen, const PolicyValues &wanted, const Call &call) const
{
    SP_TRY(m_host->checkWritable());
    const ServicePolicy before = SP_TRY(read(call));
    if (const std::vector<PolicyChange> theirs = changesTo(seen, before.values); !theirs.empty())
        return fail(ErrorKind::Conflict, "Someone else has changed the policy in the meantime, so nothing was sent.",
                    describeChanges(theirs));
    const PolicyReview review = reviewPolicy(before, wanted, {});
    if (!review.refusals.empty())
        return fail(ErrorKind::Invalid, joined(review.refusals, " "));
    PolicyValues changed;
    for (const PolicyChange &change : review.changes)
        changed[change.key.text()] = change.after;
    // Asking for a value that the service has already makes it the intended one too.
    ignoreFailure(driftOf(before, now(), call));
    const auto intendAsIn = [&](const ServicePolicy &policy) {
        PolicyValues reached = wanted;
        std::erase_if(reached, [&policy](const auto &one) { return !changesTo(policy, {one}).empty(); });
        return m_history.intend(reached, {}, {});
    };
    if (changed.empty())
        return intendAsIn(before).map([&before] { return PolicyOutcome{before}; });

    // List the sandboxes first, so that those which keep the old policy have been seen under it.
    ignoreFailure(m_host->list(call));
    ignoreFailure(m_history.announceChange(call));

    // Read back even after a failure: the service applies a change piece by piece.
    const Result<void> sent = SP_TRY(policies())->changePolicy(changed, call);
    const Result<ServicePolicy> after = readAfter(sent ? changed : PolicyValues(), call);
    PolicyOutcome outcome{after.value_or(before)};
    outcome.shortfalls = shortfallsOf(before, changed, outcome.policy);
    std::vector<PolicyChange> made = changesTo(before, outcome.policy.values);
    std::erase_if(made, [&changed](const PolicyChange &change) { return !changed.contains(change.key.text()); });
    if (const Result<void> kept = made.empty() ? Result<void>() : m_history.add(made, call); !kept)
        outcome.shortfalls.push_back("The change was not saved in the history: " + kept.error().text());

    if (const Result<void> kept = intendAsIn(outcome.policy); !kept && made.empty())
        outcome.shortfalls.push_back("The intended policy was not saved: " + kept.error().text());
    m_host->record({.host = m_host->name(),
                    .kind = ActivityKind::Action,
                    .actor = Actor::Operator,
                    .summary = std::string(policyChangePrefix) + describeChanges(review.changes),
                    .problem = sent ? joined(outcome.shortfalls, " ") : sent.error().message,
                    .isOwn = true});
    SP_TRY(sent);
    if (!after)
        return fail(after.error().kind, "The change was sent, but could not be read back.", after.error().message);
    return outcome;
}

/// What a colleague has set or accepted, according to the team's record, becomes intended here too.
Result<PolicyDrift> HostPolicy::driftOf(const ServicePolicy &policy, Timestamp askedAt, const Call &call) const
{
    PolicyDrift drift = SP_TRY(m_history.driftOf(policy, askedAt, call));
    if (drift.isEmpty())
        return drift;
    const std::vector<ActivityEvent> entries = m_host->journal()
                                                   .search({.host = m_host->name(),
                                                            .text = "the policy",
                                                            .actor = Actor::Operator,
                                                            .limit = 50,
                                                            .kind = ActivityKind::Action})
                                                   .value_or(std::vector<ActivityEvent>());
    PolicyValues values;
    for (const PolicyChange &change : drift.changes) {
        if (isColleaguesChoice(entries, change.key.label(), change.key.write(change.after)))
            values[change.key.text()] = change.after;
    }
    std::vector<Fact> fixed = policy.fixed;
    std::erase_if(fixed, [&](const Fact &setting) {
        return std::ranges::none_of(
                   drift.fixed, [&setting](const std::string &line) { return line.starts_with(setting.name + ": "); })
               || !isColleaguesChoice(entries, setting.name, setting.value);
    });
    if (values.empty() && fixed.empty())
        return drift;
    SP_TRY(m_history.intend(values, fixed, call));
    return m_history.driftOf(policy, now(), call);
}

Result<PolicyDrift> HostPolicy::drift(const Call &call) const
{
    const Timestamp asked = now();
    PolicyDrift found = SP_TRY(driftOf(SP_TRY(read(call)), asked, call));
    if (!found.isEmpty())
        m_host->record({.host = m_host->name(),
                        .summary = std::string(policyDriftPrefix) + found.text(),
                        .key = "drift:" + fingerprint(m_history.lastIntention() + found.text())});
    return found;
}

Result<PolicyDrift> HostPolicy::recentDrift(const Call &call) const
{
    return driftOf(SP_TRY(SP_TRY(policies())->recentPolicy(call)), now(), call);
}

Result<void> HostPolicy::accept(const std::string &seen, const Call &call) const
{
    return m_host->change(std::string(policyAcceptedPrefix) + seen, [&]() -> Result<void> {
        const Timestamp asked = now();
        const ServicePolicy policy = SP_TRY(read(call));
        if (SP_TRY(driftOf(policy, asked, call)).text() != seen)
            return fail(ErrorKind::Conflict, "The policy has changed again in the meantime, so nothing was accepted.");
        return m_history.intend(policy.values, policy.fixed, call);
    });
}

} // namespace sandpiper
