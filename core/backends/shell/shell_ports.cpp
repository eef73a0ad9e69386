#include "core/backends/shell/shell_ports.h"

#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

namespace sandpiper {
namespace {

/// $1 is the port, and $2 the same in hexadecimal. Bash comes late, because it cannot close only one direction.
constexpr const char *relayScript = R"sh(
host=127.0.0.1
grep -qs "00000000000000000000000001000000:$2 0*:0000 0A" /proc/net/tcp6 && host=::1 && bracketed='[::1]'
has() { command -v "$1" >/dev/null; }
has socat && exec socat -t 30 - "TCP:${bracketed:-$host}:$1,nodelay,shut-down"
has python3 && exec python3 -I -c '
import os, socket, sys, threading
try:
    server = socket.create_connection((sys.argv[1], int(sys.argv[2])))
except OSError as error:
    sys.exit(error.strerror)
server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
def send():
    for data in iter(lambda: os.read(0, 65536), b""):
        server.sendall(data)
    server.shutdown(socket.SHUT_WR)
threading.Thread(target=send, daemon=True).start()
for data in iter(lambda: server.recv(65536), b""):
    sys.stdout.buffer.write(data)
    sys.stdout.flush()
' "$host" "$1"
has bash && exec bash -c 'exec 3<>"/dev/tcp/$0/$1" || exit; cat <&3 & cat <&0 >&3 & wait -n; kill $(jobs -p); :' "$host" "$1"
has nc && exec nc "$host" "$1"
exit 127
)sh";

/// These are as /proc/net/tcp and tcp6 write them: every address, 127.0.0.1 and ::1.
bool answersOnLoopback(std::string_view address)
{
    return address.find_first_not_of('0') == std::string_view::npos || address.ends_with("0100007F")
           || address == "00000000000000000000000001000000";
}

} // namespace

ShellPorts::ShellPorts(Commands &commands, RunAnnouncer announce)
    : m_commands(commands)
    , m_announce(std::move(announce))
{}

Result<std::set<int>> ShellPorts::listening(const Call &call)
{
    std::string table;
    const Command look{
        .argv = {"sh", "-c", "[ -r /proc/net/tcp ] && { grep -hs ' 0A ' /proc/net/tcp /proc/net/tcp6; :; }"},
        .needsWorkDir = false,
        .timeout = 10s,
        .output = collectInto(table, mebibyte),
        .announce = m_announce};
    if (SP_TRY(m_commands.run(look, call)).exitCode != 0)
        return fail(ErrorKind::Unsupported, "Its ports cannot be listed without a shell and Linux's /proc.");

    std::set<int> ports;
    for (const std::string &line : split(table, '\n')) {
        const std::vector<std::string> columns = split(line, ' ');
        const std::vector<std::string> local = split(columns.size() > 1 ? columns[1] : "", ':');
        const auto port = local.size() == 2 ? parseInteger<std::uint16_t>(local[1], 16) : std::nullopt;
        if (port && answersOnLoopback(local[0]))
            ports.insert(*port);
    }
    return ports;
}

Result<void> ShellPorts::relay(int port, const ByteSource &input, const ByteSink &output, const Call &call)
{
    TruncatingSink complaint{.limit = kibibyte};
    const Command connect{
        .argv = {"sh", "-c", relayScript, "sandpiper", std::to_string(port), fmt::format("{:04X}", port)},
        .needsWorkDir = false,
        .input = input,
        .output = output,
        .errorOutput = complaint.sink(),
        .announce = m_announce,
        .needsExactOutput = true};
    const std::optional<int> exitCode = SP_TRY(m_commands.run(connect, call)).exitCode;
    if (exitCode == notFoundExitCode)
        return fail(ErrorKind::Unsupported,
                    "To forward a port, the sandbox needs sh and one of socat, python3, bash or nc.");
    if (exitCode != 0)
        return fail(ErrorKind::Unreachable, fmt::format("Nothing answered at port {} in the sandbox.", port),
                    std::string(trimmed(complaint.bytes)));
    return {};
}

} // namespace sandpiper
