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

/// The open sessions, and the ceilings on them. A place is counted from before its sandbox is made until after that has
/// gone, so no ceiling is passed even for a moment. Only calls that take a Call do I/O. Safe to use from any thread.
class SessionPool
{
public:
    struct Opening
    {
        std::string id; ///< Made up if empty.
        std::string runtime;
        std::string tenant;
        bool reuses = false;
        bool attaches = false; ///< Also reuses, but opens only what has a workspace.
    };

    /// While any copy lives, its session neither hibernates nor counts as idle.
    using Hold = std::shared_ptr<void>;

    SessionPool(const Settings &settings, const ServedPolicy &policy, StateStore &store, Sandboxes &sandboxes,
                EventFeed &feed);

    /// Takes up the sessions that were open when the service last ran.
    [[nodiscard]] Result<void> restore(const Call &call);

    [[nodiscard]] Result<SessionView> view(const std::string &id) const;

    /// Oldest first.
    [[nodiscard]] std::vector<SessionView> views() const;

    /// Also while it is being opened or closed.
    [[nodiscard]] bool knows(const std::string &id) const;

    [[nodiscard]] Result<SessionView> open(const Opening &wanted, const Call &call);
    [[nodiscard]] Result<void> hibernate(const std::string &id, const Call &call);
    [[nodiscard]] Result<void> close(const std::string &id, Sandboxes::Leaving leaving, const Call &call);
    void closeIdle(const Call &call);

    /// Both this and its end reset the idle timer. It wakes nothing.
    [[nodiscard]] Result<Hold> hold(const std::string &id);

    /// For a session that is held. Wakes it, or replaces a sandbox that has died.
    [[nodiscard]] Result<std::shared_ptr<const SessionInfo>> running(const std::string &id, const Call &call);

    /// Asks the host whether its sandbox still runs, unless that was known within `freshness`.
    void checkAlive(const std::string &id, Milliseconds freshness, const Call &call);

    /// Removes the container that is kept for it, if it hibernates.
    [[nodiscard]] Result<void> discardSleepingSandbox(const std::string &id);

    /// Keeps the id from being opened meanwhile. Null if it is open.
    [[nodiscard]] KeyedMutex::Lock reserveClosed(const std::string &id);

private:
    struct Slot : SessionView
    {
        bool isEnding = false; ///< No longer listed, though it still counts.
        std::stop_source closing;
        bool isListed = false;
        bool hasPlace = false;
        int holds = 0;
        Deadline checkedAt;
    };
    using SlotPointer = std::shared_ptr<Slot>;

    template <typename Attempt>
    auto againAfterClosings(Attempt attempt);

    // These need the mutex.
    SlotPointer addSlot(const SessionRecord &record);
    [[nodiscard]] Result<SlotPointer> listed(const std::string &id) const;
    [[nodiscard]] bool hasFreePlace() const;
    [[nodiscard]] std::pair<SlotPointer, KeyedMutex::Lock> idlest(Stage stage, std::optional<Milliseconds> idleFor);

    // These need the session's turn.
    [[nodiscard]] Result<SlotPointer> admit(const SessionRecord &record);
    [[nodiscard]] Result<void> takePlace(Slot &slot);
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
