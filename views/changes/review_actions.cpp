#include "views/changes/review_actions.h"

#include "core/workspace/history/patch.h"
#include "views/changes/apply_dialog.h"
#include "views/changes/checkpoints_dialog.h"
#include "views/changes/export_dialog.h"
#include "views/changes/restore_dialog.h"
#include "views/changes/take_dialog.h"

namespace sandpiper {

ReviewActions::ReviewActions(ReviewState &review, MarksKeeper &marks, Banner *report, QWidget *parent)
    : QObject(parent)
    , m_review(review)
    , m_marks(marks)
    , m_access(review.access())
    , m_report(report)
    , m_parent(parent)
    , m_saving(m_access.live().workers())
    , m_restoring(m_access.live().workers())
    , m_finishing(m_access.live().workers())
{}

QString ReviewActions::whyNoTake() const
{
    const Review *review = m_review.findings() ? m_review.findings()->review.get() : nullptr;
    if (!review)
        return tr("The work has not been read.");
    const bool hasCommits =
        review->history && !(review->history->commits.empty() && review->history->otherTips.empty());
    if (review->work.changes.empty() && review->work.earlier.empty() && !hasCommits)
        return tr("There is no work to take.");
    const QString readOnly = problemIn(m_access.live().fleet().checkWritable());
    return readOnly.isEmpty() ? m_marks.whyUnusable() : readOnly;
}

QString ReviewActions::whyNoRestore() const
{
    const std::shared_ptr<const Comparison> comparison = m_review.comparison();
    if (!comparison || comparison->changes.empty())
        return tr("There are no changes to restore.");
    if (!m_review.findings()->scope.endsNow())
        return tr("To restore, show all of the work.");
    return m_access.whyNever(FileAccess::Need::Editing);
}

void ReviewActions::askToTake()
{
    auto *dialog =
        new TakeDialog(m_access.live().workers(), m_review.findings()->review, m_marks.marks().choice, m_parent);
    connect(dialog, &QDialog::finished, this, [this] { m_review.choose(m_review.scope()); });
    dialog->open();
}

void ReviewActions::askToApply()
{
    (new ApplyDialog(m_access.live().workers(), m_review.findings()->review, m_marks.marks().choice, m_parent))->open();
}

void ReviewActions::askToRestore(const std::set<std::string> &chosen)
{
    const std::shared_ptr<SessionHandle> session = m_access.toChange(FileAccess::Need::Editing, m_report);
    if (!session || !m_review.comparison())
        return;
    auto *dialog = new RestoreDialog(m_access.live().workers(), session, m_review.comparison(), chosen, m_parent);
    connect(dialog, &RestoreDialog::filesChanged, this, [this] { m_review.refresh(); });
    dialog->open();
}

/// The patch is made from the copies that were shown, so it holds nothing that the operator could not have seen.
void ReviewActions::askWhereToSavePatch(const std::set<std::string> &chosen)
{
    const auto save = [this, comparison = m_review.comparison(), chosen](const std::string &file) {
        const auto write = [comparison, chosen, file](const Call &call) -> Result<std::vector<Omission>> {
            Comparison wanted = *comparison;
            narrowTo(wanted, chosen);
            std::vector<Omission> leftOut;
            SP_TRY(saveFile(file, Overwrite::Yes, [&](const ByteSink &sink) -> Result<void> {
                leftOut = SP_TRY(writePatch(wanted, sink, call));
                return {};
            }));
            return leftOut;
        };
        m_report->showMessage(tr("Saving…"));
        m_saving.startLong(m_access.key().host, write, [this, file](const Result<std::vector<Omission>> &leftOut) {
            const auto [words, tone] = reportOfExport(file, leftOut);
            m_report->showDismissible(words, tone);
        });
    };
    const SessionInfo session =
        m_access.toRecall().map([](const auto &open) { return open->info(); }).value_or(SessionInfo());
    askWhereToSave(m_parent, tr("Save as patch"), shown(exportFileName(session, ExportKind::Patch)), save);
}

void ReviewActions::restore(const RequestMaker &makeRequest,
                            std::function<void(const RestoreRequest &, const RestoreReport &)> done)
{
    using Outcome = Result<std::pair<RestoreRequest, RestoreReport>>;
    const std::shared_ptr<SessionHandle> session =
        m_restoring.isRunning() ? nullptr : m_access.toChange(FileAccess::Need::Editing, m_report);
    if (!session)
        return;
    const auto work = [session, makeRequest](const Call &call) -> Outcome {
        const RestoreRequest request = SP_TRY(makeRequest());
        return std::pair(request, SP_TRY(restoreWorkspace(session, request, call)));
    };
    m_report->showMessage(tr("Changing the file in the sandbox…"));
    m_restoring.startLong(m_access.key().host, work, [this, done = std::move(done)](const Outcome &outcome) {
        if (!outcome)
            m_report->showDismissible(shown(outcome.error()), Tone::Bad);
        else if (const RestoreReport &report = outcome->second; !report.conflicts.empty() || !report.undo)
            m_report->showDismissible(
                tr("Nothing was changed. %1").arg((linesOf(report.conflicts) + linesOf(report.kept)).join(' ')),
                Tone::Warning);
        else
            done(outcome->first, report);
        m_review.refresh();
    });
}

void ReviewActions::revert(const Change &change, const std::string &hunk)
{
    const std::shared_ptr<const Comparison> comparison = m_review.comparison();
    const std::shared_ptr<const Change> kept(comparison, &change);
    const auto setLeftOut = [this, kept, hunk](bool isLeftOut) {
        m_marks.edit([&](ReviewMarks &marks) { marks.choice.setHunkTaken(*kept, hunk, !isLeftOut); });
    };
    const QString file = shown(change.file());
    const auto undone = [this, file, setLeftOut,
                         wasLeftOut = m_marks.marks().choice.hunksLeftOutOf(change).contains(hunk)](
                            const RestoreRequest &, const RestoreReport &) {
        setLeftOut(wasLeftOut);
        m_report->showDismissible(tr("The hunk is back in %1.").arg(file), Tone::Plain);
    };
    const auto reverted = [this, file, setLeftOut, undone](const RestoreRequest &request, const RestoreReport &report) {
        // A choice of a hunk that is gone would leave out its whole file.
        setLeftOut(false);
        const auto undoing = [number = report.undo->number, touched = report.touched,
                              seen = std::get<Side>(request.target).snapshot] {
            return RestoreRequest{Version{Version::Numbered, number}, touched, seen};
        };
        m_report->showMessage(tr("Reverted a hunk of %1 in the sandbox. Its commits are not changed.").arg(file),
                              Tone::Plain, {tr("Undo"), [this, undoing, undone] { restore(undoing, undone); }});
    };
    restore([comparison, kept, hunk] { return requestToRevert(*comparison, *kept, hunk); }, reverted);
}

void ReviewActions::finishReview()
{
    const auto finish = [review = m_review.findings()->review](const Call &call) { return review->finish(call); };
    m_finishing.startLong(m_access.key().host, finish, [this](const Result<Checkpoint> &finished) {
        m_report->showDismissible(
            finished ? tr("You have reviewed all of it. Later, “Since my last review” shows only what is new.")
                     : shown(finished.error()),
            finished ? Tone::Plain : Tone::Bad);
        m_review.choose(m_review.scope());
    });
}

void ReviewActions::showCheckpoints()
{
    auto *dialog = new CheckpointsDialog(m_access, m_parent);
    connect(dialog, &CheckpointsDialog::changed, this, [this] { m_review.refresh(); });
    dialog->open();
}

} // namespace sandpiper
