#include "views/operations/summary_source.h"

#include "views/common/words.h"

#include <QApplication>
#include <QDateTime>

namespace sandpiper {
namespace {

QString sinceText(Timestamp since)
{
    const QDateTime local = QDateTime::fromMSecsSinceEpoch(epochMilliseconds(since));
    const qint64 daysAgo = local.date().daysTo(QDate::currentDate());
    if (daysAgo == 1)
        return SummarySource::tr("Since %1 yesterday").arg(local.toString("HH:mm"));
    return SummarySource::tr("Since %1").arg(local.toString(daysAgo == 0 ? "HH:mm" : "d MMM HH:mm"));
}

SummaryFigure tenantsFigure(const std::vector<PeriodSummary::Tenant> &tenants)
{
    if (tenants.empty())
        return {SummarySource::tr("No tenants"), SummarySource::tr("No session had one")};
    const PeriodSummary::Tenant &first = tenants.front();
    QStringList used;
    if (first.cpuShare)
        used << SummarySource::tr("%1% of CPU").arg(qRound(100 * *first.cpuShare));
    if (first.diskBytes)
        used << SummarySource::tr("%1 of disk").arg(sizeText(first.diskBytes));
    if (used.isEmpty())
        return {SummarySource::tr("%n tenant(s)", nullptr, static_cast<int>(tenants.size())),
                SummarySource::tr("Usage was not recorded")};
    return {SummarySource::tr("%1 used most").arg(shown(first.name)), used.join(", ")};
}

SummaryFigure policyFigure(const std::vector<ActivityEvent> &events)
{
    if (events.empty())
        return {SummarySource::tr("Policy unchanged"), SummarySource::tr("No restart seen")};
    const auto isRestart = [](const ActivityEvent &event) { return event.summary == restartedSummary; };
    const auto restart = std::ranges::find_if(events, isRestart);
    const ActivityEvent &told = restart == events.end() ? events.front() : *restart;
    return {std::ranges::all_of(events, isRestart) ? SummarySource::tr("Service restarted")
                                                   : SummarySource::tr("Policy changed"),
            (isRestart(told) ? SummarySource::tr("%1 restarted at %2") : SummarySource::tr("On %1 at %2"))
                .arg(shown(told.host), shortTime(told.at)),
            Tone::Warning};
}

} // namespace

SummarySource::SummarySource(LiveFleet &live, LayoutMemory &memory)
    : m_live(live)
    , m_memory(memory)
    , m_lastLooked(std::min(memory.settings().lastLooked.value_or(now() - 12h), now()))
    , m_reading(live.workers())
{
    for (const auto signal : {&LiveFleet::journalUpdated, &LiveFleet::hostsUpdated, &LiveFleet::alertsUpdated})
        connect(&live, signal, this, [this] { m_isOutdated = true; });
    // This is saved as time goes by, since the window may end without a chance to.
    m_clock.callOnTimeout(this, [this] {
        if (QApplication::activeWindow())
            m_memory.edit().lastLooked = now();
    });
    m_clock.start(5min);
}

SummarySource::~SummarySource()
{
    m_memory.edit().lastLooked = now();
}

SummaryFigure SummarySource::figureOf(SummaryPart part) const
{
    if (!m_summary || !*m_summary)
        return part != SummaryPart::Gaps
                   ? SummaryFigure()
                   : SummaryFigure{sinceText(m_lastLooked),
                                   m_summary ? tr("The record could not be read") : tr("Reading the record…")};

    const PeriodSummary &summary = **m_summary;
    switch (part) {
    case SummaryPart::Gaps:
        return {sinceText(summary.since),
                summary.gaps.empty()
                    ? tr("Recorded with no gaps")
                    : "▲ " + tr("%n gap(s) in the record", nullptr, static_cast<int>(summary.gaps.size()))};
    case SummaryPart::Sessions:
        return {tr("%n session(s)", nullptr, static_cast<int>(summary.sessions.size())),
                tr("%n command(s)", nullptr, static_cast<int>(summary.commands()))};
    case SummaryPart::Failures:
        if (summary.failures.empty())
            return {tr("None failed"), tr("No crash or memory kill")};
        return {tr("%1 failed").arg(summary.failures.size()), shown(summary.causes()), Tone::Bad};
    case SummaryPart::Tenants:
        return tenantsFigure(summary.tenants);
    default:
        return policyFigure(summary.policy);
    }
}

void SummarySource::setPeriod(std::optional<Milliseconds> period)
{
    m_period = period;
    read();
}

void SummarySource::markAsRead()
{
    m_memory.edit().lastLooked = m_lastLooked = now();
    setPeriod(std::nullopt);
}

void SummarySource::freshen()
{
    // Usage is recorded without a signal.
    const Deadline moment = Deadline::clock::now();
    if ((m_isOutdated || moment - m_readAt > 30s) && moment >= m_earliestRead && !m_reading.isRunning()
        && !m_live.hosts().empty())
        read();
}

void SummarySource::read()
{
    std::vector<std::string> hosts;
    for (const HostStatus &host : m_live.hosts())
        hosts.push_back(host.entry.config.name);
    m_isOutdated = false;
    m_readAt = Deadline::clock::now();
    const auto work = [&journal = m_live.fleet().journal(), hosts, since = m_period ? now() - *m_period : m_lastLooked](
                          const Call &) { return PeriodSummary::read(journal, hosts, since); };
    m_reading.start({}, work, [this](Result<PeriodSummary> summary) {
        // Reading holds the journal, which on a busy fleet must mostly be left to others.
        m_earliestRead = Deadline::clock::now() + 20 * (Deadline::clock::now() - m_readAt);
        m_summary = std::move(summary);
        Q_EMIT changed();
    });
}

} // namespace sandpiper
