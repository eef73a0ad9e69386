#include "core/backends/kubernetes/cluster_watch.h"

#include "core/backends/kubernetes/agent_sandbox.h"
#include "core/backends/kubernetes/inventory.h"
#include "core/backends/kubernetes/object_watch.h"
#include "core/backends/kubernetes/pod_facts.h"
#include "core/backends/kubernetes/volume_reader.h"
#include "core/base/text.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <ranges>
#include <thread>

namespace sandpiper::kubernetes {
namespace {

/// Watches on threads of their own, which hand what they learn to the thread that the observer expects.
class ClusterWatch
{
public:
    ClusterWatch(Cluster &cluster, HostObserver &observer, const std::function<void(std::string)> &setNote,
                 const Call &call)
        : m_cluster(cluster)
        , m_observer(observer)
        , m_setNote(setNote)
        , m_call(call)
    {}

    Result<void> run()
    {
        m_setNote({});
        SP_TRY(lookForSandboxes());
        startWatching(Inventory::podKind);
        startWatching(Inventory::claimKind);

        for (Deadline nextPing = Deadline::clock::now() + HostObserver::heartbeat; true;) {
            if (const Step step = nextStep(nextPing))
                SP_TRY(step());
            SP_TRY(m_call.check());
            if (Deadline::clock::now() < nextPing)
                continue;
            // A quiet watch looks just like one whose server has hung.
            SP_TRY(learnVersion(m_cluster, m_call.within(2 * HostObserver::heartbeat)));
            SP_TRY(lookForSandboxes());
            if (m_isListed)
                m_observer.alive();
            nextPing = Deadline::clock::now() + HostObserver::heartbeat;
        }
    }

private:
    using Step = std::function<Result<void>()>;
    using Kind = Inventory::Kind;

    void startWatching(const Kind &kind)
    {
        m_unlisted.insert(&kind);
        m_threads.emplace_back([this, &kind](const std::stop_token &stop) { watchSessions(kind, stop); });
    }

    /// agent-sandbox may be installed at any time.
    Result<void> lookForSandboxes()
    {
        if (m_inventory.hasSandboxKinds || Deadline::clock::now() < m_nextLook)
            return {};
        m_nextLook = Deadline::clock::now() + 1min;
        m_inventory.hasSandboxKinds = SP_TRY(hasAgentSandbox(m_cluster, m_call.within(2 * HostObserver::heartbeat)));
        if (m_inventory.hasSandboxKinds) {
            startWatching(Inventory::sandboxKind);
            startWatching(Inventory::sandboxClaimKind);
            m_threads.emplace_back([this](const std::stop_token &stop) { watchPools(stop); });
        }
        return {};
    }

    void goWithout(const Error &why)
    {
        m_inventory.shortfall += why.message + " ";
        m_setNote(m_inventory.shortfall + m_pools);
    }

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

    void watchSessions(const Kind &kind, const std::stop_token &stop)
    {
        auto fresh = std::make_shared<Inventory::ByName>();
        const auto takeListed = [&](JsonView object) {
            const std::vector<SessionInfo> sessions = kind.describe(object, m_cluster);
            (*fresh)[sessions.front().name] = sessions;
        };
        const auto takeChanged = [&](JsonView object, bool isDeleted) {
            hand([this, &kind, isDeleted,
                  sessions = kind.describe(object, m_cluster)] { return takeChange(kind, sessions, isDeleted); },
                 stop);
        };
        const ObjectWatch watch{kind.path,
                                kind.query,
                                [&] { fresh = std::make_shared<Inventory::ByName>(); },
                                takeListed,
                                [&] { hand([this, &kind, fresh] { return takeList(kind, std::move(*fresh)); }, stop); },
                                takeChanged};
        const Result<void> ended = watch.run(m_cluster.api, {.stop = stop});
        const bool isDenied = failedWith(ended, ErrorKind::Denied);
        const bool canGoWithout = &kind != &Inventory::podKind && (isDenied || failedWith(ended, ErrorKind::NotFound));
        hand(
            [=, this, &kind] {
                if (canGoWithout && isDenied)
                    goWithout(ended.error());
                return canGoWithout ? takeList(kind, {}) : ended;
            },
            stop);
    }

