#include "core/workspace/command_console.h"

#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

namespace sandpiper {

ConsoleReply runConsoleLine(Commands &commands, const std::string &folder, const std::string &line, const Call &call)
{
    // The shell's last words are its folder between two marks. If the folder has gone, the line is not run, and the
    // next starts in the session's own. The line comes first, where a host that logs only the start of a command will
    // show it.
    const std::string mark = randomHex(16);
    const std::string script = fmt::format(R"(set --; trap 'printf {0}%s{0} "$PWD"' EXIT; cd {1} || exit)"
                                           "\n",
                                           mark, commandLine({folder.empty() ? "." : folder}));
    constexpr size_t maxOutput = 32 * mebibyte;
    ConsoleReply reply{.folder = folder};
    const Command command{.argv = {"sh", "-c", R"(eval "$2$1")", "sh", line, script},
                          .description = line,
                          .output = collectInto(reply.output, maxOutput),
                          .errorOutput = collectInto(reply.errors, maxOutput)};

    const Deadline began = Deadline::clock::now();
    reply.outcome = commands.run(command, call);
    reply.elapsed = std::chrono::duration_cast<Milliseconds>(Deadline::clock::now() - began);

    // Errors, or a background job's output, may come after them.
    const size_t first = reply.output.find(mark);
    const size_t second = first == std::string::npos ? first : reply.output.find(mark, first + mark.size());
    if (second != std::string::npos) {
        reply.folder = reply.output.substr(first + mark.size(), second - first - mark.size());
        reply.output.erase(first, second + mark.size() - first);
    }
    return reply;
}

} // namespace sandpiper
