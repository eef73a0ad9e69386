#include "core/backends/shell/shell_tree.h"

#include "core/backends/shell/printf_escaped.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/transport/tar.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {
namespace {

constexpr size_t maxTreeListingSize = 16 * mebibyte;

// $1 has calls of `each`, with find's starting points and what it prunes. Two slashes end a record, because no path has
// them. A busy workspace always has files that vanish under find, so only other complaints count.
constexpr std::string_view treeScript = R"sh(
for tool in tar xargs grep; do command -v $tool >/dev/null || exit 76; done
stat -c %f / >/dev/null || exit 76
exists "$p"; [ -d "$p" ] || exit 71; [ -r "$p" ] && cd -P "$p" || exit 74
export LC_ALL=C
searches=$(printf "$1")
each() { eval "find $1 -exec $action {} + $2"; }
action='stat -c "$fields %n//"'
{ said=$(eval "$searches" 2>&1 >&3); } 3>&1
if [ -n "$said" ]; then
    check='for d; do [ -L "$d" ] || [ ! -d "$d" ] || { [ -r "$d" ] && [ -x "$d" ]; } || printf "shut %s//\n" "$d"; done'
    action='sh -c "$check" sh'
    eval "$searches" 2>/dev/null
    printf '%s\n' "$said" | grep -qv -e 'No such file' -e 'Not a directory' -e 'Permission denied' && echo 'doubt .//'
fi
echo end
)sh";

// The names come in $1, or else as input. After a failure another archive must not follow: busybox stops in the middle
// of a file that has shrunk, whose rest would then be taken from the next one.
constexpr std::string_view packScript = R"sh(
cd -P "$p" || exit 74
export LC_ALL=C TAR_OPTIONS='--no-unquote --no-recursion --hard-dereference'
pack() { xargs -0 sh -c 'tar -cf - "$@" || exit 255' sh; }
if [ -n "$1" ]; then printf "$1" | pack; else pack; fi || exit 1
)sh";

/// Returns the calls of `each` that list the scope.
std::string searchesFor(const std::string &root, const TreeScope &scope, const std::vector<std::string> &avoids)
{
    std::vector<std::string> pruned;
    pruned.reserve(avoids.size() + 1);
    for (const std::string &ending : avoids)
        pruned.push_back("-path " + quotedWord("*/" + ending));
    if (root == "/")
        pruned.emplace_back("-path ./dev -o -path ./proc -o -path ./sys");

    std::set<std::string> above;
    std::string starts = scope.paths.empty() ? "." : "";
    for (const std::string &file : scope.paths) {
        starts += " " + quotedPath(file);
        for (std::string folder = path::above(file); !folder.empty(); folder = path::above(folder))
            above.insert(quotedPath(folder));
    }
    if (scope.maxDepth != SIZE_MAX)
        starts += fmt::format(" -maxdepth {}", scope.maxDepth);
    std::string searches =
        fmt::format("each {} {}", quotedWord(starts),
                    pruned.empty() ? "" : quotedWord("\\( " + joined(pruned, " -o ") + " \\) -prune"));
    if (!above.empty())
        searches += "; each " + quotedWord(joined({above.begin(), above.end()}, " ") + " -maxdepth 0");
    return searches;
}

/// Returns whether the text was whole.
bool parseTreeListing(std::string_view text, TreeListing &listing)
{
    while (text != "end\n") {
        std::optional<std::string_view> record = takeUntil(text, "//\n");
        const std::optional<std::string_view> head = record ? takeUntil(*record, " .") : std::nullopt;
        if (!head)
            return false;
        const std::string file(record->substr(record->empty() ? 0 : 1));
        if (head == "shut") {
            listing.missed.emplace(file, Error{ErrorKind::Denied, "The folder's permissions do not allow reading it."});
        } else if (head == "doubt") {
            listing.missed.emplace(file, Error{ErrorKind::Failed, "The host could not list all of it."});
        } else if (std::optional<FileEntry> entry = parseStatFields(*head)) {
            entry->name = file;
            listing.entries.push_back(std::move(*entry));
        } else {
            return false;
        }
    }
    return true;
}

