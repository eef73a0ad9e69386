#include "views/changes/review_state.h"

#include "core/base/path.h"
#include "core/review/take.h"

#include <QDateTime>

namespace sandpiper {
namespace {

Version byNumber(Version version, const std::vector<Checkpoint> &checkpoints)
{
    if (version.kind == Version::Head || version.kind == Version::Present)
        return version;
    // If the checkpoint has been deleted, the latest is used instead.
    const Result<Checkpoint> chosen = chooseCheckpoint(checkpoints, version).or_else([&](const Error &) {
        return chooseCheckpoint(checkpoints, {Version::Latest});
    });
    return chosen ? Version{Version::Numbered, chosen->number} : Version();
}

Result<Comparison> compareFor(ReviewState::Findings &findings, const std::shared_ptr<SessionHandle> &session,
                              const Result<void> &isInReach, Depth depth, const Call &call)
{
    const Workspace workspace = workspaceOf(session);
    findings.checkpoints = SP_TRY(workspace.checkpoints().list());
    findings.from = byNumber(findings.from, findings.checkpoints);
    if (byNumber(findings.to, findings.checkpoints) != findings.to)
        findings.to = {Version::Present};
    if (findings.to.kind == Version::Present || findings.from.kind == Version::Head)
        SP_TRY(isInReach);
    Comparison comparison = SP_TRY(workspace.compare(findings.from, findings.to, depth, call));
    SP_TRY(countLines(comparison, call));
    if (findings.to.kind != Version::Present)
        return comparison;

    findings.outside = changesOutsideWorkspace(*session, call.quietly());
    for (const Change &change : comparison.changes) {
        findings.marks[change.file()] = change.status();
        for (std::string folder = path::above(change.file()); !folder.empty(); folder = path::above(folder))
            findings.marks.try_emplace(folder);
    }
    return comparison;
}

QString withTime(const std::string &title, Timestamp at)
{
    const QDateTime local = QDateTime::fromMSecsSinceEpoch(epochMilliseconds(at));
    return shown(title) + ", " + (local.date() == QDate::currentDate() ? local.toString("HH:mm") : shortTime(at));
}

} // namespace

ReviewState::ReviewState(LiveFleet &live, SessionKey key, QObject *parent)
    : QObject(parent)
    , m_access(new FileAccess(live, std::move(key), this))
    , m_comparing(live.workers())
{
    m_comparing.onProgress([this](std::uint64_t filesSeen) { Q_EMIT progressed(filesSeen); });
}

void ReviewState::choose(Version from, Version to)
{
    m_from = from;
    m_to = to;
    refresh();
}

void ReviewState::refresh(Depth depth)
{
    // What a thorough comparison has found must not vanish with the next quick one.
    m_depth = std::max(m_depth, depth);
    m_isOutdated = false;
    const auto compare = [session = m_access->toRecall(), isInReach = m_access->toRead().map([](const auto &) {}),
                          from = m_from, to = m_to, wanted = m_depth](const Call &call) {
        auto findings = std::make_shared<Findings>(Findings{.from = from, .to = to});
        findings->comparison =
            session.and_then([&](const auto &open) { return compareFor(*findings, open, isInReach, wanted, call); });
        findings->hasUntakenCommits = session && hasUntakenCommits(**session, call.quietly()).value_or(false);
        return findings;
    };
    m_comparing.startLong(m_access->key().host, compare, [this](std::shared_ptr<Findings> findings) {
        // What was last seen of a session that has gone may be all that is left of its work.
        if (!findings->comparison && m_findings && m_findings->comparison && findings->from == m_findings->from
            && findings->to == m_findings->to) {
            auto kept = std::make_shared<Findings>(*m_findings);
            kept->checkpoints = findings->checkpoints;
            kept->hasUntakenCommits = findings->hasUntakenCommits;
            kept->staleBecause = findings->comparison.error();
            findings = kept;
        }
        m_findings = std::move(findings);
        Q_EMIT changed();
        if (m_isOutdated)
            refreshUnasked();
    });
    Q_EMIT started();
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
    auto stopped = std::make_shared<Findings>(Findings{.from = m_from, .to = m_to});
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
    const auto mark = m_findings->marks.find(path::relative(file, row->info.workDir));
    if (mark == m_findings->marks.end())
        return {};
    Cell cell =
        mark->second ? sandpiper::markOf(*mark->second) : Cell{"•", tr("Something in it changed"), Tone::Warning};
    cell.toolTip = tr("%1 since %2").arg(cell.toolTip, describe(m_findings->comparison->before));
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
