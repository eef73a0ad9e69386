#pragma once

#include "core/base/threads/keyed_mutex.h"
#include "core/service/operation_log.h"
#include "core/service/sandboxes.h"

#include <condition_variable>

namespace sandpiper::service {

/// An open session at one moment.
struct SessionView
{
    SessionRecord record;
    std::shared_ptr<const SessionInfo> sandbox; ///< Null unless it was running when last looked at.
    std::shared_ptr<OperationLog> log;
    std::stop_token closed;
};

/// Manages the open sessions and the limits on them. A session counts against a limit from before its sandbox is made
/// until after that has gone, so no limit is exceeded even for a moment. Only methods that take a Call do I/O. Safe to
/// use from any thread.
class SessionPool
{
public:
    struct Opening
    {
        std::string id; ///< Generated if empty.
        std::string runtime;
        std::string tenant;
        bool reuses = false;
        bool attaches = false; ///< Also reuses, but opens only what has a workspace.
    };

    /// While any copy lives, its session neither hibernates nor counts as idle.
    using Hold = std::shared_ptr<void>;

    SessionPool(const Settings &settings, const ServedPolicy &policy, StateStore &store, Sandboxes &sandboxes,
                EventFeed &feed);

    /// Restores the sessions that were open when the service last ran.
    [[nodiscard]] Result<void> restore(const Call &call);

    [[nodiscard]] Result<SessionView> view(const std::string &id) const;

    /// Returns the open sessions, oldest first.
    [[nodiscard]] std::vector<SessionView> views() const;

    /// Returns whether the session is in the pool, even if it is still being opened or closed.
    [[nodiscard]] bool knows(const std::string &id) const;

    [[nodiscard]] Result<SessionView> open(const Opening &wanted, const Call &call);
    [[nodiscard]] Result<void> hibernate(const std::string &id, const Call &call);
    [[nodiscard]] Result<void> close(const std::string &id, Sandboxes::Leaving leaving, const Call &call);
    void closeIdle(const Call &call);

    /// Takes a hold on the session without waking it. Taking and releasing the hold both reset the idle timer.
    [[nodiscard]] Result<Hold> hold(const std::string &id);

    /// Returns a held session's running sandbox. Wakes the session, or replaces a sandbox that has died.
    [[nodiscard]] Result<std::shared_ptr<const SessionInfo>> running(const std::string &id, const Call &call);

    /// Asks the host whether the session's sandbox still runs, unless that was known within `freshness`.
    void checkAlive(const std::string &id, Milliseconds freshness, const Call &call);

    /// Removes the container that is kept for the session, if the session is hibernating.
    [[nodiscard]] Result<void> discardSleepingSandbox(const std::string &id);

    /// Keeps the id from being opened while the lock is held. Returns null if the session is open.
    [[nodiscard]] KeyedMutex::Lock reserveClosed(const std::string &id);

private:
    struct Slot : SessionView
    {
        bool isEnding = false; ///< No longer listed, though it still counts.
        std::stop_source closing;
        bool isListed = false;
        bool hasSlot = false;
        int holds = 0;
        Deadline checkedAt;
    };
    using SlotPointer = std::shared_ptr<Slot>;

    template <typename Attempt>
    auto againAfterClosings(Attempt attempt);

    // The caller of these must hold the mutex.
    SlotPointer addSlot(const SessionRecord &record);
    [[nodiscard]] Result<SlotPointer> listed(const std::string &id) const;
    [[nodiscard]] bool hasFreeSlot() const;
    [[nodiscard]] std::pair<SlotPointer, KeyedMutex::Lock> idlest(Stage stage, std::optional<Milliseconds> idleFor);

    // The caller of these must hold the session's lock.
    [[nodiscard]] Result<SlotPointer> admit(const SessionRecord &record);
    [[nodiscard]] Result<void> takeSlot(Slot &slot);
    [[nodiscard]] Result<void> start(Slot &slot, const Call &call);
    [[nodiscard]] Result<void> putToSleep(Slot &slot, std::unique_lock<std::mutex> &lock);
    [[nodiscard]] Result<void> end(const SlotPointer &slot, Sandboxes::Leaving leaving,
                                   std::unique_lock<std::mutex> &lock);
    [[nodiscard]] Result<void> recordClosed(SessionRecord record, Sandboxes::Leaving leaving);

    const Settings &m_settings;
    const ServedPolicy &m_policy;
    StateStore &m_store;
    Sandboxes &m_sandboxes;
    EventFeed &m_feed;

    KeyedMutex m_sessionLocks;  ///< For changing a session's stage. Never waited for under the mutex.
    mutable std::mutex m_mutex; ///< Never held during I/O: the server's loop takes it.
    std::condition_variable m_ended;
    std::map<std::string, SlotPointer> m_slots;
};

} // namespace sandpiper::service
