#include "views/changes/scope_bar.h"

#include "core/base/text.h"
#include "views/changes/baseline_dialog.h"

#include <algorithm>
#include <ranges>

namespace sandpiper {
namespace {

constexpr size_t maxOffered = 30;
constexpr size_t maxCommitsOffered = 500;

const History *historyOf(const ReviewState::Findings &findings)
{
    const Review *review = findings.review.get();
    return review && review->history && review->history->head ? &*review->history : nullptr;
}

ReviewScope uncommittedWork()
{
    return {Version::ofCommit("HEAD")};
}

} // namespace

ScopeBar::ScopeBar(ReviewState &review)
    : m_review(review)
    , m_since(new VersionChoice("since", tr("The state to compare with")))
    , m_part(new VersionChoice("until", tr("The part of the work to show")))
{
    setLayout(makeRow({m_since, m_part}));
    m_since->fill({{tr("Since the start")}}, {});
    m_part->fill({{tr("All of the work")}}, {});
    connect(&review, &ReviewState::changed, this, &ScopeBar::fill);
    connect(m_since, &QComboBox::activated, this, &ScopeBar::chooseBaseline);
    connect(m_part, &QComboBox::activated, this, [this] { m_review.choose(m_part->scope()); });
}

void ScopeBar::fill()
{
    const ReviewScope &scope = m_review.scope();
    const bool isOnePart = scope.commit || scope == uncommittedWork();
    m_since->fill(baselines(),
                  isOnePart ? ReviewScope() : ReviewScope{.from = scope.from, .otherSession = scope.otherSession});
    m_part->fill(parts(), scope);
    setOffered(m_part, scope.otherSession.empty());
}

std::vector<VersionChoice::Entry> ScopeBar::baselines() const
{
    const ReviewState::Findings &findings = *m_review.findings();
    const Side *start = findings.review ? &findings.review->work.before : nullptr;
    const QString since = tr("Since %1");
    const QString everything = tr("All files, newest first");
    std::vector<VersionChoice::Entry> entries = {{!start               ? tr("Since the start")
                                                  : start->isNothing() ? everything
                                                                       : since.arg(describe(*start))}};
    if (const Result<Checkpoint> reviewed = chooseCheckpoint(findings.checkpoints, {Version::Reviewed}))
        entries.push_back({tr("Since my last review, %1").arg(shortTime(reviewed->at)), {{Version::Reviewed}}});
    if (const History *history = historyOf(findings)) {
        for (const auto &[ref, value] : history->repository->refs()) {
            const bool isBranch =
                ref.starts_with("refs/heads/") || (ref.starts_with("refs/remotes/") && !ref.ends_with("/HEAD"));
            if (isBranch && entries.size() < maxOffered && ref != "refs/heads/" + branchIn(history->repository->refs()))
                entries.push_back(
                    {tr("Since the branch %1").arg(shown(ref).section('/', 2)), {Version::ofCommit(ref)}});
        }
    }
    const FileAccess &access = m_review.access();
    const SessionRow *own = access.live().row(access.key());
    for (const auto &[key, row] : access.live().rows()) {
        if (own && own->work && row.work && &row != own && !own->work->project.empty()
            && row.work->project == own->work->project)
            entries.push_back({tr("Against %1").arg(shown(row.info.address())), {.otherSession = row.info.address()}});
    }
    if (start && !start->isNothing())
        entries.push_back({everything, {{Version::Nothing}}});
    std::ranges::move(entriesOf(findings.checkpoints, since), std::back_inserter(entries));

    const ReviewScope typed{.from = m_review.scope().from, .otherSession = m_review.scope().otherSession};
    if (std::ranges::count(entries, typed, &VersionChoice::Entry::scope) == 0 && typed != uncommittedWork()) {
        const QString title = !typed.otherSession.empty() ? tr("Against %1").arg(shown(typed.otherSession))
                              : m_review.comparison()     ? since.arg(describe(m_review.comparison()->before))
                                                          : since.arg(shown(typed.from.revision));
        entries.push_back({title, typed});
    }
    entries.push_back({tr("A commit, or another session…"), {.to = {Version::Nothing}}});
    return entries;
}

std::vector<VersionChoice::Entry> ScopeBar::parts() const
{
    const ReviewState::Findings &findings = *m_review.findings();
    const ReviewScope since = m_since->scope();
    const History *history = historyOf(findings);
    const size_t commits = history ? history->commits.size() : 0;
    const QString all = commits == 0 || since != ReviewScope() ? tr("All of the work")
                        : commits == 1                         ? tr("The commit and uncommitted work")
                                                               : tr("All %1 commits and uncommitted work").arg(commits);
    std::vector<VersionChoice::Entry> entries = {{all, since}};
    if (history) {
        entries.push_back({tr("Only uncommitted work"), uncommittedWork()});
        for (const GitCommit &commit : history->commits | std::views::reverse | std::views::take(maxCommitsOffered))
            entries.push_back(
                {shown(shortHexOf(commit.id) + "  " + shortened(commit.subject(), 100)), {.commit = commit.id}});
    }
    for (const VersionChoice::Entry &until : entriesOf(findings.checkpoints, tr("Until %1")))
        entries.push_back({until.title, {since.from, until.scope.from}});
    return entries;
}

void ScopeBar::chooseBaseline()
{
    if (m_since->currentIndex() == m_since->count() - 1 && m_review.findings()) {
        fill();
        askForName();
        return;
    }
    ReviewScope scope = m_since->scope();
    if (scope.otherSession.empty())
        scope.to = m_review.scope().to;
    m_review.choose(scope);
}

void ScopeBar::askForName()
{
    auto *dialog = new BaselineDialog(m_review.access().live(), this);
    connect(dialog, &BaselineDialog::chosen, &m_review, &ReviewState::choose);
    dialog->open();
}

} // namespace sandpiper
