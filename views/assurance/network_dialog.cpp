#include "views/assurance/network_dialog.h"

#include "core/policy/allowlist.h"

#include <QCheckBox>
#include <QHeaderView>
#include <QTableView>

namespace sandpiper {
namespace {

std::vector<ListModel<NetworkRule>::Column> networkRuleColumns()
{
    const auto rule = [](const NetworkRule &one) {
        return one.allows ? Cell{NetworkDialog::tr("Allowed"), {}, Tone::Good}
                          : Cell{NetworkDialog::tr("Denied"), {}, Tone::Bad};
    };
    const auto source = [](const NetworkRule &one) {
        const std::array words = {NetworkDialog::tr("When it was created"), NetworkDialog::tr("For the project"),
                                  NetworkDialog::tr("For this session")};
        return Cell{words.at(one.source), {}, Tone::Muted};
    };
    return {{NetworkDialog::tr("Place"),
             [](const NetworkRule &one) { return Cell{shown(one.place), {}, Tone::Plain, true}; }},
            {NetworkDialog::tr("Rule"), rule},
            {NetworkDialog::tr("Set"), source}};
}

} // namespace

NetworkDialog::NetworkDialog(LiveFleet &live, SessionKey key, const QString &place, QWidget *parent)
    : ToolDialog(tr("Network"), {680, 500}, parent)
    , m_live(live)
    , m_key(std::move(key))
    , m_summary(makeParagraph())
    , m_report(new Banner("networkReport"))
    , m_model(new ListModel<NetworkRule>(
          networkRuleColumns(), [](const NetworkRule &one) { return one.place; }, this))
    , m_table(makeTable("networkRules", tr("The places that are allowed or denied")))
    , m_pane(new StatePane("networkPane", m_table))
    , m_place(makeField("place", tr("Place"), tr("Such as pypi.org, *.github.com or 127.0.0.1:11434")))
    , m_allow(makeButton("allowPlace", tr("&Allow"), "primary"))
    , m_deny(makeButton("denyPlace", tr("&Deny")))
    , m_forProject(makeCheckBox("forProject", tr("Change the list that this &project's sandboxes share")))
    , m_cut(makeButton("cutNetwork", tr("C&ut the network")))
    , m_working(live.workers())
{
    m_summary->setObjectName("networkSummary");
    m_table->setModel(m_model);
    m_table->setSelectionMode(QTableView::SingleSelection);
    m_table->horizontalHeader()->setSectionResizeMode(0, QHeaderView::Stretch);
    m_table->setColumnWidth(1, 90);
    m_table->setColumnWidth(2, 170);
    m_forProject->hide();
    const SessionRow *row = live.row(m_key);
    auto *title = new ElidedLabel("title");
    title->setLine(tr("Network of %1").arg(row ? shown(row->info.address()) : QString()));
    layOut({title, m_summary, m_report, Grow{m_pane}, makeRow({Grow{m_place}, m_deny, m_allow}), m_forProject,
            makeRow({m_cut, Stretch(), closeButton()})});
    m_allow->setDefault(true);

    connect(m_table->selectionModel(), &QItemSelectionModel::selectionChanged, this, [this] {
        if (const NetworkRule *chosen = m_model->selectedIn(*m_table->selectionModel()))
            m_place->setText(shown(chosen->place));
    });
    connect(m_place, &QLineEdit::textChanged, this, &NetworkDialog::updateControls);
    connect(m_allow, &QPushButton::clicked, this, [this] { changePlace(NetworkChange::Allow); });
    connect(m_deny, &QPushButton::clicked, this, [this] { changePlace(NetworkChange::Deny); });
    connect(m_cut, &QPushButton::clicked, this, [this] {
        apply(NetworkChange{m_network && m_network->isCut ? NetworkChange::Restore : NetworkChange::Cut});
    });

    m_place->setText(place);
    m_place->setFocus();
    m_pane->showLoading(tr("Reading…"));
    apply(std::nullopt);
}

void NetworkDialog::changePlace(NetworkChange::Kind kind)
{
    apply(NetworkChange{kind, m_place->text().trimmed().toStdString(), m_forProject->isChecked()});
}

/// Reads the rules even after a change that failed, since part of it may have been made.
void NetworkDialog::apply(const std::optional<NetworkChange> &change)
{
    using Outcome = std::pair<Result<void>, Result<NetworkRules>>;
    const auto work = [session = m_live.open(m_key), change](const Call &call) -> Outcome {
        if (!session)
            return {{}, Failure(session.error())};
        const Result<void> changed = change ? (*session)->changeNetwork(*change, call) : Result<void>();
        return {changed, (*session)->networkRules(call)};
    };
    m_working.start(m_key.host, work, [this, change](const Outcome &outcome) {
        const auto &[changed, network] = outcome;
        m_report->showMessage(problemIn(changed), Tone::Bad);
        if (network)
            showRules(*network);
        else
            m_pane->showError(network.error(), {tr("Try again"), [this] { apply(std::nullopt); }});
        if (change && changed && !change->place.empty()) {
            m_table->clearSelection();
            m_place->clear();
            m_place->setFocus();
        }
        if (change)
            m_live.refresh();
        updateControls();
    });
    updateControls();
}

void NetworkDialog::showRules(const NetworkRules &network)
{
    // The place that the dialog was opened for is widened to both usual ports, once the rules show that to be safe.
    if (const auto refused = Destination::parse(m_place->text().toStdString());
        refused && !m_network && !m_place->isModified())
        m_place->setText(shown(placeToAllow(*refused, network)));
    m_network = network;
    QString summary = tr("It can connect only to the places that are allowed here.");
    if (network.isCut)
        summary = tr("Its network is cut: every connection is refused, whatever this list says.");
    else if (network.kind == NetworkAccess::Ask)
        summary = tr("A connection to a place that is not listed here waits under Approvals.");
    else if (network.kind == NetworkAccess::Open)
        summary = tr("It can connect to any place on the internet that is not denied here.");
    m_summary->setText(summary);
    setTone(m_summary, network.isCut ? Tone::Warning : Tone::Muted);
    m_cut->setText(network.isCut ? tr("&Restore the network") : tr("C&ut the network"));
    m_forProject->setVisible(!network.project.empty());
    m_forProject->setToolTip(plainToolTip(shown(network.project)));
    m_model->update(network.rules);
    if (network.rules.empty())
        m_pane->showMessage(tr("No places are listed"), tr("Type one below to allow or deny it."));
    else
        m_pane->showContents();
}

void NetworkDialog::updateControls()
{
    const auto changeable =
        m_live.open(m_key).and_then([](const auto &open) { return open->allows(Ability::Network); });
    if (!changeable && m_network)
        m_report->showMessage(problemIn(changeable), Tone::Warning);
    const bool isReady = changeable && m_network && !m_working.isRunning();
    for (QPushButton *button : {m_allow, m_deny})
        setUsable(button, isReady && !m_place->text().trimmed().isEmpty());
    setUsable(m_cut, isReady);
}

} // namespace sandpiper
