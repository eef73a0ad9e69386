#include "core/policy/policy_review.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/hosts/capacity.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace sandpiper {
namespace {

/// Returns a list such as "a, b, c and 4 more".
std::string someOf(std::vector<std::string> names)
{
    constexpr size_t maxNamed = 3;
    const size_t rest = names.size() - std::min(names.size(), maxNamed);
    names.resize(names.size() - rest);
    return printable(joined(names, ", ")) + (rest > 0 ? fmt::format(" and {} more", rest) : "");
}

/// The memory that the largest sandboxes take if the service runs as many as it may.
struct WorstCase
{
    std::optional<double> sandboxes;
    std::optional<double> each;

    static WorstCase of(const PolicyValues &values, const std::vector<ServiceRuntime> &runtimes)
    {
        WorstCase worst{policyNumber(values, "max_sessions"), 0};
        for (const ServiceRuntime &runtime : runtimes) {
            const std::optional<double> memory = policyNumber(values, "mem_limit", runtime.alias);
            worst.each = memory && worst.each ? std::max(memory, worst.each) : std::nullopt;
        }
        return worst;
    }

    [[nodiscard]] double total() const { return sandboxes && each ? *sandboxes * *each : HUGE_VAL; }

    [[nodiscard]] std::string size() const
    {
        return total() < 1e19 ? formatSize(static_cast<std::uint64_t>(total())) : "no limit";
    }

    [[nodiscard]] std::string working() const
    {
        if (!sandboxes || !each)
            return {};
        return fmt::format(" ({} × {})", *sandboxes, formatSize(static_cast<std::uint64_t>(*each)));
    }
};

class PolicyReviewer
{
public:
    PolicyReviewer(const ServicePolicy &policy, const PolicyValues &wanted, const std::vector<SessionInfo> &sessions)
        : m_policy(policy)
        , m_wanted(wanted)
        , m_after(overlaid(policy.values, wanted))
        , m_sessions(sessions)
        , m_review{.changes = changesTo(policy, wanted)}
    {
        for (const SessionInfo &session : sessions)
            m_occupancy.add(session);
    }

    PolicyReview review()
    {
        checkEachValue();
        checkCombinations();
        if (m_review.changes.empty() || !m_review.refusals.empty())
            return m_review;
        describeMemory();
        describeCapacity();
        describeLifetimes();
        describeSandboxes();
        return m_review;
    }

private:
    [[nodiscard]] bool changes(std::string_view name) const
    {
        return std::ranges::any_of(m_review.changes,
                                   [name](const PolicyChange &change) { return change.key.field->name == name; });
    }

    [[nodiscard]] double before(std::string_view name) const
    {
        return policyNumber(m_policy.values, name).value_or(HUGE_VAL);
    }

    [[nodiscard]] double after(std::string_view name) const { return policyNumber(m_after, name).value_or(HUGE_VAL); }

    void refuse(std::string why) { m_review.refusals.push_back(std::move(why)); }

    void checkEachValue()
    {
        std::vector<std::string> aliases;
        std::ranges::transform(m_policy.runtimes, std::back_inserter(aliases), &ServiceRuntime::alias);
        const auto refuseRuntime = [&](const std::string &alias) {
            refuse(fmt::format("This service has no runtime “{}”. It has {}.", printable(alias),
                               printable(joined(aliases, ", "))));
        };

        for (const auto &[text, value] : m_wanted) {
            const Result<PolicyKey> key = PolicyKey::parse(text);
            if (key && !key->runtime.empty() && std::ranges::count(aliases, key->runtime) == 0)
                refuseRuntime(key->runtime);
            else if (!m_policy.values.contains(text))
                refuse("This release of the service has no setting " + printable(text) + ".");
        }
        for (const PolicyChange &change : m_review.changes) {
            if (const Result<void> allowed = change.key.check(change.after); !allowed)
                refuse(change.key.label() + ": " + allowed.error().text());
        }
        if (changes("default_runtime") && std::ranges::count(aliases, defaultRuntimeIn(m_after)) == 0)
            refuseRuntime(defaultRuntimeIn(m_after));
        if (!m_review.changes.empty() && !m_policy.whyLocked.empty())
            refuse(m_policy.whyLocked);
    }

