#include "views/changes/export_dialog.h"

#include "core/base/text.h"
#include "core/workspace/transfer.h"
#include "views/changes/version_choice.h"
#include "views/common/words.h"

#include <QCheckBox>

namespace sandpiper {

ExportDialog::ExportDialog(LiveFleet &live, const SessionKey &key, ExportKind suggested, QWidget *parent)
    : FormDialog(tr("Export"), tr("Save as…"), parent)
    , m_access(new FileAccess(live, key, this))
    , m_kind(makeChoice("exportKind", tr("What to export")))
    , m_description(makeParagraph({}, "muted"))
    , m_since(new VersionChoice("since", tr("The state to compare with")))
    , m_readsLive(makeCheckBox("readsLive", tr("Read the live files, which resets the idle timer")))
    , m_listing(live.workers())
    , m_saving(live.workers())
{
    setObjectName("exportDialog");
    m_kind->addItems({tr("A patch"), tr("The whole workspace (tar.gz)"), tr("A bundle for a report (tar.gz)"),
                      tr("Its activity (JSON Lines)"), tr("Its activity (CSV)"), tr("A series of patches (mbox)")});
    m_kind->setCurrentIndex(static_cast<int>(suggested));
    auto *session = new ElidedLabel;
    const SessionRow *row = live.row(key);
    session->setLine(row ? shown(row->info.address()) : tr("Removed"));
    addField(tr("Session"), session);
    addField(tr("&What"), m_kind);
    addField({}, m_description);
    addField(tr("&Changes"), m_since);
    addField({}, m_readsLive);
    setFieldVisible(m_readsLive, row && row->info.traits->useResetsIdleTimer && row->info.isAbleTo(Ability::LiveFiles));
    connect(m_kind, &QComboBox::currentIndexChanged, this, &ExportDialog::showKind);
    showKind();

    const auto list = [opened = m_access->toRecall()](const Call &) -> Result<std::vector<Checkpoint>> {
        return workspaceOf(SP_TRY(opened)).checkpoints().list();
    };
    m_listing.start({}, list, [this](const Result<std::vector<Checkpoint>> &checkpoints) {
        std::vector<VersionChoice::Entry> entries =
            entriesOf(checkpoints.value_or(std::vector<Checkpoint>()), tr("Since %1"));
        entries.insert(entries.begin(),
                       {{tr("Since the start")}, {tr("Only uncommitted work"), {Version::ofCommit("HEAD")}}});
        m_since->fill(std::move(entries), {});
    });
}

ExportKind ExportDialog::kind() const
{
    return static_cast<ExportKind>(m_kind->currentIndex());
}

void ExportDialog::showKind()
{
    const std::array descriptions = {
        tr("What has changed, for git apply. Changes that a patch cannot include are listed at the top."),
        tr("Every file in the work directory, as it is. Nothing is masked."),
        tr("The patch, activity, details and logs, with recognised secrets masked."),
        tr("One event per line, oldest first."),
        tr("One event per row. Cells are escaped so that they cannot run as formulas."),
        tr("Each commit and then the uncommitted work, for git am. It includes what you left out in the review."),
    };
    m_description->setText(descriptions.at(m_kind->currentIndex()));
    setFieldVisible(m_since, kind() == ExportKind::Patch || kind() == ExportKind::Bundle);
    showOutcome({}, Tone::Plain);
}

void ExportDialog::submit()
{
    if (const auto session = m_access->toRecall())
        askWhereToSave(this, tr("Export"), shown(exportFileName((*session)->info(), kind())),
                       [this](const std::string &file) { save(file); });
    else
        showOutcome(shown(session.error()), Tone::Bad);
}

void ExportDialog::save(const std::string &file)
{
    m_access->setView(m_readsLive->isChecked() ? FileView::Live : FileView::Passive);
    const auto write =
        [session = m_access->toRecall(), &journal = m_access->live().fleet().journal(), file,
         request = ExportRequest{kind(), m_since->scope().from}](const Call &call) -> Result<std::vector<Omission>> {
        return exportSession(SP_TRY(session), journal, request, intoFile(file, Overwrite::Yes), call);
    };
    m_kind->setEnabled(false);
    showBusy(tr("Exporting…"));
    m_saving.onProgress([this, countsBytes = kind() == ExportKind::Workspace](std::uint64_t count) {
        showBusy(
            tr("Exporting… %1 so far.").arg(countsBytes ? shown(formatSize(count)) : tr("%n file(s)", nullptr, count)));
    });
    m_saving.startLong(m_access->key().host, write, [this, file](const Result<std::vector<Omission>> &leftOut) {
        const auto [words, tone] = reportOfExport(file, leftOut);
        // After a loss the form stays, for another try with the live files.
        m_kind->setEnabled(tone == Tone::Bad);
        if (tone != Tone::Bad)
            showDone(words, tone);
        else
            showOutcome(words, tone);
    });
}

std::pair<QString, Tone> reportOfExport(const std::string &file, const Result<std::vector<Omission>> &leftOut)
{
    if (!leftOut)
        return {shown(leftOut.error()), Tone::Bad};
    if (const std::vector<Omission> losses = lossesAmong(*leftOut); !losses.empty())
        return {ExportDialog::tr("%1 is incomplete, so this work does not count as exported. Missing:\n%2")
                    .arg(shown(file), firstFew(linesOf(losses), 4)),
                Tone::Bad};
    const QString saved = ExportDialog::tr("Saved %1.").arg(shown(file));
    if (leftOut->empty())
        return {saved, Tone::Good};
    return {ExportDialog::tr("%1 Note:\n%2").arg(saved, firstFew(linesOf(*leftOut), 4)), Tone::Warning};
}

} // namespace sandpiper
