#include "core/assurance/subject.h"

namespace sandpiper {

Result<Subject::Reply> Subject::probe(const std::string &purpose, const std::string &script, Milliseconds timeout) const
{
    Reply reply;
    const Command command{.argv = {"sh", "-c", script},
                          .description = "Probe: " + purpose,
                          .needsWorkDir = false,
                          .timeout = timeout,
                          .output = collectInto(reply.output, 4 * mebibyte)};
    reply.outcome = SP_TRY(SP_TRY(probeSandbox)->run(command, call.quietly()));
    if (reply.outcome.exitCode == notFoundExitCode)
        return fail(ErrorKind::Unsupported, "The image lacks a program that this probe needs.");
    return reply;
}

std::vector<std::string> Subject::exposedBy(Exposure::Kind kind) const
{
    std::vector<std::string> sentences;
    for (const Exposure &exposure : declared.exposures) {
        if (exposure.kind == kind)
            sentences.push_back(exposure.explanation());
    }
    return sentences;
}

std::string Subject::seen(const std::string &evidence) const
{
    return (kernel && kernel->isFromOutside() ? "Seen from outside: " : "Seen in the probe sandbox: ") + evidence;
}

} // namespace sandpiper
