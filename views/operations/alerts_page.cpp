#include "views/operations/alerts_page.h"

#include "core/store/alert_log.h"
#include "views/common/words.h"
#include "views/operations/thresholds_dialog.h"

#include <QHeaderView>
#include <QTableView>

namespace sandpiper {
namespace {

constexpr size_t maxAlertsListed = 2000;

std::vector<ListModel<Alert>::Column> alertColumns()
{
    const auto state = [](const Alert &alert) {
        if (alert.resolvedAt)
            return Cell{"✓ " + AlertsPage::tr("Resolved %1").arg(shortTime(*alert.resolvedAt)), {}, Tone::Muted};
        return alert.isSilenced ? Cell{"○ " + AlertsPage::tr("Silenced"), {}, Tone::Muted}
                                : Cell{"▲ " + AlertsPage::tr("Open"), {}, Tone::Warning};
    };
    return {{AlertsPage::tr("State"), state},
            {AlertsPage::tr("Raised"),
             [](const Alert &alert) {
                 return Cell{shortTime(alert.raisedAt), shown(formatLocal(alert.raisedAt)), Tone::Muted};
             }},
            {AlertsPage::tr("Kind"), [](const Alert &alert) { return Cell{titleOf(alert.kind)}; }},
            {AlertsPage::tr("What"), [](const Alert &alert) {
                 return Cell{shown(alert.text), {}, alert.resolvedAt ? Tone::Muted : Tone::Plain};
             }}};
}

} // namespace

AlertsPage::AlertsPage(LiveFleet &live)
    : m_live(live)
    , m_silence(makeButton("silence", tr("Silence")))
    , m_report(new Banner("alertsReport"))
    , m_model(new ListModel<Alert>(
          alertColumns(), [](const Alert &alert) { return std::to_string(alert.id); }, this))
    , m_table(makeTable("alerts", tr("Alerts")))
    , m_pane(new StatePane("alertsPane", m_table))
    , m_reading(live.workers())
    , m_silencing(live.workers())
{
    QPushButton *thresholds = makeButton("thresholds", tr("Thresholds…"));
    m_table->setModel(m_model);
    m_table->setSelectionMode(QTableView::SingleSelection);
    m_table->setColumnWidth(0, 190);
    m_table->setColumnWidth(1, 110);
    m_table->setColumnWidth(2, 170);
    m_table->horizontalHeader()->setStretchLastSection(true);
    setLayout(makeColumn({makeToolbar({makeLabel(tr("Alerts"), "title"), Stretch(), m_silence, thresholds}), makeRule(),
                          m_report, Grow{m_pane}}));
    setFocusProxy(m_pane);
    m_pane->showLoading(tr("Reading the record…"));
    showChosen();

    connect(thresholds, &QPushButton::clicked, this, [this] {
        const Alert *chosen = m_model->selectedIn(*m_table->selectionModel());
        (new ThresholdsDialog(m_live, chosen ? chosen->subject.host : "", chosen ? chosen->tenant : "", this))->open();
    });
    connect(m_silence, &QPushButton::clicked, this, &AlertsPage::toggleSilence);
    addShortcut(m_table, Qt::Key_S, [this] { m_silence->click(); });
    connect(m_table->selectionModel(), &QItemSelectionModel::selectionChanged, this, &AlertsPage::showChosen);
    connect(m_table, &QTableView::activated, this, [this](const QModelIndex &index) {
        Q_EMIT subjectChosen(SessionKey(m_model->rows().at(index.row()).subject));
    });
    connect(&live, &LiveFleet::alertsUpdated, this, &AlertsPage::read);
}

void AlertsPage::showEvent(QShowEvent *)
{
    read();
}

void AlertsPage::read()
{
    if (!isVisible())
        return;
    const auto work = [&journal = m_live.fleet().journal()](const Call &) {
        return AlertLog(journal).list(now() - 7 * 24h).map([](std::vector<Alert> alerts) {
            std::ranges::sort(alerts, {}, [](const Alert &alert) {
                return std::tuple(alert.resolvedAt.has_value(), !alert.resolvedAt && alert.isSilenced, -alert.id);
            });
            alerts.resize(std::min(alerts.size(), maxAlertsListed));
            return alerts;
        });
    };
    m_reading.start({}, work, [this](Result<std::vector<Alert>> alerts) { showAlerts(std::move(alerts)); });
}

void AlertsPage::showAlerts(Result<std::vector<Alert>> alerts)
{
    if (!alerts)
        m_report->showMessage(tr("Only the open alerts are shown. %1").arg(shown(alerts.error())), Tone::Warning);
    else if (alerts->size() == maxAlertsListed)
        m_report->showMessage(tr("These are the first %1. “sandpiperctl alerts ls” lists all.").arg(maxAlertsListed));
    m_model->update(alerts ? std::move(*alerts) : m_live.alerts());
    if (m_model->rowCount() > 0)
        m_pane->showContents();
    else
        m_pane->showMessage(tr("No alerts in the last week"),
                            tr("A runaway, a failure or a drifting policy is listed here, also if it began while this "
                               "window was closed."));
    showChosen();
}

void AlertsPage::showChosen()
{
    const Alert *chosen = m_model->selectedIn(*m_table->selectionModel());
    m_silence->setText(chosen && chosen->isSilenced && !chosen->resolvedAt ? tr("Unsilence") : tr("Silence"));
    if (m_live.fleet().isReadOnly())
        setAvailable(m_silence, tr("Sandpiper was opened read-only."));
    else
        setAvailable(m_silence, chosen && !chosen->resolvedAt ? QString() : tr("Select an open alert first."));
}

void AlertsPage::toggleSilence()
{
    const Alert *chosen = m_model->selectedIn(*m_table->selectionModel());
    if (!chosen)
        return;
    const auto work = [&journal = m_live.fleet().journal(), id = chosen->id, silences = !chosen->isSilenced](
                          const Call &) { return AlertLog(journal).setSilenced(id, silences); };
    m_silencing.start(Workers::inOrder, work, [this](const Result<void> &outcome) {
        m_report->showDismissible(problemIn(outcome), Tone::Bad);
        m_live.refreshSettings();
        read();
    });
}

} // namespace sandpiper
