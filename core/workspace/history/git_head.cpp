#include "core/workspace/history/git_head.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/git/git_folder.h"

#include <re2/re2.h>

#include <algorithm>
#include <sys/stat.h>

namespace sandpiper {
namespace {

Failure noGitHead(const std::string &why)
{
    return fail(ErrorKind::NotFound, "There is no git HEAD to compare with: " + why + ".");
}

void describeGitFile(GitHead &head, TreeItem &item, unsigned mode, const ObjectId &id)
{
    constexpr size_t maxTargetLength = 4096;
    const Result<std::uint64_t> size = head.objects->sizeOf(id);
    if (S_ISLNK(mode)) {
        item.type = FileType::Link;
        item.target = head.objects->get(id, maxTargetLength).value_or("");
        return;
    }
    item.permissions = (mode & S_IXUSR) != 0 ? 0755 : 0644;
    item.size = size.value_or(0);
    if (size && *size <= Snapshot::maxFileSize)
        item.contents = id;
    else
        head.snapshot.omissions.push_back(
            {item.file, size ? "It is larger than " + formatSize(Snapshot::maxFileSize) + "."
                             : "The repository does not have its contents."});
}

Result<void> readGitTree(GitHead &head, const ObjectId &tree, const std::string &folder, size_t depth, const Call &call)
{
    SP_TRY(call.check());
    if (depth > maxFolderDepth)
        return tooDeep();
    const std::string bytes = SP_TRY(head.objects->get(tree, maxGitRecordBytes, ObjectStore::Kind::Tree));
    for (const auto &[mode, name, id] : SP_TRY(parseGitTree(bytes))) {
        // A few small trees that repeat each other can stand for billions of files.
        if (head.snapshot.items.size() == Snapshot::maxItems)
            return fail(ErrorKind::TooLarge, "HEAD has more than " + counted(Snapshot::maxItems, "file") + ".");
        TreeItem item{.file = path::below(folder, name),
                      .type = S_ISDIR(mode) || mode == GitTreeEntry::submoduleMode ? FileType::Folder : FileType::File};
        if (item.type != FileType::Folder)
            describeGitFile(head, item, mode, id);
        head.snapshot.items.push_back(item);
        if (mode == GitTreeEntry::submoduleMode)
            head.snapshot.omissions.push_back({item.file, "It is a submodule."});
        else if (S_ISDIR(mode))
            SP_TRY(readGitTree(head, id, item.file, depth + 1, call));
    }
    return {};
}

} // namespace

Result<GitHead> readGitHead(const GitLocation &location, const std::string &copyFolder, const Call &call)
{
    Files &files = *location.files;
    const Result<FileEntry> entry = files.stat(location.gitFolder, call.quietly());
    if (failedWith(entry, ErrorKind::NotFound))
        return noGitHead("the workspace has no .git");
    if (SP_TRY(entry).type != FileType::Folder)
        return noGitHead("its .git points elsewhere, and Sandpiper does not follow it");
    const std::optional<ObjectId> id =
        resolveRef(SP_TRY(readGitRefs(files, location.gitFolder, call.quietly())), "HEAD");
    if (!id)
        return noGitHead("nothing has been committed, or HEAD does not name a commit in a way that Sandpiper reads");

    SP_TRY(copyGitObjects(files, path::join(location.gitFolder, "objects"), copyFolder, maxGitHistorySize, call));
    std::string borrowed = location.borrowedObjects;
    if (!borrowed.empty() && !location.isBorrowedHere) {
        borrowed = copyFolder + "-borrowed";
        SP_TRY(makePrivateFolder(borrowed));
        SP_TRY(copyGitObjects(files, location.borrowedObjects, borrowed, maxGitHistorySize, call));
    }
    GitHead head{*id, {.isFromGit = true, .hasRoles = false}, std::make_shared<ObjectStore>(copyFolder, borrowed)};
    const Result<std::string> commit = head.objects->get(head.commit, maxGitRecordBytes, ObjectStore::Kind::Commit);
    if (!commit)
        return noGitHead("its commit is not in the workspace's own .git, and alternates are not followed");
    SP_TRY(readGitTree(head, SP_TRY(parseGitCommit(*commit)).tree, {}, 1, call));
    head.snapshot.omissions.push_back(
        {".git", "HEAD has no record of it, so its hooks and any unusual configuration count as added."});
    head.snapshot.sort();
    return head;
}

bool isPlainGitConfig(std::string_view text)
{
    static const RE2 harmlessLine(
        R"re(\s*(\[(core|user|(remote|branch) "[\w./-]+")\]|(repositoryformatversion|filemode|bare|logallrefupdates|)re"
        R"re(ignorecase|symlinks|precomposeunicode|sharedrepository|name|email|fetch|remote|merge)\s*=[^\\]*|)re"
        R"re(url\s*=\s*(https?://|ssh://\w|/|\w+@\w)[^\s\\]*)?\s*)re",
        RE2::Latin1);
    return std::ranges::all_of(split(text, '\n'),
                               [](const std::string &line) { return RE2::FullMatch(line, harmlessLine); });
}

} // namespace sandpiper
