#include "core/workspace/review/git_head.h"

#include "core/base/disk.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/workspace/path_rules.h"

#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <sys/stat.h>

namespace sandpiper {
namespace {

constexpr size_t largestGitRecord = 16 * mebibyte;
constexpr unsigned submoduleMode = 0160000;

Failure noGitHead(const std::string &why)
{
    return fail(ErrorKind::NotFound, "There is no git HEAD to compare with: " + why + ".");
}

Result<ObjectId> resolveHead(Files &files, const std::string &gitFolder, const Call &call)
{
    static const RE2 plainReference(R"(refs(/[^/.\x00-\x20][^/\x00-\x20]*)+)", RE2::Latin1);
    const auto readRecord = [&](const std::string &name) -> Result<std::string> {
        Result<std::string> text = readWholeFile(files, path::join(gitFolder, name), largestGitRecord, call);
        return failedWith(text, ErrorKind::NotFound) ? "" : text;
    };

    constexpr int mostIndirections = 5;
    std::string name = "HEAD";
    for (int step = 0; step < mostIndirections; ++step) {
        std::string value(trimmed(SP_TRY(readRecord(name))));
        for (const std::string &line : split(value.empty() ? SP_TRY(readRecord("packed-refs")) : "", '\n')) {
            if (line.ends_with(" " + name))
                value = line.substr(0, line.find(' '));
        }
        if (const std::optional<ObjectId> id = parseObjectId(value))
            return *id;
        if (value.empty())
            return noGitHead("nothing has been committed");
        name = value.starts_with("ref:") ? trimmed(std::string_view(value).substr(4)) : "";
        if (!RE2::FullMatch(name, plainReference))
            break;
    }
    return noGitHead("it does not name a commit in a way that Sandpiper reads");
}

/// Makes `copyFolder` hold the repository's objects and packs, and nothing else. What is there already stays.
Result<void> copyGitObjects(Files &files, const std::string &objectsFolder, const std::string &copyFolder,
                            const Call &call)
{
    static const RE2 objectName(R"([0-9a-f]{2}/[0-9a-f]{38}|pack/[\w-]+\.(pack|idx))");
    const Failure tooLarge = fail(ErrorKind::TooLarge, "The repository's history is larger than the "
                                                           + formatSize(largestGitHistory) + " that is read.");
    std::set<std::string> wanted;
    std::uint64_t total = 0;
    const auto copy = [&](const std::string &file, const FileEntry &entry,
                          const TreeVisitor::Reader &read) -> Result<void> {
        if (entry.type != FileType::File || !RE2::FullMatch(file, objectName))
            return {};
        const std::uint64_t size = entry.size.value_or(0);
        total += std::min(size, largestGitHistory + 1);
        if (total > largestGitHistory || wanted.size() == Snapshot::mostItems)
            return tooLarge;
        const std::string &copied = *wanted.insert(path::join(copyFolder, file)).first;
        call.report(wanted.size());
        std::error_code missing;
        if (std::filesystem::file_size(copied, missing) == size)
            return {};
        SP_TRY(makePrivateFolder(path::parent(copied)));
        AtomicFile draft = SP_TRY(AtomicFile::create(copied, 0600));
        SP_TRY(read(size, [&draft](std::string_view bytes) { return draft.write(bytes); }));
        return draft.commit(AtomicFile::Existing::Replace, AtomicFile::Flush::No);
    };
    SP_TRY(files.walk(objectsFolder,
                      {.visit = copy, .enters = [](const std::string &folder) { return !contains(folder, "/"); }},
                      call));

    std::error_code ended;
    for (std::filesystem::recursive_directory_iterator next(copyFolder, ended); !ended && next != end(next);
         next.increment(ended)) {
        if (!wanted.contains(next->path().string()))
            unlink(next->path().c_str());
    }
    return {};
}

void describeGitFile(GitHead &head, TreeItem &item, unsigned mode, const ObjectId &id)
{
    constexpr size_t longestTarget = 4096;
    const Result<std::uint64_t> size = head.objects->sizeOf(id);
    if (S_ISLNK(mode)) {
        item.type = FileType::Link;
        item.target = head.objects->get(id, longestTarget).value_or("");
        return;
    }
    item.permissions = (mode & S_IXUSR) != 0 ? 0755 : 0644;
    item.size = size.value_or(0);
    if (size && *size <= Snapshot::largestFile)
        item.contents = id;
    else
        head.snapshot.omissions.push_back(
            {item.file, size ? "It is larger than " + formatSize(Snapshot::largestFile) + "."
                             : "The repository does not have its contents."});
}

Result<void> readGitTree(GitHead &head, const ObjectId &tree, const std::string &folder, size_t depth, const Call &call)
{
    SP_TRY(call.check());
    if (depth > deepestFolder)
        return tooDeep();
    const std::string bytes = SP_TRY(head.objects->get(tree, largestGitRecord, ObjectStore::Kind::Tree));
    for (const auto &[mode, name, id] : SP_TRY(parseGitTree(bytes))) {
        // A few small trees that repeat each other can stand for billions of files.
        if (head.snapshot.items.size() == Snapshot::mostItems)
            return fail(ErrorKind::TooLarge, "HEAD has more than " + counted(Snapshot::mostItems, "file") + ".");
        TreeItem item{.file = path::below(folder, name),
                      .type = S_ISDIR(mode) || mode == submoduleMode ? FileType::Folder : FileType::File};
        if (item.type != FileType::Folder)
            describeGitFile(head, item, mode, id);
        head.snapshot.items.push_back(item);
        if (mode == submoduleMode)
            head.snapshot.omissions.push_back({item.file, "It is a submodule."});
        else if (S_ISDIR(mode))
            SP_TRY(readGitTree(head, id, item.file, depth + 1, call));
    }
    return {};
}

} // namespace

/// Each entry is a mode in octal, a blank, a name, a NUL and an id.
Result<std::vector<GitTreeEntry>> parseGitTree(std::string_view bytes)
{
    std::vector<GitTreeEntry> entries;
    while (!bytes.empty()) {
        const size_t blank = bytes.find(' ');
        const size_t end = bytes.find('\0');
        const auto mode = parseInteger<unsigned>(bytes.substr(0, blank), 8);
        if (!mode || end < blank || end >= bytes.size() || bytes.size() - end <= sizeof(ObjectId))
            return fail(ErrorKind::Malformed, "The repository's HEAD is damaged.");
        const std::string_view name = bytes.substr(blank + 1, end - blank - 1);
        if (!path::isPlainName(name) || name.size() > NAME_MAX || isInGitFolder(name))
            return fail(ErrorKind::Malformed,
                        "HEAD has a file named “" + printable(firstBytes(name, 80)) + "”, which git forbids.");
        GitTreeEntry &entry = entries.emplace_back(GitTreeEntry{*mode, std::string(name)});
        std::ranges::copy(bytes.substr(end + 1, sizeof(ObjectId)), entry.id.begin());
        bytes.remove_prefix(end + 1 + sizeof(ObjectId));
    }
    return entries;
}

Result<GitHead> readGitHead(Files &files, const std::string &root, const std::string &copyFolder, const Call &call)
{
    const Call quietly = call.quietly();
    const std::string gitFolder = path::join(root, ".git");
    const Result<FileEntry> entry = files.stat(gitFolder, quietly);
    if (failedWith(entry, ErrorKind::NotFound))
        return noGitHead("the workspace has no .git");
    if (SP_TRY(entry).type != FileType::Folder)
        return noGitHead("its .git points elsewhere, and that is not followed");

    GitHead head{
        SP_TRY(resolveHead(files, gitFolder, quietly)), {.isFromGit = true}, std::make_shared<ObjectStore>(copyFolder)};
    SP_TRY(copyGitObjects(files, path::join(gitFolder, "objects"), copyFolder, call));
    const Result<std::string> commit = head.objects->get(head.commit, largestGitRecord, ObjectStore::Kind::Commit);
    if (!commit)
        return noGitHead("its commit is not in the workspace's own .git, and alternates are not followed");
    const auto tree =
        commit->starts_with("tree ") ? parseObjectId(commit->substr(5, 2 * sizeof(ObjectId))) : std::nullopt;
    if (!tree)
        return fail(ErrorKind::Malformed, "The repository's HEAD is damaged.");
    SP_TRY(readGitTree(head, *tree, {}, 1, call));
    head.snapshot.omissions.push_back(
        {".git", "HEAD has no record of it, so its hooks and any unusual configuration count as added."});
    head.snapshot.sort();
    return head;
}

bool isPlainGitConfig(std::string_view text)
{
    static const RE2 harmlessLine(
        R"re(\s*(\[(core|user|(remote|branch) "[\w./-]+")\]|(repositoryformatversion|filemode|bare|logallrefupdates|)re"
        R"re(ignorecase|symlinks|precomposeunicode|name|email|fetch|remote|merge)\s*=[^\\]*|)re"
        R"re(url\s*=\s*(https?://|ssh://\w|/|\w+@\w)[^\s\\]*)?\s*)re",
        RE2::Latin1);
    return std::ranges::all_of(split(text, '\n'),
                               [](const std::string &line) { return RE2::FullMatch(line, harmlessLine); });
}

} // namespace sandpiper
