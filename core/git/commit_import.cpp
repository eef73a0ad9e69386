#include "core/git/commit_import.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/git/libgit2.h"

#include <fmt/format.h>

#include <ranges>
#include <sys/stat.h>

namespace sandpiper {
namespace {

struct WantedObject
{
    ObjectId id;
    ObjectStore::Kind kind;

    auto operator<=>(const WantedObject &) const = default;
};

/// Refuses an object that is not well formed.
Result<std::vector<WantedObject>> objectsNamedBy(ObjectStore::Kind kind, std::string_view bytes)
{
    using enum ObjectStore::Kind;
    std::vector<WantedObject> named;
    if (kind == Commit) {
        const GitCommit commit = SP_TRY(parseGitCommit(bytes));
        named.push_back({commit.tree, Tree});
        for (const ObjectId &parent : commit.parents)
            named.push_back({parent, Commit});
    } else if (kind == Tree) {
        for (const GitTreeEntry &entry : SP_TRY(parseGitTree(bytes))) {
            if (entry.mode != GitTreeEntry::submoduleMode)
                named.push_back({entry.id, S_ISDIR(entry.mode) ? Tree : Contents});
        }
    }
    return named;
}

bool hasObject(git_odb *objects, const WantedObject &object)
{
    const git_oid id = toLibgit2(object.id);
    size_t size = 0;
    git_object_t type = GIT_OBJECT_INVALID;
    return git_odb_read_header(&size, &type, objects, &id) == 0 && type == static_cast<git_object_t>(object.kind);
}

} // namespace

CommitImport::CommitImport(std::shared_ptr<git_repository> repository, std::string folder)
    : m_repository(std::move(repository))
    , m_folder(std::move(folder))
{}

Result<CommitImport> CommitImport::open(const std::string &folder)
{
    // A search upwards would take a subfolder, or a submodule that is not checked out, for the repository around it.
    auto repository = makeLibgit2(git_repository_open_ext, git_repository_free, folder.c_str(),
                                  unsigned{GIT_REPOSITORY_OPEN_NO_SEARCH}, nullptr);
    if (!repository)
        return failLibgit2(ErrorKind::NotFound,
                           printable(folder) + " could not be opened as the top folder of a git repository.");
    return CommitImport(std::move(repository), folder);
}

Result<void> CommitImport::checkBranchName(const std::string &branch)
{
    int isValid = 0;
    prepareLibgit2();
    if (printable(branch) != branch || git_branch_name_is_valid(&isValid, branch.c_str()) != 0 || isValid == 0)
        return fail(ErrorKind::Invalid, "Git does not allow “" + printable(branch) + "” as the name of a branch.");
    return {};
}

Result<std::set<ObjectId>> CommitImport::copy(ObjectStore &own, ObjectStore *borrowed, const ObjectId &tip,
                                              const std::set<ObjectId> &known, const Call &call)
{
    const auto objects = makeLibgit2(git_repository_odb, git_odb_free, m_repository.get());
    if (!objects)
        return failLibgit2(ErrorKind::Failed, "The objects of " + printable(m_folder) + " could not be opened.");
    const auto sourceOf = [&](const WantedObject &object) -> ObjectStore & {
        return !borrowed || own.sizeOf(object.id) ? own : *borrowed;
    };
    const auto read = [&sourceOf](const WantedObject &object) {
        const bool isFile = object.kind == ObjectStore::Kind::Contents;
        return sourceOf(object).get(object.id, isFile ? 2 * gibibyte : maxGitRecordBytes, object.kind);
    };

    // Everything is checked before anything is written.
    std::set<ObjectId> commits;
    std::set<WantedObject> seen;
    std::vector<WantedObject> missing;
    for (std::vector<WantedObject> pending = {{tip, ObjectStore::Kind::Commit}}; !pending.empty();) {
        SP_TRY(call.check());
        const WantedObject object = pending.back();
        pending.pop_back();
        if (!seen.insert(object).second)
            continue;
        const bool isThere = hasObject(objects.get(), object);
        const bool isOwn = !known.contains(object.id) && own.sizeOf(object.id);
        if (isThere && !isOwn)
            continue;
        if (!isOwn && !sourceOf(object).sizeOf(object.id))
            return fail(ErrorKind::NotFound,
                        fmt::format("The commits build on the git object {}, which {} does not have.",
                                    hexOf(object.id).substr(0, 10), printable(m_folder)),
                        {}, "Take them into a clone that has the history that the sandbox started from.");
        if (!isThere)
            missing.push_back(object);
        if (isOwn && object.kind == ObjectStore::Kind::Commit)
            commits.insert(object.id);
        if (object.kind != ObjectStore::Kind::Contents)
            std::ranges::copy(SP_TRY(objectsNamedBy(object.kind, SP_TRY(read(object)))), std::back_inserter(pending));
    }

    for (const WantedObject &object : missing | std::views::reverse) {
        SP_TRY(call.check());
        const std::string bytes = SP_TRY(read(object));
        git_oid written = {};
        if (git_odb_write(&written, objects.get(), bytes.c_str(), bytes.size(), static_cast<git_object_t>(object.kind))
            != 0)
            return failLibgit2(ErrorKind::Failed, "The commits could not be stored in " + printable(m_folder) + ".");
    }
    return commits;
}

Result<std::vector<std::string>> CommitImport::submodulesAddedBy(const ObjectId &commit) const
{
    const auto treeOf = [this](const std::string &revision) {
        return makeLibgit2(git_revparse_single, git_object_free, m_repository.get(), (revision + "^{tree}").c_str());
    };
    // A repository with no commits has no tree, which libgit2 takes for an empty one.
    const auto before = treeOf("HEAD");
    const auto after = treeOf(hexOf(commit));
    const auto diff =
        makeLibgit2(git_diff_tree_to_tree, git_diff_free, m_repository.get(),
                    reinterpret_cast<git_tree *>(before.get()), reinterpret_cast<git_tree *>(after.get()), nullptr);
    if (!after || !diff)
        return failLibgit2(ErrorKind::Malformed, "The commits could not be compared with HEAD.");
    std::vector<std::string> paths;
    for (size_t place = 0; place < git_diff_num_deltas(diff.get()); ++place) {
        const git_diff_delta *delta = git_diff_get_delta(diff.get(), place);
        if (delta->new_file.mode == GIT_FILEMODE_COMMIT && delta->old_file.mode != GIT_FILEMODE_COMMIT)
            paths.emplace_back(delta->new_file.path);
    }
    return paths;
}

std::optional<ObjectId> CommitImport::tipOf(const std::string &branch) const
{
    git_oid id = {};
    if (git_reference_name_to_id(&id, m_repository.get(), ("refs/heads/" + branch).c_str()) != 0)
        return std::nullopt;
    return fromLibgit2(id);
}

Result<void> CommitImport::setBranch(const std::string &branch, const ObjectId &tip, std::optional<ObjectId> expected)
{
    SP_TRY(checkBranchName(branch));
    const std::string name = "refs/heads/" + branch;
    const auto existing = makeLibgit2(git_reference_lookup, git_reference_free, m_repository.get(), name.c_str());
    if (existing && git_branch_is_checked_out(existing.get()) != 0)
        return fail(ErrorKind::Conflict, "The branch " + branch + " is checked out, so it is not moved.", {},
                    "Choose another name, or switch to another branch first.");

    const git_oid id = toLibgit2(tip);
    const git_oid before = toLibgit2(expected.value_or(ObjectId()));
    if (!makeLibgit2(git_reference_create_matching, git_reference_free, m_repository.get(), name.c_str(), &id,
                     expected ? 1 : 0, expected ? &before : nullptr, "sandpiper: take"))
        return failLibgit2(ErrorKind::Failed,
                           fmt::format("The branch {} could not be made in {}.", branch, printable(m_folder)));
    return {};
}

} // namespace sandpiper
