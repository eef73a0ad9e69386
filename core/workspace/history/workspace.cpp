#include "core/workspace/history/workspace.h"

#include "core/base/text.h"
#include "core/workspace/history/baseline.h"

#include <algorithm>
#include <thread>

namespace sandpiper {
namespace {

auto loaderOf(std::shared_ptr<ContentStore> store)
{
    return [store = std::move(store)](const ObjectId &id) { return store->get(id, Snapshot::maxFileSize); };
}

Side emptyWorkspace()
{
    const Snapshot nothing{.omissions = {{".git", "Only its hooks and any unusual configuration are listed."}},
                           .hasRoles = false};
    return {.title = "an empty workspace", .snapshot = std::make_shared<Snapshot>(nothing)};
}

} // namespace

Workspace::Workspace(std::shared_ptr<Files> files, std::string root, Checkpoints checkpoints,
                     std::string settingsFolder, WorkspaceSources sources)
    : m_files(std::move(files))
    , m_root(std::move(root))
    , m_checkpoints(std::move(checkpoints))
    , m_settingsFolder(std::move(settingsFolder))
    , m_sources(std::move(sources))
    , m_repositories(std::make_shared<Repositories>(m_checkpoints, m_sources))
{}

std::optional<Timestamp> Workspace::createdAt() const
{
    return m_repositories->createdAt();
}

bool Workspace::readsEverything(Depth depth) const
{
    return depth == Depth::Thorough || isGone() || m_files->traits().walkSendsAll
           || m_checkpoints.list().value_or(std::vector<Checkpoint>()).empty();
}

Result<Side> Workspace::scan(const Snapshot *known, Depth depth, const Call &call, const TreeScope &scope) const
{
    Snapshot newest;
    if (m_files->traits().walkSendsAll)
        depth = Depth::Thorough;
    if (!known && depth == Depth::Quick) {
        if (const std::vector<Checkpoint> all = SP_TRY(m_checkpoints.list()); !all.empty())
            newest = m_checkpoints.load(all.back().number, scope).value_or(Snapshot());
    }
    // A mistake in the user's rules stops a comparison, but must not cost a checkpoint.
    const RiskRules risks = riskRules().value_or(RiskRules::builtIn());
    const ScanOptions options{*m_checkpoints.contents(), risks, known ? *known : newest, depth, true, scope};
    const auto present = std::make_shared<Snapshot>(SP_TRY(scanWorkspace(*m_files, m_root, options, call)));
    if (scope.paths.empty())
        m_repositories->noteFiles(*present);
    return Side{"now", now(), present, loaderOf(m_checkpoints.contents())};
}

Result<Side> Workspace::present(Depth depth, const Call &call) const
{
    return isGone() ? lastSeen(call) : scan(nullptr, depth, call);
}

Result<Side> Workspace::lastSeen(const Call &call) const
{
    const std::vector<Checkpoint> all = SP_TRY(m_checkpoints.list());
    Result<Side> last = fail(ErrorKind::NotFound, "The session is gone, and Sandpiper has no copy of its files.");
    if (!all.empty()) {
        last = SP_TRY(recall({Version::Numbered, all.back().number}, nullptr, call));
        m_repositories->noteFiles(*last->snapshot);
        if (all.back().trigger == CheckpointTrigger::BeforeRemoval)
            return last;
        last->caveat = "The session is gone or out of reach. What it did after its last checkpoint is not known.";
    }
    // Its own git folder outlives it, and may have commits from after the last checkpoint.
    const auto repository = m_repositories->at(m_repositories->mainFolder(), call);
    const std::optional<ObjectId> head = repository ? (*repository)->head() : std::nullopt;
    if (!head || (last && resolveRef(refsIn(*last->snapshot, m_repositories->mainFolder()), "HEAD") == head))
        return last;
    Side committed = SP_TRY(recall(Version::ofCommit("HEAD"), nullptr, call));
    committed.caveat = "The session is gone, and only what it committed is known.";
    return committed;
}

Result<Side> Workspace::recall(KeptState state, std::string title) const
{
    const auto snapshot = std::make_shared<Snapshot>(SP_TRY(m_checkpoints.load(state)));
    return Side{std::move(title), std::nullopt, snapshot, loaderOf(m_checkpoints.contents())};
}

Result<Side> Workspace::image(const Call &call) const
{
    const auto keep = [&](Files &files) -> Result<void> {
        const Descriptor lock = SP_TRY(m_checkpoints.lock(call));
        const Snapshot nothing;
        const RiskRules risks = riskRules().value_or(RiskRules::builtIn());
        const bool isThere = !failedWith(files.stat(m_root, call.quietly()), ErrorKind::NotFound);
        const ScanOptions options{*m_checkpoints.contents(), risks, nothing, Depth::Thorough};
        return m_checkpoints.keep(KeptState::Image,
                                  isThere ? SP_TRY(scanWorkspace(files, m_root, options, call)) : nothing);
    };
    if (!m_checkpoints.keptAt(KeptState::Image))
        SP_TRY(m_sources.readImage ? m_sources.readImage(keep, call)
                                   : fail(ErrorKind::Unsupported, "It has no image."));
    return recall(KeptState::Image, "its image");
}

Result<Checkpoint> Workspace::takeCheckpoint(CheckpointTrigger trigger, const std::string &label, Depth depth,
                                             const Call &call) const
{
    if (label.size() > Checkpoints::maxLabelLength || !isUtf8(label))
        return fail(ErrorKind::Invalid, "A checkpoint's label must be UTF-8 of at most "
                                            + counted(Checkpoints::maxLabelLength, "byte") + ".");
    const Descriptor lock = SP_TRY(m_checkpoints.lock(call));
    const std::vector<Checkpoint> all = SP_TRY(m_checkpoints.list());
    if (!all.empty() && trigger == CheckpointTrigger::FirstSeen)
        return fail(ErrorKind::Exists, "This session has been seen before.");
    const bool buildsOnNewest = !all.empty() && depth == Depth::Quick && !m_files->traits().walkSendsAll;
    const Snapshot known =
        buildsOnNewest ? m_checkpoints.loadChecked(all.back().number).value_or(Snapshot()) : Snapshot();
    const Side present = SP_TRY(scan(&known, depth, call));
    return m_checkpoints.add(*present.snapshot, {.trigger = trigger, .label = std::string(trimmed(label))}, call);
}

Result<Version> Workspace::withoutUsual(const Version &version) const
{
    if (version.kind != Version::Usual)
        return version;
    const Result<Checkpoint> latest = chooseCheckpoint(SP_TRY(m_checkpoints.list()), {Version::Latest});
    const bool isMeant =
        latest && (latest->trigger == CheckpointTrigger::ByHand || latest->trigger == CheckpointTrigger::Creation);
    return Version{isMeant ? Version::Latest : Version::Start};
}

Result<Side> Workspace::recall(const Version &version, const Side *files, const Call &call,
                               const TreeScope &scope) const
{
    switch (SP_TRY(withoutUsual(version)).kind) {
    case Version::Present:
        return fail(ErrorKind::Invalid, "Choose an earlier state, not the current one.");
    case Version::Start:
        return chooseBaseline(*this, files, call);
    case Version::Image:
        return image(call);
    case Version::Nothing:
        return emptyWorkspace();
    case Version::Commit: {
        const std::string folder = m_repositories->mainFolder();
        const GitCommit commit = SP_TRY(SP_TRY(m_repositories->at(folder, call))->resolve(version.revision));
        const auto find = [this, &call](const std::string &place) { return m_repositories->at(place, call); };
        const bool isCheckedOut = files && !files->snapshot->isFromGit;
        Side side = SP_TRY(sideOfCommit(find, folder, commit, isCheckedOut ? files : nullptr, call));
        if (!hexOf(commit.id).starts_with(lowercase(version.revision)))
            side.title = printable(version.revision) + " (" + shortHexOf(commit.id) + ")";
        return side;
    }
    default:
        const Checkpoint checkpoint =
            SP_TRY(chooseCheckpoint(SP_TRY(m_checkpoints.list()), SP_TRY(withoutUsual(version))));
        const auto snapshot = std::make_shared<Snapshot>(SP_TRY(m_checkpoints.load(checkpoint.number, scope)));
        return Side{checkpoint.title(), checkpoint.at, snapshot, loaderOf(m_checkpoints.contents()), {},
                    checkpoint.number};
    }
}

Result<Comparison> Workspace::compare(const Version &from, const Version &to, Depth depth, const Call &call,
                                      const std::set<std::string> &chosen) const
{
    const Version earlier = SP_TRY(withoutUsual(from));
    // Only a checkpoint can be read in part: what a commit or the best baseline is depends on other files.
    const bool isPlain =
        earlier.namesCheckpoint() && (to.namesCheckpoint() || (to.kind == Version::Present && !isGone()));
    const TreeScope scope = isPlain ? scopeAround(chosen) : TreeScope();
    Comparison comparison = SP_TRY(compareWithin(earlier, to, depth, scope, call));
    // Where a link leads can depend on any other link.
    const auto isLink = [](const Change &change) { return change.after && change.after->type == FileType::Link; };
    if (!scope.paths.empty() && std::ranges::any_of(comparison.changes, isLink))
        return compareWithin(earlier, to, depth, {}, call);
    return comparison;
}

Result<Comparison> Workspace::compare(const Version &from, Side to, const Call &call, const TreeScope &scope) const
{
    const RiskRules risks = SP_TRY(riskRules());
    Side before = SP_TRY(recall(from, &to, call, scope));
    Comparison comparison = SP_TRY(compareSides(std::move(before), std::move(to), risks, call));
    if (comparison.before.mayHoldWork)
        addEarlierFiles(comparison, createdAt(), risks);
    if (comparison.before.isNothing())
        sortNewestFirst(comparison.changes);
    return comparison;
}

Result<Comparison> Workspace::compareWithin(const Version &from, const Version &to, Depth depth, const TreeScope &scope,
                                            const Call &call) const
{
    const std::jthread preparing(prepareLibgit2);
    const RiskRules risks = SP_TRY(riskRules());
    m_checkpoints.noteUse();
    if (to.kind == Version::Commit) {
        Side before = SP_TRY(recall(from, nullptr, call));
        Side after = SP_TRY(recall(to, &before, call));
        return compareSides(std::move(before), std::move(after), risks, call);
    }
    if (to.kind != Version::Present)
        return compare(from, SP_TRY(recall(to, nullptr, call, scope)), call, scope);

    Result<Comparison> comparison;
    if (from.namesCheckpoint() && !isGone()) {
        // The newest checkpoint is loaded once, both to compare with and to know which files need no reading.
        Side before = SP_TRY(recall(from, nullptr, call, scope));
        const bool isNewest = before.checkpoint == SP_TRY(m_checkpoints.list()).back().number;
        Side after = SP_TRY(scan(isNewest ? before.snapshot.get() : nullptr, depth, call, scope));
        comparison = compareSides(std::move(before), std::move(after), risks, call);
    } else {
        comparison = compare(from, SP_TRY(present(depth, call)), call);
    }
    if (comparison)
        comparison->isThorough = readsEverything(depth);
    return comparison;
}

} // namespace sandpiper
