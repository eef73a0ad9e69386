#include "views/changes/changes_tab.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/store/file_changes.h"
#include "core/workspace/history/patch.h"
#include "views/changes/change_view.h"
#include "views/changes/checkpoints_dialog.h"
#include "views/changes/export_dialog.h"
#include "views/changes/restore_dialog.h"
#include "views/changes/take_dialog.h"
#include "views/changes/version_choice.h"

#include <QMenu>
#include <QSplitter>
#include <QToolButton>
#include <ranges>

namespace sandpiper {

ChangesTab::ChangesTab(LiveFleet &live, SessionKey key, ReviewState &review)
    : SessionTab(live, std::move(key))
    , m_review(review)
    , m_access(review.access())
    , m_since(new VersionChoice(VersionChoice::End::Since))
    , m_until(new VersionChoice(VersionChoice::End::Until))
    , m_progress(new ElidedLabel("muted"))
    , m_restoreAll(makeButton("restoreAll", tr("Restore all…")))
    , m_restore(makeButton("restore", tr("Restore…")))
    , m_savePatch(makeButton("savePatch", tr("Save patch…")))
    , m_name(new ElidedLabel("heading"))
    , m_source(new Banner("changesSource"))
    , m_commits(new Banner("commits"))
    , m_report(new Banner("changesReport"))
    , m_depth(new Banner("depth"))
    , m_causes(new Banner("causes"))
    , m_list(new ChangeList)
    , m_view(new ChangeView(live.workers()))
    , m_following(3s, [this] { m_review.refreshUnasked(); })
    , m_checkpointing(live.workers())
    , m_saving(live.workers())
    , m_findingCauses(live.workers())
    , m_noticing(live.workers())
{
    QToolButton *again = makeIconButton("refresh", tr("Compare again (F5)"));
    QPushButton *checkpoints = makeButton("showCheckpoints", tr("Checkpoints…"));
    QPushButton *sideBySide = makeButton("sideBySide", tr("Side by side"));
    sideBySide->setCheckable(true);
    m_progress->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto *right = new QWidget;
    right->setLayout(
        makeColumn({makePaneHeading({Grow{m_name}, m_restore, sideBySide}), makeRule(), m_causes, Grow{m_view}}));
    QSplitter *halves = makeHalves(m_list, right, 32);
    halves->setFocusProxy(m_list);
    m_pane = new StatePane("changesPane", halves);
    setLayout(makeColumn(
        {m_source, makeToolbar({m_since, m_until, again, Grow{m_progress}, checkpoints, m_restoreAll, m_savePatch}),
         makeRule(), m_commits, m_report, Grow{m_pane}, m_depth}));
    setFocusProxy(m_pane);

    for (const VersionChoice *choice : {m_since, m_until})
        connect(choice, &QComboBox::activated, this,
                [this] { m_review.choose(m_since->version(), m_until->version()); });
    connect(again, &QToolButton::clicked, this, [this] { m_review.refresh(); });
    addShortcut(this, QKeySequence::Refresh, [this] { m_review.refresh(); });
    connect(checkpoints, &QPushButton::clicked, this, &ChangesTab::showCheckpoints);
    connect(sideBySide, &QPushButton::toggled, m_view, &ChangeView::setSideBySide);
    connect(m_restoreAll, &QPushButton::clicked, this, [this] { askToRestore({}); });
    connect(m_restore, &QPushButton::clicked, this, [this] { askToRestore(m_list->chosenPaths()); });
    connect(m_savePatch, &QPushButton::clicked, this, [this] { askWhereToSavePatch({}); });
    connect(m_list, &ChangeList::chosenChanged, this, &ChangesTab::showChosen);
    connect(m_list, &QListView::activated, this, &ChangesTab::revealCurrent);
    connect(m_list, &QWidget::customContextMenuRequested, this, &ChangesTab::showMenu);
    connect(&m_access, &FileAccess::wakeRequested, this, [this] { Q_EMIT changeRequested(Ability::Start); });
    connect(&live, &LiveFleet::rowsUpdated, this, &ChangesTab::followCommands);
    connect(&live, &LiveFleet::journalUpdated, this, &ChangesTab::followRecorder);
    connect(&review, &ReviewState::started, this, &ChangesTab::showComparing);
    connect(&review, &ReviewState::changed, this, &ChangesTab::showFindings);
    connect(&review, &ReviewState::progressed, this, [this](std::uint64_t filesSeen) {
        const QString soFar = tr("%n file(s) so far", nullptr, filesSeen);
        m_progress->setLine(comparison() ? tr("Comparing… %1").arg(soFar) : QString());
        m_pane->showProgress(soFar);
    });
}

void ChangesTab::showEvent(QShowEvent *event)
{
    SessionTab::showEvent(event);
    if (!m_review.isComparing())
        m_review.refreshUnasked();
}

void ChangesTab::sessionChanged()
{
    m_review.refreshUnasked();
    showSource();
    if (!m_access.toRead() && !comparison())
        m_review.refresh();
    showChosen();
}

/// Any command may have changed files. Not every host reports them all, so the time is shown too.
void ChangesTab::followCommands()
{
    const SessionRow *row = live().row(key());
    const std::int64_t revision = row && row->lastCommand ? row->lastCommand->revision : 0;
    if (std::exchange(m_commandRevision, revision) != revision && isVisible())
        m_following.request();
}

/// An agent also edits files without running a command, and then the recorder takes a checkpoint.
void ChangesTab::followRecorder()
{
    if (!isVisible() || m_noticing.isRunning())
        return;
    const auto look = [&journal = live().fleet().journal(), session = key()](const Call &) {
        return FileChanges(journal).progress(session).value_or(FileChanges::Progress()).checkpoint;
    };
    m_noticing.start({}, look, [this](int checkpoint) {
        if (std::exchange(m_recordedCheckpoint, checkpoint) != checkpoint)
            m_following.request();
    });
}

void ChangesTab::showCauses(const Change *change)
{
    m_findingCauses.cancel();
    m_causes->showMessage({});
    if (!change)
        return;
    const auto find = [&journal = live().fleet().journal(), session = key(), file = change->file()](const Call &) {
        return FileChanges(journal).causesOf(session, file).value_or(std::vector<FileChanges::Cause>());
    };
    m_findingCauses.start({}, find, [this](const std::vector<FileChanges::Cause> &causes) {
        const Comparison *shownNow = comparison();
        QStringList commands;
        bool isAnyUncertain = false;
        for (const auto &[event, isUncertain] : causes | std::views::reverse) {
            if (!shownNow || event.end() < shownNow->before.at || (shownNow->after.at && event.at > shownNow->after.at))
                continue;
            commands << tr("“%1” at %2").arg(shown(shortened(event.description(), 50)), shortTime(event.at));
            isAnyUncertain |= isUncertain;
        }
        const QString during = tr("Changed during %1.").arg(firstFew(commands, 3).replace('\n', ", "));
        m_causes->showMessage(commands.isEmpty() ? QString()
                              : isAnyUncertain   ? during + ' '
                                                     + tr("Some of these overlapped or ran close together, so it is "
                                                          "not known which of them changed it.")
                                               : during);
    });
}

void ChangesTab::showSource()
{
    const SessionRow *row = live().row(key());
    if (comparison() && m_review.findings()->staleBecause)
        m_source->showMessage(tr("Showing the last comparison. %1").arg(shown(*m_review.findings()->staleBecause)),
                              Tone::Warning);
    else if (!m_access.toRead())
        m_source->showMessage(comparison() && m_review.findings()->to.kind == Version::Present
                                  ? tr("Showing the last comparison.")
                                  : QString(),
                              Tone::Warning);
    else if (m_access.view() == FileView::Live)
        m_source->showMessage(tr("Comparing the live files. Each comparison resets the session's idle timer."),
                              Tone::Warning);
    else if (!row->info.traits->useResetsIdleTimer && row->info.isolated && !row->info.isAbleTo(Ability::LiveFiles))
        m_source->showMessage(tr("Reading the stored files. Looking here does not start the session."), Tone::Asleep);
    else
        m_source->showMessage({});
}

const Comparison *ChangesTab::comparison() const
{
    const auto &findings = m_review.findings();
    return findings && findings->comparison ? &*findings->comparison : nullptr;
}

void ChangesTab::showComparing()
{
    const NoticeAction cancel = {tr("Cancel"), [this] { m_review.cancel(); }};
    const bool isSamePair = comparison() && m_review.findings()->from == m_since->version()
                            && m_review.findings()->to == m_until->version();
    if (isSamePair)
        m_progress->setLine(tr("Comparing…"));
    else
        m_pane->showLoading(tr("Comparing…"), cancel);
}

void ChangesTab::showFindings()
{
    const ReviewState::Findings &findings = *m_review.findings();
    m_progress->setLine(comparison() && !findings.staleBecause ? tr("At %1").arg(shortTime(now())) : QString());
    showSource();
    m_since->fill(findings.checkpoints, findings.from);
    m_until->fill(findings.checkpoints, findings.to);
    m_list->showFindings(m_review.findings());
    m_commits->showMessage(findings.hasUntakenCommits
                               ? tr("The sandbox has made commits that your repository does not have yet.")
                               : QString(),
                           Tone::Plain, {tr("Take the commits…"), [this] { askToTakeCommits(); }});
    m_depth->showMessage(
        comparison() && !comparison()->isThorough
            ? tr("Files with unchanged size and times were not read, except those that could run. An agent "
                 "can forge times.")
            : QString(),
        Tone::Plain, {tr("Read every file"), [this] { m_review.refresh(Depth::Thorough); }});
    if (comparison())
        m_pane->showContents();
    else
        showFailure(findings.comparison.error());
}

void ChangesTab::showFailure(const Error &error)
{
    const auto session = m_access.toRead();
    const Result<Ability> source = session.and_then([](const auto &open) { return open->fileSource(); });
    const auto readLive = [this] {
        m_access.setView(FileView::Live);
        showSource();
        m_review.refresh();
    };
    if (!source && source.error().reason == ErrorReason::WouldResetIdleTimer)
        m_pane->showMessage(shown(source.error().message), {},
                            {tr("Compare live files (resets the idle timer)"), readLive});
    else if (!source && m_review.findings()->to.kind == Version::Present)
        m_pane->showMessage(shown(source.error().message), shown(source.error().remedy));
    else if (m_review.findings()->lacksBaseline() && error.kind == ErrorKind::NotFound)
        m_pane->showMessage(tr("There is nothing to compare with"),
                            tr("This session has no checkpoint, so Sandpiper cannot tell what has changed. Take one to "
                               "see what changes from now on, or choose its git HEAD above."),
                            {tr("Take a checkpoint"), [this] { takeCheckpoint(); }});
    else
        m_pane->showError(error, {tr("Try again"), [this] { m_review.refresh(); }});
}

QString ChangesTab::whyNoRestore() const
{
    if (!comparison() || comparison()->changes.empty())
        return tr("There are no changes to restore.");
    if (m_review.findings()->to.kind != Version::Present)
        return tr("To restore, choose “until now” above.");
    return m_access.whyNever(FileAccess::Need::Editing);
}

void ChangesTab::showChosen()
{
    const ChangeRow *row = m_list->current();
    const QString refusal = whyNoRestore();
    m_name->setLine(!row ? QString() : row->change ? row->text : row->text.section(':', 0, 0));
    setAvailable(m_restoreAll, refusal);
    setAvailable(m_restore, refusal.isEmpty() && m_list->chosenPaths().empty() ? tr("Select changes first.") : refusal);
    setAvailable(m_savePatch,
                 comparison() && !comparison()->changes.empty() ? QString() : tr("There are no changes to save."));
    showCauses(row ? row->change : nullptr);
    if (m_review.findings())
        m_view->showRow(m_review.findings(), row);
}

void ChangesTab::showMenu(const QPoint &place)
{
    const std::set<std::string> chosen = m_list->chosenPaths();
    if (chosen.empty())
        return;
    QMenu *menu = makeMenu(this);
    const ChangeRow *row = m_list->current();
    menu->addAction(tr("Show in Files"), this, &ChangesTab::revealCurrent)
        ->setEnabled(row && row->change && row->change->after);
    menu->addAction(tr("Save these as a patch…"), this, [this, chosen] { askWhereToSavePatch(chosen); });
    menu->addAction(tr("Restore these…"), this, [this, chosen] { askToRestore(chosen); })
        ->setEnabled(whyNoRestore().isEmpty());
    menu->popup(m_list->viewport()->mapToGlobal(place));
}

void ChangesTab::revealCurrent()
{
    const ChangeRow *row = m_list->current();
    if (const SessionRow *session = live().row(key()); session && row && row->change && row->change->after)
        Q_EMIT fileRequested(path::join(session->info.workDir, row->change->file()));
}

void ChangesTab::showCheckpoints()
{
    auto *dialog = new CheckpointsDialog(m_access, this);
    connect(dialog, &CheckpointsDialog::changed, this, [this] { m_review.refresh(); });
    dialog->open();
}

void ChangesTab::takeCheckpoint()
{
    const auto cancel = [this] {
        m_checkpointing.cancel();
        showFindings();
    };
    m_pane->showLoading(tr("Reading the workspace…"), {tr("Cancel"), cancel});
    m_checkpointing.onProgress(
        [this](std::uint64_t seen) { m_pane->showProgress(tr("%n file(s) so far", nullptr, seen)); });
    m_checkpointing.startLong(
        key().host,
        [session = m_access.toRead()](const Call &call) -> Result<Checkpoint> {
            return workspaceOf(SP_TRY(session)).takeCheckpoint(CheckpointTrigger::ByHand, {}, Depth::Quick, call);
        },
        [this](const Result<Checkpoint> &taken) {
            if (taken)
                m_review.refresh();
            else
                m_pane->showError(taken.error(), {tr("Try again"), [this] { takeCheckpoint(); }});
        });
}

void ChangesTab::askToTakeCommits()
{
    const auto session = live().fleet().checkWritable().and_then([this] { return m_access.toRecall(); });
    if (!session) {
        m_report->showDismissible(shown(session.error()), Tone::Bad);
        return;
    }
    auto *dialog = new TakeDialog(live().workers(), *session, this);
    connect(dialog, &QDialog::finished, this, [this] { m_review.refresh(); });
    dialog->open();
}

void ChangesTab::askToRestore(const std::set<std::string> &chosen)
{
    const std::shared_ptr<SessionHandle> session = m_access.toChange(FileAccess::Need::Editing, m_report);
    if (!session || !comparison())
        return;
    auto *dialog = new RestoreDialog(live().workers(), session, m_review.findings(), chosen, this);
    connect(dialog, &RestoreDialog::filesChanged, this, [this] { m_review.refresh(); });
    dialog->open();
}

/// The patch is made from the copies that were shown, so it holds nothing that the operator could not have seen.
void ChangesTab::askWhereToSavePatch(const std::set<std::string> &chosen)
{
    const SessionRow *row = live().row(key());
    const auto save = [this, findings = m_review.findings(), chosen](const std::string &file) {
        const auto write = [findings, chosen, file](const Call &call) -> Result<std::vector<Omission>> {
            Comparison wanted = SP_TRY(findings->comparison);
            narrowTo(wanted, chosen);
            std::vector<Omission> leftOut;
            SP_TRY(saveFile(file, Overwrite::Yes, [&](const ByteSink &sink) -> Result<void> {
                leftOut = SP_TRY(writePatch(wanted, sink, call));
                return {};
            }));
            return leftOut;
        };
        m_report->showMessage(tr("Saving…"));
        m_saving.startLong(key().host, write, [this, file](const Result<std::vector<Omission>> &leftOut) {
            const auto [words, tone] = reportOfExport(file, leftOut);
            m_report->showDismissible(words, tone);
        });
    };
    askWhereToSave(this, tr("Save as patch"), shown(exportFileName(row ? row->info : SessionInfo(), ExportKind::Patch)),
                   save);
}

} // namespace sandpiper
