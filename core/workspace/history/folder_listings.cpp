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

std::string_view FolderListings::folderAround(std::string_view file) const
{
    for (size_t slash = file.find('/'); !m_lines.empty() && slash != std::string_view::npos;
         slash = file.find('/', slash + 1)) {
        if (m_lines.contains(file.substr(0, slash)))
            return file.substr(0, slash);
    }
    return {};
}

Result<void> FolderListings::add(const std::string &file, const FileEntry &entry, const TreeVisitor::Reader &read)
{
    if (entry.type == FileType::Folder)
        return {};
    if (++m_count > Snapshot::maxListedFiles)
        return fail(ErrorKind::TooLarge, fmt::format("The workspace's installed packages have more than the {} files "
                                                     "that can be compared.",
                                                     Snapshot::maxListedFiles));
    const std::string_view folder = folderAround(file);
    std::string line = printable(std::string_view(file).substr(folder.size() + 1));
    if (entry.type == FileType::Link)
        line += " -> " + printable(entry.target);
    else
        line += fmt::format("  {} bytes  {}", entry.size.value_or(0), entry.modified ? formatUtc(*entry.modified) : "");
    if (entry.touchedAt)
        line += fmt::format("  ctime {}", *entry.touchedAt);
    if (m_readsContents && entry.type == FileType::File && entry.size <= Snapshot::maxFileSize) {
        const Result<std::string> bytes = readWholeFile(read, Snapshot::maxFileSize);
        if (!bytes && !concernsOneFile(bytes.error()))
            return Failure(bytes.error());
        line += "  " + bytes.map(fingerprint).value_or("unreadable");
    }
    m_lines.find(folder)->second.push_back(line + '\n');
    return {};
}

Result<void> FolderListings::store(Snapshot &snapshot, ObjectStore &objects)
{
    for (auto &[folder, lines] : m_lines) {
        std::ranges::sort(lines);
        const std::string listing = joined(lines, "");
        TreeItem &item = *std::ranges::lower_bound(snapshot.items, folder, {}, &TreeItem::file);
        item.role = TreeItem::Listing;
        item.target = fingerprint(listing);
        if (listing.size() <= Snapshot::maxFileSize)
            item.contents = SP_TRY(objects.put(listing));
    }
    return {};
}

} // namespace sandpiper
