#include "views/operations/alerts_page.h"

#include "views/common/words.h"
#include "views/operations/alert_targets_dialog.h"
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
        if (!alert.acknowledgedBy.empty())
            return Cell{"○ " + AlertsPage::tr("Acknowledged by %1").arg(shown(alert.acknowledgedBy)), {}, Tone::Muted};
        if (alert.isBeingAcknowledged)
            return Cell{"○ " + AlertsPage::tr("Telling your team…"), {}, Tone::Muted};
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
    , m_acknowledge(makeButton("acknowledge", tr("Acknowledge")))
    , m_silence(makeButton("silence", tr("Silence")))
    , m_report(new Banner("alertsReport"))
    , m_model(new ListModel<Alert>(
          alertColumns(), [](const Alert &alert) { return std::to_string(alert.id); }, this))
    , m_table(makeTable("alerts", tr("Alerts")))
    , m_pane(new StatePane("alertsPane", m_table))
    , m_reading(live.workers())
    , m_changing(live.workers())
{
    QPushButton *thresholds = makeButton("thresholds", tr("Thresholds…"));
    QPushButton *targets = makeButton("sendAlertsTo", tr("Send to…"));
    m_table->setModel(m_model);
    m_table->setSelectionMode(QTableView::SingleSelection);
    m_table->setColumnWidth(0, 220);
    m_table->setColumnWidth(1, 110);
    m_table->setColumnWidth(2, 170);
    m_table->horizontalHeader()->setStretchLastSection(true);
    setLayout(makeColumn(
        {makeToolbar({makeLabel(tr("Alerts"), "title"), Stretch(), m_acknowledge, m_silence, thresholds, targets}),
         makeRule(), m_report, Grow{m_pane}}));
    setFocusProxy(m_pane);
    m_pane->showLoading(tr("Reading the record…"));
    showChosen();

    connect(thresholds, &QPushButton::clicked, this, [this] {
        const Alert *chosen = m_model->selectedIn(*m_table->selectionModel());
        (new ThresholdsDialog(m_live, chosen ? chosen->subject.host : "", chosen ? chosen->tenant : "", this))->open();
    });
    connect(targets, &QPushButton::clicked, this, [this] { (new AlertTargetsDialog(m_live, this))->open(); });
    connect(m_acknowledge, &QPushButton::clicked, this, &AlertsPage::acknowledge);
    addShortcut(m_table, Qt::Key_A, [this] { m_acknowledge->click(); });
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
                return std::tuple(alert.resolvedAt.has_value(), !alert.resolvedAt && alert.isQuiet(),
                                  -epochMilliseconds(alert.raisedAt), -alert.id);
            });
            alerts.resize(std::min(alerts.size(), maxAlertsListed));
            return alerts;
        });
    };
    m_reading.start({}, work, [this](const Result<std::vector<Alert>> &alerts) { showAlerts(alerts); });
}

void AlertsPage::showAlerts(const Result<std::vector<Alert>> &alerts)
{
    if (!alerts)
        m_report->showMessage(tr("Only the open alerts are shown. %1").arg(shown(alerts.error())), Tone::Warning);
    else if (alerts->size() == maxAlertsListed)
        m_report->showMessage(tr("These are the first %1. “sandpiperctl alerts ls” lists all.").arg(maxAlertsListed));
    m_model->update(alerts ? *alerts : m_live.alerts());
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
    QString whyNot = chosen && !chosen->resolvedAt ? QString() : tr("Select an open alert first.");
    if (m_live.fleet().isReadOnly())
        whyNot = tr("Sandpiper was opened read-only.");
    setAvailable(m_silence, whyNot);

    if (whyNot.isEmpty() && chosen && chosen->teamId == 0)
        whyNot = tr("Your team's recorder has not raised this alert.");
    else if (whyNot.isEmpty() && chosen && (chosen->isBeingAcknowledged || !chosen->acknowledgedBy.empty()))
        whyNot = tr("It has been acknowledged already.");
    setAvailable(m_acknowledge, whyNot);
    setOffered(m_acknowledge, std::ranges::any_of(m_model->rows(), &Alert::teamId));
}

void AlertsPage::toggleSilence()
{
    if (const Alert *chosen = m_model->selectedIn(*m_table->selectionModel()))
        change([id = chosen->id, silences = !chosen->isSilenced](const AlertLog &log) {
            return log.setSilenced(id, silences);
        });
}

void AlertsPage::acknowledge()
{
    if (const Alert *chosen = m_model->selectedIn(*m_table->selectionModel()))
        change([id = chosen->id](const AlertLog &log) { return log.acknowledge(id); });
}

void AlertsPage::change(const std::function<Result<void>(const AlertLog &)> &edit)
{
    const auto work = [&journal = m_live.fleet().journal(), edit](const Call &) { return edit(AlertLog(journal)); };
    m_changing.start(Workers::inOrder, work, [this](const Result<void> &outcome) {
        m_report->showDismissible(problemIn(outcome), Tone::Bad);
        m_live.refreshSettings();
        read();
    });
}

} // namespace sandpiper
