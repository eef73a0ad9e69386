#include "core/backends/sandboxd/commands/command_channel.h"

#include "core/base/text.h"
#include "core/protocol/conventions.h"

#include <future>

namespace sandpiper::sandboxd {
namespace {

/// This is allowed beyond the command's own timeout, since the service may have to end it, or to replace its container.
constexpr Milliseconds commandGrace = 30s;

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

CommandChannel::CommandChannel(const SessionLink &link)
    : m_link(link)
{}

Result<CommandOutcome> CommandChannel::send(const Command &command, const Call &call, const Json &variables)
{
    const std::shared_ptr<const ServerInfo> facts = SP_TRY(m_link.server->facts(call));
    const Milliseconds ceiling = facts->duration("execute_timeout").value_or(24h);
    const Milliseconds maxDuration = std::min(command.timeout.value_or(ceiling), ceiling);
    if (command.announce) {
        // Sandpiper's own service masks its tokens in the event by which this command will be recognised.
        const std::string text = loggedCommand(command.argv);
        command.announce(runIdFor(m_link.info.id, facts->speaksRun() ? "run" : "exec",
                                  facts->isSandpipers() ? m_link.server->client().withoutToken(text) : text));
    }
    return facts->speaksRun() ? sendRun(command, variables, maxDuration, call) : sendExec(command, maxDuration, call);
}

Result<CommandOutcome> CommandChannel::sendRun(const Command &command, const Json &variables, Milliseconds maxDuration,
                                               const Call &call)
{
    const std::string runId = randomHex(32);
    const Request request{.method = "POST",
                          .target = m_link.target("run"),
                          .body = {{"argv", command.argv},
                                   {"run_id", runId},
                                   {"env", variables},
                                   {"timeout_seconds", std::chrono::duration<double>(maxDuration).count()}},
                          .timeout = maxDuration + commandGrace,
                          .maxBytes = 64 * mebibyte,
                          .changesSomething = true};

    // A run that is stopped still answers, with what it had written.
    Client &client = m_link.server->client();
    std::stop_source giveUp;
    std::future<Result<Json>> answer =
        std::async(std::launch::async, [&] { return client.json(request, {.stop = giveUp.get_token()}); });
    Result<void> wanted;
    while (wanted && answer.wait_for(20ms) == std::future_status::timeout)
        wanted = call.check();
    if (!wanted) {
        ignoreFailure(client.json({"POST", m_link.target("runs/" + runId + "/stop")}, Call().within(5s)));
        if (answer.wait_for(2s) == std::future_status::timeout)
            wanted = mayStillRun(wanted.error(),
                                 "Sandpiper could not confirm that the command ended: it may still be running.");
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

Result<CommandOutcome> CommandChannel::sendExec(const Command &command, Milliseconds maxDuration, const Call &call)
{
    const auto seconds = std::chrono::ceil<std::chrono::seconds>(maxDuration);
    const Deadline began = Deadline::clock::now();
    Result<Response> asked = m_link.server->client().ask(
        {.method = "POST",
         .target = m_link.target("exec"),
         .body = {{"command", loggedCommand(command.argv)}, {"timeout_seconds", seconds.count()}},
         .timeout = seconds + commandGrace,
         .changesSomething = true},
        call);
    if (failedWith(asked, ErrorKind::Cancelled))
        return mayStillRun(
            asked.error(),
            "This release of sandboxd cannot stop a command: it keeps running until it ends or times out.");
    const Response answer = SP_TRY(std::move(asked));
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

    // The service uses the image's own timeout program: GNU's exits with 124, and busybox's sends a signal to the shell
    // alone.
    if (Deadline::clock::now() - began >= seconds
        && (outcome.exitCode == timedOutExitCode || outcome.exitCode == 143)) {
        outcome.exitCode.reset();
        outcome.mayStillRun = true;
    }
    return outcome;
}

Result<void> CommandChannel::runOwn(std::vector<std::string> argv, const std::string &failure, const Call &call,
                                    const Json &variables)
{
    std::string complaint;
    const ByteSink collect = collectInto(complaint, 64 * kibibyte);
    const Command command{
        .argv = std::move(argv), .output = collect, .errorOutput = collect, .announce = m_link.internalAnnouncer()};
    if (SP_TRY(send(command, call, variables)).exitCode == 0)
        return {};
    return fail(ErrorKind::Denied, failure, std::string(trimmed(complaint)));
}

} // namespace sandpiper::sandboxd