    /// The service makes these checks when it starts, or leaves them to the engine, but not on a change.
    void checkCombinations()
    {
        if ((changes("max_sessions") || changes("max_open_sessions")) && after("max_sessions") != HUGE_VAL
            && after("max_open_sessions") < after("max_sessions"))
            refuse("Open sessions cannot be fewer than running sandboxes: every running sandbox is an open session.");
        if (changes("evict_idle_after") && after("evict_idle_after") != HUGE_VAL && !m_policy.keepsWorkspaces)
            refuse("This service keeps no workspaces, so hibernating a session would delete its files. "
                   "Start it with SANDBOXD_WORKSPACE_ROOT first.");

        std::vector<std::string> shortOfSwap;
        for (const ServiceRuntime &runtime : m_policy.runtimes) {
            const std::optional<double> withSwap = policyNumber(m_after, "memswap_limit", runtime.alias);
            if (withSwap && withSwap < policyNumber(m_after, "mem_limit", runtime.alias))
                shortOfSwap.push_back(runtime.alias);
        }
        if ((changes("mem_limit") || changes("memswap_limit")) && !shortOfSwap.empty())
            refuse("Memory and swap together cannot be less than memory alone: no sandbox of " + someOf(shortOfSwap)
                   + " would start.");
    }

    void describeMemory()
    {
        const WorstCase was = WorstCase::of(m_policy.values, m_policy.runtimes);
        WorstCase will = WorstCase::of(m_after, m_policy.runtimes);
        // The service goes on admitting as many as before.
        if (after("max_sessions") < before("max_sessions"))
            will.sandboxes = was.sandboxes;
        if (will.total() == was.total()) {
            m_review.effects.push_back(fmt::format("Worst-case memory stays at {}{}.", will.size(), will.working()));
            return;
        }
        const bool rises = will.total() > was.total();
        (rises ? m_review.warnings : m_review.effects)
            .push_back(fmt::format("Worst-case memory {} from {} to {}{}.", rises ? "rises" : "falls", was.size(),
                                   will.size(), will.working()));
    }

    void describeCapacity()
    {
        std::vector<std::string> &warnings = m_review.warnings;
        const auto isBelow = [this](std::string_view name, std::int64_t used) {
            return changes(name) && after(name) < static_cast<double>(used);
        };
        if (changes("max_sessions"))
            warnings.emplace_back("sandboxd keeps the limit on running sandboxes that it was started with; the new "
                                  "value only decides when it hibernates one. If the value is above "
                                  "SANDBOXD_MAX_SESSIONS, the service refuses new sandboxes instead of making room.");
        if (isBelow("max_sessions", m_occupancy.running))
            warnings.push_back(fmt::format("{} are running now. This change stops none of them.", m_occupancy.running));
        if (isBelow("max_open_sessions", m_occupancy.open))
            warnings.push_back(fmt::format(
                "{} are open now: each new session will close a hibernated session, or be refused.", m_occupancy.open));

        std::vector<std::string> tenants;
        for (const auto &[tenant, open] : m_occupancy.openByTenant) {
            if (changes("max_sessions_per_tenant") && after("max_sessions_per_tenant") <= static_cast<double>(open))
                tenants.push_back(tenant);
        }
        if (!tenants.empty())
            warnings.push_back("These tenants will not be able to open another session: " + someOf(tenants) + ".");
    }

    void describeLifetimes()
    {
        std::vector<std::string> overdue;
        for (const SessionInfo &session : m_sessions) {
            const std::optional<Timestamp> active = session.idleTimer.lastActive;
            if (changes("idle_timeout") && session.state == SessionState::Hibernated && active
                && std::chrono::duration<double>(now() - *active).count() >= after("idle_timeout"))
                overdue.push_back(session.name);
        }
        if (!overdue.empty())
            m_review.losses.push_back(
                "These hibernated sessions have been idle for longer than that, and will be closed: " + someOf(overdue)
                + ".");
        if (changes("idle_timeout"))
            m_review.effects.push_back(fmt::format("The idle timeout applies immediately to hibernated sessions and "
                                                   "new sandboxes. Those running now ({}) keep their old timeout.",
                                                   m_occupancy.running));

        if (after("workspace_ttl") < before("workspace_ttl") && m_policy.keepsWorkspaces)
            m_review.losses.emplace_back("The workspace of every closed session that was last started longer ago than "
                                         "that will be deleted, including those that Sandpiper has never seen.");
        if (after("container_ttl") < before("container_ttl") && m_policy.keepsContainers)
            m_review.losses.emplace_back("Every container that has been stopped for longer than that will be deleted, "
                                         "along with any files that exist only in it.");
        if (changes("execute_timeout"))
            m_review.effects.emplace_back("The command timeout applies to every session from its next command.");
        if (changes("evict_idle_after"))
            m_review.effects.emplace_back(
                "The new hibernation time applies the next time that a session needs a slot.");
    }

