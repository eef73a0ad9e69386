#include "core/git/git_seed.h"

#include "core/base/path.h"
#include "core/base/secrets/masking.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <re2/re2.h>

#include <fcntl.h>
#include <sys/stat.h>

namespace sandpiper {
namespace {

// The sandbox's user may be another than ours, and each must be able to replace what the other wrote.
Result<void> makeOpenFolder(const std::string &folder)
{
    SP_TRY(makePrivateFolder(folder));
    return chmod(folder.c_str(), 0777) == 0 ? Result<void>() : failSystem("Could not make " + printable(folder), errno);
}

Result<void> writeOpenFile(const std::string &file, std::string_view bytes, std::optional<Timestamp> modified = {})
{
    AtomicFile draft = SP_TRY(AtomicFile::create(file, 0600));
    SP_TRY(draft.write(bytes));
    const timespec time{.tv_sec = epochMilliseconds(modified.value_or(now())) / 1000};
    if (fchmod(draft.descriptor(), 0666) != 0 || futimens(draft.descriptor(), std::array{time, time}.data()) != 0)
        return failSystem("Could not write " + printable(file), errno);
    return draft.commit(AtomicFile::Existing::Replace);
}

/// Only what describes the repository goes in. The rest may hold credentials, or name programs that are not there.
GitSettings settingsForSandbox(const GitSettings &users)
{
    static const RE2 carried(R"(core\.(filemode|ignorecase|symlinks|autocrlf|eol|sparsecheckout(cone)?)|index\.sparse)"
                             R"(|user\.(name|email)|branch\..+\.(remote|merge)|submodule\.(.+\.)?(url|active))"
                             R"(|remote\..+\.(url|fetch|promisor|partialclonefilter))",
                             RE2::Latin1);
    static const RE2 filterCommand(R"((filter\..+)\.(?:clean|smudge|process))", RE2::Latin1);
    static const RE2 credentials(R"((?i)^(https?://)[^/]*@)", RE2::Latin1);
    GitSettings settings = {
        {"core.repositoryformatversion", "0"}, {"core.bare", "false"}, {"core.sharedrepository", "0666"}};
    for (GitSetting setting : users) {
        RE2::Replace(&setting.value, credentials, "\\1");
        if (RE2::FullMatch(setting.key, carried))
            settings.push_back(setting);
        // A filter may be what encrypts a file. If it cannot run inside, git must refuse rather than do without.
        if (std::string filter; RE2::FullMatch(setting.key, filterCommand, &filter)) {
            if (maskSecrets(setting.value) == setting.value)
                settings.push_back(setting);
            settings.push_back({filter + ".required", "true"});
        }
    }
    for (const GitSetting &identity : {GitSetting{"user.name", "Agent"}, {"user.email", "agent@sandbox.invalid"}}) {
        if (valueOf(settings, identity.key).empty())
            settings.push_back(identity);
    }
    return settings;
}

/// Copies the files whose paths from `from` fit `wanted`, and no link, which could bring in a file from anywhere. A
/// copy keeps its time, by which git tells whether a file may have changed in the second that the index was saved.
Result<void> copyGitFiles(Files &disk, const std::string &from, const std::string &to, const RE2 &wanted,
                          const Call &call)
{
    for (std::vector<std::string> folders = {""}; !folders.empty();) {
        const std::string folder = folders.back();
        folders.pop_back();
        for (const FileEntry &entry : SP_TRY(disk.list(path::resolve(from, folder), call)).entries) {
            const std::string file = path::below(folder, entry.name);
            if (entry.type == FileType::Folder && file == "info")
                folders.push_back(file);
            if (entry.type != FileType::File || !RE2::FullMatch(file, wanted))
                continue;
            const std::string bytes = SP_TRY(readWholeFile(disk, path::join(from, file), gibibyte, call));
            SP_TRY(writeOpenFile(path::join(to, file), bytes, entry.modified));
        }
    }
    return {};
}

} // namespace

Result<void> writeGitRefs(const std::string &gitFolder, const GitRefs &refs)
{
    SP_TRY(writeOpenFile(gitFolder + "/packed-refs", packRefs(refs)));
    return writeOpenFile(gitFolder + "/HEAD", refs.at("HEAD") + "\n");
}

Result<GitRefs> seedGitFolder(Files &disk, const UserRepository &repository, const std::string &gitFolder,
                              const std::string &borrowedObjects, const Call &call)
{
    for (const char *folder : {"", "/hooks", "/info", "/objects", "/objects/info", "/refs"})
        SP_TRY(makeOpenFolder(gitFolder + folder));
    SP_TRY(writeOpenFile(gitFolder + "/objects/info/alternates", borrowedObjects + "\n"));
    SP_TRY(writeOpenFile(gitFolder + "/config", SP_TRY(formatGitSettings(settingsForSandbox(repository.settings)))));

    static const RE2 carried(
        R"(index|sharedindex\.\w+|shallow|MERGE_(HEAD|MSG)|info/(exclude|attributes|sparse-checkout))");
    static const RE2 sharedByWorkTrees("shallow|info/(exclude|attributes)");
    SP_TRY(copyGitFiles(disk, repository.gitFolder, gitFolder, carried, call));
    if (repository.commonFolder != repository.gitFolder)
        SP_TRY(copyGitFiles(disk, repository.commonFolder, gitFolder, sharedByWorkTrees, call));

    GitRefs refs = SP_TRY(readGitRefs(disk, repository.commonFolder, call));
    refs["HEAD"] = repository.head;
    refs.erase("refs/stash");
    SP_TRY(writeGitRefs(gitFolder, refs));
    // Symbolic refs, such as origin/HEAD, cannot be packed.
    for (const auto &[name, value] : refs) {
        if (name == "HEAD" || !value.starts_with("ref:"))
            continue;
        for (std::string folder = path::above(name); !folder.empty(); folder = path::above(folder))
            SP_TRY(makeOpenFolder(path::join(gitFolder, folder)));
        SP_TRY(writeOpenFile(path::join(gitFolder, name), value + "\n"));
    }
    return refs;
}

} // namespace sandpiper
