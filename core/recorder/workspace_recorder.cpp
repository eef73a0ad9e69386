#include "core/recorder/workspace_recorder.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/files/rooted_files.h"
#include "core/gate/session_workspace.h"
#include "core/observer/observation.h"

#include "core/workspace/risks.h"

#include <algorithm>

namespace sandpiper {

namespace {

/// Returns the folders of this computer that make up the workspace. Fails if some of it is elsewhere.
Result<std::vector<ChangeWatcher::Root>> rootsOf(SessionHandle &session, const Call &call)
{
    const SessionInfo &info = session.info();
    const Failure elsewhere = fail(ErrorKind::Unsupported, "Its files are not in a folder of this computer.");
    if (!session.host().isThisComputer() || info.workDirOnHost.empty())
        return elsewhere;
    std::vector<ChangeWatcher::Root> roots = {{SP_TRY(realPath(info.workDirOnHost)), {}}};
    for (const Mount &mount : SP_TRY(session.details(call)).mounts) {
        if (mount.target == info.workDir || !path::isWithin(mount.target, info.workDir))
            continue;
        if (mount.kind != "bind")
            return elsewhere;
        // Some folders are mounted on themselves, only so that they cannot be renamed.
        const std::string place = path::relative(mount.target, info.workDir);
        if (mount.source != path::join(info.workDirOnHost, place))
            roots.push_back({mount.source, place});
    }
    return roots;
}

std::uint64_t newBytesIn(const std::vector<Difference> &differences)
{
    std::uint64_t bytes = 0;
    for (const Difference &difference : differences)
        bytes += difference.after && difference.after->contents ? difference.after->size : 0;
    return bytes;
}

} // namespace

bool WorkspaceRecorder::copiesContentsOf(const SessionHandle &session, bool hostAllows)
{
    const SessionInfo &info = session.info();
    const std::vector<Checkpoint> all =
        session.host().checkpointsOf(info.id).list().value_or(std::vector<Checkpoint>());
    if (hostAllows || (!all.empty() && all.front().trigger == CheckpointTrigger::Creation))
        return true;
    // Our own sandboxes get their first checkpoint as they are made, unless they are a service's.
    return session.host().isThisComputer() && info.manager.empty() && (!all.empty() || info.tool != "Sandpiper");
}

bool WorkspaceRecorder::hasNews() const
{
    const std::scoped_lock lock(m_mutex);
    return m_watcher && m_watcher->hasNews();
}

void WorkspaceRecorder::follow(SessionHandle &session, Timestamp quietUntil, const Call &call)
{
    std::optional<ChangeWatcher> replacement;
    if (m_watcher) {
        const Result<bool> hasAny = m_watcher->drain(quietUntil);
        if (hasAny.value_or(true))
            m_writes = {m_writes ? m_writes->from : quietUntil, now()};
        if (hasAny)
            return;
    } else if (Deadline::clock::now() >= m_nextWatch) {
        const auto start = [this](const std::vector<ChangeWatcher::Root> &roots) {
            m_mountPoints.clear();
            std::ranges::transform(roots, std::inserter(m_mountPoints, m_mountPoints.end()),
                                   &ChangeWatcher::Root::place);
            return ChangeWatcher::start(roots);
        };
        if (Result<ChangeWatcher> started = rootsOf(session, call).and_then(start))
            replacement = std::move(*started);
        else
            m_nextWatch = Deadline::clock::now() + 10min;
    }
    m_isWatchedSinceScan = false;
    const std::scoped_lock lock(m_mutex);
    m_watcher = std::move(replacement);
}

Result<void> WorkspaceRecorder::compare(const std::shared_ptr<SessionHandle> &session, bool copiesContents,
                                        Timestamp since, const Call &call)
{
    const Workspace workspace = workspaceOf(session);
    const Checkpoints &checkpoints = workspace.checkpoints();
    if (copiesContents && SP_TRY(checkpoints.list()).empty()) {
        if (const auto first = workspace.takeCheckpoint(CheckpointTrigger::FirstSeen, {}, Depth::Quick, call);
            !failedWith(first, ErrorKind::Exists))
            SP_TRY(first);
    }

    const Descriptor lock = SP_TRY(checkpoints.lock(call));
    const FileChanges::Progress progress =
        SP_TRY(FileChanges(session->host().journal()).progress(session->info().key()));
    ChangePeriod period{{progress.comparedAt.value_or(since), now()}};
    if (m_watcher)
        period.watched = std::exchange(m_watcher->changed, {});
    m_writes.reset();
    Result<void> taken = copiesContents
                             ? takeCheckpoint(*session, checkpoints, std::move(period), progress.checkpoint, call)
                             : takeListing(*session, checkpoints, std::move(period), call);
    m_isWatchedSinceScan = taken && m_watcher;
    return taken;
}

Result<void> WorkspaceRecorder::takeCheckpoint(SessionHandle &session, const Checkpoints &checkpoints,
                                               ChangePeriod period, int recorded, const Call &call)
{
    const std::vector<Checkpoint> all = SP_TRY(checkpoints.list());
    if (all.empty())
        return noSuchCheckpoint(1);
    const auto load = [&checkpoints](const Checkpoint &checkpoint) -> Result<State> {
        const auto snapshot = std::make_shared<Snapshot>(SP_TRY(checkpoints.loadChecked(checkpoint.number)));
        return State{checkpoint, snapshot};
    };

    // What is in memory names copies that may have been deleted with its checkpoint.
    const bool isCurrent = m_latest.snapshot && std::ranges::count(all, m_latest.checkpoint) > 0;
    if (!isCurrent) {
        const auto last = std::ranges::find(all, recorded, &Checkpoint::number);
        m_latest = SP_TRY(load(last != all.end() ? *last : recorded == 0 ? all.front() : all.back()));
        m_base = m_latest.checkpoint.base == 0 ? m_latest : State();
        period.span.from = recorded == 0 ? m_latest.checkpoint.at : period.span.from;
    }

    const RiskRules risks = RiskRules::load(session.host().folders().settings).value_or(RiskRules::builtIn());
    const Depth depth = session.traits().walkSendsAll && !isWatching() ? Depth::Thorough : Depth::Quick;
    const auto present = std::make_shared<Snapshot>(
        SP_TRY(scan(session, {*checkpoints.contents(), risks, *m_latest.snapshot, depth}, period, !isCurrent, call)));
    // The next scan takes the copies of unchanged files for granted, even if no checkpoint comes of this one.
    SP_TRY(checkpoints.contents()->flush());
    const State before = m_latest;
    const std::vector<Difference> differences = differencesBetween(*before.snapshot, *present);
    // What a removal deletes is not work, and the last checkpoint stands for a session that is gone.
    if (std::ranges::count(differences, nullptr, &Difference::after) > 0)
        SP_TRY(session.stat(session.info().workDir, call));

    // A recorder that was killed may have stored this very state, and not yet its changes.
    const bool isStored = !isCurrent && all.back() != before.checkpoint
                          && differencesBetween(*SP_TRY(load(all.back())).snapshot, *present).empty();
    if (isStored) {
        m_latest.checkpoint = all.back();
    } else if (!differences.empty()) {
        const Snapshot &base = m_base.snapshot ? *m_base.snapshot : *present;
        m_latest.checkpoint =
            SP_TRY(checkpoints.addAutomatic(*present, m_base.checkpoint.number, base, newBytesIn(differences), call));
        if (m_latest.checkpoint.base == 0)
            m_base = {m_latest.checkpoint, present};
    }
    m_latest.snapshot = present;
    Result<void> outcome =
        record(session, differences, std::move(period), before.checkpoint.number, m_latest.checkpoint.number);
    if (!outcome)
        m_latest = {};
    return outcome;
}

Result<void> WorkspaceRecorder::takeListing(SessionHandle &session, const Checkpoints &checkpoints, ChangePeriod period,
                                            const Call &call)
{
    const Result<Snapshot> before = checkpoints.load(KeptState::Listing);
    const Snapshot nothing;
    const RiskRules risks = RiskRules::builtIn();
    const Snapshot present =
        SP_TRY(scan(session, {*checkpoints.contents(), risks, before ? *before : nothing, Depth::Quick, false}, period,
                    !before, call));

    std::vector<Difference> differences = before ? differencesBetween(*before, present) : std::vector<Difference>();
    // With nothing to compare with, the files' own times say which have changed.
    m_bytes = 0;
    for (const TreeItem &item : present.items) {
        *m_bytes += item.size;
        if (!before && item.modifiedAt / 1000 >= epochMilliseconds(period.span.from) / 1000)
            differences.push_back({&item, &item});
    }
    SP_TRY(record(session, differences, std::move(period), 0, 0));
    if (!checkpoints.keptAt(KeptState::FirstListing))
        SP_TRY(checkpoints.keep(KeptState::FirstListing, before ? *before : present));
    return before && differences.empty() ? Result<void>() : checkpoints.keep(KeptState::Listing, present);
}

Result<Snapshot> WorkspaceRecorder::scan(SessionHandle &session, const ScanOptions &options, const ChangePeriod &period,
                                         bool isWhole, const Call &call) const
{
    const SessionInfo &info = session.info();
    if (isWhole || !isWatching())
        return scanWorkspace(session, info.workDir, options, call);

    std::set<std::string> changed;
    for (const auto &[file, span] : period.watched) {
        const auto covers = [&written = file](const std::string &place) {
            return !place.empty() && path::isWithin(written, place);
        };
        const auto mountPoint = std::ranges::find_if(m_mountPoints, covers);
        changed.insert(mountPoint == m_mountPoints.end() ? file : *mountPoint);
    }

    // Single files are read straight from this computer, because a container's engine takes long over each.
    RootedFiles direct(SP_TRY(realPath(info.workDirOnHost)), info.workDir, RootedFiles::Links::Refuse);
    const auto walkPart = [&](const std::string &file, const TreeVisitor &visitor) -> Result<void> {
        const std::string whole = path::join(info.workDir, file);
        const bool isMounted = m_mountPoints.contains(file);
        const Result<FileEntry> entry = isMounted ? session.stat(whole, call) : direct.describe(whole);
        if (!entry)
            return failedWith(entry, ErrorKind::Denied) ? visitor.skip(file, entry.error()) : Result<void>();
        const auto read = [&](std::uint64_t limit, const ByteSink &sink) {
            // The container may run as another user, whose files only its engine can read.
            const Result<void> sent =
                isMounted ? session.read(whole, limit, sink, call) : direct.read(whole, limit, sink, call);
            return !isMounted && failedWith(sent, ErrorKind::Denied) ? session.read(whole, limit, sink, call) : sent;
        };
        SP_TRY(visitor.take(file, *entry, read));
        if (entry->type != FileType::Folder || !visitor.enters(file))
            return {};
        const Result<void> walked = session.walk(whole, visitor.below(file), call);
        return walked || failedWith(walked, ErrorKind::NotFound) ? Result<void>() : visitor.skip(file, walked.error());
    };
    return rescanWorkspace(session, info.workDir, options, changed, walkPart, call);
}

Result<void> WorkspaceRecorder::record(SessionHandle &session, const std::vector<Difference> &differences,
                                       ChangePeriod period, int before, int after)
{
    const SessionInfo &info = session.info();
    const FileChanges log(session.host().journal());
    const Timestamp began = std::exchange(period.span.to, now());
    if (!differences.empty()) {
        observer::flush(info);
        period.work = SP_TRY(log.workBetween(info.key(), period.span.from, period.span.to));
    }
    std::vector<FileChange> changes = timesOfChanges(differences, period);
    for (FileChange &change : changes) {
        change.before = before;
        change.after = after;
    }
    return log.record(info, changes, {after, began});
}

} // namespace sandpiper
