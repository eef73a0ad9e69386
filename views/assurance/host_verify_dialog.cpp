#include "views/assurance/host_verify_dialog.h"

#include "core/assurance/verify.h"
#include "core/model/sessions/examination.h"

#include <QHeaderView>
#include <QTableView>

#include <algorithm>

namespace sandpiper {

HostVerifyDialog::HostVerifyDialog(LiveFleet &live, const std::string &host, QWidget *parent)
    : ToolDialog(tr("Verify"), {900, 520}, parent)
    , m_live(live)
    , m_verdict(makeParagraph({}, "heading"))
    , m_table(makeTable("verified", tr("Sandboxes")))
    , m_model(new ListModel<Sandbox>(
          columns(), [](const Sandbox &sandbox) { return sandbox.info.id; }, this))
    , m_open(makeButton("showFindings", tr("Findings…")))
    , m_measuring(live.workers())
{
    m_verdict->setObjectName("hostVerdict");
    m_table->setModel(m_model);
    m_table->setSelectionMode(QTableView::SingleSelection);
    m_table->setColumnWidth(0, 220);
    m_table->setColumnWidth(1, 136);
    m_table->horizontalHeader()->setStretchLastSection(true);
    m_open->setDefault(true);
    layOut(
        {makeParagraph(tr("Are the sandboxes of %1 contained?").arg(live.hostTitle(host)), "title"), m_verdict,
         makeParagraph(
             tr("Nothing is run in the sandboxes: each is tested in a temporary copy, called a probe sandbox. Closing "
                "this window stops the check."),
             "muted"),
         Grow{m_table}, makeRow({m_open, Stretch(), closeButton()})});

    connect(m_open, &QPushButton::clicked, this, &HostVerifyDialog::openChosen);
    connect(m_table, &QTableView::doubleClicked, m_open, &QPushButton::click);
    connect(m_table->selectionModel(), &QItemSelectionModel::selectionChanged, this, &HostVerifyDialog::showVerdict);

    std::vector<Sandbox> sandboxes;
    for (const auto &[key, row] : live.rows()) {
        if (key.host == host && !row.info.tool.empty() && row.info.isolated
            && !row.info.name.starts_with(throwAwayPrefix))
            sandboxes.push_back({row.info});
    }
    std::ranges::sort(sandboxes, {}, [](const Sandbox &one) { return std::pair(!one.info.danger(), one.info.name); });
    m_model->replace(std::move(sandboxes));
    m_table->selectRow(0);
    measureNext();
}

std::vector<ListModel<HostVerifyDialog::Sandbox>::Column> HostVerifyDialog::columns() const
{
    return {{tr("Sandbox"), [](const Sandbox &sandbox) { return Cell{shown(sandbox.info.name)}; }},
            {tr("Outcome"), std::bind_front(&HostVerifyDialog::outcomeCell, this)},
            {tr("Problems"), &HostVerifyDialog::shortfallsCell}};
}

Cell HostVerifyDialog::outcomeCell(const Sandbox &sandbox) const
{
    if (!sandbox.findings)
        return {&sandbox == next() ? tr("Verifying…") : tr("Waiting"), {}, Tone::Muted};
    return cellOf(*sandbox.findings ? worstOf(**sandbox.findings) : Finding::NotChecked);
}

Cell HostVerifyDialog::shortfallsCell(const Sandbox &sandbox)
{
    if (!sandbox.findings)
        return {};
    if (!*sandbox.findings)
        return {shown(sandbox.findings->error()), {}, Tone::Muted};
    const Finding::Outcome worst = worstOf(**sandbox.findings);
    QStringList properties;
    for (const Finding &finding : **sandbox.findings) {
        if (finding.outcome == worst && worst != Finding::Pass)
            properties << shown(finding.property);
    }
    return {properties.join(", "), {}, Tone::Muted};
}

const HostVerifyDialog::Sandbox *HostVerifyDialog::next() const
{
    const auto found = std::ranges::find_if(m_model->rows(), [](const Sandbox &one) { return !one.findings; });
    return found == m_model->rows().end() ? nullptr : &*found;
}

void HostVerifyDialog::measureNext()
{
    showVerdict();
    if (!next())
        return;
    m_measuring.startLong(
        next()->info.host,
        [session = m_live.open(next()->info.key())](const Call &call) -> Result<std::vector<Finding>> {
            return verify(*SP_TRY(session), call);
        },
        [this, id = next()->info.id](const Result<std::vector<Finding>> &findings) {
            keep(id, findings);
            measureNext();
        });
}

void HostVerifyDialog::keep(const std::string &id, const Result<std::vector<Finding>> &findings)
{
    std::vector<Sandbox> sandboxes = m_model->rows();
    std::ranges::find(sandboxes, id, [](const Sandbox &one) { return one.info.id; })->findings.emplace(findings);
    m_model->update(std::move(sandboxes));
    showVerdict();
}

void HostVerifyDialog::showVerdict()
{
    const auto passes = [](const Sandbox &one) {
        return one.findings && one.findings->map(isContained).value_or(false);
    };
    const std::vector<Sandbox> &all = m_model->rows();
    const auto passing = std::ranges::count_if(all, passes);
    if (all.empty())
        m_verdict->setText(tr("No agent sandboxes were found on this host."));
    else if (next())
        m_verdict->setText(tr("Verifying %1 of %2…").arg(next() - all.data() + 1).arg(all.size()));
    else
        m_verdict->setText(tr("%1 of %2 pass every check.").arg(passing).arg(all.size()));
    setTone(m_verdict, all.empty() || next() ? Tone::Plain : passing == std::ssize(all) ? Tone::Good : Tone::Warning);

    const Sandbox *chosen = m_model->selectedIn(*m_table->selectionModel());
    setUsable(m_open, chosen && chosen->findings && chosen->findings->has_value());
}

void HostVerifyDialog::openChosen()
{
    const Sandbox &chosen = *m_model->selectedIn(*m_table->selectionModel());
    auto *dialog = new VerifyDialog(m_live, chosen.info.key(), this, chosen.findings.value().value());
    connect(dialog, &VerifyDialog::measured, this,
            [this, id = chosen.info.id](const std::vector<Finding> &findings) { keep(id, findings); });
    dialog->open();
}

} // namespace sandpiper
