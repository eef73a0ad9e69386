#include "views/operations/quarantine_dialog.h"

#include "views/common/words.h"

#include <QHeaderView>
#include <QTableView>

namespace sandpiper {

QuarantineDialog::QuarantineDialog(LiveFleet &live, std::shared_ptr<SessionHandle> session, QWidget *parent)
    : ToolDialog(tr("Quarantine"), {780, 540}, parent)
    , m_live(live)
    , m_session(std::move(session))
    , m_folder(evidenceFolderFor(*m_session))
    , m_outcome(makeParagraph(tr("The evidence is saved first, in %1").arg(shown(m_folder)), "muted"))
    , m_confirm(makeButton("confirm", tr("Quarantine"), "danger"))
    , m_working(live.workers())
{
    const auto outcomeCell = [this](const QuarantineStep &step) {
        if (!step.outcome)
            return Cell{
                "✕ " + (m_isOver ? tr("Not done. %1") : tr("Cannot be done. %1")).arg(shown(step.outcome.error())),
                {},
                Tone::Bad};
        return m_isOver ? Cell{"✓ " + shown(*step.outcome), {}, Tone::Good} : Cell{shown(*step.outcome)};
    };
    m_model =
        new ListModel<QuarantineStep>({{tr("Step"), [](const QuarantineStep &step) { return Cell{shown(step.title)}; }},
                                       {tr("What happens"), outcomeCell}},
                                      std::mem_fn(&QuarantineStep::title), this);
    m_model->replace(planQuarantine(*m_session));

    QTableView *table = makeTable("steps", tr("The steps of the quarantine"));
    table->setModel(m_model);
    table->setWordWrap(true);
    table->setSelectionMode(QTableView::NoSelection);
    table->horizontalHeader()->setStretchLastSection(true);
    table->verticalHeader()->setMinimumSectionSize(36);
    table->verticalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
    m_outcome->setObjectName("outcome");
    layOut({makeParagraph(tr("Quarantine %1").arg(shown(m_session->info().address())), "title"), Grow{table}, m_outcome,
            makeRow({Stretch(), closeButton(), m_confirm})});
    closeButton()->setText(tr("Cancel"));
    closeButton()->setDefault(true);
    closeButton()->setFocus();

    connect(m_confirm, &QPushButton::clicked, this, &QuarantineDialog::carryOut);
    m_working.onProgress([this](std::uint64_t done) {
        m_outcome->setText(tr("Working: %1 of %2 steps done…").arg(done).arg(m_model->rowCount()));
    });
}

void QuarantineDialog::reject()
{
    if (!m_working.isRunning()) {
        QDialog::reject();
        return;
    }
    askToConfirm(this, tr("Give up the quarantine?"), tr("The session may be left running, with its network."),
                 tr("Give up"), [this] { QDialog::reject(); });
}

void QuarantineDialog::carryOut()
{
    setOffered(m_confirm, false);
    m_outcome->setText(tr("Working…"));
    // The session may have changed since the preview.
    const auto work = [session = m_live.open(m_session->info().key()),
                       folder = m_folder](const Call &call) -> Result<std::vector<QuarantineStep>> {
        return quarantine(SP_TRY(session), folder, call);
    };
    m_working.startLong(m_session->info().host, work, std::bind_front(&QuarantineDialog::showResult, this));
}

void QuarantineDialog::showResult(const Result<std::vector<QuarantineStep>> &steps)
{
    closeButton()->setText(tr("Done"));
    closeButton()->setFocus();
    m_live.refresh();
    const bool isWhole =
        steps && std::ranges::all_of(*steps, [](const QuarantineStep &step) { return step.outcome.has_value(); });
    setTone(m_outcome, isWhole ? Tone::Good : Tone::Bad);
    if (!steps) {
        m_outcome->setText(tr("Nothing was done. %1").arg(shown(steps.error())));
        return;
    }
    m_isOver = true;
    m_model->replace(*steps);
    m_outcome->setText((isWhole ? tr("It is quarantined. The evidence is in %1")
                                : tr("Not every step was done. The evidence that was saved is in %1"))
                           .arg(shown(m_folder)));
}

} // namespace sandpiper
