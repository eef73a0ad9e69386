#include "views/sessions/summary_cards.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "views/common/words.h"

#include <QMenu>

#include <map>
#include <set>

namespace sandpiper {
namespace {

struct Totals
{
    size_t running = 0;
    size_t resting = 0;
    size_t stale = 0;
    size_t unlimited = 0;
    size_t unmeasured = 0;
    size_t concerning = 0;
    std::uint64_t memoryUsed = 0;
    std::uint64_t memoryAllowed = 0;
    std::set<std::string> hosts;
    std::set<std::string> concerns;
    std::map<SessionState, size_t> restingStates;
    Occupancy occupancy;

    void add(const SessionRow &row)
    {
        if (row.staleSince) {
            ++stale;
            return;
        }
        occupancy.add(row.info);
        if (row.info.state == SessionState::Running) {
            ++running;
            hosts.insert(hosts.empty() ? hosts.end() : std::prev(hosts.end()), row.info.host);
        } else if (row.info.isAbleTo(Ability::Start) || row.info.state == SessionState::Stopped) {
            ++resting;
            ++restingStates[row.info.state];
        }
        if (row.info.isAbleTo(Ability::Usage)) {
            const std::optional<std::uint64_t> used = row.usage ? row.usage->memoryBytes : std::nullopt;
            memoryUsed += used.value_or(0);
            unmeasured += used ? 0 : 1;
            memoryAllowed += row.memoryLimit().value_or(0);
            unlimited += row.memoryLimit() ? 0 : 1;
        }
        if (const std::string concern = row.concern(); !concern.empty()) {
            ++concerning;
            concerns.insert(concern);
        }
    }
};

QString memoryNote(const Totals &totals)
{
    if (totals.unmeasured > 0)
        return SummaryCards::tr("%1 not measured").arg(totals.unmeasured);
    if (totals.unlimited > 0)
        return SummaryCards::tr("%n session(s) with no limit", nullptr, totals.unlimited);
    if (totals.memoryAllowed > 0)
        return SummaryCards::tr("of %1 allowed").arg(shown(formatSize(totals.memoryAllowed)));
    return {};
}

} // namespace

SummaryCards::SummaryCards()
{
    setLayout(makeRow({}, {pageMargin, 0, pageMargin, 12}, 12));
    m_running = addCard("runningCard", tr("Running"), "state:running");
    m_resting = addCard("restingCard", tr("Not running"), "state:stopped,archived,paused,hibernated,created,closed");
    m_open = addCard("openCard", tr("Open"), "state:running,hibernated");
    m_tenants = addCard("tenantsCard", tr("Busiest tenant"), {});
    m_memory = addCard("memoryCard", tr("Memory in use"), "state:running,paused");
    m_attention = addCard("attentionCard", tr("Needs attention"), "state:attention");
}

SummaryCards::Card SummaryCards::addCard(const QString &name, const QString &title, const QString &filter)
{
    const Card card{makeButton(name, {}, "card"), makeLabel(unknownMark, "figure"), new ElidedLabel("muted")};
    card.frame->setAccessibleName(title);
    card.frame->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    card.frame->setLayout(makeColumn({makeLabel(title, "muted"), card.figure, card.note}, {14, 10, 14, 10}));
    layout()->addWidget(card.frame);
    m_filters[name] = filter;
    connect(card.frame, &QPushButton::clicked, this, [this, name] {
        if (name == m_attention.frame->objectName() && !m_rowlessAlerts.empty())
            listAlerts();
        else
            Q_EMIT filterRequested(m_filters[name]);
    });
    return card;
}

/// No filter could show the alerts that have no row.
void SummaryCards::listAlerts()
{
    QMenu *menu = makeMenu(this);
    for (const Alert &alert : m_rowlessAlerts) {
        const QString text = menu->fontMetrics().elidedText(shown(alert.text), Qt::ElideRight, 600);
        menu->addAction(withoutMnemonic(text), this, [this, alert] { Q_EMIT alertChosen(alert); });
    }
    if (m_sessionsConcerned > 0)
        menu->addAction(tr("Show %n session(s) in the table", nullptr, static_cast<int>(m_sessionsConcerned)), this,
                        [this] { Q_EMIT filterRequested(m_filters[m_attention.frame->objectName()]); });
    popUpBelow(menu, m_attention.frame);
}

void SummaryCards::Card::show(const QString &value, const QString &explanation, Tone tone) const
{
    figure->setText(value);
    setTone(figure, tone);
    note->setLine(explanation);
    frame->setAccessibleDescription(value + ", " + explanation);
}

void SummaryCards::showTotalsOf(const std::vector<const SessionRow *> &rows, const std::optional<Capacity> &capacity,
                                const std::vector<Alert> &rowlessAlerts)
{
    Totals totals;
    for (const SessionRow *row : rows)
        totals.add(*row);

    QStringList where;
    if (totals.running > 0)
        where << tr("on %n host(s)", nullptr, totals.hosts.size());
    if (totals.stale > 0)
        where << tr("%1 offline").arg(totals.stale);
    m_running.show(QString::number(totals.running), where.join(", "));

    QStringList states;
    for (const auto &[state, count] : totals.restingStates)
        states << QString::number(count) + ' '
                      + (state == SessionState::Created ? tr("not started") : shown(nameOf(state)));
    m_resting.show(QString::number(totals.resting), states.join(", "));

    m_memory.show(totals.memoryUsed > 0 ? shown(formatSize(totals.memoryUsed)) : unknownMark, memoryNote(totals));
    m_sessionsConcerned = totals.concerning;
    m_rowlessAlerts = rowlessAlerts;
    QStringList causes;
    for (const Alert &alert : rowlessAlerts) {
        ++totals.concerning;
        totals.concerns.insert(titleOf(alert.kind).toLower().toStdString());
        causes << shown(alert.text);
    }
    m_attention.frame->setToolTip(plainToolTip(causes.join('\n')));
    m_attention.show(QString::number(totals.concerning),
                     shown(joined({totals.concerns.begin(), totals.concerns.end()}, ", ")),
                     totals.concerning > 0 ? Tone::Warning : Tone::Plain);

    m_resting.frame->setVisible(!capacity);
    m_open.frame->setVisible(capacity.has_value());
    m_tenants.frame->setVisible(capacity.has_value());
    if (capacity)
        showAgainst(*capacity, totals.occupancy);
}

void SummaryCards::showUnknown()
{
    for (const Card &card : {m_running, m_resting, m_open, m_tenants, m_memory})
        card.show(unknownMark, tr("not known"));
}

void SummaryCards::showAgainst(const Capacity &capacity, const Occupancy &occupancy)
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
