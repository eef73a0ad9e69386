#include "core/workspace/folder_transfer.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/files/rooted_files.h"
#include "core/workspace/path_rules.h"

#include <algorithm>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace sandpiper {
namespace {

bool isWanted(const std::string &file, const FolderOptions &options)
{
    return options.only.empty() || options.only.contains(file);
}

/// Goes one name at a time, so that neither a name nor a link that is here already leads anywhere else.
Result<Descriptor> makeFolderBelow(const Descriptor &top, const std::string &folder)
{
    Descriptor place(fcntl(top.get(), F_DUPFD_CLOEXEC, 0));
    for (const std::string &name : split(folder, '/')) {
        if (!path::isPlainName(name))
            return leadsOutOfWorkspace(folder);
        constexpr int flags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
        Descriptor inner(openat(place.get(), name.c_str(), flags));
        if (!inner && mkdirat(place.get(), name.c_str(), 0777) != 0 && errno != EEXIST)
            return failSystem("Could not make the folder " + printable(name), errno);
        place = inner ? std::move(inner) : Descriptor(openat(place.get(), name.c_str(), flags));
        if (!place)
            return fail(ErrorKind::Invalid, "A file or a link on this computer has the name of its folder.");
    }
    return place;
}

/// Returns a link's target in a form that stays inside the downloaded folder: some steps up, and then only down. A step
/// up after a name could leave through another link.
std::optional<std::string> targetInside(const std::string &folder, const std::string &link, std::string target)
{
    size_t depth = std::ranges::count(link, '/');
    if (path::isWithin(target, folder)) {
        std::string up;
        for (size_t step = 0; step < depth; ++step)
            up += "../";
        target = up + path::relative(target, folder);
        target = target.empty() ? "." : target;
    }
    bool hasGoneDown = false;
    for (const std::string &name : split(target, '/')) {
        if (name == ".." && (hasGoneDown || depth-- == 0))
            return std::nullopt;
        hasGoneDown |= name != ".." && name != ".";
    }
    return target.empty() || target.starts_with('/') ? std::nullopt : std::optional(target);
}

class FolderDownload
{
public:
    FolderDownload(const std::string &folder, Descriptor top, const FolderOptions &options, const Call &call)
        : m_folder(folder)
        , m_top(std::move(top))
        , m_options(options)
        , m_call(call)
    {}

    Result<FolderReport> run(Files &files)
    {
        const Result<void> walked = files.walk(
            m_folder,
            {.missed = [this](const std::string &file,
                              const Error &why) { m_report.leftOut.push_back({file, why.message}); },
             .reads = [this](const std::string &file, const FileEntry &) { return isWanted(file, m_options); },
             .examine = std::bind_front(&FolderDownload::examine, this)},
            m_call);
        removeLinksThatLeave();
        return walked.map([this] { return m_report; });
    }

private:
    /// Files are written on any thread, so each makes its own folders if need be. Links wait for the report, so that
    /// none is made without being checked at the end.
    Result<TreeVisitor::Report> examine(const std::string &file, const FileEntry &entry,
                                        const TreeVisitor::Reader &read)
    {
        const bool isFolder = entry.type == FileType::Folder;
        if (!isFolder && !isWanted(file, m_options))
            return reportNothing;
        if (entry.type == FileType::Link)
            return [this, file, entry] { return note(file, false, receive(file, entry, {})); };
        Result<void> made =
            isFolder ? makeFolderBelow(m_top, file).map([](const Descriptor &) {}) : receive(file, entry, read);
        if (!made && !concernsOneFile(made.error()))
            return Failure(made.error());
        return [this, file, isFolder, made = std::move(made)] { return note(file, isFolder, made); };
    }

    Result<void> note(const std::string &file, bool isFolder, const Result<void> &made)
    {
        if (made) {
            m_report.files += isFolder ? 0 : 1;
        } else if (failedWith(made, ErrorKind::Exists) && m_options.overwrite == Overwrite::No) {
            m_report.clashes.insert(file);
        } else if (concernsOneFile(made.error())) {
            if (!m_unmade.contains(path::above(file)))
                m_report.leftOut.push_back({file, made.error().message});
            m_unmade.insert(file);
        } else {
            return made;
        }
        return {};
    }

    Result<void> receive(const std::string &file, const FileEntry &entry, const TreeVisitor::Reader &read)
    {
        if (entry.type == FileType::Other)
            return fail(ErrorKind::Invalid, "It is a pipe, socket or device.");
        Descriptor folder = SP_TRY(makeFolderBelow(m_top, path::above(file)));
        const std::string name = path::name(file);
        struct stat existing = {};
        const bool isTaken = fstatat(folder.get(), name.c_str(), &existing, AT_SYMLINK_NOFOLLOW) == 0;
        if (!path::isPlainName(name) || (isTaken && fileTypeOf(existing.st_mode) != entry.type))
            return fail(ErrorKind::Invalid, entry.type == FileType::Link
                                                ? "A file or a folder on this computer has its name."
                                                : "A folder or a link on this computer has its name.");
        if (isTaken && m_options.overwrite == Overwrite::No)
            return alreadyExists(file);
        if (entry.type == FileType::Link)
            return makeLink(folder, file, entry.target, isTaken);

        // Git would run a hook as soon as it is used in the copy.
        const bool isExecutable = (entry.permissions.value_or(0) & S_IXUSR) != 0 && !isInGitFolder(file);
        const mode_t access = isTaken ? existing.st_mode & 0666 : 0666;
        AtomicFile copy =
            SP_TRY(AtomicFile::create(std::move(folder), name, isExecutable ? access | (access & 0444) >> 2 : access));
        SP_TRY(read(Files::wholeFile, [&](std::string_view bytes) {
            count(bytes.size());
            return copy.write(bytes);
        }));
        // Waiting for the disk is worth it only where an older file is at stake.
        return copy.commit(isTaken ? AtomicFile::Existing::Replace : AtomicFile::Existing::Refuse,
                           isTaken ? AtomicFile::Flush::Yes : AtomicFile::Flush::No);
    }

