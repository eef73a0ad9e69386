#include "core/workspace/history/snapshot.h"

#include "core/base/formats/binary_format.h"
#include "core/base/path.h"

#include <algorithm>
#include <utility>

namespace sandpiper {
namespace {

constexpr std::string_view snapshotMagic = "sandpiper tree";
constexpr std::uint32_t snapshotVersion = 2;
constexpr std::uint32_t unknownPermissions = UINT32_MAX;

/// Reads what follows an item's path.
void readTreeItem(BinaryReader &reader, TreeItem &item)
{
    const std::uint8_t typeAndRole = reader.byte();
    item.type = static_cast<FileType>(typeAndRole & 3);
    item.role = static_cast<TreeItem::Role>(std::min<int>(typeAndRole >> 2, TreeItem::Listing));
    if (const std::uint32_t permissions = reader.uint32(); permissions != unknownPermissions)
        item.permissions = permissions & 07777;
    item.size = reader.uint64();
    item.target = reader.string();
    if (const std::string_view id = reader.string(); id.size() == sizeof(ObjectId))
        std::ranges::copy(id, item.contents.emplace().begin());
    item.modifiedAt = static_cast<std::int64_t>(reader.uint64());
    item.touchedAt = static_cast<std::int64_t>(reader.uint64());
    item.hadSettled = reader.byte() != 0;
}

} // namespace

void Snapshot::sort()
{
    if (!std::ranges::is_sorted(items, {}, &TreeItem::file))
        std::ranges::sort(items, {}, &TreeItem::file);
    const auto twice = std::ranges::unique(items, {}, &TreeItem::file);
    items.erase(twice.begin(), twice.end());
    std::ranges::sort(omissions, {}, &Omission::file);
}

void Snapshot::merge(const std::vector<TreeItem> &more)
{
    const auto middle = items.insert(items.end(), more.begin(), more.end());
    std::ranges::inplace_merge(items, middle, {}, &TreeItem::file);
}

void Snapshot::narrowTo(const TreeScope &scope)
{
    if (!scope.paths.empty())
        std::erase_if(items, [&scope](const TreeItem &item) { return !scope.reaches(item.file); });
}

const TreeItem *Snapshot::find(std::string_view file) const
{
    const auto found = std::ranges::lower_bound(items, file, {}, &TreeItem::file);
    return found != items.end() && found->file == file ? &*found : nullptr;
}

bool Snapshot::hasItemsIn(const std::string &folder) const
{
    const auto first = std::ranges::lower_bound(items, folder + '/', {}, &TreeItem::file);
    return first != items.end() && path::isWithin(first->file, folder);
}

bool Snapshot::isBlindTo(std::string file) const
{
    while (true) {
        const TreeItem *item = find(file);
        const bool couldHoldIt = !item || item->type == FileType::Folder;
        if (couldHoldIt && std::ranges::binary_search(omissions, file, {}, &Omission::file))
            return true;
        if (file.empty())
            return false;
        file = path::above(file);
    }
}

/// The format is binary, because that carries paths of any bytes and is quick to read.
std::string Snapshot::toBytes() const
{
    BinaryWriter writer;
    writer.string(snapshotMagic).uint32(hasRoles ? snapshotVersion : 1).byte(showsLinks).uint32(items.size());
    for (const TreeItem &item : items) {
        writer.string(item.file).byte(static_cast<std::uint8_t>(item.type) | item.role << 2);
        writer.uint32(item.permissions.value_or(unknownPermissions)).uint64(item.size).string(item.target);
        writer.string(item.contents ? bytesOf(*item.contents) : "");
        writer.uint64(item.modifiedAt).uint64(item.touchedAt).byte(item.hadSettled);
    }
    writer.uint32(omissions.size());
    for (const Omission &omission : omissions)
        writer.string(omission.file).string(omission.reason);
    return writer.bytes();
}

Result<Snapshot> Snapshot::fromBytes(std::string_view bytes, const TreeScope &scope)
{
    const Failure damaged = fail(ErrorKind::Malformed, "Its list of files is damaged.");
    BinaryReader reader(bytes);
    if (reader.string() != snapshotMagic)
        return damaged;
    const std::uint32_t version = reader.uint32();
    if (version > snapshotVersion)
        return fail(ErrorKind::Unsupported, "It was written by a newer Sandpiper.");

    Snapshot snapshot{.showsLinks = reader.byte() != 0, .hasRoles = version > 1};
    const size_t count = reader.uint32();
    snapshot.items.reserve(scope.paths.empty() ? std::min(count, maxItems) : 0);
    TreeItem unwanted;
    std::string_view previous;
    for (size_t place = 0; place < count; ++place) {
        const std::string_view file = reader.string();
        const bool isWanted = scope.reaches(file);
        if (file <= std::exchange(previous, file) || (isWanted && !path::staysBelow(file)))
            return damaged;
        readTreeItem(reader, isWanted ? snapshot.items.emplace_back(TreeItem{std::string(file)}) : unwanted);
    }
    for (std::uint32_t left = reader.uint32(); left > 0 && !reader.overran(); --left)
        snapshot.omissions.push_back({std::string(reader.string()), std::string(reader.string())});
    if (reader.overran() || !reader.rest().empty())
        return damaged;
    return snapshot;
}

} // namespace sandpiper
