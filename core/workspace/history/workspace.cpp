#include "core/workspace/history/workspace.h"

#include "core/base/text.h"
#include "core/base/units.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <ranges>
#include <thread>

namespace sandpiper {

namespace {

template <typename Store>
auto loaderOf(std::shared_ptr<Store> store)
{
    return [store = std::move(store)](const ObjectId &id) { return store->get(id, Snapshot::maxFileSize); };
}

} // namespace

Result<Version> Version::parse(std::string_view text)
{
    static const std::map<std::string, Kind> kinds = {
        {"latest", Latest}, {"first", First}, {"head", Head}, {"now", Present}};
    const std::string word = lowercase(trimmed(text));
    if (const auto named = kinds.find(word); named != kinds.end())
        return Version{named->second};
    if (const auto number = parseInteger<int>(word); number > 0)
        return Version{Numbered, *number};
    if (const std::optional<Timestamp> at = parseTimestamp(trimmed(text)))
        return Version{Moment, 0, *at};
    if (const Result<Milliseconds> age = parseDuration(word);
        age && std::isalpha(static_cast<unsigned char>(word.back())))
        return Version{Moment, 0, now() - *age};
    return fail(ErrorKind::Invalid, "“" + printable(text) + "” is not a version of a workspace.", {},
                "Give a checkpoint's number, an age such as 5m, first, latest, HEAD or now.");
}

Result<Checkpoint> chooseCheckpoint(const std::vector<Checkpoint> &all, Version version)
{
    if (version.kind == Version::Numbered) {
        const auto found = std::ranges::find(all, version.number, &Checkpoint::number);
        return found == all.end() ? noSuchCheckpoint(version.number) : Result<Checkpoint>(*found);
    }
    if (all.empty())
        return fail(ErrorKind::NotFound, "This session has no checkpoint, so there is no baseline to compare with.", {},
                    "Take one to see what changes from now on, or compare with its git HEAD.");
    for (const Checkpoint &checkpoint : all | std::views::reverse) {
        const bool isChosen = checkpoint.trigger != CheckpointTrigger::BeforeRestore
                              && checkpoint.trigger != CheckpointTrigger::Automatic;
        if (version.kind == Version::Latest ? isChosen : version.kind == Version::Moment && checkpoint.at <= version.at)
            return checkpoint;
    }
    return all.front();
}

Workspace::Workspace(std::shared_ptr<Files> files, std::string root, Checkpoints checkpoints,
                     std::string settingsFolder, GitLocator locateGit)
    : m_files(std::move(files))
    , m_root(std::move(root))
    , m_checkpoints(std::move(checkpoints))
    , m_settingsFolder(std::move(settingsFolder))
    , m_locateGit(std::move(locateGit))
{}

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
    const RiskRules risks = RiskRules::load(m_settingsFolder).value_or(RiskRules::builtIn());
    const ScanOptions options{*m_checkpoints.contents(), risks, known ? *known : newest, depth, true, scope};
    const auto present = std::make_shared<Snapshot>(SP_TRY(scanWorkspace(*m_files, m_root, options, call)));
    return Side{"now", now(), present, loaderOf(m_checkpoints.contents())};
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

Result<Side> Workspace::recall(Version version, const Call &call, const TreeScope &scope) const
{
    if (version.kind == Version::Present)
        return fail(ErrorKind::Invalid, "Choose a checkpoint or HEAD, not the current state.");
    const std::vector<Checkpoint> all = SP_TRY(m_checkpoints.list());
    if (version.kind == Version::Head) {
        const Descriptor lock = SP_TRY(m_checkpoints.lock(call));
        GitHead head = SP_TRY(readGitHead(SP_TRY(m_locateGit()), m_checkpoints.gitCopyFolder(), call));
        head.snapshot.narrowTo(scope);
        return Side{"HEAD (" + hexOf(head.commit).substr(0, 7) + ")", std::nullopt,
                    std::make_shared<Snapshot>(std::move(head.snapshot)), loaderOf(head.objects)};
    }
    const Checkpoint checkpoint = SP_TRY(chooseCheckpoint(all, version));
    const auto snapshot = std::make_shared<Snapshot>(SP_TRY(m_checkpoints.load(checkpoint.number, scope)));
    return Side{checkpoint.title(), checkpoint.at, snapshot, loaderOf(m_checkpoints.contents())};
}

Result<Comparison> Workspace::compare(Version from, Version to, Depth depth, const Call &call,
                                      const std::set<std::string> &chosen) const
{
    const TreeScope scope = scopeAround(chosen);
    Comparison comparison = SP_TRY(compareWithin(from, to, depth, scope, call));
    // Where a link leads can depend on any other link.
    const auto isLink = [](const Change &change) { return change.after && change.after->type == FileType::Link; };
    if (!scope.paths.empty() && std::ranges::any_of(comparison.changes, isLink))
        return compareWithin(from, to, depth, {}, call);
    return comparison;
}

Result<Comparison> Workspace::compareWithin(Version from, Version to, Depth depth, const TreeScope &scope,
                                            const Call &call) const
{
    const std::jthread preparing(prepareLibgit2);
    const RiskRules risks = SP_TRY(RiskRules::load(m_settingsFolder));
    Side before = SP_TRY(recall(from, call, scope));
    m_checkpoints.noteUse();
    if (to.kind != Version::Present)
        return compareSides(std::move(before), SP_TRY(recall(to, call, scope)), risks, call);

    const std::vector<Checkpoint> all = SP_TRY(m_checkpoints.list());
    const bool isNewest = from.kind != Version::Head && chooseCheckpoint(all, from) == all.back();
    Side after = SP_TRY(scan(isNewest ? before.snapshot.get() : nullptr, depth, call, scope));
    Comparison comparison = SP_TRY(compareSides(std::move(before), std::move(after), risks, call));
    comparison.isThorough = depth == Depth::Thorough || all.empty() || m_files->traits().walkSendsAll;
    return comparison;
}

} // namespace sandpiper
