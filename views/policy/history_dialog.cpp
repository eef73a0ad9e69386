#include "views/policy/history_dialog.h"

#include "core/base/text.h"
#include "core/gate/host_policy.h"

#include <QHeaderView>
#include <QTableView>

namespace sandpiper {

HistoryDialog::HistoryDialog(LiveFleet &live, const std::shared_ptr<HostHandle> &host, ServicePolicy present,
                             QWidget *parent)
    : ToolDialog(tr("Policy history"), {780, 460}, parent)
    , m_present(std::move(present))
    , m_sessions(live.sessionsOf(host->name()))
    , m_writable(host->checkWritable())
    , m_model(new ListModel<PolicyRevision>(
          {{tr("Time"),
            [](const PolicyRevision &one) { return Cell{shortTime(one.at), shown(formatLocal(one.at)), Tone::Muted}; }},
           {tr("Changes"), [](const PolicyRevision &one) { return Cell{shown(describeChanges(one.changes))}; }}},
          [](const PolicyRevision &one) { return std::to_string(one.number); }, this))
    , m_table(makeTable("revisions", tr("Revisions")))
    , m_pane(new StatePane("revisionsPane", m_table))
    , m_preview(makeParagraph())
    , m_revert(makeButton("revert", tr("Revert"), "primary"))
    , m_loading(live.workers())
{
    m_preview->setObjectName("revertPreview");
    m_table->setModel(m_model);
    m_table->setSelectionMode(QTableView::SingleSelection);
    m_table->setColumnWidth(0, 120);
    m_table->horizontalHeader()->setStretchLastSection(true);
    layOut({makeLabel(tr("Changes made from this computer"), "title"), Grow{m_pane}, m_preview,
            makeRow({Stretch(), closeButton(), m_revert})});
    showSelection();

    connect(m_table->selectionModel(), &QItemSelectionModel::selectionChanged, this, &HistoryDialog::showSelection);
    connect(m_revert, &QPushButton::clicked, this, [this] {
        accept();
        Q_EMIT revertRequested(selection().undoing());
    });
    m_loading.start(
        {}, [host](const Call &) { return host->policy().revisions(); },
        [this](Result<std::vector<PolicyRevision>> revisions) { showRevisions(std::move(revisions)); });
}

void HistoryDialog::showRevisions(Result<std::vector<PolicyRevision>> revisions)
{
    if (!revisions) {
        m_pane->showError(revisions.error());
    } else if (revisions->empty()) {
        m_pane->showMessage(tr("No changes yet"),
                            tr("The service keeps no history, so changes made elsewhere are not listed."));
    } else {
        m_model->replace(std::move(*revisions));
        m_table->selectRow(0);
    }
}

PolicyRevision HistoryDialog::selection() const
{
    const PolicyRevision *selected = m_model->selectedIn(*m_table->selectionModel());
    return selected ? *selected : PolicyRevision();
}

void HistoryDialog::showSelection()
{
    const PolicyValues undoing = selection().undoing();
    const PolicyReview review = reviewPolicy(m_present, undoing, m_sessions);
    QString whyNot = shown(joined(review.refusals, " "));
    if (!m_writable)
        whyNot = shown(m_writable.error());
    else if (review.changes.empty() && whyNot.isEmpty())
        whyNot = undoing.empty() ? tr("Select a change first.")
                                 : tr("The policy already has the values from before this change.");

    QStringList lines = {tr("Reverting applies this at once. %1").arg(shown(describeChanges(review.changes)))};
    if (const std::string overtaken = selection().overtakenIn(m_present); !overtaken.empty())
        lines << "▲ " + shown(overtaken);
    for (const std::string &warning : review.warnings)
        lines << "▲ " + shown(warning);
    m_preview->setText(whyNot.isEmpty() ? lines.join('\n') : whyNot);
    m_preview->setVisible(!undoing.empty());
    setAvailable(m_revert, whyNot);
}

} // namespace sandpiper
