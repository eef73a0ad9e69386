#include "core/service/session_pool.h"

#include "core/base/log.h"
#include "core/base/text.h"
#include "core/service/wire.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace sandpiper::service {
namespace {

using Leaving = Sandboxes::Leaving;

Failure atCeiling(const std::string &what)
{
    return fail(ErrorKind::TooLarge, what + ", which is the limit. Close a session, or try again later.");
}

Failure noPlace()
{
    return atCeiling("Every slot for a running sandbox is in use");
}

void logFailure(const Result<void> &outcome, const std::string &id)
{
    if (!outcome)
        log::warning("Session " + id + ": " + outcome.error().text());
}

} // namespace

SessionPool::SessionPool(const Settings &settings, const ServedPolicy &policy, StateStore &store, Sandboxes &sandboxes,
                         EventFeed &feed)
    : m_settings(settings)
    , m_policy(policy)
    , m_store(store)
    , m_sandboxes(sandboxes)
    , m_feed(feed)
{}

SessionPool::SlotPointer SessionPool::addSlot(const SessionRecord &record)
{
    const auto slot = std::make_shared<Slot>();
    slot->record = record;
    slot->log = std::make_shared<OperationLog>(record, m_feed);
    slot->closed = slot->closing.get_token();
    return m_slots[record.id] = slot;
}

Result<void> SessionPool::restore(const Call &call)
{
    for (const SessionRecord &record : SP_TRY(m_store.sessions(StateStore::Which::Open))) {
        // Nobody got the token of a session that was opening, and a session that was waking has no slot counted.
        if (record.stage != Stage::Running)
            SP_TRY(m_sandboxes.release(record.sandboxName, Leaving::WhatIsKept));
        if (record.stage == Stage::Opening) {
            SP_TRY(recordClosed(record, Leaving::WhatIsKept));
            continue;
        }
        std::unique_lock lock(m_mutex);
        const SlotPointer slot = addSlot(record);
        slot->isListed = true;
        slot->hasSlot = record.stage == Stage::Running;
        lock.unlock();
        checkAlive(record.id, 0ms, call);
    }
    return call.check();
}

Result<SessionPool::SlotPointer> SessionPool::listed(const std::string &id) const
{
    const auto found = m_slots.find(id);
    if (found == m_slots.end() || !found->second->isListed)
        return sessionNotOpen(id);
    return found->second;
}

Result<SessionView> SessionPool::view(const std::string &id) const
{
    const std::scoped_lock lock(m_mutex);
    return static_cast<const SessionView &>(*SP_TRY(listed(id)));
}

std::vector<SessionView> SessionPool::views() const
{
    std::vector<const SessionView *> found;
    const std::scoped_lock lock(m_mutex);
    for (const SlotPointer &slot : std::views::values(m_slots)) {
        if (slot->isListed)
            found.push_back(slot.get());
    }
    std::ranges::stable_sort(found, {}, [](const SessionView *one) { return one->record.createdAt; });
    const auto copies = found | std::views::transform([](const SessionView *one) { return *one; });
    return {copies.begin(), copies.end()};
}

bool SessionPool::knows(const std::string &id) const
{
    const std::scoped_lock lock(m_mutex);
    return m_slots.contains(id);
}

bool SessionPool::hasFreeSlot() const
{
    const std::optional<std::int64_t> maximum = m_policy.count("max_sessions");
    return !maximum || std::ranges::count_if(m_slots, [](const auto &one) { return one.second->hasSlot; }) < *maximum;
}

/// Returns the idlest session in a stage, with its lock held, or null if none has been idle for long enough.
std::pair<SessionPool::SlotPointer, KeyedMutex::Lock> SessionPool::idlest(Stage stage,
                                                                          std::optional<Milliseconds> idleFor)
{
    std::multimap<Timestamp, SlotPointer> candidates;
    for (const SlotPointer &slot : std::views::values(m_slots)) {
        const bool isIdle = idleFor && slot->holds == 0 && now() - slot->record.lastActive >= *idleFor;
        if (slot->isListed && slot->record.stage == stage && isIdle)
            candidates.emplace(slot->record.lastActive, slot);
    }
    for (const SlotPointer &slot : std::views::values(candidates)) {
        if (KeyedMutex::Lock sessionLock = m_sessionLocks.tryLock(slot->record.id))
            return {slot, std::move(sessionLock)};
    }
    return {};
}

