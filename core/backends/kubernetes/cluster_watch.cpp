#include "core/backends/kubernetes/cluster_watch.h"

#include "core/backends/kubernetes/object_watch.h"
#include "core/backends/kubernetes/pod_facts.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <ranges>
#include <thread>

namespace sandpiper::kubernetes {
namespace {

/// Three watches on threads of their own, which hand what they learn to the thread that the observer expects.
class ClusterWatch
{
public:
    ClusterWatch(Cluster &cluster, HostObserver &observer, const std::function<void(const Error &)> &note,
                 const Call &call)
        : m_cluster(cluster)
        , m_observer(observer)
        , m_note(note)
        , m_call(call)
    {}

    Result<void> run()
    {
        const auto describeClaim = [this](JsonView claim) { return std::vector{sessionOfClaim(claim, m_cluster)}; };
        const auto describePod = [this](JsonView pod) { return sessionsOfPod(pod, m_cluster); };
        m_threads.emplace_back([=, this](const std::stop_token &stop) {
            watchSessions(podsPath, {}, m_inventory.pods, describePod, stop);
        });
        m_threads.emplace_back([=, this](const std::stop_token &stop) {
            watchSessions(claimsPath, ownClaimsQuery, m_inventory.claims, describeClaim, stop);
        });

        for (Deadline nextPing = Deadline::clock::now() + HostObserver::heartbeat; true;) {
            if (const Step step = nextStep(nextPing))
                SP_TRY(step());
            SP_TRY(m_call.check());
            if (Deadline::clock::now() < nextPing)
                continue;
            // A quiet watch looks just like one whose server has hung.
            SP_TRY(learnVersion(m_cluster, m_call.within(2 * HostObserver::heartbeat)));
            if (isListed())
                m_observer.alive();
            nextPing = Deadline::clock::now() + HostObserver::heartbeat;
        }
    }

private:
    using Step = std::function<Result<void>()>;
    using Describe = std::function<std::vector<SessionInfo>(JsonView)>;

    bool isListed() const { return m_listed.size() == 2; }

    void hand(Step step, const std::stop_token &stop)
    {
        constexpr size_t maxWaiting = 256;
        std::unique_lock lock(m_mutex);
        m_changed.wait(lock, stop, [this] { return m_steps.size() < maxWaiting; });
        m_steps.push_back(std::move(step));
        m_changed.notify_all();
    }

    Step nextStep(Deadline until)
    {
        std::unique_lock lock(m_mutex);
        if (!m_changed.wait_until(lock, m_call.stop, std::min(until, m_call.deadline),
                                  [this] { return !m_steps.empty(); }))
            return {};
        Step step = std::move(m_steps.front());
        m_steps.pop_front();
        m_changed.notify_all();
        return step;
    }

    void watchSessions(const std::string &path, const std::string &query, Inventory::ByName &known,
                       const Describe &describe, const std::stop_token &stop)
    {
        auto fresh = std::make_shared<Inventory::ByName>();
        const ObjectWatch watch{
            path,
            query,
            [&] { fresh = std::make_shared<Inventory::ByName>(); },
            [&](JsonView object) { (*fresh)[object["metadata"]["name"].text()] = describe(object); },
            [&] { hand([this, &known, fresh] { return takeList(known, std::move(*fresh)); }, stop); },
            [&](JsonView object, bool isDeleted) {
                hand([this, &known, name = object["metadata"]["name"].text(),
                      sessions = isDeleted ? std::vector<SessionInfo>()
                                           : describe(object)] { return takeChange(known, name, sessions); },
                     stop);
            }};
        const Result<void> ended = watch.run(m_cluster.api, {.stop = stop});
        const bool canGoWithout = &known == &m_inventory.claims && failedWith(ended, ErrorKind::Denied);
        hand(
            [=, this, &known] {
                if (canGoWithout)
                    m_note(ended.error());
                return canGoWithout ? takeList(known, {}) : ended;
            },
            stop);
    }

    void watchEvents(const std::stop_token &stop)
    {
        const auto tell = [&](JsonView event) {
            hand(
                [this, copy = event.copy()]() -> Result<void> {
                    if (const std::optional<ActivityEvent> activity = m_inventory.activityOf(copy))
                        m_observer.happened(*activity);
                    return {};
                },
                stop);
        };
        const ObjectWatch watch{eventsPath,
                                podEventsQuery,
                                [] {},
                                tell,
                                [] {},
                                [&](JsonView event, bool isDeleted) {
                                    if (!isDeleted)
                                        tell(event);
                                }};
        const Result<void> ended = watch.run(m_cluster.api, {.stop = stop});
        hand(
            [this, ended]() -> Result<void> {
                if (!failedWith(ended, ErrorKind::Denied))
                    return Result<void>(ended);
                m_note(ended.error());
                return {};
            },
            stop);
    }

