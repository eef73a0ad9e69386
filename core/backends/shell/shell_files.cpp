#include "core/backends/shell/shell_files.h"

#include "core/backends/shell/printf_escaped.h"
#include "core/backends/shell/shell_batch.h"
#include "core/backends/shell/shell_tree.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace sandpiper {
namespace {

// A name cannot hold a slash, so a slash ends it; a link's target ends at a NUL.
constexpr std::string_view listScript = R"sh(
exists "$p"; [ -d "$p" ] || exit 71; [ -r "$p" ] && cd "$p" || exit 74
find . -mindepth 1 -maxdepth 1 -exec stat -c "$fields %n/" {} +
find . -mindepth 1 -maxdepth 1 -type l -exec sh -c \
    'for link; do printf "link %s/" "$link"; readlink "$link"; printf "\0"; done' sh {} +
echo end
)sh";

constexpr std::string_view statScript = R"sh(exists "$p"; stat -L -c "$fields" "$p")sh";

constexpr std::string_view readScript = R"sh(
exists "$p"; [ -d "$p" ] && exit 72; [ -f "$p" ] || exit 73; [ -r "$p" ] || exit 74
[ -n "$2" ] && exec dd bs="$1" skip="$2" count="${3:-1}" <"$p"
[ -n "$1" ] && exec head -c "$1" "$p"
exec cat "$p"
)sh";

