#include "core/model/folder_sizes.h"

namespace sandpiper {

Result<FolderSizes> measureFolders(Files &files, const std::string &root, const Call &call)
{
    FolderSizes sizes;
    const auto topOf = [](const std::string &file) { return file.substr(0, file.find('/')); };
    const auto add = [&](const std::string &file, const FileEntry &entry, const TreeVisitor::Reader &) -> Result<void> {
        const std::uint64_t bytes = entry.type == FileType::File ? entry.size.value_or(0) : 0;
        sizes.total.bytes += bytes;
        if (entry.type == FileType::Folder || topOf(file) != file)
            sizes.folders[topOf(file)].bytes += bytes;
        return {};
    };
    const auto miss = [&](const std::string &file, const Error &) {
        sizes.total.isWhole = false;
        sizes.folders[topOf(file)].isWhole = false;
    };
    SP_TRY(files.walk(root, {.visit = add, .missed = miss, .reads = readsNothing}, call));
    return sizes;
}

} // namespace sandpiper