    Result<void> takeList(Inventory::ByName &known, Inventory::ByName fresh)
    {
        const bool wasListed = isListed();
        const std::vector<SessionInfo> before = wasListed ? m_inventory.sessions() : std::vector<SessionInfo>();
        known = std::move(fresh);
        m_listed.insert(&known);
        if (wasListed)
            tellDifference(before, m_inventory.sessions());
        if (wasListed || !isListed())
            return {};
        m_observer.listed(m_inventory.sessions());
        // Events can be matched to their pods only from here on.
        m_threads.emplace_back([this](const std::stop_token &stop) { watchEvents(stop); });
        return {};
    }

    Result<void> takeChange(Inventory::ByName &known, const std::string &name, const std::vector<SessionInfo> &sessions)
    {
        const std::vector<SessionInfo> before = m_inventory.sessionsNamed(name);
        if (sessions.empty())
            known.erase(name);
        else
            known[name] = sessions;
        if (isListed())
            tellDifference(before, m_inventory.sessionsNamed(name));
        return {};
    }

    void tellDifference(const std::vector<SessionInfo> &before, const std::vector<SessionInfo> &after)
    {
        std::map<std::string, const SessionInfo *> left;
        for (const SessionInfo &session : before)
            left[session.id] = &session;
        for (const SessionInfo &session : after) {
            const auto old = left.extract(session.id);
            if (old && *old.mapped() == session)
                continue;
            m_observer.changed(session);
            // The cluster has no event for these.
            if (old && old.mapped()->exitReason().empty() && !session.exitReason().empty())
                tellEnding(session, session.exitReason(), session.stateSince.value_or(now()));
        }
        for (const auto &[id, gone] : left) {
            m_observer.removed(id);
            tellEnding(*gone, std::string(removedSummary), std::nullopt);
        }
    }

    void tellEnding(const SessionInfo &session, const std::string &summary, std::optional<Timestamp> at)
    {
        ActivityEvent event = sandpiper::activityOf(session, ActivityKind::Lifecycle, Actor::Host, summary);
        event.at = at.value_or(event.at);
        event.key = summary + ":" + session.id + (at ? formatUtc(*at) : "");
        if (!session.tool.empty())
            m_observer.happened(event);
    }

    Cluster &m_cluster;
    HostObserver &m_observer;
    const std::function<void(const Error &)> &m_note;
    const Call &m_call;
    Inventory m_inventory;
    std::set<const Inventory::ByName *> m_listed;

    std::mutex m_mutex;
    std::condition_variable_any m_changed;
    std::deque<Step> m_steps;
    std::list<std::jthread> m_threads;
};

} // namespace

std::vector<SessionInfo> Inventory::sessions() const
{
    std::vector<SessionInfo> all;
    all.reserve(pods.size() + claims.size());
    for (const std::string &name : std::views::keys(pods))
        std::ranges::move(sessionsNamed(name), std::back_inserter(all));
    for (const auto &[name, stopped] : claims) {
        if (!pods.contains(name))
            std::ranges::copy(stopped, std::back_inserter(all));
    }
    return all;
}

std::vector<SessionInfo> Inventory::sessionsNamed(const std::string &name) const
{
    std::vector<SessionInfo> found = pods.contains(name) ? pods.at(name) : std::vector<SessionInfo>();
    if (claims.contains(name) && std::ranges::count(found, claims.at(name).front().id, &SessionInfo::id) == 0)
        found.push_back(claims.at(name).front());
    return found;
}

std::optional<ActivityEvent> Inventory::activityOf(JsonView event) const
{
    const JsonView about = event["involvedObject"];
    const std::string name = about["name"].text();
    // The journal is for agents' sandboxes, and not for all that a namespace runs.
    for (const SessionInfo &session : sessionsNamed(name)) {
        if (session.tool.empty())
            continue;
        // The id of a sandbox that Sandpiper made outlasts its pods, so those are told apart by time.
        ActivityEvent activity = activityOfEvent(event, session);
        const std::optional<Timestamp> born =
            claims.contains(name) ? claims.at(name).front().createdAt : session.createdAt;
        if (session.id == about["uid"].text() || (session.id.ends_with("-" + name) && activity.at >= born))
            return activity;
    }
    return std::nullopt;
}

Result<void> watchCluster(Cluster &cluster, HostObserver &observer, const std::function<void(const Error &)> &note,
                          const Call &call)
{
    return ClusterWatch(cluster, observer, note, call).run();
}

} // namespace sandpiper::kubernetes
