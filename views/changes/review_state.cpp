#include "views/changes/review_state.h"

#include "core/base/path.h"
#include "core/review/untaken_work.h"

#include <QDateTime>

#include <algorithm>

namespace sandpiper {
namespace {

using Findings = ReviewState::Findings;

Result<void> readWork(Findings &findings, const std::shared_ptr<SessionHandle> &session, Depth depth, const Call &call)
{
    findings.review = std::make_shared<const Review>(SP_TRY(Review::open(session, depth, call)));
    findings.outside = changesOutsideWorkspace(*session, call.quietly());
    return {};
}

void noteTake(Findings &findings, const Review &review)
{
    if (const Result<TakeLog> log = ReviewStore(review.workspace.checkpoints()).takes();
        log && isAllTaken(review, *log)) {
        findings.takenAs = log->branches.front().branch;
        findings.takenChoice = log->choice;
    }
}

Result<Comparison> compareWithOther(const Review &review, Fleet &fleet, const std::string &address, const Call &call)
{
    const auto [hostName, nameOrId] = SessionAddress::parse(address);
    const std::shared_ptr<HostHandle> host = SP_TRY(fleet.host(hostName));
    Result<std::shared_ptr<SessionHandle>> other = host->find(nameOrId, call.quietly());
    if (failedWith(other, ErrorKind::NotFound))
        other = host->findRecord(nameOrId);
    return compareSessions(SP_TRY(other), *review.session, review.work.after, call);
}

/// A checkpoint or a commit that has gone since it was chosen gives way to all of the work.
ReviewScope stillValid(const ReviewScope &scope, const Findings &findings)
{
    const auto isGone = [&](const Version &version) {
        return version.namesCheckpoint() && !chooseCheckpoint(findings.checkpoints, version);
    };
    const bool hasCommit = findings.review && findings.review->history
                           && std::ranges::count(findings.review->history->commits, scope.commit, &GitCommit::id) > 0;
    return isGone(scope.from) || isGone(scope.to) || (scope.commit && !hasCommit) ? ReviewScope() : scope;
}

Result<std::shared_ptr<const Comparison>>
comparisonFor(const Findings &findings, const std::shared_ptr<SessionHandle> &session, Fleet &fleet, const Call &call)
{
    const auto share = [](Comparison comparison) { return std::make_shared<const Comparison>(std::move(comparison)); };
    const ReviewScope &scope = findings.scope;
    const std::shared_ptr<const Review> &review = findings.review;
    if (!review || (scope.to.kind != Version::Present && !scope.commit))
        return (review ? review->workspace : workspaceOf(session))
            .compare(scope.from, scope.to, Depth::Quick, call)
            .map(share);
    if (scope.commit)
        return review->changesOf(*std::ranges::find(review->history->commits, scope.commit, &GitCommit::id), call)
            .map(share);
    if (!scope.otherSession.empty())
        return compareWithOther(*review, fleet, scope.otherSession, call).map(share);
    if (scope.from.kind != Version::Start)
        return review->workspace.compare(scope.from, review->work.after, call).map(share);
    return std::shared_ptr<const Comparison>(review, &review->work);
}

void arrange(Findings &findings)
{
    const Comparison &comparison = **findings.comparison;
    findings.groups = groupsOf(comparison, findings.review.get());
    const auto place = std::ranges::find(findings.groups, ChangeGroup::NotCompared, &ChangeGroup::kind);
    if (!findings.scope.endsNow())
        return;
    if (!findings.outside)
        findings.groups.insert(place, {ChangeGroup::Outside, ReviewState::tr("Outside the workspace: not known")});
    else if (const auto &paths = *findings.outside; paths && !paths->empty())
        findings.groups.insert(place, {ChangeGroup::Outside,
                                       ReviewState::tr("Outside the workspace: %n path(s)", nullptr, paths->size())});
    for (const Change &change : comparison.changes) {
        findings.statuses[change.file()] = change.status();
        for (std::string folder = path::above(change.file()); !folder.empty(); folder = path::above(folder))
            findings.statuses.try_emplace(folder);
    }
}

/// A comparison may have been made during a removal, after its checkpoint, and have found nothing new.
bool lacksWorkOf(const Side &kept, const Side &seen)
{
    return kept.at < seen.at && !differencesBetween(*kept.snapshot, *seen.snapshot).empty();
}

QString withTime(const std::string &title, Timestamp at)
{
    const QDateTime local = QDateTime::fromMSecsSinceEpoch(epochMilliseconds(at));
    return shown(title) + ", " + (local.date() == QDate::currentDate() ? local.toString("HH:mm") : shortTime(at));
}

} // namespace

std::vector<const ChangeItem *> ReviewState::Findings::itemsToRead() const
{
    std::vector<const ChangeItem *> items;
    for (const ChangeGroup &group : groups) {
        for (const ChangeItem &item : group.items) {
            if (!group.isAside() && group.kind != ChangeGroup::History)
                items.push_back(&item);
        }
    }
    return items;
}

ReviewState::ReviewState(LiveFleet &live, SessionKey key, const std::string &name, QObject *parent)
    : QObject(parent)
    , m_access(new FileAccess(live, std::move(key), this))
    , m_comparing(live.workers())
    , m_summarising(live.workers())
{
    m_access->setName(name);
    m_comparing.onProgress([this](std::uint64_t filesSeen) { Q_EMIT progressed(filesSeen); });
}

std::shared_ptr<const Comparison> ReviewState::comparison() const
{
    return m_findings ? m_findings->comparison.value_or(nullptr) : nullptr;
}

void ReviewState::choose(ReviewScope scope)
{
    m_scope = std::move(scope);
    // A reading that this cancels is made up for afterwards.
    m_isOutdated |= isComparing();
    compare(m_findings && m_findings->review ? m_findings : nullptr);
}

void ReviewState::refresh(Depth depth)
{
    // What a thorough comparison has found must not vanish with the next quick one.
    m_depth = std::max(m_depth, depth);
    m_isOutdated = false;
    compare(nullptr);
}

/// With `earlier`, the session's files are not read again.
void ReviewState::compare(std::shared_ptr<const Findings> earlier)
{
    const auto find = [opened = m_access->toRecall(), &fleet = m_access->live().fleet(), earlier = std::move(earlier),
                       scope = m_scope, depth = m_depth, isWanted = m_isWanted](const Call &call) {
        auto findings = std::make_shared<Findings>(Findings{scope});
        const auto compareAll = [&]() -> Result<std::shared_ptr<const Comparison>> {
            const std::shared_ptr<SessionHandle> session = SP_TRY(opened);
            findings->checkpoints = SP_TRY(workspaceOf(session).checkpoints().list());
            Result<void> read;
            if (earlier) {
                findings->review = earlier->review;
                findings->outside = earlier->outside;
            } else {
                read = isWanted || !findings->checkpoints.empty() ? readWork(*findings, session, depth, call)
                                                                  : Failure(Error());
            }
            if (findings->review)
                noteTake(*findings, *findings->review);
            findings->scope = stillValid(scope, *findings);
            if (findings->scope.to.kind == Version::Present)
                SP_TRY(read);
            return comparisonFor(*findings, session, fleet, call);
        };
        findings->comparison = compareAll();
        if (findings->comparison)
            arrange(*findings);
        return isWanted || findings->comparison ? findings : nullptr;
    };
    m_comparing.startLong(m_access->key().host, find, [this](std::shared_ptr<Findings> findings) {
        if (findings)
            show(std::move(findings));
        if (m_isOutdated)
            refreshUnasked();
    });
    Q_EMIT started();
}

void ReviewState::show(std::shared_ptr<Findings> findings)
{
    // What was last seen of a session that has gone may be all that is left of its work.
    if (comparison() && findings->scope == m_findings->scope) {
        const bool isOlder = findings->review && m_findings->review && findings->review->workspace.isGone()
                             && lacksWorkOf(findings->review->work.after, m_findings->review->work.after);
        if (!findings->comparison || isOlder) {
            auto kept = std::make_shared<Findings>(*m_findings);
            kept->checkpoints = findings->checkpoints;
            kept->staleBecause = isOlder ? Error{.message = tr("The session is gone or out of reach.").toStdString()}
                                         : findings->comparison.error();
            findings = kept;
        }
    }
    m_scope = findings->scope;
    m_findings = std::move(findings);
    Q_EMIT changed();
    summariseChanges();
}

/// This reads every changed file, so the list is shown first.
void ReviewState::summariseChanges()
{
    const auto work = [findings = m_findings, known = m_summaries](const Call &call) {
        auto summaries = std::make_shared<Summaries>();
        for (const ChangeGroup &group : findings->groups) {
            for (const ChangeItem &item : group.items) {
                if (!call.check() || (group.isAside() && group.kind != ChangeGroup::Dependencies))
                    break;
                summaries->emplace(item.mark, known->contains(item.mark)
                                                  ? known->at(item.mark)
                                                  : summarise(**findings->comparison, *item.change));
            }
        }
        return summaries;
    };
    m_summarising.startLong({}, work, [this](std::shared_ptr<const Summaries> summaries) {
        m_summaries = std::move(summaries);
        Q_EMIT summarised();
    });
}

const ChangeSummary *ReviewState::summaryOf(const ChangeItem &item) const
{
    const auto found = m_summaries->find(item.mark);
    return found == m_summaries->end() ? nullptr : &found->second;
}

void ReviewState::refreshUnasked()
{
    m_access->noteSessionChanged();
    if (m_access->view() == FileView::Live || !m_access->toRead())
        return;
    m_isOutdated = true;
    if (!isComparing())
        refresh();
}

void ReviewState::cancel()
{
    m_comparing.cancel();
    auto stopped = std::make_shared<Findings>(Findings{m_scope});
    if (m_findings)
        stopped->checkpoints = m_findings->checkpoints;
    stopped->comparison = fail(ErrorKind::Cancelled, tr("The comparison was cancelled.").toStdString());
    m_findings = stopped;
    Q_EMIT changed();
}

Cell ReviewState::markOf(const std::string &file) const
{
    const SessionRow *row = m_access->live().row(m_access->key());
    if (!row || !m_findings || !path::isWithin(file, row->info.workDir))
        return {};
    const auto mark = m_findings->statuses.find(path::relative(file, row->info.workDir));
    if (mark == m_findings->statuses.end())
        return {};
    Cell cell =
        mark->second ? sandpiper::markOf(*mark->second) : Cell{"•", tr("Something in it changed"), Tone::Warning};
    cell.toolTip = tr("%1 since %2").arg(cell.toolTip, describe(comparison()->before));
    return cell;
}

Cell markOf(ChangeStatus status)
{
    const std::array<Cell, 4> marks = {{{"A", ReviewState::tr("Added"), Tone::Good},
                                        {"M", ReviewState::tr("Modified"), Tone::Warning},
                                        {"D", ReviewState::tr("Deleted"), Tone::Bad},
                                        {"R", ReviewState::tr("Renamed"), Tone::Asleep}}};
    return marks.at(static_cast<size_t>(status));
}

QString describe(const Checkpoint &checkpoint)
{
    return withTime(checkpoint.title(), checkpoint.at);
}

QString describe(const Side &side)
{
    return side.at ? withTime(side.title, *side.at) : shown(side.title);
}

} // namespace sandpiper
