#include "views/changes/apply_dialog.h"

#include "views/changes/take_dialog.h"

#include <QHeaderView>
#include <QTableView>

#include <algorithm>

namespace sandpiper {
namespace {

Cell cellOfOutcome(const AppliedFile &file)
{
    const std::array<Cell, 5> cells = {{
        {ApplyDialog::tr("Gets the sandbox's version")},
        {ApplyDialog::tr("Is merged with your own changes")},
        {ApplyDialog::tr("Is deleted"), {}, Tone::Bad},
        {ApplyDialog::tr("▲ Conflict: both versions, between <<<<<<< and >>>>>>>"), {}, Tone::Warning},
        {ApplyDialog::tr("▲ Left alone. %1").arg(shown(file.reason)), {}, Tone::Warning},
    }};
    return cells.at(file.outcome);
}

} // namespace

ApplyDialog::ApplyDialog(Workers &workers, std::shared_ptr<const Review> review, Choice choice, QWidget *parent)
    : FormDialog(tr("Apply to your working files"), tr("Apply"), parent)
    , m_review(std::move(review))
    , m_choice(std::move(choice))
    , m_into(makeFolderField("into", tr("Your folder"), tr("A copy of the project on this computer")))
    , m_model(new ListModel<AppliedFile>({{tr("Path"), [](const AppliedFile &file) { return Cell{shown(file.file)}; }},
                                          {tr("Outcome"), cellOfOutcome}},
                                         {}, this))
    , m_job(workers)
{
    setObjectName("applyDialog");
    setFixedWidth(820);
    QTableView *table = makeTable("steps", tr("What happens to each path"));
    table->setModel(m_model);
    table->setSelectionMode(QTableView::NoSelection);
    table->setColumnWidth(0, 300);
    table->setTextElideMode(Qt::ElideMiddle);
    table->horizontalHeader()->setStretchLastSection(true);
    table->setFixedHeight(250);
    addWideField(makeParagraph(tr("The work that you chose is merged into your files. Where you have changed the same "
                                  "lines, the file gets both versions. Nothing is committed.")));
    addField(tr("&Folder"), m_into);
    addWideField(table);
    m_typing.setSingleShot(true);
    m_typing.setInterval(400ms);
    m_typing.callOnTimeout(this, [this] { apply(true); });
    connect(m_into, &QLineEdit::textChanged, &m_typing, qOverload<>(&QTimer::start));
    apply(true);
}

void ApplyDialog::submit()
{
    // Nothing is written to a folder before the user has seen what that would do.
    apply(m_previewed != m_into->text());
}

void ApplyDialog::apply(bool isDryRun)
{
    const auto work = [review = m_review, choice = m_choice, typed = m_into->text(),
                       isDryRun](const Call &call) -> Result<ApplyReport> {
        const std::string folder = SP_TRY(typedFolder(typed));
        return applyWork(*review, {folder, {}, choice, isDryRun}, call);
    };
    m_previewed.reset();
    m_typing.stop();
    showBusy(isDryRun ? QString() : tr("Applying…"));
    m_job.startLong(m_review->session->info().host, work,
                    [this, isDryRun](const Result<ApplyReport> &report) { showReport(report, isDryRun); });
}

void ApplyDialog::showReport(const Result<ApplyReport> &report, bool isDryRun)
{
    m_model->replace(report ? report->files : std::vector<AppliedFile>());
    if (!report) {
        const bool needsFolder = m_into->text().isEmpty() && failedWith(report, ErrorKind::Invalid);
        showOutcome(needsFolder ? shown(report.error().message) : shown(report.error()),
                    needsFolder ? Tone::Plain : Tone::Bad);
        return;
    }
    if (m_into->text().isEmpty()) {
        const QSignalBlocker quiet(m_into);
        m_into->setText(QString::fromStdString(report->folder));
    }
    const auto problems = std::ranges::count_if(report->files, &AppliedFile::needsAttention);
    const QString attention = problems > 0 ? ' ' + tr("Conflicts: %n file(s).", nullptr, problems) : QString();
    const Tone tone = problems > 0 ? Tone::Warning : isDryRun ? Tone::Plain : Tone::Good;
    if (!isDryRun) {
        showDone(tr("Applied.") + attention, tone);
        return;
    }
    if (!m_typing.isActive())
        m_previewed = m_into->text();
    showOutcome(report->files.empty() ? tr("That folder already has all of the chosen work.")
                                      : tr("Nothing has been changed yet.") + attention,
                tone);
}

} // namespace sandpiper
