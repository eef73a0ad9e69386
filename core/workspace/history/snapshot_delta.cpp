#include "core/workspace/history/snapshot_delta.h"

#include "core/base/formats/binary_format.h"

#include <algorithm>
#include <climits>
#include <functional>

namespace sandpiper {

namespace {

constexpr std::string_view deltaMagic = "sandpiper delta";
constexpr std::uint32_t deltaVersion = 1;

} // namespace

SnapshotDelta SnapshotDelta::between(int baseNumber, const Snapshot &base, const Snapshot &later)
{
    SnapshotDelta delta{baseNumber, {}, {.omissions = later.omissions, .showsLinks = later.showsLinks}};
    auto old = base.items.begin();
    for (const TreeItem &item : later.items) {
        for (; old != base.items.end() && old->file < item.file; ++old)
            delta.removed.push_back(old->file);
        const bool wasThere = old != base.items.end() && old->file == item.file;
        if (!wasThere || *old != item)
            delta.changed.items.push_back(item);
        old += wasThere ? 1 : 0;
    }
    std::transform(old, base.items.end(), std::back_inserter(delta.removed), std::mem_fn(&TreeItem::file));
    return delta;
}

Snapshot SnapshotDelta::appliedTo(Snapshot baseSnapshot) const
{
    std::erase_if(baseSnapshot.items, [this](const TreeItem &item) {
        return changed.find(item.file) || std::ranges::binary_search(removed, item.file);
    });
    Snapshot whole{.omissions = changed.omissions, .showsLinks = changed.showsLinks};
    whole.items = std::move(baseSnapshot.items);
    whole.merge(changed.items);
    return whole;
}

std::string SnapshotDelta::toBytes() const
{
    BinaryWriter writer;
    writer.string(deltaMagic).uint32(deltaVersion).uint32(base).uint32(removed.size());
    for (const std::string &file : removed)
        writer.string(file);
    return writer.raw(changed.toBytes()).bytes();
}

bool SnapshotDelta::isIn(std::string_view bytes)
{
    return BinaryReader(bytes).string() == deltaMagic;
}

Result<SnapshotDelta> SnapshotDelta::fromBytes(std::string_view bytes)
{
    const Failure damaged = fail(ErrorKind::Malformed, "Its list of files is damaged.");
    BinaryReader reader(bytes);
    if (reader.string() != deltaMagic)
        return damaged;
    if (reader.uint32() > deltaVersion)
        return fail(ErrorKind::Unsupported, "It was written by a newer Sandpiper.");

    SnapshotDelta delta{static_cast<int>(reader.uint32() & INT_MAX)};
    for (std::uint32_t left = reader.uint32(); left > 0 && !reader.overran(); --left)
        delta.removed.emplace_back(reader.string());
    if (reader.overran() || !std::ranges::is_sorted(delta.removed))
        return damaged;
    delta.changed = SP_TRY(Snapshot::fromBytes(reader.rest()));
    return delta;
}

} // namespace sandpiper
