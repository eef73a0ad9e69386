#include "views/approvals/grants_dialog.h"

#include "core/gate/permission_manager.h"

#include <QHeaderView>
#include <QTableView>

namespace sandpiper {
namespace {

QString wordsForGrant(const Grant &grant)
{
    if (grant.scope == Answer::Edits)
        return GrantsDialog::tr("All edits in %1").arg(shown(grant.target));
    if (grant.scope == Answer::Prefix)
        return GrantsDialog::tr("Commands that start with “%1”").arg(shown(grant.target));
    return shown(grant.operation + " " + grant.target);
}

} // namespace

GrantsDialog::GrantsDialog(LiveFleet &live, QWidget *parent)
    : ToolDialog(tr("Allowed without asking"), {760, 420}, parent)
    , m_live(live)
    , m_model(new ListModel<Grant>(
          {{tr("Session"), [](const Grant &one) { return Cell{shown(one.host + "/" + one.session)}; }},
           {tr("Allowed"), [](const Grant &one) { return Cell{wordsForGrant(one), wordsForGrant(one)}; }}},
          [](const Grant &one) { return one.host + '/' + one.id; }, this))
    , m_table(makeTable("grants", tr("What is allowed without asking")))
    , m_pane(new StatePane("grantsPane", m_table))
    , m_report(new Banner("grantsReport"))
    , m_revoke(makeButton("revoke", tr("&Revoke")))
    , m_working(live.workers())
{
    m_table->setModel(m_model);
    m_table->setSelectionMode(QTableView::SingleSelection);
    m_table->horizontalHeader()->setStretchLastSection(true);
    m_table->setColumnWidth(0, 230);
    layOut({makeLabel(windowTitle(), "title"), m_report, Grow{m_pane}, makeRow({m_revoke, Stretch(), closeButton()})});
    closeButton()->setDefault(true);
    connect(m_table->selectionModel(), &QItemSelectionModel::selectionChanged, this, &GrantsDialog::showChosen);
    connect(m_revoke, &QPushButton::clicked, this, &GrantsDialog::revoke);
    m_pane->showLoading(tr("Reading…"));
    load();
}

void GrantsDialog::showChosen()
{
    setUsable(m_revoke, m_model->selectedIn(*m_table->selectionModel()) && !m_working.isRunning());
}

void GrantsDialog::load()
{
    m_working.startLong(
        {}, [permissions = PermissionManager(m_live.fleet())](const Call &call) { return permissions.grants(call); },
        [this](const PermissionManager::Grants &found) {
            m_model->update(found.all);
            if (found.all.empty())
                m_pane->showMessage(tr("Nothing yet"), tr("Answers that last for a whole session are listed here."));
            else
                m_pane->showContents();
            QStringList problems;
            for (const auto &[host, error] : found.problems)
                problems << shown(host) + ": " + shown(error);
            if (!problems.isEmpty())
                m_report->showMessage(tr("This list is incomplete.") + '\n' + firstFew(problems), Tone::Warning);
            showChosen();
        });
    showChosen();
}

void GrantsDialog::revoke()
{
    const Grant *chosen = m_model->selectedIn(*m_table->selectionModel());
    if (!chosen)
        return;
    m_working.startLong(
        {},
        [permissions = PermissionManager(m_live.fleet()), grant = *chosen](const Call &call) {
            return permissions.revoke(grant, call);
        },
        [this](const Result<void> &outcome) {
            m_report->showMessage(problemIn(outcome), Tone::Bad);
            load();
        });
    showChosen();
}

} // namespace sandpiper
