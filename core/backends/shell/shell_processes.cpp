#include "core/backends/shell/shell_processes.h"

#include "core/base/system/proc_stat.h"
#include "core/base/text.h"
#include "core/base/units.h"

namespace sandpiper {
namespace {

// Prints two lines for each process but itself: its stat, and then its user, its resident kibibytes and its command.
constexpr const char *listProcessesScript = R"sh(cd /proc || exit
for p in [0-9]*; do
  [ $p != $$ ] && read -r stat <$p/stat || continue
  user= resident=0
  while read -r key value rest; do
    case $key in Uid:) user=$value;; VmRSS:) resident=$value; break;; esac
  done <$p/status || continue
  printf '%s\n%s %s ' "$stat" "$user" "$resident"; head -c 4096 $p/cmdline | tr '\0\n' '  '; echo
done 2>/dev/null; exit 0)sh";

} // namespace

ShellProcesses::ShellProcesses(Commands &commands, RunAnnouncer announce)
    : m_commands(commands)
    , m_announce(std::move(announce))
{}

Result<std::vector<Process>> ShellProcesses::list(const Call &call) const
{
    std::string listed;
    const Command command{.argv = {"sh", "-c", listProcessesScript},
                          .needsWorkDir = false,
                          .timeout = 15s,
                          .output = collectInto(listed, 8 * mebibyte),
                          .announce = m_announce};
    if (SP_TRY(m_commands.run(command, call)).exitCode != 0)
        return fail(ErrorKind::Unsupported, "Listing its processes needs a shell in it.");

    std::vector<Process> all;
    const std::vector<std::string> lines = split(listed, '\n');
    for (size_t line = 0; line + 1 < lines.size(); line += 2) {
        // A line feed in a program's name cuts its stat short, and that must not hide it.
        const ProcStat stat = ProcStat::parse(lines[line]).value_or(ProcStat());
        const std::string &rest = lines[line + 1];
        const size_t first = rest.find(' ');
        const size_t second = rest.find(' ', first + 1);
        if (stat.hasEnded || first == std::string::npos || second == std::string::npos)
            continue;
        const std::string_view words = trimmed(std::string_view(rest).substr(second));
        all.push_back(
            {.id = lines[line].substr(0, lines[line].find(' ')),
             .user = rest.substr(0, first),
             .command = words.empty() ? "[" + stat.name + "]" : std::string(words),
             .parent = std::to_string(stat.parent),
             .startedAt = std::to_string(stat.startedAt),
             .memoryBytes =
                 parseInteger<std::uint32_t>(rest.substr(first + 1, second - first - 1)).value_or(0) * kibibyte,
             .cpuTime = stat.cpuTime});
    }
    return all;
}

Result<void> ShellProcesses::signal(const Process &process, const std::string &name, const Call &call) const
{
    // To `kill`, zero and negative numbers mean many processes.
    if (parseInteger<int>(process.id).value_or(0) <= 0)
        return fail(ErrorKind::Invalid, "“" + printable(process.id) + "” is not a process id.");

    TruncatingSink complaint{.limit = kibibyte};
    const Command command{.argv = {"sh", "-c", R"(kill -s "$1" "$2" || [ ! -e "/proc/$2" ])", "sh", name, process.id},
                          .needsWorkDir = false,
                          .timeout = 15s,
                          .errorOutput = complaint.sink(),
                          .announce = m_announce};
    if (SP_TRY(m_commands.run(command, call)).exitCode != 0)
        return fail(ErrorKind::Failed, "Process " + process.id + " could not be sent a signal.",
                    std::string(trimmed(complaint.bytes)), "Stop the sandbox to end it.");
    return {};
}

} // namespace sandpiper
