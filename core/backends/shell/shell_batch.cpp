#include "core/backends/shell/shell_batch.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/transport/tar.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <numeric>

namespace sandpiper {
namespace {

constexpr size_t maxArchiveSize = 8 * mebibyte;
constexpr size_t maxPathsPerCall = 200;

// The input is a plan of $2 bytes, then an archive. The plan calls the functions below, and never lies on disk, where
// someone with fewer rights could replace it. Each of its paths has a number, by which it is reported unless all went
// well. $1 names the hidden folder, $3 is the umask, and $4 is not empty if files may be replaced.
constexpr std::string_view batchScript = R"sh(
for tool in tar dd sed; do command -v $tool >/dev/null || exit 76; done
export LC_ALL=C TAR_OPTIONS=
[ -z "$3" ] || umask "$3"
hidden=./$1 n=./$1/new replaces=$4 skip=/ mounts= link_stays=
there() { [ -e "$1" ] || [ -L "$1" ]; }
plan=$(dd bs="$2" count=1 iflag=fullblock 2>/dev/null) || exit 76
if [ ! -d "$p" ]; then there "$p" && exit 71; exists "${p%/*}/"; mkdir "$p" || exit 74; fi
cd -P "$p" && mkdir -m 700 "$hidden" || exit 74
trap 'trap "" HUP TERM; rm -rf "$hidden"' EXIT
trap 'exit 1' HUP PIPE TERM
tar -xmof - --no-same-permissions -C "$hidden" && [ -e "$hidden/whole" ] || exit 76

# Between two mounts, mv would copy, and a file would be seen half written.
is_mount() {
    [ -n "$mounts" ] ||
        mounts=/$(printf "$(sed 's/%/%%/g; s/^\([^ ]* \)\{4\}\([^ ]*\).*/\/\/\2\/\//' /proc/self/mountinfo)")
    case $mounts in *"//${PWD%/}/${1#./}//"*) ;; *) false;; esac
}
remove() {
    i=$1; shift; rm -f "$@"; rmdir "$@"
    for f; do there "$f" && echo "left $i"; [ -L "$f" ] && link_stays=yes; i=$((i + 1)); done
}
stage_mode() { (cd "$n" && chmod "$@") || exit 76; }
# A new folder is moved with all that is in it. $3 is not empty if it may be new.
enter() {
    case $2/ in "$skip"/*) return;; esac
    if there "$2"; then [ -d "$2" ] && [ ! -L "$2" ] && ! is_mount "$2" && return
    elif [ -n "$3" ] && mv "$n/$2" "${2%/*}/"; then skip=$2; return
    fi
    skip=$2; echo "left $1"
}
# The paths are in one folder. $2 is "files", "exact" for files that have their modes already, or "links".
place() {
    first=$1 kind=$2; shift 2
    case $1 in "$skip"/*) return;; esac
    i=0 moves= moved= old= pairs=
    for f; do
        i=$((i + 1))
        if ! there "$f"; then moves="$moves \"\$n/\${$i}\"" moved="$moved $i"
        elif [ -z "$replaces" ] || [ $kind = links ]; then echo "taken $((first + i - 1))"
        elif [ -L "$f" ] || [ ! -f "$f" ]; then echo "left $((first + i - 1))"
        else old="$old $i" pairs="$pairs \"\${$i}\" \"\$n/\${$i}\""
        fi
    done
    [ -z "$old" ] || facts=$(eval "exec stat -c %a=%u:%g $pairs") || facts=
    for i in $old; do
        was=${facts%%"$nl"*}; facts=${facts#*"$nl"}; is=${facts%%"$nl"*}; facts=${facts#*"$nl"}
        eval "f=\$n/\${$i}"
        if [ -n "$was" ] && { [ "${was#*=}" = "${is#*=}" ] || chown "${was#*=}" "$f"; } &&
            { [ $kind = exact ] || [ "$was" = "$is" ] || chmod "${was%=*}" "$f"; }
        then moves="$moves \"\$n/\${$i}\"" moved="$moved $i"
        else echo "left $((first + i - 1))"
        fi
    done
    [ -z "$moves" ] || eval "mv -f $moves \"\${1%/*}/\"" ||
        for i in $moved; do eval "f=\$n/\${$i}"; there "$f" && echo "left $((first + i - 1))"; done
}
# A link that could not be removed may be on the way to any of these.
set_mode() {
    i=$1 mode=$2; shift 2
    for f; do [ -L "$f" ] && mode=; done
    [ -n "$mode" ] && [ -z "$link_stays" ] && chmod "$mode" "$@" || for f; do echo "left $i"; i=$((i + 1)); done
}
nl='
'
eval "$plan" 2>/dev/null </dev/null
echo end
)sh";

/// One command's share of a batch.
class ShellPart
{
public:
    ShellPart(BatchRun &run, std::vector<bool> &isItemDone)
        : m_run(run)
        , m_isItemDone(isItemDone)
    {}

    /// Packs items from `next` on until the archive is full, and returns the place of the first that it has not seen.
    Result<size_t> pack(size_t next)
    {
        m_archive.reserve(maxArchiveSize + BatchRun::maxBulkFileSize + mebibyte);
        TarWriter writer(collectInto(m_archive, SIZE_MAX), TarWriter::Compression::None);
        for (; next < m_run.left.items.size() && m_archive.size() < maxArchiveSize; ++next) {
            const FileBatch::Item &item = m_run.left.items[next];
            std::optional<BatchRun::LoadedFile> file = BatchRun::LoadedFile();
            if (item.type == FileType::File)
                file = SP_TRY(m_run.load(item));
            if (!file)
                continue;
            const unsigned usual = item.type != FileType::File || file->isExecutable ? 0777 : 0666;
            SP_TRY(
                writer.add({.name = "new/" + item.file, .type = item.type, .permissions = usual, .target = item.target},
                           file->bytes));
            m_contentSize += file->bytes.size();
            note(next);
        }
        SP_TRY(writer.add({.name = "whole", .type = FileType::File}));
        SP_TRY(writer.finish());
        return next;
    }

    /// The first part also makes the removals, and the last also sets the modes.
    Result<void> send(const FileShell &shell, bool isFirst, bool isLast)
    {
        FileBatch &batch = m_run.left;
        for (const auto &[permissions, places] : m_exactModes)
            addCalls(Subject::None, places, fmt::format("stage_mode {:o}", permissions), "");
        if (isFirst)
            addCalls(Subject::Removal, placesBetween(0, batch.removals.size()), "remove", "");
        else if (!batch.removals.empty())
            m_plan += "link_stays=perhaps\n";
        planItems();
        for (size_t from = 0, to = 0; isLast && from < batch.modes.size(); from = to) {
            while (to < batch.modes.size() && batch.modes[to].permissions == batch.modes[from].permissions)
                ++to;
            // With five digits, GNU chmod sets a folder's special bits too.
            addCalls(Subject::Mode, placesBetween(from, to), "set_mode",
                     fmt::format("{:05o}", batch.modes[from].permissions));
        }

        std::string answer;
        const std::string hidden = ".sandpiper-" + randomHex(12);
        Command command{.argv = {hidden, std::to_string(m_plan.size()), shell.hasUsersUmask ? "" : "022",
                                 batch.replacesFiles ? "yes" : ""},
                        .output = collectInto(answer, 16 * mebibyte),
                        .inputSize = m_plan.size() + m_archive.size()};
        const Content input{.size = *command.inputSize, .readAt = [this](std::uint64_t offset, std::span<char> room) {
                                return offset < m_plan.size()
                                           ? m_plan.copy(room.data(), room.size(), offset)
                                           : m_archive.copy(room.data(), room.size(), offset - m_plan.size());
                            }};
        command.input = input.source();
        Result<void> ran =
            shell.run(batchScript, m_run.root, std::move(command), m_run.sending(m_contentSize, input.size));
        // A script that is killed cannot clean up. This follows a cancellation, so it cannot use the caller's Call.
        if (const std::string left = path::join(m_run.root, hidden);
            !ran && !concernsOneFile(ran.error()) && !shell.run(R"(rm -rf "$p")", left, {}, Call().within(5s)))
            ran.error().remedy = "A partial upload may have been left in " + printable(left) + ".";
        SP_TRY(ran);
        return takeAnswer(answer, isFirst, isLast);
    }

private:
    /// What one of the plan's numbers stands for.
    struct Subject
    {
        enum Kind { None, Removal, Item, Folder, Mode };

        Kind kind = None;
        size_t place = 0;
        const std::string *file = nullptr;
    };

    struct Folder
    {
        std::optional<size_t> item;
        std::map<std::string_view, std::vector<size_t>> itemsByKind;
    };

    static std::vector<size_t> placesBetween(size_t from, size_t to)
    {
        std::vector<size_t> places(to - from);
        std::iota(places.begin(), places.end(), from);
        return places;
    }

    void note(size_t place)
    {
        const FileBatch::Item &item = m_run.left.items[place];
        m_packed.push_back(place);
        std::string folder = item.type == FileType::Folder ? item.file : path::above(item.file);
        if (item.type == FileType::Folder)
            m_folders[folder].item = place;
        else
            m_folders[folder]
                .itemsByKind[item.type == FileType::Link ? "links"
                             : item.permissions          ? "exact"
                                                         : "files"]
                .push_back(place);
        if (item.type == FileType::File && item.permissions)
            m_exactModes[*item.permissions].push_back(place);
        do
            folder = path::above(folder);
        while (m_folders.try_emplace(folder).second);
    }

    void planItems()
    {
        for (const auto &[name, folder] : m_folders) {
            if (!name.empty()) {
                m_plan +=
                    fmt::format("enter {} {} {}\n", m_subjects.size(), quotedPath(name), folder.item ? "new" : "");
                m_subjects.push_back({Subject::Folder, 0, &name});
            }
            for (const auto &[kind, places] : folder.itemsByKind)
                addCalls(Subject::Item, places, "place", kind);
        }
    }

    void addCalls(Subject::Kind kind, const std::vector<size_t> &places, std::string_view function,
                  std::string_view how)
    {
        const FileBatch &batch = m_run.left;
        for (size_t done = 0; done < places.size();) {
            m_plan += kind == Subject::None ? std::string(function)
                                            : fmt::format("{} {} {}", function, m_subjects.size(), how);
            for (const size_t end = std::min(done + maxPathsPerCall, places.size()); done < end; ++done) {
                const size_t place = places[done];
                const std::string &file = kind == Subject::Removal ? batch.removals[place]
                                          : kind == Subject::Mode  ? batch.modes[place].file
                                                                   : batch.items[place].file;
                m_plan += " " + quotedPath(file);
                m_subjects.push_back({kind, place, &file});
            }
            m_plan += '\n';
        }
    }

    Result<void> takeAnswer(std::string_view answer, bool isFirst, bool isLast)
    {
        FileBatch &batch = m_run.left;
        std::vector<bool> isRemoved(batch.removals.size(), isFirst);
        std::vector<bool> isModeSet(batch.modes.size(), isLast);
        std::set<std::string> foldersLeft;
        for (const size_t place : m_packed)
            m_isItemDone[place] = true;
        while (answer != "end\n") {
            const std::optional<std::string_view> verdict = takeUntil(answer, " ");
            const size_t number = parseInteger<size_t>(takeUntil(answer, "\n").value_or("")).value_or(SIZE_MAX);
            if (number >= m_subjects.size())
                return fail(ErrorKind::Malformed, "The sandbox did not say which files it wrote.", {}, "Try again.");
            const auto [kind, place, file] = m_subjects[number];
            if (verdict == "taken")
                SP_TRY(m_run.fail(*file, alreadyExists(path::join(m_run.root, *file)).value()));
            else if (kind == Subject::Folder)
                foldersLeft.insert(*file);
            else
                (kind == Subject::Removal ? isRemoved
                 : kind == Subject::Mode  ? isModeSet
                                          : m_isItemDone)[place] = false;
        }
        for (const size_t place : foldersLeft.empty() ? std::vector<size_t>() : m_packed) {
            for (std::string file = batch.items[place].file; !file.empty(); file = path::above(file))
                m_isItemDone[place] = m_isItemDone[place] && !foldersLeft.contains(file);
        }
        eraseFlagged(batch.removals, isRemoved);
        eraseFlagged(batch.modes, isModeSet);
        return {};
    }

    BatchRun &m_run;
    std::vector<bool> &m_isItemDone;
    std::string m_archive;
    std::uint64_t m_contentSize = 0;
    std::vector<size_t> m_packed;
    std::map<std::string, Folder, path::WalkOrder> m_folders;
    std::map<unsigned, std::vector<size_t>> m_exactModes;
    std::string m_plan = ":\n";
    std::vector<Subject> m_subjects;
};

} // namespace

Result<bool> applyByShell(const FileShell &shell, BatchRun &run)
{
    std::vector<bool> isItemDone(run.left.items.size());
    Result<void> sent;
    std::future<Result<void>> sending;
    for (size_t next = 0; sent && (!sending.valid() || next < isItemDone.size());) {
        // Each part is packed while the one before it is on its way.
        auto part = std::make_unique<ShellPart>(run, isItemDone);
        next = SP_TRY(part->pack(next));
        const bool isFirst = !sending.valid();
        sent = isFirst ? sent : sending.get();
        if (sent)
            sending = std::async(std::launch::async,
                                 [&shell, part = std::move(part), isFirst, isLast = next == isItemDone.size()] {
                                     return part->send(shell, isFirst, isLast);
                                 });
    }
    sent = sent ? sending.get() : sent;
    run.hasRoot = run.hasRoot || sent;
    eraseFlagged(run.left.items, isItemDone);
    if (failedWith(sent, ErrorKind::Unsupported) || failedWith(sent, ErrorKind::Denied))
        return false;
    if (failedWith(sent, ErrorKind::NotFound) && sent.error().path == run.root)
        return noSuchFile(path::parent(run.root));
    return sent.map([] { return true; });
}

} // namespace sandpiper