    void describeSandboxes()
    {
        std::vector<std::string> runtimes;
        double cpusKnown = 1;
        double cpusWanted = 0;
        for (const ServiceRuntime &runtime : m_policy.runtimes) {
            const auto sameFact = [](const Fact &one, const Fact &other) { return one.value == other.value; };
            if (changes("tmpfs_size")
                || !std::ranges::equal(policyLimitsOf(m_policy.values, runtime.alias),
                                       policyLimitsOf(m_after, runtime.alias), sameFact))
                runtimes.push_back(runtime.alias);
            cpusKnown = std::max(cpusKnown, policyNumber(m_policy.values, "cpus", runtime.alias).value_or(0));
            cpusWanted = std::max(cpusWanted, policyNumber(m_after, "cpus", runtime.alias).value_or(0));
        }
        if (cpusWanted > cpusKnown)
            m_review.warnings.push_back(
                fmt::format("Check that the service's computer has {} CPUs: if not, its engine will "
                            "refuse to start these sandboxes at all.",
                            cpusWanted));
        if (runtimes.empty())
            return;

        const auto countIn = [&](SessionState state) {
            return std::ranges::count_if(m_sessions, [&](const SessionInfo &session) {
                return session.state == state && std::ranges::count(runtimes, session.runtime) > 0;
            });
        };
        std::string effect = "The limits apply to new sandboxes of " + someOf(runtimes) + ".";
        if (const auto running = countIn(SessionState::Running))
            effect += fmt::format(" Those running now ({}) keep their old limits.", running);
        // A session holds on to its runtime's own limits from when it was opened.
        if (const auto asleep = countIn(SessionState::Hibernated))
            effect += fmt::format(" Those hibernated ({}) wake with {}.", asleep,
                                  m_policy.keepsContainers ? "their old limits" : "only the new service-wide limits");
        m_review.effects.push_back(effect);
    }

    const ServicePolicy &m_policy;
    const PolicyValues &m_wanted;
    PolicyValues m_after;
    const std::vector<SessionInfo> &m_sessions;
    Occupancy m_occupancy;
    PolicyReview m_review;
};

} // namespace

std::string PolicyChange::text() const
{
    return fmt::format("{}: {} → {}", key.label(), printable(key.write(before)), printable(key.write(after)));
}

std::string describeChanges(const std::vector<PolicyChange> &changes)
{
    std::vector<std::string> each;
    std::ranges::transform(changes, std::back_inserter(each), &PolicyChange::text);
    return joined(each, "; ");
}

std::vector<PolicyChange> changesTo(const ServicePolicy &policy, const PolicyValues &wanted)
{
    std::vector<PolicyChange> changes;
    for (const PolicyKey &key : keysOf(policy)) {
        const PolicyValue &before = policy.values.at(key.text());
        if (const auto after = wanted.find(key.text()); after != wanted.end() && after->second != before)
            changes.push_back({key, before, after->second});
    }
    return changes;
}

PolicyReview reviewPolicy(const ServicePolicy &policy, const PolicyValues &wanted,
                          const std::vector<SessionInfo> &sessions)
{
    return PolicyReviewer(policy, wanted, sessions).review();
}

std::vector<std::string> shortfallsOf(const ServicePolicy &before, const PolicyValues &wanted,
                                      const ServicePolicy &after)
{
    const PolicyValues expected = overlaid(before.values, wanted);
    std::vector<std::string> shortfalls;
    for (const PolicyKey &key : keysOf(before)) {
        const PolicyKey serviceWide{key.field};
        const bool wasSent = wanted.contains(key.text());
        const bool shouldFollow = wanted.contains(serviceWide.text())
                                  && serviceWide.effectiveIn(expected) == serviceWide.effectiveIn(after.values);
        const PolicyValue found = key.effectiveIn(after.values);
        if ((wasSent || shouldFollow) && found != key.effectiveIn(expected))
            shortfalls.push_back(fmt::format("{} is {}, not {}{}.", key.label(), printable(serviceWide.write(found)),
                                             printable(serviceWide.write(key.effectiveIn(expected))),
                                             wasSent ? "" : ": that runtime has a limit of its own"));
    }
    return shortfalls;
}

PolicyValues withItsAliases(const ServicePolicy &policy, const PolicyValues &values)
{
    const auto spelt = [&policy](const std::string &alias) {
        const auto isAlike = [&](const ServiceRuntime &runtime) {
            return lowercase(runtime.alias) == lowercase(alias);
        };
        return std::ranges::count_if(policy.runtimes, isAlike) == 1
                   ? std::ranges::find_if(policy.runtimes, isAlike)->alias
                   : alias;
    };
    PolicyValues respelt;
    for (const auto &[text, value] : values) {
        const Result<PolicyKey> key = PolicyKey::parse(text);
        const auto *alias = std::get_if<std::string>(&value);
        respelt[key ? PolicyKey{key->field, spelt(key->runtime)}.text() : text] = alias ? spelt(*alias) : value;
    }
    return respelt;
}

PolicyValues overlaid(PolicyValues values, const PolicyValues &changes)
{
    for (const auto &[key, value] : changes)
        values[key] = value;
    return values;
}

} // namespace sandpiper
