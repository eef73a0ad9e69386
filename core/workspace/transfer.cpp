#include "core/workspace/transfer.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"

#include <algorithm>
#include <fcntl.h>
#include <filesystem>
#include <memory>
#include <sys/stat.h>
#include <unistd.h>

namespace sandpiper {
namespace {

Result<Content> contentOfFile(const std::string &source)
{
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    const auto file = std::make_shared<Descriptor>(::open(source.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    struct stat facts = {};
    if (!*file || fstat(file->get(), &facts) != 0)
        return failSystem("Could not read " + printable(source), errno);
    if (!S_ISREG(facts.st_mode))
        return notARegularFile(source, fileTypeOf(facts.st_mode));

    const auto readAt = [file, source](std::uint64_t offset, std::span<char> buffer) -> Result<size_t> {
        const ssize_t count = pread(file->get(), buffer.data(), buffer.size(), static_cast<off_t>(offset));
        if (count < 0)
            return failSystem("Could not read " + printable(source), errno);
        return count;
    };
    return Content{static_cast<std::uint64_t>(facts.st_size), (facts.st_mode & S_IXUSR) != 0, readAt};
}

/// Keeps the report of a folder's transfer, in either direction.
class FolderTally
{
public:
    explicit FolderTally(const FolderOptions &options)
        : m_options(options)
    {}

    [[nodiscard]] bool wants(const std::string &file) const
    {
        return m_options.only.empty() || m_options.only.contains(file);
    }

    /// Returns only a failure that should end the transfer.
    Result<void> note(const std::string &file, const Result<void> &outcome)
    {
        if (outcome)
            ++report.files;
        else if (outcome.error().kind == ErrorKind::Exists && m_options.overwrite == Overwrite::No)
            report.clashes.insert(file);
        else
            return leaveOut(file, outcome.error());
        return {};
    }

    Result<void> leaveOut(const std::string &file, const Error &why)
    {
        if (!concernsOneFile(why))
            return Failure(why);
        report.leftOut.push_back({file, why.message});
        return {};
    }

    FolderReport report;

private:
    const FolderOptions &m_options;
};

/// Goes one name at a time, so that neither a name nor a link that is here already leads anywhere else.
Result<Descriptor> makeFolderBelow(const Descriptor &top, const std::string &folder)
{
    Descriptor place(fcntl(top.get(), F_DUPFD_CLOEXEC, 0));
    for (const std::string &name : split(folder, '/')) {
        if (!path::isPlainName(name))
            return leadsOutOfWorkspace(folder);
        if (mkdirat(place.get(), name.c_str(), 0777) != 0 && errno != EEXIST)
            return failSystem("Could not make the folder " + printable(name), errno);
        place = Descriptor(openat(place.get(), name.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
        if (!place)
            return fail(ErrorKind::Invalid, "A file or a link on this computer has the name of its folder.");
    }
    return place;
}

Result<void> receiveFile(Descriptor folder, const std::string &name, Overwrite overwrite, const ByteProducer &produce)
{
    struct stat existing = {};
    const bool isTaken = fstatat(folder.get(), name.c_str(), &existing, AT_SYMLINK_NOFOLLOW) == 0;
    if (!path::isPlainName(name) || (isTaken && !S_ISREG(existing.st_mode)))
        return fail(ErrorKind::Invalid, "A folder or a link on this computer has its name.");
    return saveFile(path::join(folder.procPath(), name), overwrite, produce);
}

class FolderUpload
{
public:
    FolderUpload(Files &files, const std::string &source, const std::string &destination, const FolderOptions &options,
                 const Call &call)
        : m_files(files)
        , m_source(source)
        , m_destination(destination)
        , m_options(options)
        , m_call(call)
        , m_tally(options)
    {}

    Result<FolderReport> run()
    {
        SP_TRY(sendFolder({}));
        return m_tally.report;
    }

private:
    Result<void> sendFolder(const std::string &folder)
    {
        std::vector<std::string> names = SP_TRY(namesIn(path::below(m_source, folder), SIZE_MAX));
        std::ranges::sort(names);

        const std::string there = path::below(m_destination, folder);
        Result<void> made = m_files.edit({FileEdit::MakeFolder, there}, m_call.quietly());
        if (!made && !failedWith(made, ErrorKind::Exists))
            return made;
        if (!made && SP_TRY(m_files.stat(there, m_call.quietly())).type != FileType::Folder)
            return notAFolder(there);

        // Nothing can clash in a folder that has just been made, which spares a question for each file.
        const Overwrite overwrite = made ? Overwrite::Yes : m_options.overwrite;
        for (const std::string &name : names) {
            SP_TRY(m_call.check());
            SP_TRY(sendItem(path::below(folder, name), overwrite));
        }
        return {};
    }

    Result<void> sendItem(const std::string &file, Overwrite overwrite)
    {
        const std::string here = path::below(m_source, file);
        const std::string there = path::below(m_destination, file);
        std::error_code unknown;
        const std::filesystem::file_status status = std::filesystem::symlink_status(here, unknown);
        if (is_directory(status)) {
            const Result<void> sent = sendFolder(file);
            return sent ? sent : m_tally.leaveOut(file, sent.error());
        }
        if (!m_tally.wants(file))
            return {};
        if (is_symlink(status)) {
            const Result<void> linked = m_files.edit(
                {FileEdit::MakeLink, there, std::filesystem::read_symlink(here, unknown)}, m_call.quietly());
            return linked ? m_tally.note(file, linked) : m_tally.leaveOut(file, linked.error());
        }

        Call counting = m_call;
        counting.progress = [this, earlier = m_sent](std::uint64_t bytes) { m_call.report(m_sent = earlier + bytes); };
        return m_tally.note(file, uploadFile(m_files, here, there, overwrite, counting));
    }

    Files &m_files;
    const std::string &m_source;
    const std::string &m_destination;
    const FolderOptions &m_options;
    const Call &m_call;
    FolderTally m_tally;
    std::uint64_t m_sent = 0;
};

} // namespace

Result<void> saveFile(const std::string &destination, Overwrite overwrite, const ByteProducer &produce)
{
    // /dev/stdout may well lead to a regular file, but it is the link that would be replaced.
    if (realPath(path::parent(destination)) == "/dev")
        return notARegularFile(destination, FileType::Other);
    struct stat existing = {};
    if (stat(destination.c_str(), &existing) == 0) {
        if (!S_ISREG(existing.st_mode))
            return notARegularFile(destination, fileTypeOf(existing.st_mode));
        if (overwrite == Overwrite::No)
            return alreadyExists(destination);
    }

    AtomicFile copy =
        SP_TRY(AtomicFile::create(destination, S_ISREG(existing.st_mode) ? existing.st_mode & 0666 : 0666));
    SP_TRY(produce([&copy](std::string_view bytes) { return copy.write(bytes); }));
    // Waiting for the disk is worth it only where an older file is at stake.
    return copy.commit(overwrite == Overwrite::Yes ? AtomicFile::Existing::Replace : AtomicFile::Existing::Refuse,
                       S_ISREG(existing.st_mode) ? AtomicFile::Flush::Yes : AtomicFile::Flush::No);
}

Result<void> saveText(const std::string &destination, Overwrite overwrite, std::string_view text)
{
    return saveFile(destination, overwrite, [text](const ByteSink &sink) { return sink(text); });
}

Result<void> downloadFile(Files &files, const std::string &file, const std::string &destination, Overwrite overwrite,
                          const Call &call)
{
    return saveFile(destination, overwrite,
                    [&](const ByteSink &sink) { return files.read(file, Files::wholeFile, sink, call); });
}

Result<void> uploadFile(Files &files, const std::string &source, const std::string &destination, Overwrite overwrite,
                        const Call &call)
{
    const Content content = SP_TRY(contentOfFile(source));
    if (overwrite == Overwrite::No) {
        const Result<FileEntry> existing = files.stat(destination, call.quietly());
        if (existing)
            return alreadyExists(destination);
        if (!failedWith(existing, ErrorKind::NotFound))
            return Failure(existing.error());
    }
    return files.write(destination, content, call);
}

Result<FolderReport> downloadFolder(Files &files, const std::string &folder, const std::string &destination,
                                    const FolderOptions &options, const Call &call)
{
    // Its name may come from the sandbox, so a link that has it is not followed either.
    const Descriptor above = SP_TRY(openFolder(contains(destination, "/") ? path::parent(destination) : "."));
    const Descriptor top = SP_TRY(makeFolderBelow(above, path::name(destination)));

    FolderTally tally(options);
    std::uint64_t received = 0;
    std::set<std::string> unmade;
    const auto visit = [&](const std::string &file, const FileEntry &entry,
                           const TreeVisitor::Reader &read) -> Result<void> {
        if (entry.type == FileType::Folder) {
            const Result<Descriptor> made = makeFolderBelow(top, file);
            return made ? Result<void>() : tally.leaveOut(*unmade.insert(file).first, made.error());
        }
        if (!tally.wants(file))
            return {};
        if (entry.type != FileType::File)
            return tally.leaveOut(file, {.message = entry.type == FileType::Link
                                                        ? "It is a link, to " + printable(entry.target) + "."
                                                        : "It is a pipe, socket or device."});

        const auto produce = [&](const ByteSink &sink) {
            return read(Files::wholeFile, [&](std::string_view bytes) {
                call.report(received += bytes.size());
                return sink(bytes);
            });
        };
        return tally.note(file, makeFolderBelow(top, path::above(file)).and_then([&](Descriptor place) {
            return receiveFile(std::move(place), path::name(file), options.overwrite, produce);
        }));
    };
    SP_TRY(files.walk(folder,
                      {.visit = visit,
                       .enters = [&unmade](const std::string &inner) { return !unmade.contains(inner); },
                       .missed = [&tally](const std::string &file,
                                          const Error &why) { tally.report.leftOut.push_back({file, why.message}); }},
                      call));
    return tally.report;
}

Result<FolderReport> uploadFolder(Files &files, const std::string &source, const std::string &destination,
                                  const FolderOptions &options, const Call &call)
{
    return FolderUpload(files, source, destination, options, call).run();
}

} // namespace sandpiper
