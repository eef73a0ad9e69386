#include "core/backends/shell/file_shell.h"

#include "core/backends/shell/printf_escaped.h"
#include "core/base/text.h"
#include "core/base/units.h"

namespace sandpiper {
namespace {

/// The scripts' own exit codes.
enum ScriptExit { Missing = 70, NotFolder, IsFolder, IsSpecial, Forbidden, CutShort, NoTools, Taken, NotEmpty, IsLink };

// The "x" keeps a final newline of the name, which $(…) would drop.
constexpr std::string_view prelude = R"sh(
p=$(printf "$1"; echo x); p=${p%x}; shift
for tool in find stat head mv; do command -v $tool >/dev/null || exit 76; done
fields='%f %s %Y %u %g'
exists() {
    [ -e "$1" ] && return
    up=$1; until [ -e "$up/" ] || [ -z "$up" ]; do up=${up%/*}; done
    [ -x "$up/" ] && exit 70
    exit 74
}
)sh";

Result<void> explainScriptExit(int code, const std::string &file, std::string_view complaint)
{
    const std::string detail(trimmed(complaint));
    switch (code) {
    case 0:
        return {};
    case Missing:
        return noSuchFile(file);
    case NotFolder:
        return notAFolder(file);
    case IsFolder:
        return notARegularFile(file, FileType::Folder);
    case IsSpecial:
        return notARegularFile(file, FileType::Other);
    case Forbidden:
        return fail(ErrorKind::Denied, "The sandbox's user lacks permission for " + printable(file) + ".", detail);
    case CutShort:
        return fail(ErrorKind::Failed, "Not all of " + printable(file) + " arrived, so it was left as it was.");
    case Taken:
        return alreadyExists(file);
    case NotEmpty:
        return notEmpty(file);
    case IsLink:
        return linkHasNoMode(file);
    case NoTools:
    case notRunnableExitCode:
    case notFoundExitCode:
        return fail(ErrorKind::Unsupported, "The sandbox lacks the shell tools to reach " + printable(file) + ".");
    default:
        return fail(ErrorKind::Failed, "The operation failed in the sandbox for " + printable(file) + ".", detail);
    }
}

} // namespace

Result<void> FileShell::run(std::string_view script, const std::string &file, Command command, const Call &call) const
{
    const std::string whole = std::string(prelude).append(script);
    command.argv.insert(command.argv.begin(), {"sh", "-c", whole, "sandpiper", printfEscaped(file)});
    command.needsWorkDir = false;
    command.announce = announce;

    std::string complaint;
    command.errorOutput = [collect = collectInto(complaint, kibibyte)](std::string_view bytes) -> Result<void> {
        ignoreFailure(collect(bytes));
        return {};
    };
    const CommandOutcome outcome = SP_TRY(commands.run(command, call));
    return explainScriptExit(outcome.exitCode.value_or(1), file, complaint);
}

std::optional<FileEntry> parseStatFields(std::string_view text)
{
    const std::vector<std::string> fields = split(trimmed(text), ' ');
    if (fields.size() != 5)
        return std::nullopt;
    const auto mode = parseInteger<unsigned>(fields[0], 16);
    if (!mode)
        return std::nullopt;

    FileEntry entry{.type = fileTypeOf(*mode), .permissions = *mode & 07777};
    if (entry.type == FileType::File)
        entry.size = parseInteger<std::uint64_t>(fields[1]);
    if (const auto seconds = parseInteger<std::int64_t>(fields[2]))
        entry.modified = fromEpochSeconds(*seconds);
    const auto user = parseInteger<unsigned>(fields[3]);
    const auto group = parseInteger<unsigned>(fields[4]);
    if (user && group)
        entry.owner = {*user, *group};
    return entry;
}

std::optional<std::string_view> takeUntil(std::string_view &text, std::string_view end)
{
    const size_t at = text.find(end);
    if (at == std::string_view::npos)
        return std::nullopt;
    const std::string_view taken = text.substr(0, at);
    text.remove_prefix(at + end.size());
    return taken;
}

std::string quotedWord(const std::string &text)
{
    return "'" + replacedAll(text, "'", R"('\'')") + "'";
}

std::string quotedPath(const std::string &file)
{
    return quotedWord("./" + file);
}

} // namespace sandpiper
