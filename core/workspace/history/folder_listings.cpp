#include "core/workspace/history/folder_listings.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {

FolderListings::FolderListings(bool readsContents)
    : m_readsContents(readsContents)
{}

void FolderListings::begin(const std::string &folder)
{
    m_lines[folder];
}

Result<void> FolderListings::add(const std::string &folder, std::string line)
{
    if (line.empty())
        return {};
    if (++m_count > Snapshot::maxListedFiles)
        return fail(ErrorKind::TooLarge, fmt::format("The workspace's installed packages have more than the {} files "
                                                     "that can be compared.",
                                                     Snapshot::maxListedFiles));
    m_lines[folder].push_back(std::move(line));
    return {};
}

bool FolderListings::reads(const FileEntry &entry) const
{
    return m_readsContents && entry.type == FileType::File && entry.size <= Snapshot::maxFileSize;
}

Result<std::string> FolderListings::lineFor(std::string_view file, const FileEntry &entry,
                                            const TreeVisitor::Reader &read) const
{
    if (entry.type == FileType::Folder)
        return "";
    std::string line = printable(file);
    if (entry.type == FileType::Link)
        line += " -> " + printable(entry.target);
    else
        line += fmt::format("  {} bytes  {}", entry.size.value_or(0), entry.modified ? formatUtc(*entry.modified) : "");
    // One container can be read with and without this time, and must give the same lines either way.
    if (entry.touchedAt && !m_readsContents)
        line += fmt::format("  ctime {}", *entry.touchedAt);
    if (reads(entry)) {
        const Result<std::string> bytes = readWholeFile(read, Snapshot::maxFileSize);
        if (!bytes && !concernsOneFile(bytes.error()))
            return Failure(bytes.error());
        line += "  " + bytes.map(fingerprint).value_or("unreadable");
    }
    return line + '\n';
}

Result<void> FolderListings::store(Snapshot &snapshot, ContentStore &contents)
{
    for (auto &[folder, lines] : m_lines) {
        std::ranges::sort(lines);
        const std::string listing = joined(lines, "");
        TreeItem &item = *std::ranges::lower_bound(snapshot.items, folder, {}, &TreeItem::file);
        item.role = TreeItem::Listing;
        item.target = fingerprint(listing);
        if (listing.size() <= Snapshot::maxFileSize)
            item.contents = SP_TRY(contents.put(listing));
    }
    return {};
}

} // namespace sandpiper