/// A client that has seen a session go must not be refused its slot because its sandbox is still being removed.
template <typename Attempt>
auto SessionPool::againAfterClosings(Attempt attempt)
{
    if (auto outcome = attempt(); !failedWith(outcome, ErrorKind::TooLarge))
        return outcome;
    std::unique_lock lock(m_mutex);
    std::vector<SlotPointer> ending;
    std::ranges::copy_if(std::views::values(m_slots), std::back_inserter(ending), &Slot::isEnding);
    m_ended.wait_for(lock, 15s, [&ending] { return std::ranges::none_of(ending, &Slot::isEnding); });
    lock.unlock();
    return attempt();
}

Result<SessionView> SessionPool::open(const Opening &wanted, const Call &call)
{
    const std::string runtime = wanted.runtime.empty() ? defaultRuntimeIn(*m_policy.values()) : wanted.runtime;
    if (!m_settings.runtimes.contains(runtime))
        return noSuchRuntime(runtime, m_settings);
    if (wanted.attaches && wanted.id.empty())
        return fail(ErrorKind::Invalid, "Attaching needs a session_id.");
    const std::string id = wanted.id.empty() ? "s-" + randomHex(16) : wanted.id;

    KeyedMutex::Lock sessionLock = SP_TRY(m_sessionLocks.lock(id, call));
    if (const Result<SessionView> present = view(id)) {
        if (!wanted.reuses && !wanted.attaches)
            return fail(ErrorKind::Exists, id + " is open already.");
        if (!wanted.runtime.empty() && wanted.runtime != present->record.runtime)
            return fail(ErrorKind::Conflict, id + " is open with the runtime " + present->record.runtime + ".");
        if (present->record.stage == Stage::Running)
            return *present;
        const Hold held = SP_TRY(hold(id));
        sessionLock.reset();
        return running(id, call).and_then([&](const auto &) { return view(id); });
    }
    if (wanted.attaches && !m_sandboxes.hasWorkspace(id))
        return fail(ErrorKind::NotFound, id + " is not open and has no workspace, so there is nothing to attach to.");

    const Timestamp moment = now();
    const SessionRecord record{id,     runtime, wanted.tenant, randomHex(48), m_sandboxes.nameFor(id), Stage::Opening,
                               moment, moment};
    const bool hadWorkspace = m_sandboxes.hasWorkspace(id);
    const SlotPointer slot = SP_TRY(againAfterClosings([&] { return admit(record); }));
    if (const Result<void> started = start(*slot, call); !started) {
        if (!hadWorkspace)
            logFailure(m_sandboxes.removeWorkspace(id), id);
        const std::scoped_lock lock(m_mutex);
        m_slots.erase(id);
        return Failure(started.error());
    }
    return view(id);
}

/// Counts a new session against the limits on open ones, closing the longest-hibernating session if that makes room.
Result<SessionPool::SlotPointer> SessionPool::admit(const SessionRecord &record)
{
    std::unique_lock lock(m_mutex);
    while (true) {
        const std::optional<std::int64_t> maxOpen = m_policy.count("max_open_sessions");
        const std::optional<std::int64_t> maxForTenant = m_policy.count("max_sessions_per_tenant");
        const auto isTenants = [&record](const auto &one) { return one.second->record.tenant == record.tenant; };
        if (!record.tenant.empty() && maxForTenant && std::ranges::count_if(m_slots, isTenants) >= *maxForTenant)
            return atCeiling(fmt::format("The tenant {} has {}", record.tenant, counted(*maxForTenant, "session")));
        if (!maxOpen || std::ssize(m_slots) < *maxOpen)
            return addSlot(record);

        // No hibernating session is closed for a session that could not run anyway.
        if (!hasFreeSlot() && !idlest(Stage::Running, m_policy.duration("evict_idle_after")).first)
            return noPlace();
        const auto [sleeper, sessionLock] = idlest(Stage::Hibernated, 0ms);
        if (!sleeper || *maxOpen == 0)
            return atCeiling("The service has " + counted(*maxOpen, "open session"));
        SP_TRY(end(sleeper, Leaving::WhatIsKept, lock));
    }
}

