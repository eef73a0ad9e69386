#include "core/git/git_index.h"

#include "core/base/path.h"

#include <algorithm>
#include <climits>

namespace sandpiper {
namespace {

std::uint32_t bigEndianIn(std::string_view bytes)
{
    std::uint32_t value = 0;
    for (const unsigned char byte : bytes)
        value = value << 8 | byte;
    return value;
}

/// Reads how much of the previous path an entry of version 4 drops. A path is short enough for two bytes.
size_t takeDroppedLength(std::string_view bytes, size_t &at)
{
    const size_t first = bigEndianIn(bytes.substr(at++, 1));
    return first < 0x80 ? first : ((first & 0x7f) + 1) << 7 | bigEndianIn(bytes.substr(at++, 1));
}

} // namespace

GitIndex::GitIndex(std::string_view bytes)
{
    constexpr size_t headerSize = 12;
    constexpr size_t fixedSize = 62;
    constexpr unsigned isExtended = 0x4000;
    constexpr unsigned isSkipped = 0x4000;
    if (bytes.size() < headerSize || !bytes.starts_with("DIRC"))
        return;
    const bool sharesPrefixes = bigEndianIn(bytes.substr(4, 4)) == 4;
    std::uint32_t left = bigEndianIn(bytes.substr(8, 4));
    std::string file;
    // Every index ends in a checksum, so an entry is followed by more bytes than are read before its path.
    for (bytes.remove_prefix(headerSize); left > 0 && bytes.size() > fixedSize + sizeof(ObjectId); --left) {
        Entry entry{.size = bigEndianIn(bytes.substr(36, 4)), .modifiedSeconds = bigEndianIn(bytes.substr(8, 4))};
        std::ranges::copy(bytes.substr(40, sizeof(ObjectId)), entry.id.begin());
        size_t at = fixedSize;
        if ((bigEndianIn(bytes.substr(60, 2)) & isExtended) != 0) {
            entry.isSkipped = (bigEndianIn(bytes.substr(at, 2)) & isSkipped) != 0;
            at += 2;
        }
        file.resize(sharesPrefixes ? file.size() - std::min(takeDroppedLength(bytes, at), file.size()) : 0);
        const size_t end = bytes.find('\0', at);
        if (end == std::string_view::npos || file.size() + end - at > PATH_MAX)
            return;
        file += bytes.substr(at, end - at);
        m_entries[file] = entry;
        bytes.remove_prefix(std::min(sharesPrefixes ? end + 1 : (end + 8) / 8 * 8, bytes.size()));
    }
}

bool GitIndex::skips(const std::string &file) const
{
    for (std::string place = file; !place.empty(); place = path::above(place)) {
        if (const auto entry = m_entries.find(place == file ? place : place + '/'); entry != m_entries.end())
            return entry->second.isSkipped;
    }
    return false;
}

bool GitIndex::vouchesFor(const std::string &file, const ObjectId &id, std::uint64_t size,
                          std::int64_t modifiedSeconds) const
{
    const auto entry = m_entries.find(file);
    return entry != m_entries.end() && entry->second.id == id && entry->second.size == size
           && entry->second.modifiedSeconds == modifiedSeconds;
}

} // namespace sandpiper
