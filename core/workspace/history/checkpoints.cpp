#include "core/workspace/history/checkpoints.h"

#include "core/base/formats/document.h"
#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/git/object_links.h"
#include "core/workspace/history/snapshot_delta.h"

#include <fmt/format.h>

#include <algorithm>
#include <fcntl.h>
#include <filesystem>
#include <sys/stat.h>
#include <unistd.h>

namespace sandpiper {
namespace {

constexpr int checkpointsVersion = 5;
constexpr std::array<std::string_view, 7> occasionNames = {"by-hand",   "creation", "first-sight",   "before-restore",
                                                           "automatic", "review",   "before-removal"};

Result<std::vector<Checkpoint>> checkpointsIn(JsonView index, const std::string &file)
{
    const Failure damaged =
        fail(ErrorKind::Malformed, "The list of checkpoints in " + printable(file) + " is damaged.", {},
             "Sandpiper has not changed it. Repair it, or forget the session to start a new list.");
    if (index.has("version") && !index["checkpoints"].isList())
        return damaged;
    std::vector<Checkpoint> all;
    for (const JsonView stored : index["checkpoints"].items()) {
        const auto count = [&stored](const char *key) {
            return static_cast<size_t>(std::max<std::int64_t>(stored[key].integer().value_or(0), 0));
        };
        const auto *trigger = std::ranges::find(occasionNames, stored["occasion"].text());
        const std::optional<Timestamp> at = parseTimestamp(stored["at"].text());
        if (count("number") == 0 || count("number") >= INT_MAX || !at || trigger == occasionNames.end())
            return damaged;
        all.push_back({static_cast<int>(count("number")), *at,
                       static_cast<CheckpointTrigger>(trigger - occasionNames.begin()), stored["label"].text(),
                       count("files"), count("bytes"), count("skipped"), stored["users_files"].isTrue(),
                       decodeBase64(stored["folder_base64"].text()).value_or(""), static_cast<int>(count("base")),
                       count("added_bytes")});
    }
    return all;
}

Json checkpointsAsStored(const std::vector<Checkpoint> &all)
{
    Json stored = Json::array();
    for (const Checkpoint &checkpoint : all)
        stored.push_back({{"number", checkpoint.number},
                          {"at", formatUtc(checkpoint.at)},
                          {"occasion", nameOf(checkpoint.trigger)},
                          {"label", checkpoint.label},
                          {"files", checkpoint.files},
                          {"bytes", checkpoint.bytes},
                          {"skipped", checkpoint.skipped},
                          {"users_files", checkpoint.isOfUsersFiles},
                          {"folder_base64", encodeBase64(checkpoint.folder)},
                          {"base", checkpoint.base},
                          {"added_bytes", checkpoint.addedBytes}});
    return stored;
}

/// Returns whether any were dropped. The newest always stays.
bool dropOldest(std::vector<Checkpoint> &all)
{
    const auto isOrdinary = [](const Checkpoint &one) {
        return one.label.empty() && one.trigger != CheckpointTrigger::BeforeRestore
               && one.trigger != CheckpointTrigger::Automatic;
    };
    const size_t before = all.size();
    for (size_t place = 1; place + 1 < all.size();) {
        const bool isDue = std::cmp_greater(std::ranges::count_if(all, isOrdinary), Checkpoints::maxKept)
                           || all.back().at - all[place].at > Checkpoints::maxAge;
        if (isDue && isOrdinary(all[place]))
            all.erase(all.begin() + static_cast<std::ptrdiff_t>(place));
        else
            ++place;
    }
    return all.size() < before;
}

/// Returns whether any were dropped. A session's first checkpoint always stays.
bool dropOldestAutomatic(std::vector<Checkpoint> &all, size_t kept)
{
    size_t count = std::ranges::count(all, CheckpointTrigger::Automatic, &Checkpoint::trigger);
    const int first = all.empty() ? 0 : all.front().number;
    const auto isDropped = [&](const Checkpoint &one) {
        return one.trigger == CheckpointTrigger::Automatic && count-- > kept && one.number != first;
    };
    return std::erase_if(all, isDropped) > 0;
}

/// At least a tenth go, because each deletion has to read all the others. At most half go, so that the next turn may be
/// another session's.
size_t automaticLeftAfterFreeing(std::uint64_t excess, const std::vector<Checkpoint> &all)
{
    const size_t count = std::ranges::count(all, CheckpointTrigger::Automatic, &Checkpoint::trigger);
    size_t left = count;
    std::uint64_t freed = 0;
    for (const Checkpoint &one : all) {
        if (one.trigger != CheckpointTrigger::Automatic || freed >= excess)
            continue;
        freed += &one == &all.front() ? 0 : one.addedBytes;
        --left;
    }
    return std::clamp(left, count / 2, count * 9 / 10);
}

/// These two return nullopt if there is no such file.
std::optional<Timestamp> modifiedAt(const std::string &file)
{
    struct stat facts = {};
    return stat(file.c_str(), &facts) == 0 ? fromEpochSeconds(facts.st_mtime).value_or(now())
                                           : std::optional<Timestamp>();
}

std::optional<Milliseconds> ageOfFile(const std::string &file)
{
    const std::optional<Timestamp> modified = modifiedAt(file);
    return modified ? std::optional(now() - *modified) : std::nullopt;
}

void touchFile(const std::string &file)
{
    const Descriptor opened(::open(file.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    futimens(opened.get(), nullptr);
}

} // namespace

std::string_view nameOf(CheckpointTrigger trigger)
{
    return occasionNames.at(static_cast<size_t>(trigger));
}

std::string Checkpoint::title() const
{
    constexpr std::array titles = {"checkpoint", "creation",    "first seen", "before a restore",
                                   "automatic",  "your review", "its removal"};
    if (!label.empty())
        return "“" + printable(label) + "”";
    const std::string title = titles.at(static_cast<size_t>(trigger));
    return trigger == CheckpointTrigger::ByHand || trigger == CheckpointTrigger::Automatic
               ? fmt::format("{} {}", title, number)
               : title;
}

Failure noSuchCheckpoint(int number)
{
    return fail(ErrorKind::NotFound, fmt::format("This session has no checkpoint {}.", number));
}

Checkpoints::Checkpoints(std::string folder)
    : m_folder(std::move(folder))
    , m_contents(std::make_shared<ContentStore>(m_folder))
{}

std::string Checkpoints::indexFile() const
{
    return path::join(m_folder, "checkpoints.json");
}

std::string Checkpoints::treeFile(int number) const
{
    return fmt::format("{}/trees/{}", m_folder, number);
}

std::string Checkpoints::treeFile(KeptState state) const
{
    constexpr std::array names = {"listing", "first-listing", "image", "inherited"};
    return file(names.at(static_cast<size_t>(state)));
}

std::string Checkpoints::file(std::string_view name) const
{
    return path::join(m_folder, name);
}

Result<std::vector<Checkpoint>> Checkpoints::list() const
{
    const Json index = SP_TRY(readDocumentIfAny(indexFile(), checkpointsVersion));
    return checkpointsIn(index, indexFile());
}

Result<Snapshot> Checkpoints::load(int number, const TreeScope &scope) const
{
    const auto parse = [&](const std::string &bytes) -> Result<Snapshot> {
        if (!SnapshotDelta::isIn(bytes))
            return Snapshot::fromBytes(bytes, scope);
        const SnapshotDelta delta = SP_TRY(SnapshotDelta::fromBytes(bytes));
        Snapshot whole = delta.appliedTo(SP_TRY(loadWhole(delta.base, scope)));
        whole.narrowTo(scope);
        return whole;
    };
    Result<Snapshot> snapshot = readFile(treeFile(number), gibibyte).and_then(parse);
    if (!snapshot)
        snapshot.error().message = fmt::format("Checkpoint {} cannot be used. {}", number, snapshot.error().message);
    return snapshot;
}

Result<Snapshot> Checkpoints::loadChecked(int number) const
{
    Snapshot snapshot = SP_TRY(load(number));
    for (TreeItem &item : snapshot.items) {
        if (item.contents && !SP_TRY(m_contents->has(*item.contents)))
            item.contents.reset();
    }
    return snapshot;
}

Result<Snapshot> Checkpoints::loadWhole(int number, const TreeScope &scope) const
{
    return Snapshot::fromBytes(SP_TRY(readFile(treeFile(number), gibibyte)), scope);
}

Result<Snapshot> Checkpoints::load(KeptState state, const TreeScope &scope) const
{
    return Snapshot::fromBytes(SP_TRY(readFile(treeFile(state), gibibyte)), scope);
}

Result<void> Checkpoints::keep(KeptState state, const Snapshot &snapshot) const
{
    SP_TRY(m_contents->flush());
    SP_TRY(savePrivateFile(treeFile(state), snapshot.toBytes()));
    touchFile(file("used"));
    return {};
}

std::optional<Timestamp> Checkpoints::keptAt(KeptState state) const
{
    return modifiedAt(treeFile(state));
}

std::uint64_t Checkpoints::diskUsed() const
{
    return diskUsedBy(m_folder) + m_contents->bytesUsed();
}

Result<void> Checkpoints::borrow(const std::string &gitObjects, const Call &call) const
{
    SP_TRY(makePrivateFolder(m_folder));
    return linkGitObjects(gitObjects, path::join(m_folder, "borrowed"), call);
}

Result<Descriptor> Checkpoints::lock(const Call &call) const
{
    SP_TRY(makePrivateFolder(m_folder));
    return lockFile(path::join(m_folder, "lock"), call);
}

Result<Checkpoint> Checkpoints::add(const Snapshot &snapshot, Checkpoint added, const Call &call,
                                    const Snapshot *inUse) const
{
    return store(snapshot, snapshot.toBytes(), std::move(added), call, inUse);
}

Result<Checkpoint> Checkpoints::addAutomatic(const Snapshot &snapshot, int baseNumber, const Snapshot &base,
                                             std::uint64_t newBytes, const Call &call) const
{
    const std::vector<Checkpoint> all = SP_TRY(list());
    const bool hasBase = base.hasRoles && std::ranges::any_of(all, [baseNumber](const Checkpoint &one) {
                             return (one.base == 0 ? one.number : one.base) == baseNumber;
                         });
    const SnapshotDelta delta = SnapshotDelta::between(baseNumber, base, snapshot);
    const bool isSmall = hasBase && delta.changed.items.size() + delta.removed.size() < snapshot.items.size() / 8;
    const std::string tree = isSmall ? delta.toBytes() : snapshot.toBytes();
    return store(snapshot, tree,
                 {.trigger = CheckpointTrigger::Automatic,
                  .base = isSmall ? baseNumber : 0,
                  .addedBytes = newBytes + tree.size()},
                 call, nullptr);
}

Result<void> Checkpoints::thinAutomatic(std::uint64_t excess, const Call &call) const
{
    const Descriptor held = SP_TRY(lock(call));
    const auto drop = [&](Json &index) -> Result<void> {
        std::vector<Checkpoint> all = SP_TRY(checkpointsIn(index, indexFile()));
        dropOldestAutomatic(all, automaticLeftAfterFreeing(excess, all));
        index["checkpoints"] = checkpointsAsStored(all);
        return {};
    };
    SP_TRY(editDocument(indexFile(), checkpointsVersion, drop, call));
    // The room is needed now.
    sweep(nullptr, 0ms);
    return {};
}

Result<Checkpoint> Checkpoints::store(const Snapshot &snapshot, const std::string &tree, Checkpoint added,
                                      const Call &call, const Snapshot *inUse) const
{
    added.at = now();
    added.skipped = snapshot.omissions.size();
    for (const TreeItem &item : snapshot.items) {
        added.files += item.type != FileType::Folder && item.isKept() ? 1 : 0;
        added.bytes += item.contents && item.isKept() ? item.size : 0;
    }
    // The copies are flushed before anything names them.
    SP_TRY(m_contents->flush());

    bool dropsAny = false;
    const auto append = [&](Json &index) -> Result<void> {
        std::vector<Checkpoint> all = SP_TRY(checkpointsIn(index, indexFile()));
        const std::int64_t last =
            std::clamp<std::int64_t>(JsonView(index)["last"].integer().value_or(0), 0, INT_MAX - 1);
        added.number = std::max(static_cast<int>(last), all.empty() ? 0 : all.back().number) + 1;
        SP_TRY(savePrivateFile(treeFile(added.number), tree));
        all.push_back(added);
        // Automatic ones go many at a time, because each deletion has to read all the others.
        if (added.trigger != CheckpointTrigger::Automatic)
            dropsAny = dropOldest(all);
        else if (std::cmp_greater(std::ranges::count(all, added.trigger, &Checkpoint::trigger), maxAutomatic))
            dropsAny = dropOldestAutomatic(all, maxAutomatic * 9 / 10);
        index["last"] = added.number;
        index["checkpoints"] = checkpointsAsStored(all);
        return {};
    };
    SP_TRY(editDocument(indexFile(), checkpointsVersion, append, call));
    touchFile(path::join(m_folder, "used"));
    if (dropsAny)
        sweep(inUse);
    if (added.number == 1)
        removeExpiredNeighbours();
    return added;
}

Result<void> Checkpoints::remove(int number, const Call &call) const
{
    const Descriptor held = SP_TRY(lock(call));
    const auto drop = [&](Json &index) -> Result<void> {
        std::vector<Checkpoint> all = SP_TRY(checkpointsIn(index, indexFile()));
        if (std::erase_if(all, [number](const Checkpoint &checkpoint) { return checkpoint.number == number; }) == 0)
            return noSuchCheckpoint(number);
        index["checkpoints"] = checkpointsAsStored(all);
        return {};
    };
    SP_TRY(editDocument(indexFile(), checkpointsVersion, drop, call));
    sweep();
    return {};
}

Result<void> Checkpoints::removeAll(const Call &call) const
{
    if (!fileExists(m_folder))
        return m_contents->sweep({}, 0ms);
    const Descriptor held = SP_TRY(lock(call));
    // What is damaged may be deleted, but not what a newer version wrote.
    if (const auto all = list(); failedWith(all, ErrorKind::Unsupported))
        return Failure(all.error());
    SP_TRY(m_contents->checkUsable());
    unlink(indexFile().c_str());
    SP_TRY(m_contents->sweep({}, 0ms));
    return removeTree(m_folder);
}

void Checkpoints::noteUse() const
{
    const std::string mark = path::join(m_folder, "used");
    const std::optional<Milliseconds> age = ageOfFile(mark);
    if (age && *age < 24h)
        return;
    const Result<Descriptor> held = lock(Call().within(0ms));
    if (held && age)
        sweep();
    touchFile(mark);
}

/// Deletes nothing unless every checkpoint can be read, since any copy might be one that it needs.
void Checkpoints::sweep(const Snapshot *inUse, Milliseconds grace) const
{
    const Result<std::vector<Checkpoint>> all = list();
    if (!all)
        return;
    std::set<ObjectId> wanted;
    const auto want = [&wanted](const Snapshot &snapshot) {
        for (const TreeItem &item : snapshot.items)
            wanted.insert(item.contents.value_or(ObjectId()));
    };
    if (inUse)
        want(*inUse);
    for (const KeptState state : {KeptState::Image, KeptState::Inherited}) {
        if (keptAt(state) && !load(state).map(want))
            return;
    }
    std::set<std::string> trees;
    for (const Checkpoint &checkpoint : *all) {
        // A base stays for as long as a difference from it does, even once its own checkpoint has gone.
        if (const int whole = checkpoint.base == 0 ? checkpoint.number : checkpoint.base;
            trees.insert(treeFile(whole)).second && !loadWhole(whole).map(want))
            return;
        if (checkpoint.base == 0)
            continue;
        const Result<SnapshotDelta> delta =
            readFile(treeFile(checkpoint.number), gibibyte).and_then(SnapshotDelta::fromBytes);
        if (!delta)
            return;
        trees.insert(treeFile(checkpoint.number));
        want(delta->changed);
    }
    ignoreFailure(m_contents->sweep(wanted, grace));

    std::error_code ended;
    for (const auto &tree : std::filesystem::directory_iterator(path::join(m_folder, "trees"), ended)) {
        if (!trees.contains(tree.path().string()))
            unlink(tree.path().c_str());
    }
}

void Checkpoints::removeExpiredNeighbours() const
{
    std::error_code ended;
    for (const auto &other : std::filesystem::directory_iterator(path::parent(m_folder), ended)) {
        if (ageOfFile((other.path() / "used").string()) <= maxAge)
            continue;
        const Checkpoints unused(other.path().string());
        if (std::ranges::none_of(unused.list().value_or(std::vector<Checkpoint>()), &Checkpoint::isOfUsersFiles))
            ignoreFailure(unused.removeAll(Call().within(0ms)));
    }
}

} // namespace sandpiper