Result<void> SessionPool::takeSlot(Slot &slot)
{
    std::unique_lock lock(m_mutex);
    while (!slot.hasSlot && !hasFreeSlot()) {
        const auto [victim, sessionLock] = idlest(Stage::Running, m_policy.duration("evict_idle_after"));
        if (!victim || m_policy.count("max_sessions") == 0)
            return noPlace();
        SP_TRY(putToSleep(*victim, lock));
    }
    slot.hasSlot = true;
    return {};
}

Result<void> SessionPool::start(Slot &slot, const Call &call)
{
    SP_TRY(againAfterClosings([&] { return takeSlot(slot); }));
    std::unique_lock lock(m_mutex);
    const SessionRecord before = slot.record;
    lock.unlock();

    SessionRecord after = before;
    after.stage = Stage::Running;
    after.idleAllowed = m_policy.duration("idle_timeout");
    after.lastActive = now();
    // The session is stored first, so that a crash leaves no sandbox that nothing knows of.
    const Result<SessionInfo> started =
        m_store.put(before).and_then([&] { return m_sandboxes.start(before, call); }).and_then([&](SessionInfo made) {
            return m_store.put(after).map([&] { return made; });
        });
    if (!started && before.stage != Stage::Running)
        logFailure(m_sandboxes.release(before.sandboxName, Leaving::WhatIsKept), before.id);
    if (!started && before.stage == Stage::Opening)
        logFailure(recordClosed(before, Leaving::WhatIsKept), before.id);

    lock.lock();
    slot.hasSlot = started || before.stage == Stage::Running;
    slot.sandbox = std::make_shared<const SessionInfo>(SP_TRY(started));
    slot.record.stage = Stage::Running;
    slot.record.lastActive = now();
    slot.isListed = true;
    slot.record.idleAllowed = after.idleAllowed;
    slot.checkedAt = Deadline::clock::now();
    m_feed.publishChange("sessions");
    return {};
}

/// Releases the mutex meanwhile. Whoever comes to use the session finds no sandbox, and waits for the session's lock.
Result<void> SessionPool::putToSleep(Slot &slot, std::unique_lock<std::mutex> &lock)
{
    const std::shared_ptr<const SessionInfo> sandbox = std::exchange(slot.sandbox, nullptr);
    SessionRecord asleep = slot.record;
    lock.unlock();
    const Result<void> released = m_sandboxes.release(asleep.sandboxName, Leaving::WhatIsKept);
    asleep.stage = Stage::Hibernated;
    asleep.lastActive = now();
    if (released)
        logFailure(m_store.put(asleep), asleep.id);
    lock.lock();
    if (!released) {
        slot.sandbox = sandbox;
        return Failure(released.error());
    }
    slot.record.stage = asleep.stage;
    slot.record.lastActive = asleep.lastActive;
    slot.hasSlot = false;
    m_feed.publishChange("sessions");
    return {};
}

Result<void> SessionPool::hibernate(const std::string &id, const Call &call)
{
    const KeyedMutex::Lock sessionLock = SP_TRY(m_sessionLocks.lock(id, call));
    std::unique_lock lock(m_mutex);
    const SlotPointer slot = SP_TRY(listed(id));
    if (!m_settings.keepsFiles())
        return fail(ErrorKind::Conflict,
                    "Hibernating would lose its files: this service has no SANDBOXD_WORKSPACE_ROOT.");
    if (slot->record.stage == Stage::Hibernated)
        return {};
    if (slot->holds > 0)
        return fail(ErrorKind::Conflict, "It has a running command or an open terminal, which hibernating would end. "
                                         "Wait for the command or close the terminal, then try again.");
    return putToSleep(*slot, lock);
}

/// Releases the mutex meanwhile. If its sandbox cannot be ended, the session stays open.
Result<void> SessionPool::end(const SlotPointer &slot, Leaving leaving, std::unique_lock<std::mutex> &lock)
{
    slot->isListed = false;
    slot->isEnding = true;
    std::stop_source closing = std::exchange(slot->closing, {});
    slot->closed = slot->closing.get_token();
    const SessionRecord record = slot->record;
    lock.unlock();
    closing.request_stop();
    const Result<void> released = m_sandboxes.release(record.sandboxName, leaving);
    if (released && leaving == Leaving::Nothing)
        logFailure(m_sandboxes.removeWorkspace(record.id), record.id);
    if (released)
        logFailure(recordClosed(record, leaving), record.id);
    lock.lock();
    slot->isListed = !released;
    slot->isEnding = false;
    m_ended.notify_all();
    SP_TRY(released);
    m_slots.erase(record.id);
    m_feed.publishChange("sessions");
    return {};
}

