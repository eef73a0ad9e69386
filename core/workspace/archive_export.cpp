#include "core/workspace/archive_export.h"

#include "core/base/path.h"
#include "core/transport/tar.h"

namespace sandpiper {

Result<std::vector<Omission>> writeWorkspaceArchive(Files &files, const std::string &root, const std::string &top,
                                                    const ByteSink &sink, const Call &call)
{
    TarWriter archive(sink, TarWriter::Compression::Gzip);
    std::vector<Omission> leftOut;
    std::uint64_t total = 0;
    const auto miss = [&leftOut](const std::string &file, const Error &why) {
        leftOut.push_back({file, why.remedy.empty() ? why.message : why.message + " " + why.remedy});
    };
    const auto pack = [&](const std::string &file, FileEntry entry, const TreeVisitor::Reader &read) -> Result<void> {
        entry.name = path::join(top, file);
        if (entry.permissions)
            *entry.permissions &= 0777;
        if (entry.type == FileType::Other)
            leftOut.push_back({file, "It is a pipe, socket or device.", Omission::Remark});
        if (entry.type != FileType::File)
            return entry.type == FileType::Other ? Result<void>() : archive.begin(entry);

        // The header waits for the first bytes, so that a file which cannot be read is not packed as zeros.
        std::uint64_t received = 0;
        const std::uint64_t size = entry.size.value_or(0);
        Result<void> whole = read(size + 1, [&](std::string_view bytes) -> Result<void> {
            if (received == 0 && !bytes.empty())
                SP_TRY(archive.begin(entry));
            received += bytes.size();
            call.report(total += bytes.size());
            return bytes.empty() ? Result<void>() : archive.write(bytes);
        });
        if (!whole && (received > 0 || !concernsOneFile(whole.error())))
            return whole;
        if (!whole)
            miss(file, whole.error());
        else if (received != size)
            leftOut.push_back({file, "It changed while it was read, so its copy is incomplete. Export again."});
        return whole && received == 0 && size == 0 ? archive.begin(entry) : Result<void>();
    };
    SP_TRY(archive.begin({.name = top, .type = FileType::Folder}));
    SP_TRY(files.walk(root, {.visit = pack, .missed = miss}, call));
    SP_TRY(archive.finish());
    return leftOut;
}

Result<void> writeTextArchive(const std::map<std::string, std::string> &texts, const std::string &top,
                              const ByteSink &sink)
{
    TarWriter archive(sink, TarWriter::Compression::Gzip);
    for (const auto &[name, text] : texts)
        SP_TRY(archive.add({.name = path::join(top, name), .type = FileType::File}, text));
    return archive.finish();
}

} // namespace sandpiper
