#include "views/operations/usage_page.h"

#include "core/workspace/transfer.h"
#include "views/common/words.h"

#include <QComboBox>
#include <QHeaderView>
#include <QTableView>

namespace sandpiper {
namespace {

/// The heaviest have a colour each, and the rest share the last.
constexpr std::array<QRgb, 7> seriesColours = {0x3b7ddd, 0xe08a1e, 0x2fa36b, 0xb55bc9, 0xd9534f, 0x29a3b5, 0x8b93a1};

QColor colourOfSeries(size_t place)
{
    return seriesColours.at(std::min(place, seriesColours.size() - 1));
}

QIcon swatchOf(const QColor &colour)
{
    QPixmap square(10, 10);
    square.fill(colour);
    QIcon icon(square);
    icon.addPixmap(square, QIcon::Selected);
    return icon;
}

} // namespace

UsagePage::UsagePage(LiveFleet &live)
    : m_live(live)
    , m_period(makeChoice("usagePeriod", tr("How far back to look")))
    , m_grouping(makeChoice("usageGrouping", tr("What to add up")))
    , m_showAll(makeButton("allUsage", {}))
    , m_export(makeButton("exportUsage", tr("Export CSV…")))
    , m_notice(new Banner("usageNotice"))
    , m_saved(new Banner("usageReport"))
    , m_charts{new StackedChart(tr("Mean CPU"), StackedChart::Unit::Percent),
               new StackedChart(tr("Mean memory"), StackedChart::Unit::Bytes),
               new StackedChart(tr("Disk"), StackedChart::Unit::Bytes)}
    , m_model(new ListModel<const UsageSeries *>(
          columns(), [](const UsageSeries *one) { return one->host + '/' + one->sessionId + '/' + one->name; }, this))
    , m_table(makeTable("usageTotals", tr("Totals of the period")))
    , m_reading(live.workers())
    , m_exporting(live.workers())
{
    m_period->addItems({tr("Last hour"), tr("Last day"), tr("Last month")});
    m_period->setCurrentIndex(static_cast<int>(UsagePeriod::Day));
    m_grouping->addItems({tr("By session"), tr("By tenant"), tr("By host")});
    const bool hasTenants =
        std::ranges::any_of(live.rows(), [](const auto &one) { return !one.second.info.tenant.empty(); });
    m_grouping->setCurrentIndex(static_cast<int>(hasTenants ? UsageGrouping::Tenant : UsageGrouping::Session));
    m_charts[0]->setObjectName("cpuChart");
    m_table->setModel(m_model);
    m_table->setSelectionMode(QTableView::SingleSelection);
    m_table->horizontalHeader()->setDefaultSectionSize(124);
    m_table->horizontalHeader()->setSectionResizeMode(0, QHeaderView::Stretch);
    m_showAll->hide();
    m_export->setEnabled(false);

    auto *contents = new QWidget;
    contents->setLayout(makeColumn(
        {makeRow({m_charts[0], m_charts[1], m_charts[2]}, {pageMargin, 4, pageMargin, 8}, 12), Grow{m_table}}));
    qobject_cast<QBoxLayout *>(contents->layout())->setStretch(0, 1);
    contents->setFocusProxy(m_table);
    m_pane = new StatePane("usagePane", contents);
    setLayout(makeColumn(
        {makeToolbar({makeLabel(tr("Usage"), "title"), m_showAll, Stretch(), m_grouping, m_period, m_export}), m_notice,
         m_saved, Grow{m_pane}}));
    setFocusProxy(m_pane);
    m_pane->showLoading(tr("Reading the record…"));

    for (const QComboBox *choice : {m_period, m_grouping})
        connect(choice, &QComboBox::currentIndexChanged, this, &UsagePage::read);
    connect(m_grouping, &QComboBox::activated, this, [this] {
        if (m_onlyTenant && grouping() != UsageGrouping::Session)
            narrowTo(std::nullopt, {});
    });
    connect(m_showAll, &QPushButton::clicked, this, [this] { narrowTo(std::nullopt, {}); });
    connect(m_export, &QPushButton::clicked, this, &UsagePage::askWhereToExport);
    connect(m_table, &QTableView::activated, this,
            [this](const QModelIndex &index) { open(UsageSeries(*m_model->rows().at(index.row()))); });
    connect(m_table->selectionModel(), &QItemSelectionModel::selectionChanged, this, &UsagePage::showCharts);
    addShortcut(m_table, QKeySequence::Cancel, [this] { m_table->clearSelection(); });
    m_clock.callOnTimeout(this, [this] {
        if (isVisible() && !window()->isMinimized() && !m_reading.isRunning())
            read();
    });
    m_clock.start(10s);
}

std::vector<ListModel<const UsageSeries *>::Column> UsagePage::columns()
{
    const auto name = [this](const UsageSeries *one) {
        return Cell{.text = titleOf(*one), .icon = swatchOf(colourOfSeries(one - m_report->series.data()))};
    };
    const auto share = [this](const UsageSeries *one) {
        return Cell{one->cpuSeconds && m_allCpuSeconds > 0
                        ? QString("%1%").arg(qRound(100 * *one->cpuSeconds / m_allCpuSeconds))
                        : unknownMark};
    };
    return {
        {tr("Name"), name},
        {tr("Sessions"), [](const UsageSeries *one) { return Cell{QString::number(one->sessions)}; }, Qt::AlignRight},
        {tr("CPU time"), [](const UsageSeries *one) { return Cell{cpuTimeText(one->cpuSeconds)}; }, Qt::AlignRight},
        {tr("Share of CPU"), share, Qt::AlignRight},
        {tr("Largest session"),
         [](const UsageSeries *one) {
             return Cell{sizeText(one->peakMemoryBytes), tr("The most memory that any one session held")};
         },
         Qt::AlignRight},
        {tr("Disk now"), [](const UsageSeries *one) { return Cell{sizeText(one->diskBytes)}; }, Qt::AlignRight}};
}

void UsagePage::showTenant(const std::string &tenant)
{
    narrowTo(tenant, {});
}

void UsagePage::showEvent(QShowEvent *)
{
    read();
}

UsageGrouping UsagePage::grouping() const
{
    return static_cast<UsageGrouping>(m_grouping->currentIndex());
}

QString UsagePage::titleOf(const UsageSeries &series) const
{
    if (!series.sessionId.empty())
        return shown(series.host + '/' + series.name)
               + (series.tenant.empty() ? QString() : " · " + shown(series.tenant));
    if (!series.host.empty())
        return m_live.hostTitle(series.host);
    return series.name.empty() ? tr("No tenant") : shown(series.name);
}

void UsagePage::read()
{
    m_notice->showMessage(
        m_live.recorder() ? QString()
                          : tr("The recorder is not running, so usage is not being recorded. Settings has its switch."),
        Tone::Warning);
    const auto work = [&journal = m_live.fleet().journal(), period = static_cast<UsagePeriod>(m_period->currentIndex()),
                       by = grouping(), host = m_onlyHost, tenant = m_onlyTenant](const Call &) {
        Result<UsageReport> report = UsageReport::read(journal, period, by, host);
        if (report && tenant)
            std::erase_if(report->series, [&tenant](const UsageSeries &one) { return one.tenant != tenant; });
        return report;
    };
    m_reading.start({}, work, [this](Result<UsageReport> report) { showReport(std::move(report)); });
}

void UsagePage::showReport(Result<UsageReport> report)
{
    setUsable(m_export, report && !report->series.empty());
    if (!report) {
        m_pane->showError(report.error(), {tr("Try again"), [this] { read(); }});
        return;
    }
    // The model still reads the former rows while it takes the new ones.
    const std::shared_ptr<const UsageReport> former =
        std::exchange(m_report, std::make_shared<UsageReport>(std::move(*report)));
    std::vector<const UsageSeries *> rows;
    m_allCpuSeconds = 0;
    for (const UsageSeries &series : m_report->series) {
        rows.push_back(&series);
        m_allCpuSeconds += series.cpuSeconds.value_or(0);
    }
    m_model->update(std::move(rows));
    showCharts();
    if (m_report->series.empty())
        m_pane->showMessage(tr("No usage in this period"),
                            tr("The recorder measures every running session, also while this window is closed."));
    else
        m_pane->showContents();
}

/// A selected row is charted alone.
void UsagePage::showCharts()
{
    const UsageSeries *const *chosen = m_model->selectedIn(*m_table->selectionModel());
    constexpr std::array measures = {&UsageSample::cpuPercent, &UsageSample::memoryBytes, &UsageSample::diskBytes};
    for (size_t chart = 0; chart < m_charts.size(); ++chart) {
        std::vector<StackedChart::Layer> layers;
        for (size_t place = 0; place < m_report->series.size(); ++place) {
            const UsageSeries &series = m_report->series[place];
            if (chosen && *chosen != &series)
                continue;
            if (layers.size() < seriesColours.size())
                layers.push_back(
                    {titleOf(series), colourOfSeries(place), std::vector<std::optional<double>>(m_report->steps)});
            else if (place == seriesColours.size())
                layers.back().name = tr("Others");
            for (size_t step = 0; step < m_report->steps; ++step) {
                std::optional<double> &sum = layers.back().values[step];
                if (const std::optional<double> value = series.samples[step].*measures.at(chart))
                    sum = sum.value_or(0) + *value;
            }
        }
        m_charts.at(chart)->showLayers(std::move(layers), m_report->from, m_report->step);
    }
}

void UsagePage::open(const UsageSeries &series)
{
    if (!series.sessionId.empty())
        Q_EMIT sessionChosen({series.host, series.sessionId});
    else
        narrowTo(series.host.empty() ? std::optional(series.name) : std::nullopt, series.host);
}

void UsagePage::narrowTo(std::optional<std::string> tenant, std::string host)
{
    m_onlyTenant = std::move(tenant);
    m_onlyHost = std::move(host);
    const bool isNarrowed = m_onlyTenant || !m_onlyHost.empty();
    const QString name = titleOf({.host = m_onlyHost, .name = m_onlyTenant.value_or("")});
    m_showAll->setText(
        withoutMnemonic(tr("Only %1: show all").arg(fontMetrics().elidedText(name, Qt::ElideRight, 160))));
    setOffered(m_showAll, isNarrowed);
    if (isNarrowed)
        m_grouping->setCurrentIndex(static_cast<int>(UsageGrouping::Session));
    read();
}

void UsagePage::askWhereToExport()
{
    askWhereToSave(this, tr("Export the usage"), "usage.csv", [this](const std::string &file) {
        const auto write = [report = m_report, file](const Call &) {
            return saveText(file, Overwrite::Yes, report->asCsv());
        };
        m_exporting.start({}, write, [this, file](const Result<void> &saved) { m_saved->showSaved(file, saved); });
    });
}

} // namespace sandpiper
