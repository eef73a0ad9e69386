#include "core/base/text.h"
#include "core/permissions/command_words.h"
#include "core/protocol/conventions.h"
#include "core/service/routes/operation.h"

namespace sandpiper::service {
namespace {

constexpr size_t maxExecOutput = 100'000;
constexpr size_t maxRunOutput = 10 * mebibyte;
constexpr size_t keptOfUnfinished = 64 * kibibyte;

// These are the exit codes that a shell and `timeout` would use.
constexpr int terminatedCode = 143;

/// Caps the timeout at the policy's limit, which also applies if no timeout is given.
Milliseconds timeoutFor(double seconds, const ServedPolicy &policy)
{
    const std::chrono::duration<double> ceiling = *policy.duration("execute_timeout");
    const std::chrono::duration<double> wanted(seconds);
    return std::chrono::ceil<Milliseconds>(seconds > 0 ? std::min(wanted, ceiling) : ceiling);
}

/// A refusal ends like a command that may not be run, which is how the clients show it to a model.
Result<CommandOutcome> runGuarded(Operation &operation, const Command &command)
{
    // A variable can change what a command does as much as an argument can.
    std::string variables;
    for (const auto &[name, value] : command.environment)
        variables += "With " + name + "=" + value + "\n";
    CommandOutcome outcome;
    const Result<void> ran = SP_TRY(operation.inSandbox([&](SessionHandle &sandbox) -> Result<void> {
        SP_TRY(operation.workspaceOn(sandbox).admitCommand(command.description, variables));
        outcome = SP_TRY(sandbox.run(command, operation.call()));
        // A sandbox that dies takes its commands with it by a signal.
        return outcome.exitCode > 128 && operation.isSandboxGone() ? fail(ErrorKind::Unreachable, {}) : Result<void>();
    }));
    if (!ran && isRefusal(ran.error())) {
        operation.setOutcome(false, ran.error().message);
        ignoreFailure(command.errorOutput(ran.error().message + "\n"));
        return CommandOutcome{notRunnableExitCode};
    }
    if (failedWith(ran, ErrorKind::TooLarge) && ran.error().message.empty()) {
        outcome.endedForOutput = true;
    } else if (failedWith(ran, ErrorKind::Cancelled) && operation.wasStopped()) {
        outcome.exitCode = terminatedCode;
    } else if (!ran) {
        operation.setOutcome(false, ran.error().message);
        const bool isCallersFault = failedWith(ran, ErrorKind::Invalid) || failedWith(ran, ErrorKind::TooLarge);
        return fail(isCallersFault                          ? ErrorKind::Invalid
                    : failedWith(ran, ErrorKind::Cancelled) ? ErrorKind::Cancelled
                                                            : ErrorKind::Failed,
                    "The command was not run to its end. " + ran.error().text());
    }
    operation.setOutcome(outcome.exitCode == 0, outcome.ending());
    return outcome;
}

Result<WebReply> execLine(const Exchange &exchange)
{
    Fields body = Fields::inBody(exchange.request);
    const std::string line = body.text("command");
    const auto seconds = static_cast<double>(body.integer("timeout_seconds", 0, INT32_MIN));
    SP_TRY(body.finish());

    const std::shared_ptr<Operation> operation = SP_TRY(Operation::begin(exchange, "exec", line));
    TruncatingSink output{maxExecOutput};
    const CommandOutcome outcome = SP_TRY(runGuarded(*operation, {.argv = {"sh", "-c", line},
                                                                  .description = line,
                                                                  .timeout = timeoutFor(seconds, exchange.parts.policy),
                                                                  .output = output.sink(),
                                                                  .errorOutput = output.sink()}));
    if (!outcome.exitCode)
        operation->setOutcome(false, CommandOutcome{timedOutExitCode}.ending());
    return jsonReply({{"output", output.bytes},
                      {"exit_code", outcome.exitCode.value_or(timedOutExitCode)},
                      {"truncated", output.isTruncated}});
}

Result<WebReply> runArguments(const Exchange &exchange)
{
    Fields body = Fields::inBody(exchange.request);
    Command command{.argv = body.texts("argv"), .environment = body.textMap("env")};
    const double seconds = body.number("timeout_seconds", 0);
    body.require(seconds > 0 || !body.has("timeout_seconds"), "timeout_seconds", "It must be more than 0.");
    const std::string runId = body.text("run_id");
    body.require(isRunId(runId), "run_id", "It must be 32 hexadecimal digits in lower case.");
    for (const auto &[name, value] : command.environment)
        body.require(!name.empty() && !contains(name, "=") && (name + value).find('\0') == std::string::npos, "env",
                     "A name is not empty and has no “=”, and nothing has a NUL.");
    SP_TRY(body.finish());

    std::string output;
    std::string errors;
    const auto into = [&](std::string &stream) -> ByteSink {
        return [&](std::string_view bytes) -> Result<void> {
            stream += bytes;
            return output.size() + errors.size() > maxRunOutput ? fail(ErrorKind::TooLarge, {}) : Result<void>();
        };
    };
    command.description = scriptIn(command.argv).value_or(commandLine(command.argv));
    command.timeout = timeoutFor(seconds, exchange.parts.policy);
    command.output = into(output);
    command.errorOutput = into(errors);

    const std::shared_ptr<Operation> operation =
        SP_TRY(Operation::begin(exchange, "run", loggedCommand(command.argv), runId));
    const CommandOutcome outcome = SP_TRY(runGuarded(*operation, command));
    const size_t kept = outcome.exitCode ? maxRunOutput : keptOfUnfinished;
    return jsonReply({{"stdout", output.substr(0, kept)},
                      {"stderr", errors.substr(0, kept)},
                      {"exit_code", orNull(outcome.exitCode)},
                      {"timed_out", !outcome.exitCode && !outcome.endedForOutput},
                      {"output_limited", outcome.endedForOutput},
                      {"output_limit", outcome.endedForOutput ? Json(maxRunOutput) : Json()}});
}

Result<WebReply> stopRun(const Exchange &exchange)
{
    const std::string &runId = exchange.named.at("run_id");
    if (!isRunId(runId))
        return unfitField({"path", "run_id"}, "It must be 32 hexadecimal digits in lower case.");
    SP_TRY(exchange.parts.pool.view(exchange.sessionId())).log->stopRun(runId);
    return emptyReply();
}

} // namespace

Routes commandRoutes()
{
    return {
        {"POST", "/sessions/{session_id}/exec", Access::Session, Lane::Sandbox, execLine},
        {"POST", "/sessions/{session_id}/run", Access::Session, Lane::Sandbox, runArguments},
        {"POST", "/sessions/{session_id}/runs/{run_id}/stop", Access::Session, Lane::Control, stopRun},
    };
}

} // namespace sandpiper::service