    void watchPools(const std::stop_token &stop)
    {
        std::map<std::string, std::string> sentences;
        const auto take = [&sentences](JsonView pool, bool isDeleted = false) {
            if (isDeleted)
                sentences.erase(pool["metadata"]["name"].text());
            else
                sentences[pool["metadata"]["name"].text()] = describeWarmPool(pool);
        };
        const auto tell = [&] {
            std::string all;
            for (const auto &[name, sentence] : sentences)
                all += sentence;
            hand(
                [this, all]() -> Result<void> {
                    m_pools = all;
                    m_setNote(m_inventory.shortfall + m_pools);
                    return {};
                },
                stop);
        };
        const ObjectWatch watch{warmPoolsPath,
                                {},
                                [&sentences] { sentences.clear(); },
                                take,
                                tell,
                                [&](JsonView pool, bool isDeleted) {
                                    take(pool, isDeleted);
                                    tell();
                                }};
        const Result<void> ended = watch.run(m_cluster.api, {.stop = stop});
        sentences.clear();
        tell();
        // Pools are an extension that a cluster may lack, and that a Role may leave out.
        if (!failedWith(ended, ErrorKind::Denied) && !failedWith(ended, ErrorKind::NotFound))
            hand([ended] { return Result<void>(ended); }, stop);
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
                goWithout(ended.error());
                return {};
            },
            stop);
    }

    Result<void> takeList(const Kind &kind, Inventory::ByName fresh)
    {
        const std::vector<SessionInfo> before = m_isListed ? m_inventory.sessions() : std::vector<SessionInfo>();
        m_inventory.*kind.known = std::move(fresh);
        m_unlisted.erase(&kind);
        if (m_isListed)
            tellDifference(before, m_inventory.sessions());
        if (m_isListed || !m_unlisted.empty())
            return {};
        m_isListed = true;
        m_observer.listed(m_inventory.sessions());
        // Events can be matched to their pods only from here on.
        m_threads.emplace_back([this](const std::stop_token &stop) { watchEvents(stop); });
        return {};
    }

    Result<void> takeChange(const Kind &kind, const std::vector<SessionInfo> &sessions, bool isDeleted)
    {
        const std::string &name = sessions.front().name;
        const auto affected = [&] {
            // The name of a Sandbox's pod can change, so its session may be under another name too.
            if (isAgentSandbox(sessions.front()))
                return m_inventory.sessionsWithId(sessions.front().id);
            std::vector<SessionInfo> all = m_inventory.sessionsNamed(name);
            std::ranges::move(m_inventory.sessionsNamed(sandboxReadBy(name)), std::back_inserter(all));
            return all;
        };
        const std::vector<SessionInfo> before = affected();
        if (&kind == &Inventory::sandboxKind)
            std::erase_if(m_inventory.*kind.known,
                          [&](const auto &one) { return one.second.front().id == sessions.front().id; });
        if (isDeleted)
            (m_inventory.*kind.known).erase(name);
        else
            (m_inventory.*kind.known)[name] = sessions;
        if (!m_inventory.hasSandboxKinds && isAgentSandbox(sessions.front()))
            m_nextLook = Deadline();
        if (m_isListed)
            tellDifference(before, affected());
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
    const std::function<void(std::string)> &m_setNote;
    const Call &m_call;
    Inventory m_inventory;
    std::set<const Kind *> m_unlisted;
    bool m_isListed = false;
    Deadline m_nextLook;
    std::string m_pools;

    std::mutex m_mutex;
    std::condition_variable_any m_changed;
    std::deque<Step> m_steps;
    std::list<std::jthread> m_threads;
};

} // namespace

Result<void> watchCluster(Cluster &cluster, HostObserver &observer, const std::function<void(std::string)> &setNote,
                          const Call &call)
{
    return ClusterWatch(cluster, observer, setNote, call).run();
}

} // namespace sandpiper::kubernetes
