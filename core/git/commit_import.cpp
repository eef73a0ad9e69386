#include "core/git/commit_import.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/threads/ordered_tasks.h"
#include "core/base/units.h"
#include "core/git/libgit2.h"

#include <fmt/format.h>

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
    SP_TRY(checkGitObject(kind, bytes));
    std::vector<WantedObject> named;
    if (kind == Commit) {
        const GitCommit commit = SP_TRY(parseGitCommit(bytes));
        named.push_back({commit.tree, Tree});
        for (const ObjectId &parent : commit.parents)
            named.push_back({parent, Commit});
    } else if (kind == Tree) {
        for (const GitTreeEntry &entry : SP_TRY(parseGitTree(bytes))) {
            if (entry.mode != GitTreeEntry::submoduleMode)
                named.push_back({entry.id, entry.isFolder() ? Tree : Contents});
        }
    }
    return named;
}

bool hasObject(git_odb *objects, const WantedObject &object)
{
    const git_oid id = toLibgit2(object.id);
    size_t size = 0;
    git_object_t type = GIT_OBJECT_INVALID;
    // Reading a missing object's header would make libgit2 look through the packs again.
    return git_odb_exists_ext(objects, &id, GIT_ODB_LOOKUP_NO_REFRESH) == 1
           && git_odb_read_header(&size, &type, objects, &id) == 0 && type == static_cast<git_object_t>(object.kind);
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

Result<CommitImport> CommitImport::create(const std::string &folder)
{
    auto repository = makeLibgit2(git_repository_init, git_repository_free, folder.c_str(), 0U);
    if (!repository)
        return failLibgit2(ErrorKind::Failed, "A git repository could not be made.");
    return CommitImport(std::move(repository), folder);
}

std::vector<std::string> CommitImport::objectFolders() const
{
    const std::string own = path::resolve(git_repository_commondir(m_repository.get()), "objects");
    std::vector<std::string> folders = {own};
    for (const std::string &line : split(readFile(own + "/info/alternates", mebibyte).value_or(""), '\n'))
        folders.push_back(path::resolve(own, line));
    return folders;
}

bool CommitImport::hasCommit(const ObjectId &commit) const
{
    const auto objects = makeLibgit2(git_repository_odb, git_odb_free, m_repository.get());
    return objects && hasObject(objects.get(), {commit, ObjectStore::Kind::Commit});
}

std::optional<ObjectId> CommitImport::head() const
{
    git_oid id = {};
    return git_reference_name_to_id(&id, m_repository.get(), "HEAD") == 0 ? std::optional(fromLibgit2(id))
                                                                          : std::nullopt;
}

std::string CommitImport::author() const
{
    const auto user = makeLibgit2(git_signature_default, git_signature_free, m_repository.get());
    return user ? fmt::format("{} <{}>", user->name, user->email) : std::string(unnamedAuthor);
}

Result<void> CommitImport::copy(ObjectStore &source, const ObjectId &tip, const Call &call)
{
    return copy(source, tip, {}, call);
}

Result<void> CommitImport::copy(ObjectStore &source, const ObjectId &tip, const std::set<ObjectId> &unwanted,
                                const Call &call)
{
    const auto objects = makeLibgit2(git_repository_odb, git_odb_free, m_repository.get());
    if (!objects)
        return failLibgit2(ErrorKind::Failed, "The objects of " + printable(m_folder) + " could not be opened.");
    const auto read = [&source](const WantedObject &object) {
        const bool isFile = object.kind == ObjectStore::Kind::Contents;
        return source.get(object.id, isFile ? 2 * gibibyte : maxGitRecordBytes, object.kind);
    };

    // Each object follows all that it names, so a copy that is cut short leaves none that is incomplete.
    std::vector<WantedObject> missing;
    std::set<WantedObject> seen;
    for (std::vector<std::pair<WantedObject, bool>> pending = {{{tip, ObjectStore::Kind::Commit}, false}};
         !pending.empty();) {
        SP_TRY(call.check());
        const auto [object, isChecked] = pending.back();
        pending.pop_back();
        if (isChecked)
            missing.push_back(object);
        if (!seen.insert(object).second || unwanted.contains(object.id) || hasObject(objects.get(), object))
            continue;
        if (!source.has(object.id))
            return fail(ErrorKind::NotFound,
                        fmt::format("The commits build on the git object {}, which {} does not have.",
                                    shortHexOf(object.id), printable(m_folder)),
                        {}, "Take them into a clone that has the history that the sandbox started from.");
        pending.emplace_back(object, true);
        if (object.kind == ObjectStore::Kind::Contents)
            continue;
        for (const WantedObject &named : SP_TRY(objectsNamedBy(object.kind, SP_TRY(read(object)))))
            pending.emplace_back(named, false);
    }

    const auto write = [&](const WantedObject &object) -> Result<void> {
        const std::string bytes = SP_TRY(read(object));
        git_oid id = {};
        if (git_odb_write(&id, objects.get(), bytes.c_str(), bytes.size(), static_cast<git_object_t>(object.kind)) != 0)
            return failLibgit2(ErrorKind::Failed, "The commits could not be stored in " + printable(m_folder) + ".");
        return {};
    };
    // A file's contents name nothing, so they are written on every core. Reports run in order, after all before them.
    constexpr size_t maxAhead = 64;
    OrderedTasks tasks(OrderedTasks::processors(), maxAhead, call);
    for (const WantedObject &object : missing) {
        SP_TRY(tasks.post([&write, object](const Call &) -> Result<OrderedTasks::Report> {
            if (object.kind != ObjectStore::Kind::Contents)
                return std::bind_front(write, object);
            SP_TRY(write(object));
            return reportNothing;
        }));
    }
    return tasks.finish();
}

Result<void> CommitImport::startWith(ObjectStore &source, const std::vector<GitCommit> &commits,
                                     const std::string &branch, const Call &call)
{
    std::set<ObjectId> wanted;
    std::ranges::transform(commits, std::inserter(wanted, wanted.end()), &GitCommit::id);
    std::set<ObjectId> unwanted;
    std::string shallow;
    for (const GitCommit &commit : commits) {
        const auto isUnwanted = [&wanted](const ObjectId &parent) { return !wanted.contains(parent); };
        std::ranges::copy_if(commit.parents, std::inserter(unwanted, unwanted.end()), isUnwanted);
        shallow += std::ranges::any_of(commit.parents, isUnwanted) ? hexOf(commit.id) + "\n" : "";
    }
    SP_TRY(copy(source, commits.back().id, unwanted, call));
    if (!shallow.empty())
        SP_TRY(savePrivateFile(m_folder + "/.git/shallow", shallow));
    SP_TRY(setBranch(branch, commits.back().id, std::nullopt));

    const git_oid treeId = toLibgit2(commits.back().tree);
    const auto tree = makeLibgit2(git_tree_lookup, git_tree_free, m_repository.get(), &treeId);
    const auto index = makeLibgit2(git_repository_index, git_index_free, m_repository.get());
    if (!tree || !index || git_index_read_tree(index.get(), tree.get()) != 0 || git_index_write(index.get()) != 0
        || git_repository_set_head(m_repository.get(), ("refs/heads/" + branch).c_str()) != 0)
        return failLibgit2(ErrorKind::Failed, "A git repository could not be made.");
    return {};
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
    std::string name = "refs/heads/" + branch;
    const auto existing = makeLibgit2(git_reference_lookup, git_reference_free, m_repository.get(), name.c_str());
    if (existing && git_branch_is_checked_out(existing.get()) != 0)
        return fail(ErrorKind::Conflict, "The branch " + branch + " is checked out, so it is not moved.", {},
                    "Choose another name, or switch to another branch first.");

    const auto clashes = [](const char *other, void *wanted) {
        const std::string &own = *static_cast<std::string *>(wanted);
        return own != other && (path::isWithin(own, other) || path::isWithin(other, own)) ? 1 : 0;
    };
    if (!existing && git_reference_foreach_name(m_repository.get(), clashes, &name) == 1)
        return fail(ErrorKind::Exists,
                    "The name " + branch + " clashes with another branch: git cannot have both “a” and “a/b”.", {},
                    "Choose another name.");

    const git_oid id = toLibgit2(tip);
    const git_oid before = toLibgit2(expected.value_or(ObjectId()));
    if (!makeLibgit2(git_reference_create_matching, git_reference_free, m_repository.get(), name.c_str(), &id,
                     expected ? 1 : 0, expected ? &before : nullptr, "sandpiper: take"))
        return failLibgit2(ErrorKind::Failed,
                           fmt::format("The branch {} could not be made in {}.", branch, printable(m_folder)));
    return {};
}

} // namespace sandpiper
