#include "views/assurance/verify_dialog.h"

#include "core/assurance/verify.h"
#include "core/workspace/transfer.h"

#include <QHeaderView>
#include <QTableView>

#include <algorithm>

namespace sandpiper {
namespace {

std::vector<ListModel<Finding>::Column> findingColumns()
{
    const auto evidenceCell = [](const Finding &finding) {
        return Cell{shown(finding.evidence) + (finding.remedy.empty() ? QString() : "\n→ " + shown(finding.remedy)),
                    {},
                    finding.outcome == Finding::Fail ? Tone::Plain : Tone::Muted};
    };
    return {{VerifyDialog::tr("Outcome"), [](const Finding &finding) { return cellOf(finding.outcome); }},
            {VerifyDialog::tr("Property"), [](const Finding &finding) { return Cell{shown(finding.property)}; }},
            {VerifyDialog::tr("Evidence, and what to do"), evidenceCell}};
}

} // namespace

Cell cellOf(Finding::Outcome outcome)
{
    const std::array<Cell, 4> cells = {{{"✕ " + VerifyDialog::tr("Fails"), {}, Tone::Bad},
                                        {"? " + VerifyDialog::tr("Not checked"), {}, Tone::Warning},
                                        {"✓ " + VerifyDialog::tr("Passes"), {}, Tone::Good},
                                        {"– " + VerifyDialog::tr("Does not apply"), {}, Tone::Muted}}};
    return cells.at(outcome);
}

VerifyDialog::VerifyDialog(LiveFleet &live, SessionKey key, QWidget *parent, std::vector<Finding> known)
    : ToolDialog(tr("Verify"), {980, 640}, parent)
    , m_live(live)
    , m_key(std::move(key))
    , m_verdict(makeParagraph({}, "heading"))
    , m_model(new ListModel<Finding>(findingColumns(), {}, this))
    , m_again(makeButton("again", tr("Verify again")))
    , m_save(makeButton("saveReport", tr("Save as JSON…")))
    , m_saved(new ElidedLabel("muted"))
    , m_measuring(live.workers())
    , m_saving(live.workers())
{
    const SessionRow *row = live.row(m_key);
    m_verdict->setObjectName("verdict");
    m_saved->setObjectName("saved");
    QTableView *table = makeTable("findings", tr("Properties"));
    table->setModel(m_model);
    table->setWordWrap(true);
    table->setSelectionMode(QTableView::NoSelection);
    table->setVerticalScrollMode(QTableView::ScrollPerPixel);
    table->setColumnWidth(0, 136);
    table->setColumnWidth(1, 224);
    table->horizontalHeader()->setStretchLastSection(true);
    table->verticalHeader()->setMinimumSectionSize(40);
    table->verticalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
    m_pane = new StatePane("verifyPane", table);
    closeButton()->setDefault(true);
    layOut({makeParagraph(tr("Is %1 contained?").arg(row ? shown(row->info.name) : QString()), "title"), m_verdict,
            makeParagraph(tr("Nothing is run in this sandbox. The probes run in a temporary probe sandbox with the "
                             "same settings and none of its files."),
                          "muted"),
            Grow{m_pane}, makeRow({m_again, m_save, Grow{m_saved}, closeButton()})});

    connect(m_again, &QPushButton::clicked, this, &VerifyDialog::measure);
    connect(m_save, &QPushButton::clicked, this, &VerifyDialog::askWhereToSaveReport);
    m_measuring.onProgress(
        [this](std::uint64_t done) { m_pane->showProgress(tr("%1 of %2 properties").arg(done).arg(propertyCount)); });
    if (known.empty())
        measure();
    else
        showFindings(std::move(known));
}

void VerifyDialog::measure()
{
    m_verdict->hide();
    setUsable(m_again, false);
    setUsable(m_save, false);
    m_pane->showMessage(tr("Verifying…"));
    m_measuring.startLong(
        m_key.host,
        [session = m_live.open(m_key)](const Call &call) -> Result<std::vector<Finding>> {
            return verify(*SP_TRY(session), call);
        },
        [this](Result<std::vector<Finding>> findings) { showFindings(std::move(findings)); });
}

void VerifyDialog::showFindings(Result<std::vector<Finding>> findings)
{
    m_again->setEnabled(true);
    if (!findings) {
        m_pane->showError(findings.error());
        return;
    }
    std::ranges::stable_sort(*findings, {}, &Finding::outcome);
    const Finding::Outcome worst = worstOf(*findings);
    const std::array verdicts = {tr("Not fully contained: %1."), tr("Not fully known: %1."), tr("Yes: %1.")};
    m_verdict->setText(verdicts.at(worst).arg(shown(tallyOf(*findings))));
    setTone(m_verdict, cellOf(worst).tone);
    m_verdict->show();
    m_model->replace(std::move(*findings));
    m_save->setEnabled(true);
    m_pane->showContents();
    Q_EMIT measured(m_model->rows());
}

void VerifyDialog::askWhereToSaveReport()
{
    askWhereToSave(this, tr("Save the report"), "containment.json", [this](const std::string &file) {
        m_saving.start(
            {},
            [file, text = findingsAsJson(m_model->rows())](const Call &) {
                return saveText(file, Overwrite::Yes, text);
            },
            [this, file](const Result<void> &saved) {
                m_saved->setLine(saved ? tr("Saved %1.").arg(shown(file)) : shown(saved.error()));
            });
    });
}

} // namespace sandpiper
