#include "views/shell/sidebar_items.h"

#include "core/base/units.h"

#include <algorithm>

namespace sandpiper {
namespace {

SidebarItem hostItem(const HostStatus &host, size_t sessions)
{
    SidebarItem item{{Place::Host, {host.entry.config.name}},
                     shown(host.entry.title),
                     QString::number(sessions),
                     {},
                     Tone::Good,
                     shown(host.entry.config.url)};
    item.hostColour = host.entry.config.colour;
    item.host = host.entry.config;
    if (host.health == HostHealth::Connecting) {
        item.note = Sidebar::tr("connecting");

    } else if (host.problem) {
        item.note =
            Sidebar::tr("offline") + (host.lastSeen ? ' ' + shown(formatAge(now() - *host.lastSeen)) : QString());
        item.isUrgent = true;
        item.toolTip = shown(*host.problem);
    } else if (!host.entry.caution.empty()) {
        item.note = Sidebar::tr("unencrypted · %1").arg(sessions);
        item.toolTip = shown(host.entry.caution);
    } else if (!host.writable) {
        item.note = Sidebar::tr("read-only · %1").arg(sessions);
    }
    return item;
}

} // namespace

std::vector<SidebarItem> sidebarItemsFor(const LiveFleet &live, const std::vector<SessionPage *> &open,
                                         bool countsAllContainers)
{
    const Census::Count all = live.census().of({});
    const QString waiting = live.approvals().empty() ? QString() : QString::number(live.approvals().size());
    const auto alerts = std::ranges::count(live.alerts(), false, &Alert::isQuiet);
    std::vector<SidebarItem> items = {
        {{Place::Sessions},
         Sidebar::tr("Sessions"),
         all.waiting > 0 ? Sidebar::tr("%1 waiting").arg(all.waiting) : QString::number(all.shown(countsAllContainers)),
         {},
         Tone::Muted,
         {},
         all.waiting > 0},
        {{Place::Approvals}, Sidebar::tr("Approvals"), waiting, {}, Tone::Muted, {}, true},
        {{Place::Alerts},
         Sidebar::tr("Alerts"),
         alerts > 0 ? QString::number(alerts) : QString(),
         {},
         Tone::Muted,
         {},
         true},
        {{Place::Summary}, Sidebar::tr("Summary")},
        {{Place::Activity}, Sidebar::tr("Activity")},
        {{Place::Usage}, Sidebar::tr("Usage")},
        {{Place::Policy}, Sidebar::tr("Policy")},
        {{Place::Heading, {"hosts"}}, Sidebar::tr("Hosts")}};
    for (const HostStatus &host : live.hosts())
        items.push_back(hostItem(host, live.census().of(host.entry.config.name).shown(countsAllContainers)));
    items.push_back({{Place::AddHost}, Sidebar::tr("+ Add host")});
    if (!open.empty())
        items.push_back({{Place::Heading, {"open"}}, Sidebar::tr("Open")});
    for (const SessionPage *page : open) {
        const StateLook look =
            live.row(page->key()) ? lookOf(page->row()) : StateLook{"○", Sidebar::tr("Removed"), Tone::Muted};
        // Every SSH host has a session of the same name.
        const bool hasNamesake = std::ranges::any_of(open, [page](const SessionPage *other) {
            return other != page && other->row().info.name == page->row().info.name;
        });
        items.push_back({{Place::Session, page->key()},
                         shown(page->row().info.name),
                         hasNamesake ? shown(page->key().host) : QString(),
                         look.mark,
                         look.tone,
                         shown(page->row().info.address()) + ": " + look.words});
        SidebarItem &item = items.back();
        item.hostColour = live.hostColour(page->key().host);
        const std::optional<AgentState> state = live.row(page->key()) ? page->row().agentState() : std::nullopt;
        if (state && !hasNamesake) {
            const std::array words = {Sidebar::tr("working"), Sidebar::tr("waiting"), Sidebar::tr("done"),
                                      Sidebar::tr("failed")};
            item.note = words.at(static_cast<size_t>(*state));
            item.isUrgent = state == AgentState::Waiting;
        }
        if (const auto &work = page->row().work; work && !work->project.empty())
            item.toolTip += '\n' + shown(work->project + (work->branch.empty() ? "" : " · " + work->branch));
    }
    return items;
}

} // namespace sandpiper