Result<void> SessionPool::recordClosed(SessionRecord record, Leaving leaving)
{
    if (leaving == Leaving::Nothing || !m_settings.keepsFiles())
        return m_store.forget(record.id);
    record.stage = Stage::Closed;
    record.lastActive = now();
    record.token.clear();
    if (!m_settings.keepsContainers)
        record.sandboxName.clear();
    return m_store.put(record);
}

Result<void> SessionPool::close(const std::string &id, Leaving leaving, const Call &call)
{
    const KeyedMutex::Lock sessionLock = SP_TRY(m_sessionLocks.lock(id, call));
    std::unique_lock lock(m_mutex);
    return end(SP_TRY(listed(id)), leaving, lock);
}

void SessionPool::closeIdle(const Call &call)
{
    for (const SessionView &seen : views()) {
        const KeyedMutex::Lock sessionLock = m_sessionLocks.tryLock(seen.record.id);
        std::unique_lock lock(m_mutex);
        const SlotPointer slot = listed(seen.record.id).value_or(nullptr);
        if (!sessionLock || !slot || slot->holds > 0 || !call.check())
            continue;
        const Milliseconds allowed =
            slot->hasSlot && slot->record.idleAllowed ? *slot->record.idleAllowed : *m_policy.duration("idle_timeout");
        if (now() - slot->record.lastActive >= allowed)
            logFailure(end(slot, Leaving::WhatIsKept, lock), seen.record.id);
    }
}

Result<SessionPool::Hold> SessionPool::hold(const std::string &id)
{
    const std::scoped_lock lock(m_mutex);
    const SlotPointer slot = SP_TRY(listed(id));
    ++slot->holds;
    slot->record.lastActive = now();
    const auto letGo = [slot](SessionPool *pool) {
        const std::scoped_lock ending(pool->m_mutex);
        --slot->holds;
        slot->record.lastActive = now();
    };
    return Hold(this, letGo);
}

Result<std::shared_ptr<const SessionInfo>> SessionPool::running(const std::string &id, const Call &call)
{
    if (std::shared_ptr<const SessionInfo> sandbox = SP_TRY(view(id)).sandbox)
        return sandbox;
    const KeyedMutex::Lock sessionLock = SP_TRY(m_sessionLocks.lock(id, call));
    std::unique_lock lock(m_mutex);
    const SlotPointer slot = SP_TRY(listed(id));
    if (!slot->sandbox) {
        lock.unlock();
        SP_TRY(start(*slot, call));
        lock.lock();
    }
    return slot->sandbox;
}

void SessionPool::checkAlive(const std::string &id, Milliseconds freshness, const Call &call)
{
    std::unique_lock lock(m_mutex);
    const SlotPointer slot = listed(id).value_or(nullptr);
    if (!slot || !slot->hasSlot || Deadline::clock::now() - freshness < slot->checkedAt)
        return;
    lock.unlock();
    const Result<KeyedMutex::Lock> sessionLock = m_sessionLocks.lock(id, call);
    const Result<std::optional<SessionInfo>> found = m_sandboxes.find(slot->record.sandboxName, call);
    lock.lock();
    if (!sessionLock || !found || !slot->hasSlot)
        return;
    slot->checkedAt = Deadline::clock::now();
    const bool runs = *found && (*found)->state == SessionState::Running;
    if (runs != (slot->sandbox != nullptr))
        slot->sandbox = runs ? std::make_shared<const SessionInfo>(**found) : nullptr;
}

Result<void> SessionPool::discardSleepingSandbox(const std::string &id)
{
    const KeyedMutex::Lock sessionLock = m_sessionLocks.tryLock(id);
    const Result<SessionView> present = view(id);
    if (!sessionLock || !present || present->record.stage != Stage::Hibernated)
        return {};
    return m_sandboxes.release(present->record.sandboxName, Leaving::Nothing);
}

KeyedMutex::Lock SessionPool::reserveClosed(const std::string &id)
{
    KeyedMutex::Lock sessionLock = m_sessionLocks.tryLock(id);
    return knows(id) ? nullptr : sessionLock;
}

} // namespace sandpiper::service
