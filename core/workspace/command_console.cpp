#include "core/workspace/command_console.h"

#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

namespace sandpiper {

ConsoleReply runConsoleLine(Commands &commands, const std::string &folder, const std::string &line, const Call &call)
{
    // The shell's last words are a mark and its folder. If the folder has gone, the line is not run, and the next
    // starts in the session's own. The line comes first, where a host that logs only the start of a command will show
    // it.
    const std::string mark = randomHex(16);
    const std::string script = fmt::format(R"(set --; trap 'printf {}%s "$PWD"' EXIT; cd {} || exit)"
                                           "\n",
                                           mark, commandLine({folder.empty() ? "." : folder}));
    constexpr size_t mostOutput = 32 * mebibyte;
    ConsoleReply reply{.folder = folder};
    const Command command{.argv = {"sh", "-c", R"(eval "$2$1")", "sh", line, script},
                          .description = line,
                          .output = collectInto(reply.output, mostOutput),
                          .errorOutput = collectInto(reply.errors, mostOutput)};

    const Deadline began = Deadline::clock::now();
    reply.outcome = commands.run(command, call);
    reply.elapsed = std::chrono::duration_cast<Milliseconds>(Deadline::clock::now() - began);

    if (const size_t at = reply.output.rfind(mark); at != std::string::npos) {
        const std::string ended = reply.output.substr(at + mark.size());
        // A background job may have written after it.
        if (ended.starts_with('/') && printable(ended) == ended)
            reply.folder = ended;
        reply.output.erase(at, reply.folder == ended ? std::string::npos : mark.size());
    }
    return reply;
}

} // namespace sandpiper
