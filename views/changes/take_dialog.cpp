#include "views/changes/take_dialog.h"

#include "core/base/system/disk.h"
#include "views/common/words.h"

#include <QCheckBox>
#include <QLineEdit>

namespace sandpiper {

struct TakeDialog::Preview
{
    ChosenWork chosen;
    std::string folder;
    std::string branch;
};

Result<std::string> typedFolder(const QString &text)
{
    const std::string typed = text.trimmed().toStdString();
    return typed.empty() ? typed : realPath(Environment::ofThisProcess().expandHome(typed));
}

TakeDialog::TakeDialog(Workers &workers, std::shared_ptr<const Review> review, Choice choice, QWidget *parent)
    : FormDialog(tr("Take as a branch"), tr("Take"), parent)
    , m_review(std::move(review))
    , m_choice(std::move(choice))
    , m_summary(makeParagraph())
    , m_branch(makeField("branch", tr("The new branch")))
    , m_into(makeFolderField("into", tr("Your repository"), tr("A clone of the project on this computer")))
    , m_oneCommit(makeCheckBox("oneCommit", tr("Make one commit, in place of the sandbox's own")))
    , m_message(makeField("message", tr("The message of the commit that Sandpiper makes"),
                          tr("Work from %1").arg(shown(m_review->session->info().address()))))
    , m_job(workers)
{
    setObjectName("takeDialog");
    m_summary->setObjectName("takeSummary");
    addWideField(m_summary);
    addField(tr("&Branch"), m_branch);
    addField(tr("&Repository"), m_into);
    addField(tr("&Message"), m_message);
    addField({}, m_oneCommit);
    addWideField(
        makeParagraph(tr("Your working files, your index and your other branches stay as they are, and no hook "
                         "runs."),
                      "muted"));
    m_branch->setText(shown(defaultBranchFor(m_review->session->info())));
    m_branch->setFocus();

    const auto look = [review = m_review, wanted = m_choice](const Call &) -> Result<Preview> {
        const TakeLog log = SP_TRY(ReviewStore(review->workspace.checkpoints()).takes());
        return Preview{SP_TRY(ChosenWork::of(*review, wanted, {})), defaultFolderFor(*review->session),
                       log.branches.empty() ? "" : log.branches.front().branch};
    };
    showBusy({});
    m_job.start({}, look, [this](const Result<Preview> &preview) { showPreview(preview); });
}

void TakeDialog::showPreview(const Result<Preview> &preview)
{
    if (!preview) {
        showDone(shown(preview.error()), Tone::Bad);
        return;
    }
    m_usualFolder = preview->folder;
    if (!m_into->isModified())
        m_into->setText(QString::fromStdString(m_usualFolder));
    if (!m_branch->isModified() && !preview->branch.empty())
        m_branch->setText(shown(preview->branch));

    const ChosenWork &chosen = preview->chosen;
    const auto commits = static_cast<int>(m_review->history ? m_review->history->commits.size() : 0);
    QStringList leftOut;
    if (!chosen.leftOut.empty())
        leftOut << tr("%n file(s)", nullptr, chosen.leftOut.size());
    if (chosen.leftOutHunks > 0)
        leftOut << tr("%n hunk(s)", nullptr, chosen.leftOutHunks);
    QStringList words;
    if (chosen.isWhole && commits > 0)
        words << tr("The branch gets the sandbox's %n commit(s), and then any uncommitted work as one more.", nullptr,
                    commits);
    else
        words << tr("The branch gets one commit with the changes that you chose.");
    if (!leftOut.isEmpty())
        words << tr("You left out %1, which will be nowhere in its history.").arg(leftOut.join(tr(" and ")));
    if (!chosen.optional.empty())
        words << tr("Also left out: %n ignored or earlier file(s).", nullptr, chosen.optional.size());
    if (chosen.lostChoices > 0)
        words << shown(lostChoicesText(chosen.lostChoices));
    m_summary->setText(words.join(' '));
    setFieldVisible(m_oneCommit, chosen.isWhole && (commits > 0 || m_review->workspace.isGone()));
    showOutcome(firstFew(linesOf(chosen.omissions)), Tone::Warning);
}

void TakeDialog::submit()
{
    const TakeRequest request{.branch = m_branch->text().trimmed().toStdString(),
                              .choice = m_choice,
                              .isOneCommit = m_oneCommit->isChecked(),
                              .message = m_message->text().toStdString()};
    if (m_into->text().trimmed().isEmpty()) {
        showOutcome(tr("Choose your repository."), Tone::Bad);
        m_into->setFocus();
        return;
    }
    const auto take = [review = m_review, request, usual = m_usualFolder,
                       typed = m_into->text()](const Call &call) -> Result<TakeReport> {
        TakeRequest named = request;
        // The project's own git folder is known even if its work tree has been deleted since.
        if (typed.toStdString() != usual)
            named.into = SP_TRY(typedFolder(typed));
        return takeWork(*review, named, call);
    };
    showBusy(tr("Taking…"));
    m_job.startLong(m_review->session->info().host, take,
                    [this](const Result<TakeReport> &report) { showTaken(report); });
}

void TakeDialog::showTaken(const Result<TakeReport> &report)
{
    if (!report) {
        showOutcome(shown(report.error()), Tone::Bad);
        return;
    }
    QStringList lines;
    for (const TakenBranch &branch : report->branches)
        lines << shown(branch.text());
    lines = {firstFew(lines)};
    for (const std::string &note : report->notes)
        lines << shown(note);
    if (!report->omissions.empty())
        lines << firstFew(linesOf(report->omissions));
    m_oneCommit->setEnabled(false);
    showDone(lines.join('\n').trimmed(), lossesAmong(report->omissions).empty() ? Tone::Good : Tone::Bad);
}

} // namespace sandpiper
