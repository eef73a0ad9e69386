#include "core/backends/sandboxd/commands/exact_commands.h"

#include "core/base/text.h"

#include <fmt/format.h>

namespace sandpiper::sandboxd {
namespace {

constexpr std::uint64_t maxKeptOutput = 256 * mebibyte;

/// In base64 this fits in the older dialect's answer.
constexpr size_t maxInlineOutput = 70'000;

// The command comes first, so that the service's own log, which keeps 200 characters, still shows it. It writes to
// pipes, because opening /dev/stdout again would empty a file. What it leaves running may hold them, so they are given
// up after two seconds. The answer's first word says what follows.
constexpr std::string_view keepingScript = R"sh(run() {{ exec {command}; }}
f={stem}
{{ command -v base64 && mkfifo -m 600 $f.1 $f.2; }} >/dev/null 2>&1 || {{ echo unable; exit; }}
exec 2>/dev/null
keep() {{ umask 077; ulimit -f {blocks}; exec cat $1 >$2; }}
keep $f.1 $f.out & a=$!
keep $f.2 $f.err & b=$!
(run) >$f.1 2>$f.2; status=$?
(sleep 2; kill $a $b) >/dev/null & timer=$!
for keeper in $a $b; do wait $keeper; case $? in 0|143) ;; *) cut=1 ;; esac; done
kill $timer
if [ "$cut" ]; then echo cut
elif [ $(cat $f.out $f.err | head -c {beyond} | wc -c) = {beyond} ]; then echo stored
else echo inline; base64 <$f.out; echo '#'; base64 <$f.err; rm -f $f.*
fi
exit $status)sh";

Result<void> deliverEncoded(const ByteSink &sink, std::string_view digits)
{
    const std::optional<std::string> bytes = decodeBase64(replacedAll(std::string(digits), "\n", ""));
    if (!bytes)
        return fail(ErrorKind::Malformed, "The command's output could not be understood.");
    return sink && !bytes->empty() ? sink(*bytes) : Result<void>();
}

} // namespace

ExactCommands::ExactCommands(const SessionLink &link, Commands &commands, Files &files)
    : m_link(link)
    , m_commands(commands)
    , m_files(files)
{}

Result<CommandOutcome> ExactCommands::run(const Command &command, const Call &call)
{
    if (!command.needsExactOutput)
        return m_commands.run(command, call);
    // Rules would judge our script, and not the command in it.
    if (SP_TRY(m_link.server->facts(call))->isUnderRules())
        return runAndCheck(command, call);

    const std::string stem = "/tmp/.sandpiper-" + randomHex(12);
    TruncatingSink answer{.limit = 2 * maxInlineOutput};
    Command keeping = command;
    keeping.argv = {"sh", "-c",
                    fmt::format(keepingScript, fmt::arg("command", commandLine(command.argv)), fmt::arg("stem", stem),
                                fmt::arg("blocks", maxKeptOutput / 512), fmt::arg("beyond", maxInlineOutput + 1))};
    keeping.output = keeping.errorOutput = answer.sink();
    Result<CommandOutcome> outcome = m_commands.run(keeping, call);

    const std::string_view text = answer.bytes;
    const std::string_view word = text.substr(0, text.find('\n'));
    if (const size_t between = text.find('#'); outcome && word == "inline" && between != std::string_view::npos) {
        SP_TRY(deliverEncoded(command.output, text.substr(word.size(), between - word.size())));
        SP_TRY(deliverEncoded(command.errorOutput, text.substr(between + 1)));
        return outcome;
    }
    if (outcome && word == "unable")
        return fail(ErrorKind::Unsupported, "The command was not run, because its output could not be kept exact.", {},
                    "Through sandboxd, exact output needs base64, mkfifo and a writable /tmp in the sandbox.");
    if (outcome && word == "cut") {
        outcome =
            fail(ErrorKind::TooLarge,
                 "The command wrote more than " + formatSize(maxKeptOutput) + ", or than the sandbox's /tmp holds.", {},
                 "Have it write to a file, and download that.");
    } else if (outcome) {
        // After a timeout, what had been written is still worth having.
        if (const Result<void> fetched = fetch(stem, command, call); !fetched && outcome->exitCode)
            outcome = fail(fetched.error().kind, "The command ran, but its output could not be fetched.",
                           word == "stored" || text.empty() ? fetched.error().message : std::string(trimmed(text)),
                           fetched.error().remedy);
    }
    discard(stem);
    return outcome;
}

Result<CommandOutcome> ExactCommands::runAndCheck(Command command, const Call &call)
{
    bool isAltered = false;
    command.output = [&isAltered, sink = command.output](std::string_view bytes) {
        isAltered |= contains(bytes, "\ufffd");
        return sink ? sink(bytes) : Result<void>();
    };
    const CommandOutcome outcome = SP_TRY(m_commands.run(command, call));
    if (isAltered)
        return fail(ErrorKind::Unsupported, "The output is not exact: the service replaces bytes that are not UTF-8.",
                    {}, "Have the command write to a file, and download that.");
    return outcome;
}

Result<void> ExactCommands::fetch(const std::string &stem, const Command &command, const Call &call)
{
    for (const auto &[ending, sink] : {std::pair(".out", command.output), std::pair(".err", command.errorOutput)}) {
        if (sink)
            SP_TRY(m_files.read(stem + ending, Files::wholeFile, sink, call));
    }
    return {};
}

void ExactCommands::discard(const std::string &stem)
{
    ignoreFailure(m_commands.run(
        {.argv = {"sh", "-c", R"(rm -f "$0".*)", stem}, .announce = m_link.internalAnnouncer()}, Call().within(10s)));
}

} // namespace sandpiper::sandboxd
