#include "core/git/git_settings.h"

#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/git/git_folder.h"
#include "core/git/libgit2.h"

#include <re2/re2.h>

#include <ranges>

namespace sandpiper {
namespace {

/// libgit2 reads these formats only from files.
Result<std::string> scratchCopy(const ScratchFolder &scratch, std::string_view bytes)
{
    AtomicFile file = SP_TRY(AtomicFile::create(scratch.file("copy"), 0600));
    SP_TRY(file.write(bytes));
    SP_TRY(file.commit(AtomicFile::Existing::Replace, AtomicFile::Flush::No));
    return scratch.file("copy");
}

Result<GitSettings> settingsIn(const Libgit2Pointer<git_config> &config)
{
    GitSettings settings;
    const auto add = [](const git_config_entry *entry, void *all) {
        static_cast<GitSettings *>(all)->push_back({entry->name, entry->value ? entry->value : "true"});
        return 0;
    };
    if (!config || git_config_foreach(config.get(), add, &settings) != 0)
        return failLibgit2(ErrorKind::Malformed, "Its git configuration could not be read.");
    return settings;
}

Result<std::vector<std::string>> pathsInIndexWhere(const std::string &file, bool (*isWanted)(const git_index_entry &))
{
    const auto opened = makeLibgit2(git_index_open, git_index_free, file.c_str());
    if (!opened)
        return failLibgit2(ErrorKind::Unsupported, "Its git index could not be read.");
    std::vector<std::string> paths;
    for (size_t place = 0; place < git_index_entrycount(opened.get()); ++place) {
        if (const git_index_entry *entry = git_index_get_byindex(opened.get(), place); isWanted(*entry))
            paths.emplace_back(entry->path);
    }
    return paths;
}

} // namespace

Result<GitSettings> parseGitSettings(std::string_view text)
{
    const ScratchFolder scratch = SP_TRY(ScratchFolder::make());
    const std::string file = SP_TRY(scratchCopy(scratch, text));
    return settingsIn(makeLibgit2(git_config_open_ondisk, git_config_free, file.c_str()));
}

Result<std::string> formatGitSettings(const GitSettings &settings)
{
    const ScratchFolder scratch = SP_TRY(ScratchFolder::make());
    const std::string file = SP_TRY(scratchCopy(scratch, {}));
    const auto config = makeLibgit2(git_config_open_ondisk, git_config_free, file.c_str());
    for (const auto &[key, value] : settings) {
        // The pattern matches no earlier value, so each is added after the others.
        if (!config || git_config_set_multivar(config.get(), key.c_str(), "$^.", value.c_str()) != 0)
            return failLibgit2(ErrorKind::Failed, "A git configuration could not be written.");
    }
    return readFile(file, maxGitRecordBytes);
}

GitSettings globalGitSettings()
{
    return settingsIn(makeLibgit2(git_config_open_default, git_config_free)).value_or(GitSettings());
}

std::string valueOf(const GitSettings &settings, std::string_view key)
{
    const auto lastFirst = settings | std::views::reverse;
    const auto found = std::ranges::find(lastFirst, key, &GitSetting::key);
    return found == lastFirst.end() ? "" : found->value;
}

bool isPlainGitConfig(std::string_view text)
{
    static const RE2 harmlessLine(
        R"re(\s*(\[(core|user|index|extensions|submodule|(remote|branch|submodule) "[\w./-]+")\]|)re"
        R"re((repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|symlinks|precomposeunicode|autocrlf|eol|)re"
        R"re(sharedrepository|name|email|fetch|remote|merge|active|(?i:sparse(checkout(cone)?)?|worktreeconfig))\s*=[^\\]*|)re"
        R"re(url\s*=\s*(https?://|ssh://\w|/|\w+@\w)[^\s\\]*)?\s*)re",
        RE2::Latin1);
    return std::ranges::all_of(split(text, '\n'),
                               [](const std::string &line) { return RE2::FullMatch(line, harmlessLine); });
}

Result<std::vector<std::string>> pathsInIndex(const std::string &indexFile)
{
    return pathsInIndexWhere(indexFile, [](const git_index_entry &) { return true; });
}

Result<std::vector<std::string>> submodulesInIndex(std::string_view index)
{
    const ScratchFolder scratch = SP_TRY(ScratchFolder::make());
    return pathsInIndexWhere(SP_TRY(scratchCopy(scratch, index)), [](const git_index_entry &entry) {
        return entry.mode == GitTreeEntry::submoduleMode && (entry.flags_extended & GIT_INDEX_ENTRY_SKIP_WORKTREE) == 0;
    });
}

} // namespace sandpiper
