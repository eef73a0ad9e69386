#include "core/backends/engine/commands/wrappers.h"

#include "core/base/text.h"
#include "core/model/sessions/session_info.h"

namespace sandpiper::engine {

namespace {

/// sandboxd runs: sh -c SCRIPT sh PID_FILE COMMAND…. The script lets it stop the command later.
constexpr std::string_view sandboxdScriptFingerprint = "04f7faaac772ead510928d3a";
constexpr std::string_view sandboxdPidFile = "/tmp/.pydantic-ai-run-";

/// Another person's Sandpiper runs: OBSERVER TOKEN COMMAND….
const std::string observerProgram = observerMountPoint + std::string("/enter");

} // namespace

std::string unwrappedCommand(std::vector<std::string> argv)
{
    if (argv.size() > 5 && argv[0] == "sh" && argv[1] == "-c" && argv[4].starts_with(sandboxdPidFile)
        && fingerprint(argv[2]) == sandboxdScriptFingerprint)
        argv.erase(argv.begin(), argv.begin() + 5);
    else if (argv.size() > 2 && argv[0] == observerProgram)
        argv.erase(argv.begin(), argv.begin() + 2);
    return commandLine(argv);
}

std::string unwrappedText(const std::string &line)
{
    if (line.starts_with(observerProgram + " "))
        return line.substr(line.find(' ', observerProgram.size() + 1) + 1);

    constexpr std::string_view start = "sh -c ";
    const size_t scriptEnd = line.find(" sh " + std::string(sandboxdPidFile));
    if (!line.starts_with(start) || scriptEnd == std::string::npos || scriptEnd < start.size()
        || fingerprint(line.substr(start.size(), scriptEnd - start.size())) != sandboxdScriptFingerprint)
        return line;
    return line.substr(line.find(' ', scriptEnd + sandboxdPidFile.size()) + 1);
}

} // namespace sandpiper::engine