    void count(size_t bytes)
    {
        const std::scoped_lock lock(m_counting);
        m_call.report(m_received += bytes);
    }

    Result<void> makeLink(const Descriptor &folder, const std::string &file, const std::string &original, bool replaces)
    {
        const std::optional<std::string> target = targetInside(m_folder, file, original);
        if (!target)
            return fail(ErrorKind::Denied,
                        "It is a link that may lead out of the folder, to " + printable(original) + ".");
        const std::string name = path::name(file);
        if ((replaces && unlinkat(folder.get(), name.c_str(), 0) != 0)
            || symlinkat(target->c_str(), folder.get(), name.c_str()) != 0)
            return failSystem("Could not make the link " + printable(name), errno);
        m_links.push_back(file);
        return {};
    }

    /// A link that was here before may lead out, and a new one through it.
    void removeLinksThatLeave()
    {
        const std::string top = realPath(m_top.procPath()).value_or("");
        RootedFiles copy(top, top);
        for (const std::string &file : m_links) {
            if (!failedWith(copy.stat(path::join(top, file), {}), ErrorKind::Denied))
                continue;
            ignoreFailure(copy.edit({FileEdit::Remove, path::join(top, file)}, {}));
            m_report.leftOut.push_back({file, "It is a link that would lead out of the folder."});
            --m_report.files;
        }
    }

    const std::string &m_folder;
    Descriptor m_top;
    const FolderOptions &m_options;
    const Call &m_call;
    std::set<std::string> m_unmade;
    std::vector<std::string> m_links;
    std::mutex m_counting;
    std::uint64_t m_received = 0;
    FolderReport m_report;
};

/// A link replaces nothing, but one that is there already with the same target is no failure.
Result<void> excuseSameLinks(Files &files, const std::string &root, std::map<std::string, std::string> targets,
                             BatchFailures &failures, const Call &call)
{
    std::erase_if(targets, [&failures](const auto &link) { return !failures.contains(link.first); });
    const auto enters = [&targets](const std::string &folder) {
        const auto next = targets.lower_bound(folder + '/');
        return next != targets.end() && path::isWithin(next->first, folder);
    };
    const auto excuse = [&](const std::string &file, const FileEntry &entry, const TreeVisitor::Reader &) {
        if (const auto sent = targets.find(file); sent != targets.end() && sent->second == entry.target)
            failures.erase(file);
        return Result<void>();
    };
    return targets.empty() ? Result<void>()
                           : files.walk(root, {.visit = excuse, .enters = enters, .reads = readsNothing}, call);
}

} // namespace

Result<FolderReport> downloadFolder(Files &files, const std::string &folder, const std::string &destination,
                                    const FolderOptions &options, const Call &call)
{
    // Its name may come from the sandbox, so a link that has it is not followed either.
    const Descriptor above = SP_TRY(openFolder(contains(destination, "/") ? path::parent(destination) : "."));
    return FolderDownload(folder, SP_TRY(makeFolderBelow(above, path::name(destination))), options, call).run(files);
}

Result<FolderReport> uploadFolder(Files &files, const std::string &source, const std::string &destination,
                                  const FolderOptions &options, const Call &call)
{
    FolderReport report;
    FileBatch batch{
        .replacesFiles = options.overwrite == Overwrite::Yes,
        .open = [&source](const FileBatch::Item &item) { return contentOfFile(path::join(source, item.file)); }};
    std::map<std::string, FileType> notFiles;
    std::map<std::string, std::string> links;
    const auto add = [&](const std::string &file, const FileEntry &entry, const TreeVisitor::Reader &) {
        if (entry.type != FileType::Folder && !isWanted(file, options))
            return Result<void>();
        if (entry.type == FileType::Other) {
            report.leftOut.push_back({file, "It is a pipe, socket or device."});
            return Result<void>();
        }
        batch.items.push_back({file, entry.type, entry.target});
        report.files += entry.type == FileType::Folder ? 0 : 1;
        if (entry.type != FileType::File)
            notFiles.emplace(file, entry.type);
        if (entry.type == FileType::Link)
            links.emplace(file, entry.target);
        return Result<void>();
    };
    const auto miss = [&report](const std::string &file, const Error &why) {
        report.leftOut.push_back({file, why.message});
    };
    SP_TRY(RootedFiles(SP_TRY(realPath(source)), "/").walk("/", {.visit = add, .missed = miss}, call));

    BatchFailures failures = SP_TRY(files.apply(destination, std::move(batch), call));
    SP_TRY(excuseSameLinks(files, destination, links, failures, call.quietly()));
    for (const auto &[file, why] : failures) {
        const auto other = notFiles.find(file);
        report.files -= other != notFiles.end() && other->second == FileType::Folder ? 0 : 1;
        if (why.kind == ErrorKind::Exists && other == notFiles.end() && options.overwrite == Overwrite::No)
            report.clashes.insert(file);
        else if (!failures.contains(path::above(file)))
            miss(file, why);
    }
    return report;
}

} // namespace sandpiper
