#include "views/operations/alert_targets_dialog.h"

#include "core/delivery/alert_courier.h"
#include "core/delivery/alert_sending.h"
#include "views/common/words.h"

#include <QComboBox>
#include <QHeaderView>
#include <QTableView>

namespace sandpiper {
namespace {

QStringList formatTitles()
{
    return {AlertTargetsDialog::tr("Plain JSON"), "Slack", "Alertmanager", AlertTargetsDialog::tr("Command")};
}

} // namespace

std::vector<ListModel<AlertTargetsDialog::Row>::Column> AlertTargetsDialog::columns()
{
    return {{tr("Name"), [](const Row &row) { return Cell{shown(row.target.name)}; }},
            {tr("Format"), [](const Row &row) { return Cell{formatTitles().at(row.target.format)}; }},
            {tr("Address"), [](const Row &row) { return Cell{shown(row.target.shownAddress()), {}, Tone::Muted}; }},
            {tr("Problem"), [](const Row &row) {
                 return row.problem.empty() ? Cell() : Cell{"▲ " + shown(row.problem), {}, Tone::Warning};
             }}};
}

AlertTargetsDialog::AlertTargetsDialog(LiveFleet &live, QWidget *parent)
    : ToolDialog(tr("Where alerts are sent"), {820, 460}, parent)
    , m_live(live)
    , m_model(new ListModel<Row>(
          columns(), [](const Row &row) { return row.target.name; }, this))
    , m_table(makeTable("alertTargets", tr("Targets")))
    , m_pane(new StatePane("alertTargetsPane", m_table))
    , m_name(makeField("targetName", tr("Name"), tr("Name")))
    , m_format(makeChoice("targetFormat", tr("Format")))
    , m_address(makeField("targetAddress", tr("Address"), tr("The webhook's URL, or a command that reads JSON")))
    , m_outcome(makeParagraph())
    , m_test(makeButton("testTarget", tr("Send a &test")))
    , m_remove(makeButton("removeTarget", tr("&Remove…")))
    , m_reading(live.workers())
    , m_working(live.workers())
{
    QPushButton *add = makeButton("addTarget", tr("&Add"), "primary");
    m_table->setModel(m_model);
    m_table->setSelectionMode(QTableView::SingleSelection);
    m_table->setColumnWidth(1, 130);
    m_table->setColumnWidth(2, 240);
    m_table->horizontalHeader()->setStretchLastSection(true);
    m_name->setFixedWidth(130);
    m_format->addItems(formatTitles());
    m_outcome->setObjectName("outcome");
    layOut({makeLabel(windowTitle(), "title"),
            makeParagraph(live.recorder()
                              ? tr("This computer's recorder sends each alert that is raised here, and its end. A "
                                   "team's recorder has targets of its own.")
                              : tr("The recorder is not running, so nothing is sent. Settings has its switch."),
                          "muted"),
            Grow{m_pane}, makeRow({m_name, m_format, Grow{m_address}, add}), m_outcome,
            makeRow({m_test, m_remove, Stretch(), closeButton()})});
    add->setDefault(true);
    m_name->setFocus();

    connect(add, &QPushButton::clicked, this, &AlertTargetsDialog::add);
    connect(m_test, &QPushButton::clicked, this, &AlertTargetsDialog::test);
    connect(m_remove, &QPushButton::clicked, this, &AlertTargetsDialog::askToRemove);
    connect(m_table->selectionModel(), &QItemSelectionModel::selectionChanged, this, &AlertTargetsDialog::showChosen);
    showChosen();
    read();
}

void AlertTargetsDialog::read()
{
    const auto work = [&fleet = m_live.fleet()](const Call &) -> Result<std::vector<Row>> {
        std::map<std::string, std::string> problems = SP_TRY(AlertCourier::problems(fleet.journal()));
        std::vector<Row> rows;
        for (const AlertTarget &target : SP_TRY(AlertTargets(fleet.folders().settings).load()))
            rows.push_back({target, problems[target.name]});
        return rows;
    };
    m_reading.start({}, work, [this](const Result<std::vector<Row>> &rows) {
        m_model->update(rows.value_or(std::vector<Row>()));
        if (!rows)
            m_pane->showError(rows.error());
        else if (rows->empty())
            m_pane->showMessage(tr("No targets yet"), tr("Add a chat's webhook, an Alertmanager or a command below."));
        else
            m_pane->showContents();
        showChosen();
    });
}

void AlertTargetsDialog::showChosen()
{
    for (QPushButton *button : {m_test, m_remove})
        setAvailable(button,
                     m_model->selectedIn(*m_table->selectionModel()) ? QString() : tr("Select a target first."));
}

void AlertTargetsDialog::add()
{
    const AlertTarget target{m_name->text().trimmed().toStdString(),
                             static_cast<AlertTarget::Format>(m_format->currentIndex()),
                             m_address->text().trimmed().toStdString()};
    change([target](const AlertTargets &targets, const Call &call) { return targets.add(target, call); });
}

void AlertTargetsDialog::test()
{
    const Row *chosen = m_model->selectedIn(*m_table->selectionModel());
    if (!chosen)
        return;
    report(tr("Sending…"), Tone::Muted);
    const auto send = [target = chosen->target, environment = m_live.fleet().environment()](const Call &call) {
        return sendTestAlert(target, environment, call);
    };
    m_working.startLong({}, send, [this](const Result<void> &sent) {
        report(sent ? "✓ " + tr("A test alert was delivered, and then resolved.") : "✕ " + shown(sent.error()),
               sent ? Tone::Good : Tone::Bad);
    });
}

void AlertTargetsDialog::askToRemove()
{
    const Row *chosen = m_model->selectedIn(*m_table->selectionModel());
    if (!chosen)
        return;
    const auto remove = [name = chosen->target.name](const AlertTargets &targets, const Call &call) {
        return targets.remove(name, call);
    };
    askToConfirm(this, tr("Remove the target %1?").arg(shown(chosen->target.name)),
                 tr("Its address is forgotten, and it gets no more alerts."), tr("Remove"),
                 [this, remove] { change(remove); });
}

void AlertTargetsDialog::change(const std::function<Result<void>(const AlertTargets &, const Call &)> &edit)
{
    const auto work = [&fleet = m_live.fleet(), edit](const Call &call) {
        return fleet.checkWritable().and_then([&] { return edit(AlertTargets(fleet.folders().settings), call); });
    };
    m_working.start(Workers::inOrder, work, [this](const Result<void> &outcome) {
        report(problemIn(outcome), Tone::Bad);
        if (outcome) {
            m_name->clear();
            m_address->clear();
        }
        read();
    });
}

void AlertTargetsDialog::report(const QString &text, Tone tone)
{
    m_outcome->setText(text);
    setTone(m_outcome, tone);
}

} // namespace sandpiper
