#include "views/team/setup_dialog.h"

#include "core/workspace/transfer.h"
#include "views/common/words.h"

#include <QFileDialog>

namespace sandpiper {
namespace {

QString asParagraphs(const std::vector<std::string> &sentences)
{
    QStringList lines;
    for (const std::string &sentence : sentences)
        lines << shown(sentence);
    return lines.join('\n');
}

} // namespace

void SetupDialog::askToExport(LiveFleet &live, QWidget *parent)
{
    (new SetupDialog(live, {}, parent))->open();
}

void SetupDialog::askToImport(LiveFleet &live, QWidget *parent)
{
    QFileDialog *chooser = makeFileDialog(parent, tr("Import hosts and profiles"), QFileDialog::ExistingFile);
    connect(chooser, &QFileDialog::fileSelected, parent,
            [&live, parent](const QString &file) { (new SetupDialog(live, file.toStdString(), parent))->open(); });
    chooser->open();
}

SetupDialog::SetupDialog(LiveFleet &live, const std::string &imported, QWidget *parent)
    : FormDialog(imported.empty() ? tr("Export hosts and profiles") : tr("Import hosts and profiles"),
                 imported.empty() ? tr("Save as…") : tr("Add"), parent)
    , m_live(live)
    , m_isImport(!imported.empty())
    , m_contents(makeParagraph())
    , m_notes(makeParagraph({}, "muted"))
    , m_working(live.workers())
{
    m_contents->setObjectName("setupContents");
    m_notes->setObjectName("setupNotes");
    addWideField(m_contents);
    addWideField(m_notes);
    showBusy(tr("Reading…"));
    const auto read = [&fleet = live.fleet(), imported](const Call &) -> Result<team::SharedSetup> {
        if (imported.empty())
            return team::SharedSetup::of(fleet);
        team::SharedSetup setup = SP_TRY(team::SharedSetup::read(imported));
        std::ranges::move(setup.keepWhatIsNewTo(fleet), std::back_inserter(setup.notes));
        return setup;
    };
    m_working.start({}, read, [this](const Result<team::SharedSetup> &setup) { showSetup(setup); });
}

void SetupDialog::showSetup(const Result<team::SharedSetup> &setup)
{
    m_setup = setup.value_or(team::SharedSetup());
    m_contents->setText(asParagraphs(m_setup.preview()));
    m_notes->setText(asParagraphs(m_setup.notes));
    if (!setup)
        showDone(shown(setup.error()), Tone::Bad);
    else if (m_contents->text().isEmpty())
        showDone(m_isImport ? tr("There is nothing new to add.")
                            : tr("You have no saved hosts or profiles of your own yet."),
                 Tone::Plain);
    else
        showOutcome({}, Tone::Plain);
    fitHeight();
}

void SetupDialog::submit()
{
    if (!m_isImport)
        return askWhereToSave(this, windowTitle(), "sandpiper-setup.json",
                              [this](const std::string &file) { exportTo(file); });
    showBusy(tr("Adding…"));
    m_working.start(
        {}, [&fleet = m_live.fleet(), setup = m_setup](const Call &call) { return setup.addTo(fleet, call); },
        [this](const std::vector<std::string> &failures) {
            m_live.refresh();
            showDone(failures.empty() ? tr("Added.") : asParagraphs(failures),
                     failures.empty() ? Tone::Good : Tone::Bad);
        });
}

void SetupDialog::exportTo(const std::string &file)
{
    m_working.start(
        {}, [file, text = m_setup.text()](const Call &) { return saveText(file, Overwrite::Yes, text); },
        [this, file](const Result<void> &saved) {
            if (saved)
                showDone(tr("Saved as %1.").arg(shown(file)), Tone::Good);
            else
                showOutcome(shown(saved.error()), Tone::Bad);
        });
}

} // namespace sandpiper
