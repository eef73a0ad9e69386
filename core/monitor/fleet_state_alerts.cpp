#include "core/base/text.h"
#include "core/monitor/fleet_state.h"

#include <algorithm>
#include <ranges>

namespace sandpiper {

void FleetState::noteOutOfMemory(const ActivityEvent &event)
{
    const std::scoped_lock lock(m_mutex);
    const SessionKey key{event.host, event.sessionId};
    const Slot *slot = m_slots.find(key);
    if (slot && slot->row.info.tool.empty())
        return;
    const Slot *owner = slot && slot->owner ? m_slots.find(*slot->owner) : nullptr;
    // Use our own clock, since the entry expires by that clock.
    ActivityEvent &kill = m_memoryKills[owner ? owner->row.info.key() : key] = event;
    kill.at = now();
    kill.sessionName = owner ? owner->row.info.name : event.sessionName;
}

void FleetState::markRows(const std::set<SessionKey> &unexported)
{
    const std::scoped_lock lock(m_mutex);
    std::erase_if(m_memoryKills, [](const auto &kill) { return now() - kill.second.at > AlertLog::quietTime; });
    // A container may run out of memory before its session has been listed.
    for (const auto &[key, kill] : std::map(m_memoryKills)) {
        if (const Slot *slot = m_slots.find(key); slot && slot->owner) {
            m_memoryKills.erase(key);
            m_memoryKills[*slot->owner] = kill;
        }
    }

    // The kill may have been seen only by the recorder, before this window opened.
    std::set<SessionKey> shortOfMemory;
    std::ranges::copy(std::views::keys(m_memoryKills), std::inserter(shortOfMemory, shortOfMemory.end()));
    for (const Alert &alert : m_alerts) {
        if (alert.kind == Alert::OutOfMemory && alert.isQuiet())
            shortOfMemory.erase(alert.subject);
        else if (alert.kind == Alert::OutOfMemory && now() - alert.raisedAt < AlertLog::quietTime)
            shortOfMemory.insert(alert.subject);
    }

    for (Slot &slot : m_slots.all()) {
        auto marks = std::tie(slot.row.closesUnexported, slot.row.lostProcessToMemory);
        const SessionKey key = slot.row.info.key();
        if (const std::tuple due(unexported.contains(key), shortOfMemory.contains(key)); marks != due) {
            marks = due;
            m_slots.touch(slot);
        }
    }
    publish();
}

std::vector<Alert> FleetState::presentAlerts(std::vector<Alert> open) const
{
    std::ranges::sort(open, {}, &Alert::subject);
    const auto openOf = [&open](const SessionKey &key) {
        const auto [first, last] = std::ranges::equal_range(open, key, {}, &Alert::subject);
        return std::span<const Alert>(first, last);
    };
    const std::scoped_lock lock(m_mutex);
    // The hosts have not been read yet.
    if (m_hosts.empty())
        return open;

    const auto isListed = [this](const std::string &name) {
        return std::ranges::any_of(m_hosts, [&name](const HostStatus &host) {
            return host.entry.config.name == name && host.health == HostHealth::Live;
        });
    };
    const Timestamp moment = now();
    std::vector<Alert> all;
    for (const HostStatus &host : m_hosts) {
        const std::string &name = host.entry.config.name;
        Occupancy occupancy;
        for (const Slot &slot : m_slots.of(name)) {
            if (slot.owner)
                continue;
            const SessionInfo &info = slot.row.info;
            occupancy.add(slot.asReported());
            AlertContext context{
                thresholdsFor(m_preferences.thresholds, name, info.tenant), slot.busySince, {}, openOf(info.key())};
            if (const std::optional<SessionKey> &cut = slot.cutContainer; cut && isListed(cut->host)) {
                const Slot *container = m_slots.find(*cut);
                context.lostCutContainer = !container || container->row.info.state == SessionState::Stopped;
            }
            if (const Approval *oldest = slot.row.oldestOf(m_approvals))
                context.waitingSince = oldest->askedAt;
            std::ranges::move(alertsFor(slot.row, context, moment), std::back_inserter(all));
        }
        std::ranges::move(alertsFor(host, occupancy, openOf({name, {}}), moment), std::back_inserter(all));

        for (const auto &[key, kill] : m_memoryKills) {
            if (key.host == name && !m_slots.find(key))
                all.push_back({Alert::OutOfMemory, key,
                               name + "/" + printable(kill.sessionName) + " ran out of memory, and is gone."});
        }
        if (host.health != HostHealth::Live)
            std::ranges::copy_if(open, std::back_inserter(all), [&](const Alert &alert) {
                return alert.subject.host == name && !alert.subject.id.empty() && !m_slots.find(alert.subject)
                       && !m_memoryKills.contains(alert.subject);
            });
    }
    return all;
}

void FleetState::setAlerts(const std::vector<Alert> &open)
{
    const std::scoped_lock lock(m_mutex);
    const std::vector<Alert> before = std::exchange(m_alerts, open);
    const auto mark = [this](const Alert &alert, bool isOn) {
        static const std::map<Alert::Kind, bool SessionRow::*> marks = {
            {Alert::SustainedCpu, &SessionRow::usesCpuForLong},
            {Alert::GrowingDisk, &SessionRow::hasGrowingDisk},
            {Alert::ContainmentEnded, &SessionRow::lostContainment}};
        Slot *slot = marks.contains(alert.kind) ? m_slots.find(alert.subject) : nullptr;
        if (slot && std::exchange(slot->row.*marks.at(alert.kind), isOn) != isOn)
            m_slots.touch(*slot);
    };
    std::map<Alert::Identity, Alert> ended;
    for (const Alert &alert : before)
        ended.emplace(alert.identity(), alert);

    std::vector<Alert> turned;
    for (const Alert &alert : open) {
        mark(alert, !alert.isQuiet());
        if (ended.erase(alert.identity()) == 0)
            turned.push_back(alert);
    }
    for (const auto &[identity, alert] : ended) {
        mark(alert, false);
        turned.emplace_back(alert).resolvedAt = now();
    }
    publish();

    if (open != before)
        m_listener.alertsChanged(open);
    std::erase_if(turned, [this](const Alert &alert) { return m_preferences.mutedAlerts.contains(alert.kind); });
    if (!turned.empty())
        m_listener.alertsTurned(turned);
    if (const std::vector<Alert> news = m_news.among(open, m_preferences.mutedAlerts, now()); !news.empty())
        m_listener.alerted(news);
}

} // namespace sandpiper
