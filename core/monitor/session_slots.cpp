#include "core/monitor/session_slots.h"

#include <algorithm>

namespace sandpiper {

SessionSlot *SessionSlots::put(SessionInfo session)
{
    SessionSlot &slot = m_slots[session.key()];
    if (slot.asReported() == session && !slot.row.staleSince)
        return nullptr;

    leaveGroup(slot);
    if (!session.isSandboxDown)
        slot.ending.reset();
    if (session.state == SessionState::Closed)
        slot.cutContainer.reset();
    slot.reported.reset();
    slot.owner.reset();
    slot.row.parts.clear();
    slot.row.info = std::move(session);
    slot.row.staleSince.reset();
    if (const std::string key = joinKeyOf(slot.row.info); !key.empty())
        m_groups[key].push_back(&slot);
    rejoin(slot);
    return &slot;
}

void SessionSlots::remove(const SessionKey &key)
{
    SessionSlot *slot = find(key);
    if (!slot)
        return;
    if (slot->isPublished)
        m_removed.push_back(key);
    leaveGroup(*slot);
    m_changed.erase(key);
    m_slots.erase(key);
}

void SessionSlots::rejoin(const SessionSlot &slot)
{
    touch(slot);
    m_changedGroups.insert(joinKeyOf(slot.asReported()));
}

SessionSlot *SessionSlots::find(const SessionKey &key)
{
    const auto found = m_slots.find(key);
    return found == m_slots.end() ? nullptr : &found->second;
}

const SessionSlot *SessionSlots::find(const SessionKey &key) const
{
    const auto found = m_slots.find(key);
    return found == m_slots.end() ? nullptr : &found->second;
}

void SessionSlots::leaveGroup(SessionSlot &slot)
{
    const auto group = m_groups.find(joinKeyOf(slot.asReported()));
    if (group == m_groups.end())
        return;
    m_changedGroups.insert(group->first);
    std::erase(group->second, &slot);
    if (group->second.empty())
        m_groups.erase(group);
}

void SessionSlots::joinGroup(std::vector<SessionSlot *> group)
{
    std::ranges::sort(group, {}, [this](const SessionSlot *slot) {
        return std::pair(slot->row.staleSince.has_value(), std::ranges::find(m_hostOrder, slot->row.info.host));
    });
    // While its service is offline a container gets its own row again, because that is then the only way to it.
    const bool reachesContainer = std::ranges::any_of(
        group, [](const SessionSlot *slot) { return slot->row.info.isContainer && !slot->row.staleSince; });
    std::vector<const SessionInfo *> sessions;
    for (const SessionSlot *slot : group) {
        if (slot->row.info.isContainer || !slot->row.staleSince || !reachesContainer)
            sessions.push_back(&slot->asReported());
    }
    SessionJoins joins = findJoins(sessions);

    for (SessionSlot *slot : group) {
        const SessionKey key = slot->row.info.key();
        SessionInfo info = reachesContainer && joins.joined.contains(key) ? joins.joined.at(key) : slot->asReported();
        if (slot->ending)
            noteContainerEnd(info, *slot->ending);
        if (const auto &container = info.container.info;
            container
            && (info.isNetworkCut
                || (container->key() == slot->cutContainer && container->state == SessionState::Running)))
            slot->cutContainer = info.isNetworkCut ? std::optional(container->key()) : std::nullopt;
        const std::optional<SessionKey> owner =
            joins.owners.contains(key) ? std::optional(joins.owners.at(key)) : std::nullopt;
        std::vector<SessionAddress> parts;
        for (const auto &[part, itsOwner] : joins.owners) {
            if (itsOwner == key)
                parts.push_back({part.host, m_slots.at(part).row.info.name});
        }
        if (info == slot->row.info && owner == slot->owner && parts == slot->row.parts)
            continue;

        if (owner && owner != slot->owner)
            m_joins.push_back({key, m_slots.at(*owner).asReported()});
        slot->reported = info == slot->asReported() ? nullptr : std::make_unique<SessionInfo>(slot->asReported());
        slot->row.info = std::move(info);
        slot->row.parts = std::move(parts);
        slot->owner = owner;
        touch(*slot);
    }
}

SessionSlots::Changes SessionSlots::takeChanges()
{
    for (const std::string &key : std::exchange(m_changedGroups, {})) {
        const auto group = m_groups.find(key);
        const auto isPlain = [](const SessionSlot &slot) {
            return !slot.reported && !slot.owner && !slot.ending && slot.row.parts.empty();
        };
        if (group != m_groups.end() && (group->second.size() > 1 || !isPlain(*group->second.front())))
            joinGroup(group->second);
    }

    Changes changes{.removed = std::exchange(m_removed, {})};
    for (const SessionKey &key : std::exchange(m_changed, {})) {
        SessionSlot &slot = m_slots.at(key);
        if (slot.owner || slot.row.info.isSandboxDown || !slot.row.info.isAbleTo(Ability::Usage)) {
            slot.row.usage.reset();
            slot.measuredAt.reset();
            slot.busySince.reset();
        }
        if (std::exchange(slot.isPublished, !slot.owner) && slot.owner)
            changes.removed.push_back(key);
        else if (!slot.owner)
            changes.rows.push_back(slot.row);
    }
    return changes;
}

} // namespace sandpiper
