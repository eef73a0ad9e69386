#include "core/backends/sandboxd/service_commands.h"

#include "core/base/path.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <future>

namespace sandpiper {
namespace {

/// Beyond the command's own time: the service may have to end it, or to replace its container.
constexpr Milliseconds commandGrace = 30s;
constexpr std::uint64_t mostStagedInput = 4 * gibibyte;
constexpr size_t stagedPartSize = 4 * mebibyte;

Result<void> deliver(const ByteSink &sink, const std::string &text)
{
    return sink && !text.empty() ? sink(text) : Result<void>();
}

/// The service reports a fault of its engine as the output of a command that failed.
bool isEngineFault(std::optional<int> exitCode, const std::string &output)
{
    const std::string line = output.substr(0, output.find('\n'));
    return exitCode == 1 && line == output && line.starts_with("Error: ")
           && (contains(line, " Error for http") || contains(line, "Connection aborted"));
}

} // namespace

ServiceCommands::ServiceCommands(const SessionLink &link)
    : m_link(link)
{}

Result<CommandOutcome> ServiceCommands::run(const Command &command, const Call &call)
{
    const auto isText = [](const std::string &word) { return isUtf8(word) && word.find('\0') == std::string::npos; };
    if (!std::ranges::all_of(command.argv, isText))
        return fail(ErrorKind::Invalid, "sandboxd takes only UTF-8 in a command.");
    SP_TRY(m_link.checkAwake(call));

    // A pipe that a script merely left open never ends, so input that does not begin soon is not waited for.
    std::string first(64 * kibibyte, '\0');
    const Result<size_t> begun = command.input ? command.input(first, call.within(1s)) : 0;
    if (failedWith(begun, ErrorKind::TimedOut))
        SP_TRY(deliver(command.errorOutput, "sandpiper: sandboxd needs all input before it starts a command. None came "
                                            "within a second, so it gets none.\n"));
    else if (!begun)
        return Failure(begun.error());
    first.resize(begun.value_or(0));
    if (first.empty())
        return send(command, Json::object(), call);

    const std::string stem = path::join(m_link.info.workDir, ".sandpiper-" + randomHex(12));
    Command fed = command;
    fed.argv.insert(fed.argv.begin(), {"sh", "-c", R"(cat "$0".* | "$@")", stem});
    Result<CommandOutcome> outcome =
        stage(std::move(first), command.input, stem, call).and_then([&] { return send(fed, Json::object(), call); });
    ignoreFailure(runOwn({"sh", "-c", R"(rm -f "$0".*)", stem}, Json::object(), Call().within(10s)));
    return outcome;
}

Result<void> ServiceCommands::wake(const Call &call)
{
    return runOwn({"sh", "-c", ":"}, Json::object(), call);
}

Result<CommandOutcome> ServiceCommands::send(const Command &command, const Json &variables, const Call &call)
{
    const std::shared_ptr<const ServiceFacts> facts = SP_TRY(m_link.service->facts(call));
    const Milliseconds ceiling = facts->duration("execute_timeout").value_or(24h);
    const Milliseconds longest = std::min(command.timeout.value_or(ceiling), ceiling);
    if (command.announce)
        command.announce(runIdFor(m_link.info.id, facts->speaksRun() ? "run" : "exec", loggedCommand(command.argv)));
    return facts->speaksRun() ? sendRun(command, variables, longest, call) : sendExec(command, longest, call);
}

Result<CommandOutcome> ServiceCommands::sendRun(const Command &command, const Json &variables, Milliseconds longest,
                                                const Call &call)
{
    const std::string runId = randomHex(32);
    const ServiceRequest request{.method = "POST",
                                 .target = m_link.target("run"),
                                 .body = {{"argv", command.argv},
                                          {"run_id", runId},
                                          {"env", variables},
                                          {"timeout_seconds", std::chrono::duration<double>(longest).count()}},
                                 .patience = longest + commandGrace,
                                 .mostBytes = 64 * mebibyte,
                                 .changesSomething = true};

    // A run that is stopped still answers, with what it had written.
    ServiceClient &client = m_link.service->client();
    std::stop_source giveUp;
    std::future<Result<Json>> answer =
        std::async(std::launch::async, [&] { return client.json(request, {.stop = giveUp.get_token()}); });
    Result<void> wanted;
    while (wanted && answer.wait_for(20ms) == std::future_status::timeout)
        wanted = call.check();
    if (!wanted) {
        ignoreFailure(client.json({"POST", m_link.target("runs/" + runId + "/stop")}, Call().within(5s)));
        if (answer.wait_for(2s) == std::future_status::timeout)
            wanted.error().remedy = "Its end could not be confirmed: it may still be running.";
        giveUp.request_stop();
    }

    const Result<Json> ran = answer.get();
    const Json ending = ran.value_or(Json());
    const JsonView result(ending);
    const Result<void> delivered = deliver(command.output, result["stdout"].text()).and_then([&] {
        return deliver(command.errorOutput, result["stderr"].text());
    });
    SP_TRY(wanted);
    SP_TRY(ran);
    SP_TRY(delivered);
    SP_TRY(Call{.stop = call.stop}.check());

    if (result["output_limited"].isTrue())
        return CommandOutcome{.truncated = true, .endedForOutput = true};
    constexpr size_t keptAfterTimeout = 64 * kibibyte;
    if (result["timed_out"].isTrue())
        return CommandOutcome{.truncated = std::max(result["stdout"].text().size(), result["stderr"].text().size())
                                           >= keptAfterTimeout};
    if (!result["exit_code"].integer())
        return fail(ErrorKind::Malformed, "The service did not say how the command ended.");
    return CommandOutcome{.exitCode = result["exit_code"].integer()};
}

Result<CommandOutcome> ServiceCommands::sendExec(const Command &command, Milliseconds longest, const Call &call)
{
    const auto seconds = std::chrono::ceil<std::chrono::seconds>(longest);
    const Deadline began = Deadline::clock::now();
    Result<ServiceAnswer> asked = m_link.service->client().ask(
        {.method = "POST",
         .target = m_link.target("exec"),
         .body = {{"command", loggedCommand(command.argv)}, {"timeout_seconds", seconds.count()}},
         .patience = seconds + commandGrace,
         .changesSomething = true},
        call);
    if (failedWith(asked, ErrorKind::Cancelled))
        asked.error().remedy = "This release of sandboxd cannot stop a command: it runs on until it ends or times out.";
    const ServiceAnswer answer = SP_TRY(std::move(asked));
    if (answer.status == 504 && answer.reason())
        return CommandOutcome{.mayStillRun = true};

    const Json ending = SP_TRY(answer.json());
    const JsonView result(ending);
    CommandOutcome outcome{.exitCode = result["exit_code"].integer(), .truncated = result["truncated"].isTrue()};
    if (isEngineFault(outcome.exitCode, result["output"].text()))
        return fail(ErrorKind::Failed, "The service's engine could not run the command.", result["output"].text());
    if (!outcome.exitCode)
        return fail(ErrorKind::Malformed, "The service did not say how the command ended.");
    SP_TRY(deliver(command.output, result["output"].text()));

    // It uses the image's own timeout program: GNU's exits with 124, and busybox's sends a signal to the shell alone.
    if (Deadline::clock::now() - began >= seconds && (outcome.exitCode == 124 || outcome.exitCode == 143)) {
        outcome.exitCode.reset();
        outcome.mayStillRun = true;
    }
    return outcome;
}

Result<void> ServiceCommands::runOwn(std::vector<std::string> argv, const Json &variables, const Call &call)
{
    std::string complaint;
    const ByteSink collect = collectInto(complaint, 64 * kibibyte);
    const Command command{
        .argv = std::move(argv), .output = collect, .errorOutput = collect, .announce = m_link.plumbing()};
    if (SP_TRY(send(command, variables, call)).exitCode == 0)
        return {};
    return fail(ErrorKind::Denied, "The sandbox cannot write to its work directory, where input has to be put first.",
                std::string(trimmed(complaint)));
}

Result<void> ServiceCommands::stage(std::string first, const ByteSource &input, const std::string &stem,
                                    const Call &call)
{
    const std::shared_ptr<const ServiceFacts> facts = SP_TRY(m_link.service->facts(call));
    // The older dialect writes as root, and would leave files that the sandbox's user cannot take away.
    if (!facts->speaksRun())
        SP_TRY(runOwn({"test", "-w", m_link.info.workDir}, Json::object(), call));

    std::string waiting = std::move(first);
    std::uint64_t parts = 0;
    const auto flush = [&] {
        return stagePart(fmt::format("{}.{:06}", stem, ++parts), std::exchange(waiting, {}), call);
    };
    const auto gather = [&](std::string_view bytes) -> Result<void> {
        if (parts * stagedPartSize >= mostStagedInput)
            return fail(ErrorKind::TooLarge,
                        "At most " + formatSize(mostStagedInput) + " can be sent through sandboxd.");
        waiting += bytes;
        return waiting.size() >= stagedPartSize ? flush() : Result<void>();
    };
    SP_TRY(pump(input, gather, call));
    return waiting.empty() ? Result<void>() : flush();
}

Result<void> ServiceCommands::stagePart(const std::string &file, const std::string &bytes, const Call &call)
{
    const std::shared_ptr<const ServiceFacts> facts = SP_TRY(m_link.service->facts(call));
    ServiceClient &client = m_link.service->client();
    if (!facts->speaksRun()) {
        m_link.announceFileOperation("write", file);
        const Json answer = SP_TRY(client.json(
            {"POST", m_link.target("write"), {{"path", file}, {"content_b64", encodeBase64(bytes)}}, {}, 5min}, call));
        if (const std::string problem = JsonView(answer)["error"].text(); !problem.empty())
            return fail(ErrorKind::Failed, "The service could not write to the sandbox.", problem);
        return {};
    }

    if (facts->nativeWrites && bytes.size() <= facts->largestRead()) {
        m_link.announceFileOperation("write", file);
        const ServiceAnswer answer =
            SP_TRY(client.ask({"POST", m_link.target("files/write?path=" + urlEscaped(file)), {}, bytes, 5min}, call));
        // That status means: use a command instead.
        if (answer.status != 409)
            return answer.json().map([](const Json &) {});
    }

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
        SP_TRY(runOwn({"sh", "-c", "printf %s" + names + " | base64 -d >>\"$0\"", file}, variables, call));
    }
    return {};
}

} // namespace sandpiper
