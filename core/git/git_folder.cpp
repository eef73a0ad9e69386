#include "core/git/git_folder.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <re2/re2.h>

#include <algorithm>
#include <fcntl.h>
#include <filesystem>
#include <unistd.h>

namespace sandpiper {
namespace {

constexpr size_t maxGitFiles = 500'000;

/// Such a name is safe to use as a path, and on one line of packed-refs.
bool isRefName(const std::string &name)
{
    static const RE2 plain(R"(refs(/[^/.\x00-\x20][^/\x00-\x20]*)+)", RE2::Latin1);
    return RE2::FullMatch(name, plain) && !name.ends_with(".lock");
}

/// Work that was partly read must not be taken for all of it.
Result<void> walkEverything(Files &files, const std::string &folder, TreeVisitor visitor, const Call &call)
{
    Result<void> complete;
    visitor.missed = [&complete](const std::string &, const Error &why) { complete = Failure(why); };
    SP_TRY(files.walk(folder, visitor, call));
    return complete;
}

Failure historyTooLarge(std::uint64_t maxBytes)
{
    return fail(ErrorKind::TooLarge,
                "The repository's history is larger than the " + formatSize(maxBytes) + " that Sandpiper can read.");
}

/// The copy is written in place, which is quicker. One that is cut short has the wrong size, and so is made again.
Result<void> copyObjectFile(const TreeVisitor::Reader &read, std::uint64_t size, const std::string &copied,
                            const Call &call)
{
    // Another process may have an earlier copy mapped, so that one is not written over.
    unlink(copied.c_str());
    SP_TRY(makePrivateFolder(path::parent(copied)));
    const Descriptor file(::open(copied.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (!file)
        return failSystem("Could not write " + printable(copied), errno);
    return read(size, [&](std::string_view bytes) { return writeAll(file.get(), bytes, call); });
}

} // namespace

Result<std::string> readRecordIfAny(Files &files, const std::string &file, const Call &call)
{
    Result<std::string> text = readWholeFile(files, file, maxGitRecordBytes, call);
    return failedWith(text, ErrorKind::NotFound) ? "" : text;
}

GitRefs parsePackedRefs(std::string_view text)
{
    GitRefs refs;
    for (const std::string &line : split(text, '\n')) {
        const std::vector<std::string> words = split(line, ' ');
        if (words.size() == 2 && !line.starts_with('#') && isRefName(words[1]))
            refs[words[1]] = words[0];
    }
    return refs;
}

std::string packRefs(const GitRefs &refs)
{
    std::string text;
    for (const auto &[name, value] : refs) {
        if (isRefName(name) && parseObjectId(value))
            text += value + " " + name + "\n";
    }
    return text;
}

Result<GitRefs> readGitRefs(Files &files, const std::string &gitFolder, const Call &call)
{
    constexpr size_t maxRefBytes = 4 * kibibyte;
    GitRefs refs;
    const auto readLoose = [&refs](const std::string &file, const FileEntry &entry,
                                   const TreeVisitor::Reader &read) -> Result<void> {
        if (refs.size() == maxGitFiles)
            return fail(ErrorKind::TooLarge, "The repository has more than " + counted(maxGitFiles, "ref") + ".");
        if (entry.type == FileType::File && isRefName("refs/" + file))
            refs["refs/" + file] = trimmed(SP_TRY(readWholeFile(read, maxRefBytes)));
        return {};
    };

    // Loose refs are read first, as git does, so that none is missed while they are being packed.
    if (const Result<void> walked = walkEverything(files, path::join(gitFolder, "refs"), {.visit = readLoose}, call);
        !failedWith(walked, ErrorKind::NotFound))
        SP_TRY(walked);
    refs.merge(parsePackedRefs(SP_TRY(readRecordIfAny(files, gitFolder + "/packed-refs", call))));
    refs["HEAD"] = trimmed(SP_TRY(readRecordIfAny(files, gitFolder + "/HEAD", call)));
    return refs;
}

Result<GitRefs> readAllGitTips(Files &files, const std::string &gitFolder, const Call &call)
{
    constexpr size_t shortId = 8;
    GitRefs refs = SP_TRY(readGitRefs(files, gitFolder, call));
    if (const auto latest = refs.extract("refs/stash")) {
        refs["refs/stashes/" + latest.mapped().substr(0, shortId)] = latest.mapped();
        // Each line of the log starts with the ids before and after.
        for (const std::string &line :
             split(SP_TRY(readRecordIfAny(files, gitFolder + "/logs/refs/stash", call)), '\n')) {
            if (const std::vector<std::string> words = split(line, ' '); words.size() > 1 && parseObjectId(words[1]))
                refs["refs/stashes/" + words[1].substr(0, shortId)] = words[1];
        }
    }
    const Result<Listing> workTrees = files.list(gitFolder + "/worktrees", call);
    if (failedWith(workTrees, ErrorKind::NotFound))
        return refs;
    for (const FileEntry &entry : SP_TRY(workTrees).entries) {
        const std::string head = gitFolder + "/worktrees/" + entry.name + "/HEAD";
        if (entry.type == FileType::Folder)
            refs["refs/work-trees/" + entry.name] = trimmed(SP_TRY(readRecordIfAny(files, head, call)));
    }
    return refs;
}

std::optional<ObjectId> resolveRef(const GitRefs &refs, std::string name)
{
    constexpr int maxIndirections = 5;
    for (int step = 0; step < maxIndirections && refs.contains(name); ++step) {
        const std::string_view value = refs.at(name);
        if (!value.starts_with("ref:"))
            return parseObjectId(value);
        name = trimmed(value.substr(4));
    }
    return std::nullopt;
}

Result<void> copyGitObjects(Files &files, const std::string &objectsFolder, const std::string &copyFolder,
                            std::uint64_t maxBytes, const Call &call)
{
    static const RE2 objectName(R"([0-9a-f]{2}/[0-9a-f]{38}|pack/[\w-]+\.(pack|idx))");
    std::set<std::string> wanted;
    std::uint64_t total = 0;
    const auto isNew = [&copyFolder](const std::string &file, const FileEntry &entry) {
        std::error_code missing;
        return std::filesystem::file_size(path::join(copyFolder, file), missing) != entry.size.value_or(0);
    };
    const auto note = [&](const std::string &copied, std::uint64_t size) -> Result<void> {
        total += std::min(size, maxBytes + 1);
        if (total > maxBytes || wanted.size() == maxGitFiles)
            return historyTooLarge(maxBytes);
        wanted.insert(copied);
        call.report(wanted.size());
        return {};
    };
    const auto copy = [&](const std::string &file, const FileEntry &entry,
                          const TreeVisitor::Reader &read) -> Result<TreeVisitor::Report> {
        if (entry.type != FileType::File || !RE2::FullMatch(file, objectName))
            return reportNothing;
        const std::uint64_t size = entry.size.value_or(0);
        const std::string copied = path::join(copyFolder, file);
        if (isNew(file, entry))
            SP_TRY(size > maxBytes ? historyTooLarge(maxBytes) : copyObjectFile(read, size, copied, call));
        return std::bind_front(note, copied, size);
    };
    const auto holdsObjects = [](const std::string &folder) { return !contains(folder, "/"); };
    SP_TRY(walkEverything(files, objectsFolder, {.enters = holdsObjects, .reads = isNew, .examine = copy}, call));

    std::error_code ended;
    for (std::filesystem::recursive_directory_iterator next(copyFolder, ended); !ended && next != end(next);
         next.increment(ended)) {
        if (!wanted.contains(next->path().string()))
            unlink(next->path().c_str());
    }
    return {};
}

} // namespace sandpiper
