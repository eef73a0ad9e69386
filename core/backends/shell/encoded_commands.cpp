#include "core/backends/shell/encoded_commands.h"

#include "core/base/text.h"

namespace sandpiper {
namespace {

// Prints the output in base64, a line with "#", and the end of the errors. $0 is how much output to let through.
constexpr std::string_view encodingScript = R"sh(: sandpiper
command -v base64 >/dev/null && command -v head >/dev/null || { echo '#'; exit 127; }
{ said=$({ { "$@" 2>&3 3>&- 4>&-; echo " $?" >&3; } | head -c "$0" | base64 >&4; } 3>&1); } 4>&1
echo '#'; printf %s "${said% *}" | head -c 1000
exit "${said##* }")sh";

} // namespace

EncodedCommands::EncodedCommands(Commands &channel, size_t answerSize)
    : m_channel(channel)
    , m_capacity((answerSize - 2000) / 77 * 57) // A line of base64 holds 57 bytes in 77.
{}

Result<CommandOutcome> EncodedCommands::run(const Command &command, const Call &call)
{
    std::string text;
    Command encoded = command;
    encoded.argv.insert(encoded.argv.begin(),
                        {"sh", "-c", std::string(encodingScript), std::to_string(m_capacity + 1)});
    encoded.output = collectInto(text, 2 * m_capacity);
    std::string complaint;
    encoded.errorOutput = collectInto(complaint, m_capacity);
    const CommandOutcome outcome = SP_TRY(m_channel.run(encoded, call));
    if (!outcome.exitCode && !outcome.endedForOutput)
        return fail(ErrorKind::TimedOut, "The command took longer than the host allows.");

    const size_t end = text.find("#\n");
    if (end == std::string::npos && outcome.exitCode == notRunnableExitCode)
        return fail(ErrorKind::Denied, printable(trimmed(text + complaint)));
    std::string digits = text.substr(0, end);
    std::erase(digits, '\n');
    const std::optional<std::string> bytes = decodeBase64(digits);
    if (end == std::string::npos || !bytes)
        return fail(ErrorKind::Malformed, "The sandbox's answer could not be understood.", std::string(trimmed(text)));

    if (command.output && !bytes->empty())
        SP_TRY(command.output(std::string_view(*bytes).substr(0, m_capacity)));
    if (bytes->size() > m_capacity)
        return fail(ErrorKind::TooLarge, "The output is larger than this host can send in one answer.");
    if (command.errorOutput)
        SP_TRY(command.errorOutput(std::string_view(text).substr(end + 2)));
    return outcome;
}

} // namespace sandpiper
