#include "core/backends/engine/engine_watch.h"

#include "core/backends/engine/commands/exec_tracker.h"

namespace sandpiper::engine {
namespace {

/// An engine may report that memory ran out a little before or after the death that it caused.
constexpr Milliseconds outOfMemoryLag = 1500ms;

class EngineWatch
{
public:
    EngineWatch(Engine &engine, HostObserver &observer, const Call &call)
        : m_engine(engine)
        , m_observer(observer)
        , m_call(call)
        , m_tools(ToolCatalog::load(engine.context.folders))
        , m_execs(engine, [&observer](const ActivityEvent &event) { observer.happened(event); })
    {}

    Result<void> run()
    {
        // The stream starts from before the list, so that nothing falls between the two.
        const Timestamp since = SP_TRY(m_engine.client.ping(m_call));
        SP_TRY(listAll());
        EventStream events = SP_TRY(EventStream::open(m_engine.client, since, std::nullopt, m_call));

        Deadline nextPing = Deadline::clock::now() + HostObserver::heartbeat;
        while (true) {
            const Deadline due = m_rechecks.empty() ? nextPing : std::min(nextPing, m_rechecks.begin()->first);
            const Result<std::optional<EngineEvent>> event = events.next({m_call.stop, std::min(due, m_call.deadline)});
            SP_TRY(m_call.check());
            if (event && !*event)
                return fail(ErrorKind::Unreachable, "The engine closed the connection.");
            if (event)
                SP_TRY(take(**event));
            else if (!failedWith(event, ErrorKind::TimedOut))
                return Failure(event.error());

            while (!m_rechecks.empty() && m_rechecks.begin()->first <= Deadline::clock::now())
                SP_TRY(refresh(m_rechecks.extract(m_rechecks.begin()).mapped()));
            if (Deadline::clock::now() >= nextPing) {
                SP_TRY(ping(!event));
                nextPing = Deadline::clock::now() + HostObserver::heartbeat;
            }
        }
    }

private:
    Result<void> listAll()
    {
        std::vector<SessionInfo> sessions;
        const auto take = [&](const Container &container) {
            const SessionInfo &info = sessions.emplace_back(container.info(m_engine, *m_tools));
            m_execs.learn(info.id, container);
            m_execs.skipExisting(info.id, container);
        };
        SP_TRY(Container::inspectAll(m_engine.client, take, m_call));
        m_listedAt = now();
        m_observer.listed(std::move(sessions));
        return {};
    }

    /// A quiet stream looks just like one whose engine has hung.
    Result<void> ping(bool caughtUp)
    {
        SP_TRY(m_engine.client.ping(m_call));
        if (caughtUp)
            m_execs.sweep(m_call);
        m_observer.alive();
        return {};
    }

    Result<void> take(const EngineEvent &event)
    {
        if (event.action == "oom")
            m_ranOutOfMemory[event.containerId] = event.at();
        if (event.action == "die" && event.exitCode == 137)
            m_rechecks.emplace(Deadline::clock::now() + outOfMemoryLag, event.containerId);

        if (event.action == "destroy")
            drop(event.containerId);
        else if (event.changesContainer())
            SP_TRY(refresh(event.containerId));

        if (const std::optional<ActivityEvent> step = event.lifecycle(m_engine.hostName))
            m_observer.happened(*step);
        // An exec from before the list, which the engine does not name, could be mistaken for a later one.
        const bool replayedUnnamed =
            event.execId.empty() && m_engine.client.isOnThisComputer() && event.at() < m_listedAt;
        if (!replayedUnnamed)
            m_execs.take(event, m_call);
        return {};
    }

    Result<void> refresh(const std::string &id)
    {
        Result<Container> inspected = Container::inspectEvenIfDamaged(m_engine.client, id, m_call);
        if (failedWith(inspected, ErrorKind::NotFound)) {
            drop(id);
            return {};
        }
        const Container container = SP_TRY(std::move(inspected));
        m_execs.learn(id, container);

        SessionInfo info = container.info(m_engine, *m_tools);
        const auto ranOut = m_ranOutOfMemory.find(id);
        if (ranOut != m_ranOutOfMemory.end() && info.exitCode == 137 && info.stateSince)
            info.outOfMemory = std::chrono::abs(ranOut->second - *info.stateSince) <= 2 * outOfMemoryLag;
        m_observer.changed(std::move(info));
        return {};
    }

    void drop(const std::string &id)
    {
        m_ranOutOfMemory.erase(id);
        m_execs.forget(id);
        m_observer.removed(id);
    }

    Engine &m_engine;
    HostObserver &m_observer;
    const Call &m_call;
    std::shared_ptr<const ToolCatalog> m_tools;
    ExecTracker m_execs;
    Timestamp m_listedAt;
    std::map<std::string, Timestamp> m_ranOutOfMemory;
    std::multimap<Deadline, std::string> m_rechecks;
};

Result<std::vector<EngineEvent>> rememberedEvents(EngineClient &client, Timestamp since, const Call &call)
{
    // The engine's clock is known only to the second, unless it is also ours.
    const Timestamp enginesTime = SP_TRY(client.ping(call));
    const Timestamp until = client.isOnThisComputer() ? std::min(now(), enginesTime + 1s) : enginesTime + 1s;
    const Call reading = call.within(EngineClient::requestTimeout);
    EventStream stream = SP_TRY(EventStream::open(client, since - (now() - enginesTime), until, reading));

    std::vector<EngineEvent> events;
    while (std::optional<EngineEvent> event = SP_TRY(stream.next(reading)))
        events.push_back(std::move(*event));
    return events;
}

bool isNamedExec(const EngineEvent &event)
{
    return !event.execId.empty() && (event.action != "exec_start" || !event.argument.empty());
}

} // namespace

Result<void> watchEngine(Engine &engine, HostObserver &observer, const Call &call)
{
    return EngineWatch(engine, observer, call).run();
}

Result<std::vector<ActivityEvent>> engineHistory(Engine &engine, Timestamp since, const Call &call)
{
    const std::vector<EngineEvent> events = SP_TRY(rememberedEvents(engine.client, since, call));

    // Looking up each command takes a request. On a slow line, those left when time runs out keep the event's text.
    const Call lookingUp = call.within(EngineClient::requestTimeout);
    std::vector<ActivityEvent> history;
    ExecTracker execs(engine, [&history](const ActivityEvent &event) { history.push_back(event); });
    std::set<std::string> learnt;
    for (const EngineEvent &event : events) {
        if (!isNamedExec(event) || !learnt.insert(event.containerId).second)
            continue;
        const Result<Container> container = Container::inspect(engine.client, event.containerId, lookingUp);
        if (container)
            execs.learn(event.containerId, *container);
        else if (failedWith(container, ErrorKind::NotFound))
            execs.learnIsGone(event.containerId);
    }

    for (const EngineEvent &event : events) {
        if (std::optional<ActivityEvent> step = event.lifecycle(engine.hostName))
            history.push_back(std::move(*step));
        if (isNamedExec(event))
            execs.take(event, lookingUp);
    }
    execs.sweep(lookingUp);
    return history;
}

} // namespace sandpiper::engine
