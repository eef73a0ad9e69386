#include "core/git/private_git.h"

#include "core/base/formats/document.h"
#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/git/git_seed.h"
#include "core/git/object_links.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <unistd.h>

namespace sandpiper {
namespace {

constexpr int privateGitVersion = 1;

PrivateGitRecord privateGitRecordIn(JsonView stored)
{
    PrivateGitRecord record{.isRemote = stored["remote"].isTrue(), .notes = stored["notes"].texts()};
    for (const JsonView one : stored["repositories"].items()) {
        record.repositories.push_back({static_cast<int>(record.repositories.size()), one["work_tree"].text(),
                                       one["common_folder"].text(), one["objects"].text(),
                                       one["work_tree_inside"].text(), one["git_folder_inside"].text(),
                                       one["copy"].isTrue()});
    }
    for (const JsonView mount : stored["mounts"].items())
        record.mounts.push_back(
            {mount["target"].text(), mount["source"].text(), mount["kind"].text(), mount["writable"].isTrue()});
    return record;
}

void storePrivateGitRecord(const PrivateGitRecord &record, Json &stored)
{
    stored.update({{"remote", record.isRemote},
                   {"notes", record.notes},
                   {"repositories", Json::array()},
                   {"mounts", Json::array()}});
    for (const PrivateRepository &one : record.repositories)
        stored["repositories"].push_back({{"work_tree", one.workTree},
                                          {"common_folder", one.commonFolder},
                                          {"objects", one.objects},
                                          {"work_tree_inside", one.workTreeInside},
                                          {"git_folder_inside", one.gitFolderInside},
                                          {"copy", one.isForCopy}});
    for (const Mount &mount : record.mounts)
        stored["mounts"].push_back(
            {{"target", mount.target}, {"source", mount.source}, {"kind", mount.kind}, {"writable", mount.writable}});
}

std::string pathInside(const SharedFolder &folder, const std::string &file)
{
    return path::resolve(folder.target, path::relative(file, folder.source));
}

bool isBelowAny(const std::string &file, const std::set<std::string> &places)
{
    return std::ranges::any_of(
        places, [&file](const std::string &place) { return file != place && path::isWithin(file, place); });
}

/// A mount point cannot be renamed, but a folder above it could, and another be put in its place. So each folder on
/// the way to a protected place becomes a mount point too.
void pinFoldersAbove(const std::string &place, const SharedFolder &folder, std::map<std::string, Mount> &mounts)
{
    for (std::string above = path::parent(place); above != folder.source; above = path::parent(above))
        mounts.insert({pathInside(folder, above), {pathInside(folder, above), above, "bind", true}});
}

} // namespace

std::string PrivateRepository::objectsInside() const
{
    return fmt::format("{}/{}/objects", PrivateGit::folderInside, number);
}

PrivateGit::PrivateGit(const std::string &dataFolder, const std::string &sessionId)
    : m_folder(dataFolder + "/git/" + fingerprint(sessionId))
{}

std::string PrivateGit::file(std::string_view name) const
{
    return path::join(realPath(m_folder).value_or(m_folder), name);
}

std::string PrivateGit::file(const PrivateRepository &repository, std::string_view name) const
{
    return file(fmt::format("{}/{}", repository.number, name));
}

std::string PrivateGit::gitFolder(const PrivateRepository &repository) const
{
    return file(repository, "git");
}

bool PrivateGit::exists() const
{
    return fileExists(m_folder + "/git.json");
}

Result<PrivateGitRecord> PrivateGit::load() const
{
    const Json stored = SP_TRY(readDocumentIfAny(file("git.json"), privateGitVersion));
    return privateGitRecordIn(stored);
}

Result<PrivateRepository> PrivateGit::add(Files &disk, const SharedFolder &folder, const UserRepository &users,
                                          const PrivateGitRecord &record, const Call &call) const
{
    PrivateRepository added{static_cast<int>(record.repositories.size()), users.workTree, users.commonFolder,
                            users.commonFolder + "/objects", pathInside(folder, users.workTree)};
    // No file of ours can be mounted on another computer, so there the user's pointer stays and leads to a volume.
    added.gitFolderInside = users.hasPointer() && !record.isRemote ? path::parent(added.objectsInside()) + "/git"
                                                                   : pathInside(folder, users.gitFolder);
    const GitRefs refs = SP_TRY(seedGitFolder(disk, users, gitFolder(added), added.objectsInside(), call));
    if (!record.isRemote && linkGitObjects(added.objects, file(added, "borrowed"), call))
        added.objects = file(added, "borrowed");
    SP_TRY(savePrivateFile(file(added, "starting-refs"), packRefs(refs)));
    SP_TRY(savePrivateFile(file(added, "starting-head"), refs.at("HEAD")));
    SP_TRY(savePrivateFile(file(added, "pointer"), "gitdir: " + added.gitFolderInside + "\n"));
    std::error_code error;
    std::filesystem::permissions(file(added, "pointer"), std::filesystem::perms(0644), error);
    return error ? failSystem("Could not make the sandbox's git folder", error.value())
                 : Result<PrivateRepository>(added);
}

std::vector<Mount> PrivateGit::mountsFor(const PrivateRepository &repository, bool isRemote) const
{
    const std::string volume = fmt::format("sandpiper-git-{}-{}", path::name(m_folder), repository.number);
    std::vector<Mount> mounts = {
        {repository.objectsInside(), repository.objects, "bind", false},
        {repository.gitFolderInside, isRemote ? volume : gitFolder(repository), isRemote ? "volume" : "bind", true}};
    if (const std::string dotGit = repository.workTreeInside + "/.git"; dotGit != repository.gitFolderInside)
        mounts.push_back(
            {dotGit, isRemote ? repository.workTree + "/.git" : file(repository, "pointer"), "bind", false});
    return mounts;
}

Result<PrivateGitRecord> PrivateGit::prepare(Files &disk, const std::vector<SharedFolder> &folders, bool isRemote,
                                             const Call &call) const
{
    const auto isFreeOfGit = [](const SharedFolder &folder) {
        return folder.survey.repositories.empty() && folder.survey.readOnly.empty();
    };
    PrivateGitRecord record;
    if (!exists() && std::ranges::all_of(folders, isFreeOfGit))
        return record;

    std::map<std::string, Mount> mounts;
    const auto cover = [&](const SharedFolder &folder) -> Result<void> {
        const std::set<std::string> &readOnly = folder.survey.readOnly;
        for (const std::string &place : readOnly) {
            if (isBelowAny(place, readOnly))
                continue;
            mounts[pathInside(folder, place)] = {pathInside(folder, place), place, "bind", false};
            pinFoldersAbove(place, folder, mounts);
        }
        for (const UserRepository &users : folder.survey.repositories) {
            if (isBelowAny(users.workTree + "/.git", readOnly))
                continue;
            auto known = std::ranges::find_if(record.repositories, [&](const PrivateRepository &one) {
                return one.workTreeInside == pathInside(folder, users.workTree)
                       && one.commonFolder == users.commonFolder;
            });
            if (known == record.repositories.end()) {
                PrivateRepository added = SP_TRY(add(disk, folder, users, record, call));
                known = record.repositories.insert(record.repositories.end(), std::move(added));
            }
            for (const Mount &mount : mountsFor(*known, isRemote))
                mounts[mount.target] = mount;
            pinFoldersAbove(users.workTree + "/.git", folder, mounts);
        }
        record.notes.insert(record.notes.end(), folder.survey.notes.begin(), folder.survey.notes.end());
        return {};
    };
    const auto update = [&](Json &stored) -> Result<void> {
        record = {.isRemote = isRemote, .repositories = privateGitRecordIn(stored).repositories};
        for (const PrivateRepository &repository : record.repositories) {
            for (const Mount &mount : repository.isForCopy ? mountsFor(repository, isRemote) : std::vector<Mount>())
                mounts[mount.target] = mount;
        }
        for (const SharedFolder &folder : folders)
            SP_TRY(cover(folder));
        for (const auto &[target, mount] : mounts) {
            if (!isUtf8(mount.source))
                return fail(ErrorKind::Invalid, "The path " + printable(mount.source) + " is not UTF-8.", {},
                            "Rename it, so that Sandpiper can keep the sandbox out of git's files there.");
            record.mounts.push_back(mount);
        }
        storePrivateGitRecord(record, stored);
        return {};
    };
    SP_TRY(makePrivateFolder(m_folder));
    SP_TRY(editDocument(file("git.json"), privateGitVersion, update, call));
    return record;
}

Result<PrivateGitRecord> PrivateGit::prepareForCopy(Files &disk, const SharedFolder &original,
                                                    const std::string &branch, const Call &call) const
{
    PrivateGitRecord record;
    if (original.survey.repositories.empty())
        return record;
    SP_TRY(makePrivateFolder(m_folder));
    for (const UserRepository &users : original.survey.repositories) {
        PrivateRepository added = SP_TRY(add(disk, original, users, record, call));
        added.isForCopy = true;
        if (users.workTree == original.source) {
            GitRefs refs = SP_TRY(startingRefs(added));
            if (const std::optional<ObjectId> head = resolveRef(refs, "HEAD"))
                refs["refs/heads/" + branch] = hexOf(*head);
            refs["HEAD"] = "ref: refs/heads/" + branch;
            SP_TRY(writeGitRefs(gitFolder(added), refs));
        }
        record.repositories.push_back(std::move(added));
    }
    const auto store = [&record](Json &stored) -> Result<void> {
        storePrivateGitRecord(record, stored);
        return {};
    };
    SP_TRY(editDocument(file("git.json"), privateGitVersion, store, call));
    return record;
}

Result<void> PrivateGit::alias(const PrivateGit &other) const
{
    if (exists() && symlink(path::name(m_folder).c_str(), other.m_folder.c_str()) != 0)
        return failSystem("Could not record the sandbox's git folder", errno);
    return {};
}

Result<GitRefs> PrivateGit::startingRefs(const PrivateRepository &repository) const
{
    GitRefs refs = parsePackedRefs(SP_TRY(readFile(file(repository, "starting-refs"), gibibyte)));
    refs["HEAD"] = SP_TRY(readFile(file(repository, "starting-head"), maxGitRecordBytes));
    return refs;
}

Result<void> PrivateGit::fetch(Files &sandbox, const Call &call) const
{
    const PrivateGitRecord record = SP_TRY(load());
    if (!record.isRemote)
        return {};
    const Descriptor lock = SP_TRY(lockFile(file("fetch.lock"), call));
    for (const PrivateRepository &repository : record.repositories) {
        // The refs are read first, so that the objects copied afterwards include all that they name.
        const GitRefs refs = SP_TRY(readAllGitTips(sandbox, repository.gitFolderInside, call));
        const Result<void> copied = copyGitObjects(sandbox, repository.gitFolderInside + "/objects",
                                                   gitFolder(repository) + "/objects", maxOwnBytes, call);
        if (!failedWith(copied, ErrorKind::NotFound))
            SP_TRY(copied.and_then([&] { return writeGitRefs(gitFolder(repository), refs); }));
    }
    return {};
}

bool PrivateGit::hasOwnObjects(const PrivateRepository &repository) const
{
    const auto names = namesIn(gitFolder(repository) + "/objects", 2);
    return names ? *names != std::vector<std::string>{"info"} : !failedWith(names, ErrorKind::NotFound);
}

void PrivateGit::removeIfUnused() const
{
    const Result<PrivateGitRecord> record = load();
    if (record && std::ranges::none_of(record->repositories, std::bind_front(&PrivateGit::hasOwnObjects, this)))
        ignoreFailure(remove());
}

Result<void> PrivateGit::remove() const
{
    if (!fileExists(m_folder))
        return {};
    // What a newer version wrote is left alone.
    if (const auto record = load(); failedWith(record, ErrorKind::Unsupported))
        return Failure(record.error());
    SP_TRY(removeTree(SP_TRY(realPath(m_folder))));
    unlink(m_folder.c_str());
    return {};
}

} // namespace sandpiper
