#pragma once

#include "core/gate/session_joins.h"
#include "core/monitor/session_row.h"

#include <ranges>
#include <set>

namespace sandpiper {

/// A session that a host has reported, with what the monitor keeps about it.
struct SessionSlot
{
    SessionRow row;
    std::unique_ptr<SessionInfo> reported; ///< What its host said, if the row says more.
    std::optional<SessionKey> owner;       ///< Set if it has no row of its own, because that session stands for it.
    std::optional<JoinLog::Ending> ending;
    std::optional<SessionKey> cutContainer; ///< For a service's session, the container whose network was last seen cut.
    bool isPublished = false;

    std::optional<Deadline> measuredAt;
    std::optional<Timestamp> busySince; ///< See AlertContext.
    std::optional<Timestamp> lastUsedCpu;
    std::optional<Timestamp> diskFailedAt;
    std::vector<std::pair<Timestamp, std::uint64_t>>
        diskSizes; ///< Each change within the last hour, and the one before.

    [[nodiscard]] const SessionInfo &asReported() const { return reported ? *reported : row.info; }
};

/// The sessions of all hosts, joined so that each sandbox has one row. It collects the changes until they are taken.
class SessionSlots
{
    template <typename Slots>
    static auto rangeOf(Slots &slots, const std::string &host)
    {
        return std::views::values(
            std::ranges::subrange(slots.lower_bound({host, {}}), slots.lower_bound({host + '\0', {}})));
    }

public:
    struct Changes
    {
        std::vector<SessionRow> rows;
        std::vector<SessionKey> removed;
    };

    /// Of several hosts that reach one container, the first is used.
    void setHostOrder(std::vector<std::string> names) { m_hostOrder = std::move(names); }

    /// Returns the session's slot if that is new or has changed, and otherwise null.
    SessionSlot *put(SessionInfo session);
    void remove(const SessionKey &key);
    /// Notes a change to a row that concerns no other.
    void touch(const SessionSlot &slot) { m_changed.insert(slot.row.info.key()); }
    /// Notes a change that may alter what the session is joined with.
    void rejoin(const SessionSlot &slot);

    [[nodiscard]] SessionSlot *find(const SessionKey &key);
    [[nodiscard]] const SessionSlot *find(const SessionKey &key) const;
    [[nodiscard]] auto all() { return std::views::values(m_slots); }
    [[nodiscard]] auto all() const { return std::views::values(m_slots); }
    [[nodiscard]] auto of(const std::string &host) { return rangeOf(m_slots, host); }
    [[nodiscard]] auto of(const std::string &host) const { return rangeOf(m_slots, host); }

    [[nodiscard]] Changes takeChanges();
    [[nodiscard]] std::vector<JoinLog::Join> takeJoins() { return std::exchange(m_joins, {}); }

private:
    void leaveGroup(SessionSlot &slot);
    void joinGroup(std::vector<SessionSlot *> group);

    std::map<SessionKey, SessionSlot> m_slots;
    std::map<std::string, std::vector<SessionSlot *>> m_groups; ///< By joinKeyOf().
    std::vector<std::string> m_hostOrder;
    std::set<std::string> m_changedGroups;
    std::set<SessionKey> m_changed;
    std::vector<SessionKey> m_removed;
    std::vector<JoinLog::Join> m_joins;
};

} // namespace sandpiper