/// Takes the members that are still what was listed, and returns the place after the last of the files that came.
size_t unpackInto(std::span<BulkReader::Wanted> wanted, std::string_view archive, bool isSound, const Call &call)
{
    const auto source = [&archive](std::span<char> buffer, const Call &) -> Result<size_t> {
        const size_t count = archive.copy(buffer.data(), buffer.size());
        archive.remove_prefix(count);
        return count;
    };
    TarReader reader(source, call);
    auto next = wanted.begin();
    while (const std::optional<TarMember> member = reader.next().value_or(std::nullopt)) {
        const FileEntry &sent = member->entry;
        const auto found =
            std::find_if(next, wanted.end(), [&sent](const auto &file) { return file.entry->name == sent.name; });
        if (found == wanted.end())
            break;
        next = found + 1;
        const FileEntry &listed = *found->entry;
        if (sent.type == FileType::Link && listed.type == FileType::Link)
            found->contents = sent.target;
        if (sent.type != FileType::File || !sent.size || sent.size != listed.size || sent.modified != listed.modified)
            continue;
        std::string bytes;
        bytes.reserve(*sent.size);
        // GNU tar fills a file that shrinks under it with zeros, and then fails.
        if (pump(reader.contents(), collectInto(bytes, *sent.size), call) && (isSound || !bytes.ends_with('\0')))
            found->contents = std::move(bytes);
    }
    return next - wanted.begin();
}

Result<void> fetchByTar(const FileShell &shell, const std::string &root, std::span<BulkReader::Wanted> wanted,
                        const Call &call)
{
    constexpr size_t maxArgumentLength = 24 * kibibyte;
    for (size_t passed = 1; passed > 0 && !wanted.empty(); wanted = wanted.subspan(passed)) {
        std::string names;
        std::uint64_t room = mebibyte;
        for (const BulkReader::Wanted &file : wanted) {
            const std::string name = "./" + file.entry->name + '\0';
            if (shell.maxOutput && names.size() > maxArgumentLength)
                break;
            names += shell.maxOutput ? printfEscaped(name) : name;
            room += file.entry->size.value_or(0) + name.size() + 2 * kibibyte;
        }
        std::string archive;
        archive.reserve(room);
        Command command{.argv = {shell.maxOutput ? names : ""}, .output = collectInto(archive, room)};
        if (!shell.maxOutput) {
            command.inputSize = names.size();
            command.input = Content::of(std::move(names)).source();
        }
        const Result<void> ran = shell.run(packScript, root, std::move(command), call);
        if (!ran && !concernsOneFile(ran.error()))
            return ran;
        passed = unpackInto(wanted, archive, ran.has_value(), call);
    }
    return {};
}

} // namespace

Result<TreeListing> listTree(const FileShell &shell, const std::string &root, const TreeVisitor &visitor,
                             const Call &call)
{
    std::string text;
    const auto list = [&](const TreeScope &scope) {
        text.clear();
        const Command command{.argv = {printfEscaped(searchesFor(root, scope, visitor.avoids))},
                              .output = collectInto(text, maxTreeListingSize)};
        return shell.run(treeScript, root, command, call.quietly());
    };
    Result<void> ran = list(visitor.scope);
    // A tree that is too large for one answer is taken one folder at a time.
    const bool isShallow = failedWith(ran, ErrorKind::TooLarge);
    if (isShallow)
        ran = list({.maxDepth = 1});
    if (!failedWith(ran, ErrorKind::TooLarge))
        SP_TRY(ran);

    TreeListing listing;
    if (!parseTreeListing(text, listing))
        listing.missed.insert_or_assign("", listingCutShort(listing.entries.size()));
    for (const FileEntry &entry : listing.entries) {
        const auto isAvoided = [&entry](const std::string &end) { return ("/" + entry.name).ends_with("/" + end); };
        if (entry.type == FileType::Folder && (isShallow || std::ranges::any_of(visitor.avoids, isAvoided)))
            listing.unlisted.insert(entry.name);
    }
    return listing;
}

BulkReader tarReaderOf(const FileShell &shell, const std::string &root)
{
    BulkReader reader{.fetch = std::bind_front(fetchByTar, std::cref(shell), root), .threads = 3, .fetchesLinks = true};
    // Half of an answer is for the contents, and half for tar's headers.
    if (shell.maxOutput) {
        reader.maxBytes = *shell.maxOutput / 2;
        reader.maxFiles = std::max<size_t>(*shell.maxOutput / 2 / kibibyte, 1);
    }
    return reader;
}

Result<void> walkByShell(Files &files, const FileShell &shell, const std::string &root, const TreeVisitor &visitor,
                         const Call &call)
{
    Result<TreeListing> listing = listTree(shell, root, visitor, call);
    if (failedWith(listing, ErrorKind::Unsupported))
        return walkInParallel(files, root, visitor, call);
    return visitListing(files, root, SP_TRY(std::move(listing)), tarReaderOf(shell, root), visitor, call);
}

} // namespace sandpiper
