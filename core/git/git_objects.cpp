#include "core/git/git_objects.h"

#include "core/base/path.h"
#include "core/base/text.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <climits>

namespace sandpiper {
namespace {

Failure forbiddenName(std::string_view name)
{
    return fail(ErrorKind::Malformed,
                "A commit has a file named “" + printable(firstBytes(name, 80)) + "”, which git forbids.");
}

std::string placeInTreeOf(const GitTreeEntry &entry)
{
    return entry.isFolder() ? entry.name + '/' : entry.name;
}

Result<void> checkGitTree(std::string_view bytes)
{
    // Early versions of git wrote the mode 0100664.
    constexpr std::array modes = {GitTreeEntry::folderMode, GitTreeEntry::fileMode,      GitTreeEntry::programMode,
                                  GitTreeEntry::linkMode,   GitTreeEntry::submoduleMode, 0100664U};
    const std::vector<GitTreeEntry> entries = SP_TRY(parseGitTree(bytes));
    for (const GitTreeEntry &entry : entries) {
        if (gitForbids(entry.name, entry.mode == GitTreeEntry::linkMode))
            return forbiddenName(entry.name);
        if (std::ranges::count(modes, entry.mode) == 0 || entry.id == ObjectId())
            return fail(ErrorKind::Malformed, "A commit's entry for “" + printable(entry.name) + "” is damaged.");
    }
    if (!std::ranges::is_sorted(entries, {}, placeInTreeOf))
        return fail(ErrorKind::Malformed, "A commit's list of files is not in git's order.");
    return {};
}

} // namespace

/// Each entry is a mode in octal, a blank, a name, a NUL and an id.
Result<std::vector<GitTreeEntry>> parseGitTree(std::string_view bytes)
{
    const Failure damaged = fail(ErrorKind::Malformed, "A commit's list of files is damaged.");
    std::vector<GitTreeEntry> entries;
    std::set<std::string_view> names;
    while (!bytes.empty()) {
        const size_t blank = bytes.find(' ');
        const size_t end = bytes.find('\0');
        const auto mode = parseInteger<unsigned>(bytes.substr(0, blank), 8);
        if (!mode || end < blank || end >= bytes.size() || bytes.size() - end <= sizeof(ObjectId))
            return damaged;
        const std::string_view name = bytes.substr(blank + 1, end - blank - 1);
        if (!path::isPlainName(name) || name.size() > NAME_MAX || lowercase(name) == ".git")
            return forbiddenName(name);
        if (!names.insert(name).second)
            return damaged;
        GitTreeEntry &entry = entries.emplace_back(GitTreeEntry{*mode, std::string(name)});
        std::ranges::copy(bytes.substr(end + 1, sizeof(ObjectId)), entry.id.begin());
        bytes.remove_prefix(end + 1 + sizeof(ObjectId));
    }
    return entries;
}

std::string formatGitTree(std::vector<GitTreeEntry> entries)
{
    std::ranges::sort(entries, {}, placeInTreeOf);
    std::string bytes;
    for (const GitTreeEntry &entry : entries)
        bytes += fmt::format("{:o} {}{}{}", entry.mode, entry.name, '\0', bytesOf(entry.id));
    return bytes;
}

bool gitForbids(const std::string &file, bool isLink)
{
    // macOS ignores these characters in a name.
    static const RE2 ignorable(R"(\xe2\x80[\x8c-\x8f\xaa-\xae]|\xe2\x81[\xaa-\xaf]|\xef\xbb\xbf)", RE2::Latin1);
    static const RE2 gitFolder(R"((?i)(^|[/\\])(\.git|git~1)[. ]*($|[/\\:]))", RE2::Latin1);
    static const RE2 modules(R"((?i)(^|[/\\])(\.gitmodules|gitmod~\d|gi7eba~\d)[. ]*($|[/:]))", RE2::Latin1);
    std::string seen = file;
    RE2::GlobalReplace(&seen, ignorable, "");
    return RE2::PartialMatch(seen, gitFolder) || (isLink && RE2::PartialMatch(seen, modules));
}

Result<GitCommit> parseGitCommit(std::string_view bytes)
{
    static const RE2 header(R"(tree ([0-9a-f]{40})\n((?:parent [0-9a-f]{40}\n)*)author (.*)\ncommitter (.*)\n)",
                            RE2::Latin1);
    re2::StringPiece text(bytes.data(), bytes.size());
    std::string tree;
    std::string parents;
    std::string author;
    std::string committer;
    if (!RE2::Consume(&text, header, &tree, &parents, &author, &committer))
        return fail(ErrorKind::Malformed, "A commit is damaged.");
    const auto timeIn = [](const std::string &person) {
        const std::vector<std::string> words = split(person.substr(person.rfind('>') + 1), ' ');
        const auto seconds = parseInteger<std::int64_t>(words.empty() ? "" : words.front());
        return fromEpochSeconds(seconds.value_or(0)).value_or(Timestamp());
    };
    const size_t gap = bytes.find("\n\n");
    GitCommit commit{.tree = *parseObjectId(tree),
                     .author = author.substr(0, author.rfind('>') + 1),
                     .authoredAt = timeIn(author),
                     .committedAt = timeIn(committer),
                     .message = std::string(gap == std::string_view::npos ? "" : trimmed(bytes.substr(gap)))};
    for (const std::string &line : split(parents, '\n'))
        commit.parents.push_back(*parseObjectId(line.substr(line.find(' ') + 1)));
    return commit;
}

Result<GitCommit> readGitCommit(ObjectStore &objects, const ObjectId &id)
{
    GitCommit commit = SP_TRY(parseGitCommit(SP_TRY(objects.get(id, maxGitRecordBytes, ObjectStore::Kind::Commit))));
    commit.id = id;
    return commit;
}

Result<ObjectId> putGitCommit(ObjectStore &objects, const ObjectId &tree, const std::vector<ObjectId> &parents,
                              const std::string &author, std::string_view message)
{
    std::string bytes = "tree " + hexOf(tree) + "\n";
    for (const ObjectId &parent : parents)
        bytes += "parent " + hexOf(parent) + "\n";
    bytes += fmt::format("author {0} {1} +0000\ncommitter {0} {1} +0000\n\n{2}\n", author,
                         epochMilliseconds(now()) / 1000, trimmed(message));
    return objects.put(bytes, ObjectStore::Kind::Commit);
}

std::optional<ObjectId> commitNamedBy(ObjectStore &objects, const ObjectId &id)
{
    const Result<std::string> tag = objects.get(id, maxGitRecordBytes, ObjectStore::Kind::Tag);
    if (!tag)
        return id;
    const std::vector<std::string> lines = split(*tag, '\n');
    if (lines.size() < 2 || lines[1] != "type commit")
        return std::nullopt;
    return parseObjectId(lines[0].substr(lines[0].find(' ') + 1));
}

Result<void> checkGitObject(ObjectStore::Kind kind, std::string_view bytes)
{
    static const RE2 header(R"(tree \w+\n(parent \w+\n)*author [^<>\n]* <[^<>\n]*> (0|[1-9]\d{0,17}) [+-]\d{4}\n)"
                            R"(committer [^<>\n]* <[^<>\n]*> (0|[1-9]\d{0,17}) [+-]\d{4}\n)",
                            RE2::Latin1);
    if (kind == ObjectStore::Kind::Tree)
        return checkGitTree(bytes);
    re2::StringPiece text(bytes.data(), bytes.size());
    if (kind == ObjectStore::Kind::Commit && (!RE2::Consume(&text, header) || bytes.find('\0') != std::string::npos))
        return fail(ErrorKind::Malformed, "A commit has an author, a date or a message that git does not accept.");
    return {};
}

} // namespace sandpiper
