#include "views/sessions/capacity_cards.h"

#include "core/base/units.h"
#include "views/common/words.h"

#include <map>

namespace sandpiper {

CapacityCards::CapacityCards()
{
    setLayout(makeRow({}, {pageMargin, 0, pageMargin, 12}, 12));
    m_running = addCard("runningCard", tr("Running"), "state:running,paused");
    m_open = addCard("openCard", tr("Open"), "state:running,paused,hibernated");
    m_tenants = addCard("tenantsCard", tr("Busiest tenant"), {});
    m_memory = addCard("memoryCard", tr("Memory in use"), "state:running,paused");
}

CapacityCards::Card CapacityCards::addCard(const QString &name, const QString &title, const QString &filter)
{
    const Card card{makeButton(name, {}, "card"), makeLabel(unknownMark, "figure"), new ElidedLabel("muted")};
    card.frame->setAccessibleName(title);
    card.frame->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    card.frame->setLayout(makeColumn({makeLabel(title, "muted"), card.figure, card.note}, {14, 10, 14, 10}));
    layout()->addWidget(card.frame);
    m_filters[name] = filter;
    connect(card.frame, &QPushButton::clicked, this, [this, name] { Q_EMIT filterRequested(m_filters[name]); });
    return card;
}

void CapacityCards::Card::show(const QString &value, const QString &explanation, Tone tone) const
{
    figure->setText(value);
    setTone(figure, tone);
    note->setLine(explanation);
    frame->setAccessibleDescription(value + ", " + explanation);
}

void CapacityCards::showUseOf(const Capacity &capacity, const std::vector<const SessionRow *> &rows)
{
    Occupancy occupancy;
    for (const SessionRow *row : rows)
        occupancy.add(row->info);
    showAgainst(capacity, occupancy);
    showMemory(rows);
}

void CapacityCards::showMemory(const std::vector<const SessionRow *> &rows)
{
    std::uint64_t used = 0;
    std::uint64_t allowed = 0;
    int unmeasured = 0;
    int unlimited = 0;
    for (const SessionRow *row : rows) {
        if (!row->info.isAbleTo(Ability::Usage) || row->info.isSandboxDown)
            continue;
        const std::optional<std::uint64_t> bytes = row->usage ? row->usage->memoryBytes : std::nullopt;
        used += bytes.value_or(0);
        unmeasured += bytes ? 0 : 1;
        allowed += row->memoryLimit().value_or(0);
        unlimited += row->memoryLimit() ? 0 : 1;
    }

    QString note;
    if (unmeasured > 0)
        note = tr("%1 not measured").arg(unmeasured);
    else if (unlimited > 0)
        note = tr("%n session(s) with no limit", nullptr, unlimited);
    else if (allowed > 0)
        note = tr("of %1 allowed").arg(sizeText(allowed));
    m_memory.show(used > 0 ? sizeText(used) : unknownMark, note);
}

void CapacityCards::showUnknown()
{
    for (const Card &card : {m_running, m_open, m_tenants, m_memory})
        card.show(unknownMark, tr("not known"));
}

void CapacityCards::showAgainst(const Capacity &capacity, const Occupancy &occupancy)
{
    const auto showShare = [](const Card &card, std::int64_t used, std::optional<std::int64_t> limit,
                              const QString &note) {
        const bool isFull = limit && used >= *limit;
        QStringList notes = {note, isFull ? tr("full") : QString(), limit ? QString() : tr("no limit")};
        notes.removeAll({});
        card.show(limit ? tr("%1 of %2").arg(used).arg(*limit) : QString::number(used), notes.join(", "),
                  isFull ? Tone::Warning : Tone::Plain);
    };
    showShare(m_running, occupancy.running, capacity.running, {});
    showShare(m_open, occupancy.open, capacity.open, tr("%1 hibernated").arg(occupancy.open - occupancy.running));

    std::multimap<std::int64_t, QString, std::greater<>> tenants;
    for (const auto &[tenant, open] : occupancy.openByTenant)
        tenants.emplace(open, shown(tenant));
    QStringList each;
    for (const auto &[open, tenant] : tenants)
        each << QString("%1: %2").arg(tenant, QString::number(open));
    m_tenants.frame->setToolTip(plainToolTip(each.join('\n')));
    m_filters[m_tenants.frame->objectName()] =
        tenants.empty() ? QString() : QString("tenant:\"%1\"").arg(tenants.begin()->second);
    if (tenants.empty())
        showShare(m_tenants, 0, capacity.perTenant, tr("none named"));
    else
        showShare(m_tenants, tenants.begin()->first, capacity.perTenant, tenants.begin()->second);
}

} // namespace sandpiper
