#include "views/changes/changes_tab.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/store/file_changes.h"
#include "views/changes/change_tree.h"
#include "views/changes/export_dialog.h"
#include "views/changes/file_review.h"
#include "views/changes/review_actions.h"
#include "views/changes/scope_bar.h"
#include "views/common/fleet/helper_pod_offer.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QMenu>
#include <QSplitter>
#include <QToolButton>

#include <algorithm>

namespace sandpiper {

ChangesTab::ChangesTab(LiveFleet &live, SessionKey key, ReviewState &review)
    : SessionTab(live, std::move(key))
    , m_review(review)
    , m_access(review.access())
    , m_marks(new MarksKeeper(live, m_access.key(), this))
    , m_source(new Banner("changesSource"))
    , m_history(new Banner("history"))
    , m_commit(new Banner("commit"))
    , m_report(new Banner("changesReport"))
    , m_depth(new Banner("depth"))
    , m_totals(new ElidedLabel("muted"))
    , m_notes(makeButton("notes", {}))
    , m_more(makeIconButton("more", tr("More actions")))
    , m_take(makeButton("takeAsBranch", tr("Take as branch…"), "primary"))
    , m_tree(new ChangeTree(review, *m_marks))
    , m_file(new FileReview(review, *m_marks))
    , m_actions(new ReviewActions(review, *m_marks, m_report, this))
    , m_helperPod(new HelperPodOffer(m_access, m_report, this))
    , m_following(3s, [this] { m_review.refreshUnasked(); })
    , m_noticing(live.workers())
{
    QToolButton *again = makeIconButton("refresh", tr("Compare again (F5)"));
    QPushButton *sideBySide = makeButton("sideBySide", tr("Side by side"));
    QLineEdit *filter = makeField("changeFilter", tr("Filter the changed files"), tr("Filter files"));
    sideBySide->setCheckable(true);
    filter->setClearButtonEnabled(true);
    m_totals->setObjectName("totals");
    m_totals->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_totals->setMinimumWidth(120);
    auto *left = new QWidget;
    left->setMinimumWidth(280);
    left->setLayout(makeColumn({makeRow({Grow{filter}}, {12, 10, 12, 8}), Grow{m_tree}}));
    QSplitter *halves = makeHalves(left, m_file, 28);
    halves->setFocusProxy(m_tree);
    m_pane = new StatePane("changesPane", halves);
    setLayout(makeColumn(
        {m_source, makeToolbar({new ScopeBar(review), again, Grow{m_totals}, m_notes, sideBySide, m_more, m_take}),
         makeRule(), m_history, m_commit, m_report, Grow{m_pane}, m_depth}));
    setFocusProxy(m_pane);
    addKeys();
    connect(m_helperPod, &HelperPodOffer::finished, this, &ChangesTab::sessionChanged);
    showTotals();

    addShortcut(this, QKeySequence::Find, [filter] { filter->setFocus(); });
    connect(filter, &QLineEdit::textChanged, m_tree, &ChangeTree::setFilter);
    connect(filter, &QLineEdit::returnPressed, m_tree, qOverload<>(&QWidget::setFocus));
    connect(again, &QToolButton::clicked, this, [this] { m_review.refresh(); });
    connect(sideBySide, &QPushButton::toggled, &m_file->view().diff(), &DiffView::setSideBySide);
    connect(m_notes, &QPushButton::clicked, this, &ChangesTab::showNotesMenu);
    connect(m_more, &QToolButton::clicked, this, &ChangesTab::showMoreMenu);
    connect(m_take, &QPushButton::clicked, m_actions, &ReviewActions::askToTake);
    connect(m_tree, &ChangeTree::chosenChanged, this,
            [this] { m_file->showChosen(m_tree->currentItem(), m_tree->currentGroup()); });
    connect(m_tree, &QTreeView::activated, this, &ChangesTab::revealCurrent);
    connect(m_tree, &QWidget::customContextMenuRequested, this, &ChangesTab::showFileMenu);
    connect(m_file, &FileReview::revertRequested, m_actions, &ReviewActions::revert);
    connect(m_marks, &MarksKeeper::changed, this, &ChangesTab::showTotals);
    connect(m_marks, &MarksKeeper::changed, this, &ChangesTab::showHistory);
    connect(m_marks, &MarksKeeper::viewed, this, &ChangesTab::noticeAllViewed);
    connect(m_marks, &MarksKeeper::failed, this,
            [this](const QString &why) { m_report->showDismissible(why, Tone::Bad); });
    connect(&m_access, &FileAccess::wakeRequested, this, [this] { Q_EMIT changeRequested(Ability::Start); });
    connect(&live, &LiveFleet::rowsUpdated, this, &ChangesTab::followCommands);
    connect(&live, &LiveFleet::journalUpdated, this, &ChangesTab::followRecorder);
    connect(&review, &ReviewState::started, this, &ChangesTab::showComparing);
    connect(&review, &ReviewState::changed, this, &ChangesTab::showFindings);
    connect(&review, &ReviewState::summarised, this, &ChangesTab::showTotals);
    connect(&review, &ReviewState::progressed, this,
            [this](std::uint64_t filesSeen) { m_pane->showProgress(tr("%n file(s) so far", nullptr, filesSeen)); });
}

void ChangesTab::addKeys()
{
    DiffView &diff = m_file->view().diff();
    const auto stepToHunk = [this, &diff](int direction) {
        if (m_file->view().showsDiff() && diff.stepToHunk(direction))
            diff.setFocus();
        else
            m_tree->stepToFile(direction);
    };
    addShortcut(this, QKeySequence::Refresh, [this] { m_review.refresh(); });
    addShortcut(this, Qt::Key_J, [this] { m_tree->stepToFile(1); });
    addShortcut(this, Qt::Key_K, [this] { m_tree->stepToFile(-1); });
    addShortcut(this, Qt::Key_N, [stepToHunk] { stepToHunk(1); });
    addShortcut(this, Qt::Key_P, [stepToHunk] { stepToHunk(-1); });
    addShortcut(this, Qt::Key_V, [this] { m_file->toggleViewed(); });
    addShortcut(this, Qt::Key_T, [this] { m_file->toggleTaken(); });
    addShortcut(this, Qt::Key_X, [&diff] { diff.toggleHunk(); });
    addShortcut(this, Qt::Key_C, [&diff] { diff.editNote(); });
}

void ChangesTab::showEvent(QShowEvent *event)
{
    m_review.noteWanted();
    m_marks->load();
    SessionTab::showEvent(event);
    if (!m_review.isComparing() || !m_review.findings())
        m_review.refreshUnasked();
}

void ChangesTab::sessionChanged()
{
    m_review.refreshUnasked();
    // Of a session that has gone, Sandpiper may have kept a later state than the one that is shown.
    if (!m_access.toRead() && (!m_review.comparison() || !live().row(key())))
        m_review.refresh();
    showSource();
    showTotals();
    m_file->showChosen(m_tree->currentItem(), m_tree->currentGroup());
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

void ChangesTab::showSource()
{
    const SessionRow *row = live().row(key());
    const std::shared_ptr<const ReviewState::Findings> &findings = m_review.findings();
    const Review *review = findings ? findings->review.get() : nullptr;
    if (m_review.comparison() && findings->staleBecause)
        m_source->showMessage(tr("Showing the last comparison. %1").arg(shown(*findings->staleBecause)), Tone::Warning);
    else if (review && review->workspace.isGone())
        m_source->showMessage((tr("Showing Sandpiper's copy, from %1.").arg(describe(review->work.after)) + ' '
                               + shown(review->work.after.caveat))
                                  .trimmed(),
                              review->work.after.caveat.empty() ? Tone::Asleep : Tone::Warning);
    else if (!m_access.toRead())
        m_source->showMessage(review ? tr("Showing the last comparison.") : QString(), Tone::Warning);
    else if (m_access.view() == FileView::Live)
        m_source->showMessage(tr("Comparing the live files. Each comparison resets the session's idle timer."),
                              Tone::Warning);
    else if (row->info.isAbleTo(Ability::MountVolume))
        m_source->showMessage(HelperPodOffer::describeReading(row->info), Tone::Asleep);
    else if (!row->info.traits->useResetsIdleTimer && row->info.isolated && !row->info.isAbleTo(Ability::LiveFiles))
        m_source->showMessage(tr("Reading the stored files. Looking here does not start the session."), Tone::Asleep);
    else
        m_source->showMessage({});
}

void ChangesTab::showHistory()
{
    if (!m_review.findings())
        return;
    const ReviewState::Findings &findings = *m_review.findings();
    const Review *review = findings.review.get();
    QStringList warnings;
    if (review && findings.scope == ReviewScope()
        && (review->work.before.mayHoldWork || review->work.before.isNothing()))
        warnings << shown(review->work.before.caveat);
    for (const std::string &warning : review ? review->warnings : std::vector<std::string>())
        warnings << shown(warning);
    const Tone tone = review && !review->warnings.empty() ? Tone::Warning : Tone::Plain;
    if (const Choice &choice = m_marks->marks().choice; findings.takenChoice == choice.digest()) {
        const QString taken = choice.leavesOutAny() ? tr("✓ The work that you chose has been taken, as %1.")
                                                    : tr("✓ All of this work has been taken, as %1.");
        warnings.prepend(taken.arg(shown(findings.takenAs)));
    }
    m_history->showMessage(warnings.join(' '), tone);

    QStringList lines;
    if (findings.scope.commit && review) {
        const GitCommit &commit = *std::ranges::find(review->history->commits, findings.scope.commit, &GitCommit::id);
        for (const std::string &line : split(shortened(commit.message, 2000), '\n'))
            lines << shown(line);
        lines = {firstFew(lines, 10), tr("%1, by %2 at %3")
                                          .arg(shown(shortHexOf(commit.id)), shown(shortened(commit.author, 100)),
                                               shortTime(commit.authoredAt))};
    }
    m_commit->showMessage(lines.join('\n'));
}

void ChangesTab::showTotals()
{
    const ReviewMarks &marks = m_marks->marks();
    const std::vector<const ChangeItem *> items =
        m_review.comparison() ? m_review.findings()->itemsToRead() : std::vector<const ChangeItem *>();
    LineCounts lines;
    bool isCounted = !items.empty();
    size_t viewed = 0;
    size_t filesLeftOut = 0;
    size_t hunksLeftOut = 0;
    for (const ChangeItem *item : items) {
        const ChangeSummary *summary = m_review.summaryOf(*item);
        isCounted &= summary != nullptr;
        lines.added += summary && summary->lines ? summary->lines->added : 0;
        lines.deleted += summary && summary->lines ? summary->lines->deleted : 0;
        viewed += m_marks->isViewed(item->mark) ? 1 : 0;
        if (marks.choice.leavesOutAny()) {
            filesLeftOut += marks.choice.takes(*item->change, false) ? 0 : 1;
            hunksLeftOut += marks.choice.hunksLeftOutOf(*item->change).size();
        }
    }
    QStringList parts = {tr("%n file(s)", nullptr, items.size())
                         + (isCounted ? QString(" +%1 −%2").arg(lines.added).arg(lines.deleted) : QString())};
    if (viewed > 0)
        parts << tr("%1 viewed").arg(viewed);
    if (filesLeftOut > 0)
        parts << tr("%n file(s) left out", nullptr, filesLeftOut);
    if (hunksLeftOut > 0)
        parts << tr("%n hunk(s) left out", nullptr, hunksLeftOut);
    if (m_review.isComparing())
        parts << tr("comparing…");
    m_totals->setLine(m_review.comparison() ? parts.join(" · ") : QString());
    m_notes->setText(tr("%n note(s)", nullptr, marks.notes.size()));
    setOffered(m_notes, !marks.notes.empty());
    setAvailable(m_take, m_actions->whyNoTake());
}

/// Viewing the last file of all the work, or of all that is new, finishes the review.
void ChangesTab::noticeAllViewed()
{
    const std::shared_ptr<const ReviewState::Findings> &findings = m_review.findings();
    if (!m_review.comparison() || !findings->review || findings->review->workspace.isGone()
        || (findings->scope != ReviewScope() && findings->scope != ReviewScope{{Version::Reviewed}}))
        return;
    const std::vector<const ChangeItem *> items = findings->itemsToRead();
    if (!items.empty()
        && std::ranges::all_of(items, [this](const ChangeItem *item) { return m_marks->isViewed(item->mark); }))
        m_actions->finishReview();
}

void ChangesTab::showComparing()
{
    if (m_review.comparison() && m_review.findings()->scope == m_review.scope())
        showTotals();
    else
        m_pane->showLoading(tr("Comparing…"), {tr("Cancel"), [this] { m_review.cancel(); }});
}

void ChangesTab::showFindings()
{
    const ReviewState::Findings &findings = *m_review.findings();
    showSource();
    showHistory();
    showTotals();
    m_tree->reload();
    m_depth->showMessage(
        findings.review && !findings.review->work.isThorough
            ? tr("Files with unchanged size and times were not read, except those that could run. An agent "
                 "can forge times.")
            : QString(),
        Tone::Plain, {tr("Read every file"), [this] { m_review.refresh(Depth::Thorough); }});
    if (findings.comparison)
        m_pane->showContents();
    else
        showFailure(findings.comparison.error());
}

void ChangesTab::showFailure(const Error &error)
{
    const auto readLive = [this] {
        m_access.setView(FileView::Live);
        showSource();
        m_review.refresh();
    };
    const Result<Ability> source = m_access.toRead().and_then([](const auto &open) { return open->fileSource(); });
    if (error.reason == ErrorReason::WouldResetIdleTimer) {
        m_pane->showMessage(shown(error.message), {}, {tr("Compare live files (resets the idle timer)"), readLive});
    } else if (!source && source.error().reason == ErrorReason::NeedsHelperPod && m_review.scope().endsNow()) {
        m_helperPod->showIn(m_pane, source.error());
    } else if (!source && m_review.scope().endsNow()) {
        const Error &why = live().row(key()) ? source.error() : error;
        m_pane->showMessage(shown(why.message), shown(why.remedy));
    } else {
        m_pane->showError(error, {tr("Try again"), [this] { m_review.refresh(); }});
    }
}

void ChangesTab::showFileMenu(const QPoint &place)
{
    const std::set<std::string> chosen = m_tree->chosenPaths();
    if (chosen.empty())
        return;
    // The items point into the findings, which may be replaced while the menu is open.
    const auto forEach = [this, findings = m_review.findings(), items = m_tree->chosenItems()](auto change) {
        return [this, findings, items, change] {
            m_marks->edit([&](ReviewMarks &marks) {
                for (const ChangeItem *item : items)
                    change(marks, *item);
            });
        };
    };
    const auto setTaken = [](bool isTaken) {
        return [isTaken](ReviewMarks &marks, const ChangeItem &item) {
            if (canBeTaken(*item.change))
                marks.choice.setTaken(*item.change, item.isOptional, isTaken);
        };
    };
    QMenu *menu = makeMenu(this);
    const ChangeItem *item = m_tree->currentItem();
    const bool isOwn = m_review.scope().otherSession.empty();
    menu->addAction(tr("&Take these"), this, forEach(setTaken(true)))->setEnabled(isOwn);
    menu->addAction(tr("&Leave these out"), this, forEach(setTaken(false)))->setEnabled(isOwn);
    menu->addAction(tr("Mark these as &viewed"), this,
                    forEach([](ReviewMarks &marks, const ChangeItem &one) { marks.setViewed(*one.change, true); }));
    menu->addSeparator();
    menu->addAction(tr("Show in &Files"), this, &ChangesTab::revealCurrent)
        ->setEnabled(item && item->change->after && live().row(key()));
    menu->addAction(tr("&Save these as a patch…"), this, [this, chosen] { m_actions->askWhereToSavePatch(chosen); });
    menu->addAction(tr("&Restore these…"), this, [this, chosen] { m_actions->askToRestore(chosen); })
        ->setEnabled(m_actions->whyNoRestore().isEmpty());
    menu->popup(m_tree->viewport()->mapToGlobal(place));
}

void ChangesTab::showMoreMenu()
{
    QMenu *menu = makeMenu(this);
    menu->setToolTipsVisible(true);
    const auto add = [this, menu](const QString &title, const QString &whyNot, std::function<void()> action) {
        QAction *added = menu->addAction(title, this, std::move(action));
        added->setEnabled(whyNot.isEmpty());
        added->setToolTip(whyNot.isEmpty() ? QString() : plainToolTip(whyNot));
        return added;
    };
    const std::shared_ptr<const Comparison> comparison = m_review.comparison();
    const Review *review = m_review.findings() ? m_review.findings()->review.get() : nullptr;
    QAction *whitespace = add(tr("Ignore whitespace"), {}, [this] {
        m_ignoresWhitespace = !m_ignoresWhitespace;
        m_file->view().diff().setIgnoresWhitespace(m_ignoresWhitespace);
    });
    whitespace->setCheckable(true);
    whitespace->setChecked(m_ignoresWhitespace);
    add(tr("Finish the review"),
        review && !review->workspace.isGone() ? QString() : tr("The session's files have not been read."),
        [this] { m_actions->finishReview(); });
    add(tr("Take everything again"), m_marks->marks().choice == Choice() ? tr("You have left nothing out.") : QString(),
        [this] { m_marks->edit([](ReviewMarks &marks) { marks.choice = {}; }); });
    menu->addSeparator();
    add(tr("Apply to my working files…"), m_actions->whyNoTake(), [this] { m_actions->askToApply(); });
    add(tr("Save patch…"), comparison && !comparison->changes.empty() ? QString() : tr("There are no changes to save."),
        [this] { m_actions->askWhereToSavePatch({}); });
    add(tr("Save a series for git am…"), review ? QString() : tr("The work has not been read."),
        [this] { (new ExportDialog(live(), key(), ExportKind::Series, this))->open(); });
    menu->addSeparator();
    add(tr("Checkpoints…"), {}, [this] { m_actions->showCheckpoints(); });
    add(tr("Restore all…"), m_actions->whyNoRestore(), [this] { m_actions->askToRestore({}); });
    popUpBelow(menu, m_more);
}

void ChangesTab::showNotesMenu()
{
    const std::string message = messageOf(m_marks->marks().notes);
    QMenu *menu = makeMenu(this);
    menu->addAction(tr("&Copy as one message"), this,
                    [message] { QGuiApplication::clipboard()->setText(QString::fromStdString(message)); });
    menu->addAction(tr("&Paste into the terminal, unsent"), this, [this, message] { Q_EMIT pasteRequested(message); })
        ->setEnabled(sessionFor(Ability::Terminal).has_value());
    menu->addSeparator();
    menu->addAction(tr("&Delete all notes…"), this, [this] {
        askToConfirm(this, tr("Delete all notes?"), tr("They cannot be brought back."), tr("Delete"),
                     [this] { m_marks->edit([](ReviewMarks &marks) { marks.notes.clear(); }); });
    });
    popUpBelow(menu, m_notes);
}

void ChangesTab::revealCurrent()
{
    const ChangeItem *item = m_tree->currentItem();
    if (const SessionRow *session = live().row(key()); session && item && item->change->after)
        Q_EMIT fileRequested(path::join(session->info.workDir, item->change->file()));
}

} // namespace sandpiper
