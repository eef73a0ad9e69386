#include "views/operations/summary_page.h"

#include "views/common/words.h"

#include <QComboBox>
#include <QHeaderView>
#include <QTableView>

namespace sandpiper {

SummaryPage::SummaryPage(SummarySource &source)
    : m_source(source)
    , m_strip(new SummaryStrip(source))
    , m_table(makeTable("summaryRows", tr("What the chosen figure counts")))
    , m_pane(new StatePane("summaryPane", m_table))
{
    QComboBox *period = makeChoice("summaryPeriod", tr("How far back to look"));
    period->addItem(tr("Since you last looked"));
    for (const auto &[title, hours] :
         {std::pair(tr("Last 12 hours"), 12), {tr("Last day"), 24}, {tr("Last week"), 7 * 24}})
        period->addItem(title, hours);
    QPushButton *read = makeButton("markAsRead", tr("Mark as read"));
    read->setToolTip(tr("Start the next summary from now"));
    m_table->setSelectionMode(QTableView::SingleSelection);
    m_table->horizontalHeader()->setStretchLastSection(true);
    setLayout(
        makeColumn({makeToolbar({makeLabel(tr("Summary"), "title"), Stretch(), period, read}), m_strip, Grow{m_pane}}));
    setFocusProxy(m_pane);

    connect(period, &QComboBox::currentIndexChanged, this, [this, period] {
        const QVariant hours = period->currentData();
        m_source.setPeriod(hours.isValid() ? std::optional<Milliseconds>(std::chrono::hours(hours.toInt()))
                                           : std::nullopt);
    });
    connect(read, &QPushButton::clicked, this, [this, period] {
        period->setCurrentIndex(0);
        m_source.markAsRead();
    });
    connect(m_strip, &SummaryStrip::chosen, this, &SummaryPage::showPart);
    connect(&source, &SummarySource::changed, this, &SummaryPage::refresh);
    connect(m_table, &QTableView::activated, this,
            [this](const QModelIndex &index) { open(Line(m_model->rows().at(index.row()))); });

    const bool hasFailures = source.summary() && *source.summary() && !(*source.summary())->failures.empty();
    showPart(hasFailures ? SummaryPart::Failures : SummaryPart::Sessions);
}

void SummaryPage::showPart(SummaryPart part)
{
    m_part = part;
    m_strip->markChosen(part);

    std::vector<ListModel<Line>::Column> columns;
    const QStringList headings = linesOf({}).headings;
    for (const QString &heading : headings)
        columns.push_back({heading, [place = columns.size()](const Line &line) { return line.cells.at(place); }});
    const auto identity = [](const Line &line) {
        return line.subject.host + '/' + line.subject.id + line.cells.front().text.toStdString();
    };
    const ListModel<Line> *former = std::exchange(m_model, new ListModel<Line>(columns, identity, this));
    const QItemSelectionModel *formerSelection = m_table->selectionModel();
    m_table->setModel(m_model);
    delete formerSelection;
    delete former;
    for (int column = 0; column + 1 < m_model->columnCount(); ++column)
        m_table->setColumnWidth(column,
                                column == 0 && part != SummaryPart::Gaps && part != SummaryPart::Policy ? 260 : 130);
    refresh();
}

SummaryPage::Lines SummaryPage::linesOf(const PeriodSummary &summary) const
{
    const auto muted = [](const QString &text) { return Cell{text, {}, Tone::Muted}; };
    const auto nameOf = [](const PeriodSummary::Session &one) { return Cell{shown(one.key.host + '/' + one.name)}; };
    Lines lines;
    switch (m_part) {
    case SummaryPart::Sessions:
        lines = {{tr("Session"), tr("Tenant"), tr("Commands"), tr("Of those, failed"), tr("CPU time"), tr("Disk")},
                 {},
                 tr("No session did anything")};
        for (const PeriodSummary::Session &one : summary.sessions)
            lines.rows.push_back({{nameOf(one),
                                   muted(shown(one.tenant)),
                                   {QString::number(one.commands)},
                                   {QString::number(one.failedCommands)},
                                   {cpuTimeText(one.cpuSeconds)},
                                   {sizeText(one.diskBytes)}},
                                  one.key});
        break;
    case SummaryPart::Failures:
        lines = {{tr("Session"), tr("Tenant"), tr("When"), tr("Cause")}, {}, tr("No session failed")};
        for (const PeriodSummary::Session &one : summary.failures)
            lines.rows.push_back({{nameOf(one),
                                   muted(shown(one.tenant)),
                                   muted(shortTime(one.failedAt)),
                                   {"✕ " + capitalised(shown(one.failure)), {}, Tone::Bad}},
                                  one.key});
        break;
    case SummaryPart::Tenants:
        lines = {{tr("Tenant"), tr("Sessions"), tr("CPU time"), tr("Share of CPU"), tr("Disk")},
                 {},
                 tr("No session had a tenant")};
        for (const PeriodSummary::Tenant &one : summary.tenants)
            lines.rows.push_back({{{shown(one.name)},
                                   {QString::number(one.sessions)},
                                   {cpuTimeText(one.cpuSeconds)},
                                   {one.cpuShare ? QString("%1%").arg(qRound(100 * *one.cpuShare)) : unknownMark},
                                   {sizeText(one.diskBytes)}},
                                  {},
                                  one.name});
        break;
    default:
        lines = {{tr("When"), tr("Host"), tr("What")},
                 {},
                 m_part == SummaryPart::Gaps ? tr("The record has no gaps") : tr("No policy changed")};
        for (const ActivityEvent &event : m_part == SummaryPart::Gaps ? summary.gaps : summary.policy)
            lines.rows.push_back({{muted(shortTime(event.at)),
                                   {shown(event.host)},
                                   {shown((event.operatorName.empty() ? "" : event.operatorName + ": ") + event.summary
                                          + (event.problem.empty() ? "" : ". " + event.problem))}},
                                  {event.host}});
    }
    return lines;
}

void SummaryPage::refresh()
{
    const std::optional<Result<PeriodSummary>> &summary = m_source.summary();
    if (!summary) {
        m_pane->showLoading(tr("Reading the record…"));
    } else if (!*summary) {
        m_pane->showError(summary->error());
    } else if (Lines lines = linesOf(**summary); lines.rows.empty()) {
        m_pane->showMessage(lines.whenEmpty);
    } else {
        m_model->update(std::move(lines.rows));
        m_pane->showContents();
    }
}

void SummaryPage::open(const Line &line)
{
    if (m_part == SummaryPart::Tenants)
        Q_EMIT tenantChosen(line.tenant);
    else if (m_part == SummaryPart::Policy)
        Q_EMIT policyRequested(line.subject.host);
    else
        Q_EMIT subjectChosen(line.subject);
}

} // namespace sandpiper
