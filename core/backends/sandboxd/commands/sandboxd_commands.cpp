#include "core/backends/sandboxd/commands/sandboxd_commands.h"

#include "core/base/text.h"

#include <algorithm>
#include <thread>

namespace sandpiper::sandboxd {

SandboxdCommands::SandboxdCommands(const SessionLink &link)
    : m_link(link)
    , m_channel(link)
{}

Result<CommandOutcome> SandboxdCommands::run(const Command &command, const Call &call)
{
    const auto isText = [](const std::string &word) { return isUtf8(word) && word.find('\0') == std::string::npos; };
    if (!std::ranges::all_of(command.argv, isText))
        return fail(ErrorKind::Invalid, "sandboxd takes only UTF-8 in a command.");
    SP_TRY(m_link.checkAwake(call));
    if (!command.input)
        return m_channel.send(command, call);

    std::string first(64 * kibibyte, '\0');
    const Result<size_t> begun = command.input(first, call.within(100ms));
    if (failedWith(begun, ErrorKind::TimedOut))
        return runWithLateInput(command, call);
    first.resize(SP_TRY(begun));
    return first.empty() ? m_channel.send(command, call) : runWithInput(command, std::move(first), call);
}

Result<CommandOutcome> SandboxdCommands::runWithInput(Command command, std::string first, const Call &call)
{
    StagedInput staged(m_link, m_channel);
    command.argv = staged.feeding(command.argv);
    Result<CommandOutcome> outcome =
        staged.write(std::move(first), command.input, call).and_then([&] { return m_channel.send(command, call); });
    if (!outcome)
        staged.discard();
    return outcome;
}

/// A pipe that a script merely left open never ends, and a slow one must not pass for empty. So the command starts,
/// and waits only if it reads.
Result<CommandOutcome> SandboxdCommands::runWithLateInput(Command command, const Call &call)
{
    StagedInput staged(m_link, m_channel);
    command.argv = staged.awaiting(command.argv);
    JointStop abandon({call.stop});
    bool began = false;
    Result<void> fed;
    std::jthread feeder([&](const std::stop_token &stop) {
        const Call feeding{.stop = stop};
        std::string first(64 * kibibyte, '\0');
        fed = command.input(first, feeding).and_then([&](size_t count) {
            began = true;
            return staged.write(first.substr(0, count), command.input, feeding).and_then([&] {
                return staged.release(feeding);
            });
        });
        if (!fed && !stop.stop_requested())
            abandon.request();
    });

    Result<CommandOutcome> outcome = m_channel.send(command, {abandon.token(), call.deadline});
    feeder.request_stop();
    feeder.join();
    if (began)
        staged.discard();
    if (!fed && !failedWith(fed, ErrorKind::Cancelled))
        return Failure(fed.error());
    return outcome;
}

Result<void> SandboxdCommands::wake(const Call &call)
{
    return m_channel.runOwn({"sh", "-c", ":"}, "The session woke, but could not run a command.", call);
}

} // namespace sandpiper::sandboxd