constexpr std::string_view writeScript = R"sh(
if [ -L "$p" ]; then p=$(readlink -f "$p" && echo x) || exit 70; p=${p%?x}; fi
[ -d "$p" ] && exit 72
exists "${p%/*}/"
draft=${p%/*}/$3
trap 'rm -f "$draft"' EXIT
trap 'exit 1' HUP TERM
(umask 077; true >"$draft") || exit 74
if [ -e "$p" ]; then
    [ -f "$p" ] || exit 73
    owner=$(stat -c %u:%g "$p"); mode=$(stat -c %a "$p")
    [ "$owner" = "$(stat -c %u:%g "$draft")" ] || chown "$owner" "$draft" || exit 74
else
    mode=$2
fi
cat >"$draft" || exit 1
[ "$(stat -c %s "$draft")" = "$1" ] || exit 75
chmod "$mode" "$draft" || exit 1
# A file that is itself a mount cannot be renamed over.
mv -f "$draft" "$p" 2>/dev/null || cat "$draft" >"$p"
)sh";

// $1 is the number of a FileEdit::Kind.
constexpr std::string_view editScript = R"sh(
other=$(printf "x$2"; echo x); other=${other#x}; other=${other%x}
there() { [ -e "$1" ] || [ -L "$1" ]; }
free() { exists "${1%/*}/"; there "$1" && exit 77; true; }
[ "$1" -le 1 ] || there "$p" || exists "$p"
[ "$1" = 5 ] || { exists "${p%/*}/"; [ -w "${p%/*}/" ] || exit 74; }
case $1 in
0) free "$p"; mkdir "$p" ;;
1) free "$p"; ln -s -- "$other" "$p" ;;
2) free "$other"; mv "$p" "$other" ;;
3) if [ -L "$p" ] || [ ! -d "$p" ]; then rm -f "$p"; exit; fi
   [ -z "$(find "$p" -mindepth 1 -maxdepth 1 | head -c 1)" ] || exit 78; rmdir "$p" ;;
4) rm -rf "$p" ;;
5) [ -L "$p" ] && exit 79; chmod "$3" "$p" ;;
esac
)sh";

// Only a link costs a process. One that cannot be followed leads nowhere. Busybox's `readlink -f` will not do, because
// it gives up on a dangling link whose target has another link in it.
constexpr std::string_view followScript = R"sh(
command -v readlink >/dev/null || exit 76
for p; do
    case $p in *\\*) p=$(printf "$p"; echo x); p=${p%x};; esac
    real= rest=$p hops=0
    while [ -n "$rest" ]; do
        rest=${rest#/}; name=${rest%%/*}; rest=${rest#"$name"}
        case $name in ''|.) continue;; ..) real=${real%/*}; continue;; esac
        [ -L "$real/$name" ] || { real=$real/$name; continue; }
        [ $((hops += 1)) -le 40 ] && to=$(readlink "$real/$name" && echo x) || { real=$p; break; }
        case $to in /*) real=;; esac
        rest=/${to%?x}$rest
    done
    printf '%s\0' "${real:-/}"
done
)sh";

Failure arrivedShort(const std::string &file)
{
    return fail(ErrorKind::Failed, "Not all of " + printable(file) + " arrived, or it shrank meanwhile.", {},
                "Try again.");
}

/// Whatever cannot be read marks the listing as incomplete.
Listing parseListing(std::string_view text)
{
    std::map<std::string_view, FileEntry> entries;
    while (text != "end\n" && entries.size() <= Listing::maxEntries) {
        const auto head = takeUntil(text, " ./");
        const auto name = takeUntil(text, head == "link" ? "/" : "/\n");
        if (!head || !name || !path::isPlainName(*name))
            break;
        if (head == "link") {
            const std::string_view target = takeUntil(text, {"\0", 1}).value_or("");
            if (const auto link = entries.find(*name); link != entries.end())
                link->second.target = target.substr(0, target.size() - 1);
        } else if (std::optional<FileEntry> entry = parseStatFields(*head)) {
            entry->name = *name;
            entries.emplace(*name, std::move(*entry));
        } else {
            return {.truncated = true};
        }
    }

    Listing listing{.truncated = text != "end\n" || entries.size() > Listing::maxEntries};
    for (auto &[name, entry] : entries) {
        if (listing.entries.size() < Listing::maxEntries)
            listing.entries.push_back(std::move(entry));
    }
    return listing;
}

} // namespace

ShellFiles::ShellFiles(FileShell shell)
    : m_shell(std::move(shell))
{}

Result<Listing> ShellFiles::list(const std::string &folder, const Call &call)
{
    std::string text;
    const Result<void> ran = m_shell.run(listScript, folder, {.output = collectInto(text, 32 * mebibyte)}, call);
    if (!ran && !failedWith(ran, ErrorKind::TooLarge))
        return Failure(ran.error());
    return parseListing(text);
}

Result<FileEntry> ShellFiles::stat(const std::string &file, const Call &call)
{
    std::string text;
    SP_TRY(m_shell.run(statScript, file, {.output = collectInto(text, kibibyte)}, call));
    std::optional<FileEntry> entry = parseStatFields(text);
    if (!entry)
        return fail(ErrorKind::Malformed, "The sandbox returned no usable information about " + printable(file) + ".");
    entry->name = path::name(file);
    return *entry;
}

Result<void> ShellFiles::read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call)
{
    // The programs that answer belong to the sandbox, so the limit is kept here as well.
    std::uint64_t received = 0;
    const auto forward = [&](std::string_view bytes) -> Result<void> {
        received += bytes.size();
        if (received > limit)
            return fail(ErrorKind::TooLarge, "The sandbox sent more of " + printable(file) + " than was asked for.");
        call.report(received);
        return sink(bytes);
    };
    // The kernel's own files have sizes that mean nothing.
    const bool checks = m_shell.mayLoseOutput && !path::isWithin(file, "/sys");
    const std::uint64_t expected = checks ? std::min(SP_TRY(stat(file, call)).size.value_or(0), limit) : 0;
    SP_TRY(m_shell.run(readScript, file, {.argv = {limit == wholeFile ? "" : std::to_string(limit)}, .output = forward},
                       call));
    if (received < expected)
        return arrivedShort(file);
    return {};
}

Result<void> ShellFiles::readFrom(const std::string &file, std::uint64_t offset, std::uint64_t limit,
                                  const ByteSink &sink, const Call &call)
{
    constexpr std::uint64_t block = 4 * kibibyte;
    const std::uint64_t maxSize = m_shell.maxOutput.value_or(16 * mebibyte);
    if (offset < block || limit > maxSize - 2 * block)
        return Files::readFrom(file, offset, limit, sink, call);

    const std::uint64_t size = m_shell.mayLoseOutput ? SP_TRY(stat(file, call)).size.value_or(0) : 0;
    const std::uint64_t blocks = limit / block + 2;
    std::string bytes;
    SP_TRY(m_shell.run(readScript, file,
                       {.argv = {std::to_string(block), std::to_string(offset / block), std::to_string(blocks)},
                        .output = collectInto(bytes, blocks * block)},
                       call));
    if (offset - offset % block + bytes.size() < std::min(size, offset + limit))
        return arrivedShort(file);
    return sliceInto(sink, offset % block, limit)(bytes);
}

Result<std::string> ShellFiles::readBlock(const std::string &file, size_t size, std::uint64_t index, const Call &call)
{
    std::string block;
    SP_TRY(m_shell.run(readScript, file,
                       {.argv = {std::to_string(size), std::to_string(index)}, .output = collectInto(block, size)},
                       call));
    return block;
}

Result<void> ShellFiles::write(const std::string &file, const Content &content, const Call &call)
{
    Command command{
        .argv = {std::to_string(content.size), content.executable ? "755" : "644", ".sandpiper-" + randomHex(12)},
        .input = content.source(),
        .inputSize = content.size,
    };
    const Result<void> written = m_shell.run(writeScript, file, std::move(command), call);
    return failedWith(written, ErrorKind::NotFound) ? noSuchFile(path::parent(file)) : written;
}

Result<void> ShellFiles::edit(const FileEdit &change, const Call &call)
{
    // With five digits, GNU chmod sets a folder's special bits too.
    const Command command{
        .argv = {std::to_string(change.kind), printfEscaped(change.other), fmt::format("{:05o}", change.permissions)}};
    const Result<void> edited = m_shell.run(editScript, change.file, command, call);
    return change.kind == FileEdit::Rename && failedWith(edited, ErrorKind::Exists) ? alreadyExists(change.other)
                                                                                    : edited;
}

Result<void> ShellFiles::walk(const std::string &root, const TreeVisitor &visitor, const Call &call)
{
    return walkByShell(*this, m_shell, root, visitor, call);
}

Result<BatchFailures> ShellFiles::apply(const std::string &root, FileBatch batch, const Call &call)
{
    BatchRun run(root, std::move(batch), call);
    SP_TRY(applyByShell(m_shell, run));
    return run.finishOneByOne(*this);
}

Result<std::vector<std::string>> ShellFiles::followLinks(std::vector<std::string> files, const Call &call)
{
    constexpr size_t maxBatchLength = 32 * kibibyte;
    std::vector<std::string> followed;
    while (followed.size() < files.size()) {
        std::string answer;
        Command command{.output = collectInto(answer, 16 * mebibyte)};
        for (size_t place = followed.size(), length = 0; place < files.size() && length < maxBatchLength; ++place)
            length += command.argv.emplace_back(printfEscaped(files[place])).size() + 8;
        SP_TRY(m_shell.run(followScript, "/", command, call));
        const std::vector<std::string> batch = split(answer, '\0');
        if (batch.size() != command.argv.size())
            return fail(ErrorKind::Malformed, "The sandbox did not say where its links lead.");
        for (const std::string &file : batch)
            followed.push_back(path::resolve("/", file));
    }
    return followed;
}

} // namespace sandpiper
