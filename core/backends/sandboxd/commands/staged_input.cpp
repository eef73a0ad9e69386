#include "core/backends/sandboxd/commands/staged_input.h"

#include "core/base/path.h"
#include "core/base/text.h"

#include <fmt/format.h>

namespace sandpiper::sandboxd {
namespace {

constexpr std::uint64_t maxStagedInput = 4 * gibibyte;
constexpr size_t stagedPartSize = 4 * mebibyte;

const std::string cannotStage = "The sandbox cannot write to its work directory, where input has to be put first.";

// In both, $0 is the parts' stem.
const std::string feedingScript = R"(cat "$0".* >"$0" && exec <"$0"; s=$?; rm -f "$0" "$0".*; [ $s = 0 ] && exec "$@")";
const std::string awaitingScript = R"(m=$1; shift
{ until [ -e "$m.ready" ] || [ -e "$m.over" ]; do sleep 0.05; done; cat "$0".* 2>/dev/null; rm -f "$0".*; } |
    { "$@"; s=$?; : >"$m.over"; exit $s; }
s=$?; rm -f "$m".*; exit $s)";

} // namespace

StagedInput::StagedInput(const SessionLink &link, CommandChannel &channel)
    : m_link(link)
    , m_channel(channel)
    , m_stem(path::join(link.info.workDir, ".sandpiper-" + randomHex(12)))
    , m_signal("/tmp/.sandpiper-" + randomHex(12))
{}

std::vector<std::string> StagedInput::feeding(std::vector<std::string> argv) const
{
    argv.insert(argv.begin(), {"sh", "-c", feedingScript, m_stem});
    return argv;
}

std::vector<std::string> StagedInput::awaiting(std::vector<std::string> argv) const
{
    argv.insert(argv.begin(), {"sh", "-c", awaitingScript, m_stem, m_signal});
    return argv;
}

Result<void> StagedInput::release(const Call &call)
{
    return m_channel.runOwn({"sh", "-c", R"(: >"$0.ready")", m_signal}, "The sandbox cannot write to /tmp.", call);
}

void StagedInput::discard()
{
    const Call call = Call().within(10s);
    if (m_link.checkAwake(call))
        ignoreFailure(m_channel.runOwn({"sh", "-c", R"(rm -f "$0" "$0".* "$1".*)", m_stem, m_signal}, {}, call));
}

Result<void> StagedInput::write(std::string first, const ByteSource &input, const Call &call)
{
    const std::shared_ptr<const ServerInfo> facts = SP_TRY(m_link.server->facts(call));
    // The older dialect writes as root, and would leave files that the sandbox's user cannot take away.
    if (!facts->speaksRun())
        SP_TRY(m_channel.runOwn({"test", "-w", m_link.info.workDir}, cannotStage, call));

    std::string waiting = std::move(first);
    std::uint64_t parts = 0;
    const auto flush = [&] {
        return writePart(fmt::format("{}.{:06}", m_stem, ++parts), std::exchange(waiting, {}), call);
    };
    const auto gather = [&](std::string_view bytes) -> Result<void> {
        if (parts * stagedPartSize >= maxStagedInput)
            return fail(ErrorKind::TooLarge,
                        "At most " + formatSize(maxStagedInput) + " can be sent through sandboxd.");
        waiting += bytes;
        return waiting.size() >= stagedPartSize ? flush() : Result<void>();
    };
    SP_TRY(pump(input, gather, call));
    return waiting.empty() ? Result<void>() : flush();
}

Result<void> StagedInput::writePart(const std::string &file, const std::string &bytes, const Call &call)
{
    const std::shared_ptr<const ServerInfo> facts = SP_TRY(m_link.server->facts(call));
    Client &client = m_link.server->client();
    if (!facts->speaksRun()) {
        m_link.announceFileOperation("write", file);
        const Json answer = SP_TRY(client.json(
            {"POST", m_link.target("write"), {{"path", file}, {"content_b64", encodeBase64(bytes)}}, {}, 5min}, call));
        if (const std::string problem = JsonView(answer)["error"].text(); !problem.empty())
            return fail(ErrorKind::Failed, "The service could not write to the sandbox.", problem);
        return {};
    }

    if (facts->nativeWrites && bytes.size() <= facts->maxReadBytes()) {
        m_link.announceFileOperation("write", file);
        const Response answer =
            SP_TRY(client.ask({"POST", m_link.target("files/write?path=" + urlEscaped(file)), {}, bytes, 5min}, call));
        // That status means: use a command instead.
        if (answer.status != 409)
            return answer.json().map([](const Json &) {});
    }

    return writeByCommands(file, bytes, call);
}

Result<void> StagedInput::writeByCommands(const std::string &file, std::string_view bytes, const Call &call)
{
    // Variables, unlike arguments, stay out of the service's log. Linux takes 128 KiB in one, and 2 MiB in all.
    constexpr size_t bytesPerVariable = 90'000;
    constexpr int variablesPerRun = 8;
    for (std::string_view rest = bytes; !rest.empty();) {
        Json variables = Json::object();
        std::string names;
        for (int count = 0; count < variablesPerRun && !rest.empty(); ++count) {
            variables[fmt::format("P{}", count)] = encodeBase64(rest.substr(0, bytesPerVariable));
            rest.remove_prefix(std::min(rest.size(), bytesPerVariable));
            names += fmt::format(" \"$P{}\"", count);
        }
        SP_TRY(m_channel.runOwn({"sh", "-c", "printf %s" + names + " | base64 -d >>\"$0\"", file}, cannotStage, call,
                                variables));
    }
    return {};
}

} // namespace sandpiper::sandboxd
