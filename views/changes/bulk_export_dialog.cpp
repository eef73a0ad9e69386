#include "views/changes/bulk_export_dialog.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "views/changes/export_dialog.h"
#include "views/common/words.h"

namespace sandpiper {
namespace {

/// An earlier export is never replaced.
std::string unusedExportFile(const std::string &folder, const SessionInfo &session)
{
    const std::string name = session.host + "-" + exportFileName(session, ExportKind::Workspace);
    std::string file = path::join(folder, name);
    for (int copy = 2; fileExists(file); ++copy)
        file = path::join(folder, std::to_string(copy) + "-" + name);
    return file;
}

} // namespace

BulkExportDialog::BulkExportDialog(LiveFleet &live, std::vector<SessionKey> keys, QWidget *parent)
    : FormDialog(tr("Export %n workspace(s)", nullptr, static_cast<int>(keys.size())), tr("Choose a folder…"), parent)
    , m_live(live)
    , m_keys(std::move(keys))
    , m_saving(live.workers())
{
    setObjectName("bulkExportDialog");
    addWideField(makeParagraph(tr("Each workspace is saved as HOST-SESSION.tar.gz, with every file as it is. Nothing "
                                  "is masked, no session is woken and no file is replaced."),
                               "muted"));
}

void BulkExportDialog::submit()
{
    QFileDialog *dialog = makeFileDialog(this, tr("Export into"), QFileDialog::Directory);
    connect(dialog, &QFileDialog::fileSelected, this, [this](const QString &folder) {
        m_folder = QFile::encodeName(folder).toStdString();
        exportFrom(0);
    });
    dialog->open();
}

void BulkExportDialog::exportFrom(size_t place)
{
    if (place == m_keys.size()) {
        showReport();
        return;
    }
    showBusy(tr("Exporting %1 of %2…").arg(place + 1).arg(m_keys.size()));
    const SessionKey &key = m_keys[place];
    const QString name = shown(m_live.row(key) ? m_live.row(key)->info.address() : key.host + "/" + key.id);
    const auto write = [opened = m_live.open(key), &journal = m_live.fleet().journal(),
                        folder = m_folder](const Call &call) -> Result<std::vector<Omission>> {
        const std::shared_ptr<SessionHandle> session = SP_TRY(opened);
        const std::string file = unusedExportFile(folder, session->info());
        return exportSession(session, journal, {ExportKind::Workspace}, intoFile(file, Overwrite::No), call);
    };
    m_saving.startLong(key.host, write, [this, place, name](const Result<std::vector<Omission>> &leftOut) {
        const auto firstOf = [](const std::vector<Omission> &all) {
            return firstFew(linesOf(all), 1).replace('\n', ' ');
        };
        const std::vector<Omission> losses = lossesAmong(leftOut.value_or(std::vector<Omission>()));
        m_saved += leftOut && losses.empty() ? 1 : 0;
        if (!leftOut)
            m_shortfalls.prepend(tr("%1 was not saved. %2").arg(name, shown(leftOut.error())));
        else if (!losses.empty())
            m_shortfalls.prepend(tr("%1 is incomplete. Missing: %2").arg(name, firstOf(losses)));
        else if (const QString note = tr("Note: %1").arg(firstOf(*leftOut));
                 !leftOut->empty() && !m_shortfalls.contains(note))
            m_shortfalls << note;
        exportFrom(place + 1);
    });
}

void BulkExportDialog::showReport()
{
    const QString tally = tr("Saved %1 of %2 in %3.").arg(m_saved).arg(m_keys.size()).arg(shown(m_folder));
    const Tone shortfall = m_saved < std::ssize(m_keys) ? Tone::Bad : Tone::Warning;
    showDone((tally + '\n' + firstFew(m_shortfalls)).trimmed(), m_shortfalls.isEmpty() ? Tone::Good : shortfall);
}

QDialog *askToExport(LiveFleet &live, const std::vector<SessionKey> &keys, QWidget *parent)
{
    QDialog *dialog = nullptr;
    if (keys.size() == 1)
        dialog = new ExportDialog(live, keys.front(), ExportKind::Workspace, parent);
    else
        dialog = new BulkExportDialog(live, keys, parent);
    dialog->open();
    return dialog;
}

} // namespace sandpiper
