#include "core/gate/session_handle.h"

#include "core/base/log.h"
#include "core/base/path.h"
#include "core/base/secrets/masking.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/gate/gated_files.h"
#include "core/gate/gated_terminal.h"
#include "core/gate/run_entry.h"
#include "core/gate/session_background.h"
#include "core/gate/session_terminals.h"
#include "core/gate/session_transcripts.h"
#include "core/gate/session_workspace.h"
#include "core/model/output_tail.h"
#include "core/model/sessions/examination.h"
#include "core/observer/protocol.h"
#include "core/policy/allowlist.h"
#include "core/store/kept_output.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {
namespace {

bool changesSomething(Ability ability)
{
    using enum Ability;
    // This lists the abilities that change nothing, so that an ability added later is refused until someone decides
    // otherwise.
    return !Abilities{LiveFiles, StoredFiles, Logs, Usage, Processes}.has(ability);
}

Command withEnvironmentInArguments(Command command)
{
    if (command.environment.empty())
        return command;
    std::vector<std::string> start = {"env", "--"};
    for (const auto &[name, value] : std::exchange(command.environment, {}))
        start.push_back(name + "=" + value);
    // `env` would take a program with "=" in its name for one more variable.
    start.insert(start.end(), {"/bin/sh", "-c", R"(exec "$@")", "sh"});
    command.argv.insert(command.argv.begin(), start.begin(), start.end());
    return command;
}

std::string summaryOf(const FileEdit &change)
{
    switch (change.kind) {
    case FileEdit::MakeFolder:
        return "Make the folder " + change.file;
    case FileEdit::MakeLink:
        return fmt::format("Link {} to {}", change.file, change.other);
    case FileEdit::Rename:
        return fmt::format("Rename {} to {}", change.file, change.other);
    case FileEdit::SetMode:
        return fmt::format("Set the mode of {} to {:04o}", change.file, change.permissions);
    default:
        return "Delete " + change.file;
    }
}

} // namespace

SessionHandle::SessionHandle(std::shared_ptr<HostHandle> host, SessionInfo info, std::unique_ptr<Session> session,
                             FileView view, Actor actor)
    : m_host(std::move(host))
    , m_info(std::move(info))
    , m_session(std::move(session))
    , m_view(view)
    , m_actor(actor)
{}

Result<void> SessionHandle::allows(Ability ability) const
{
    if (m_info.abilities.has(ability) && changesSomething(ability))
        SP_TRY(m_host->checkWritable());
    if (m_info.container.lends.has(ability) && changesSomething(ability))
        SP_TRY(SP_TRY(m_host->peer(m_info.container.info->host))->checkWritable());
    return m_info.can(ability);
}

std::shared_ptr<SessionHandle> SessionHandle::container() const
{
    const std::shared_ptr<const SessionInfo> &info = m_info.container.info;
    const auto open = [&info](const std::shared_ptr<HostHandle> &engine) { return engine->open(*info); };
    return info ? m_host->peer(info->host).and_then(open).value_or(nullptr) : nullptr;
}

Result<void> SessionHandle::allowsWritingFiles() const
{
    SP_TRY(m_info.traits->storedFilesWritable ? fileSource().map([](Ability) {}) : m_info.can(Ability::LiveFiles));
    return m_host->checkWritable();
}

Result<void> SessionHandle::allowsEditingFiles() const
{
    SP_TRY(m_host->checkWritable());
    SP_TRY(allowsWritingFiles());
    return !m_info.traits->storedFilesWritable || traits().edits ? Result<void>() : m_info.can(Ability::LiveFiles);
}

Result<std::optional<std::vector<ImageChange>>> SessionHandle::changesToImage(const Call &call)
{
    return m_session->changesToImage(call);
}

Result<void> SessionHandle::readImage(const std::function<Result<void>(Files &)> &read, const Call &call)
{
    if (const Result<void> writable = m_host->checkWritable(); !writable)
        return fail(ErrorKind::Unsupported,
                    "An image is read through a temporary container, and the host is read-only.");
    return m_session->readImage(read, call);
}

Result<SessionDetails> SessionHandle::details(const Call &call)
{
    return m_session->details(call);
}

Result<Usage> SessionHandle::usage(const Call &call)
{
    SP_TRY(allows(Ability::Usage));
    return m_session->meter()->usage(call);
}

Result<Usage> SessionHandle::usageAtStart(const Call &call)
{
    return m_info.abilities.has(Ability::Usage) ? m_session->meter()->usageAtStart(call) : usage(call);
}

Result<std::uint64_t> SessionHandle::diskUsed(const Call &call)
{
    if (!m_info.abilities.has(Ability::Usage))
        SP_TRY(allows(Ability::Usage));
    return m_session->meter()->diskUsed(call);
}

Result<std::vector<Process>> SessionHandle::processes(const Call &call)
{
    SP_TRY(allows(Ability::Processes));
    return m_session->meter()->processes(call);
}

Result<ProcessList> SessionHandle::processTree(const Call &call)
{
    SP_TRY(allows(Ability::Processes));
    return ProcessList{inTreeOrder(SP_TRY(m_session->meter()->processesInside(call)))};
}

Result<void> SessionHandle::endProcess(const Process &process, const Call &call)
{
    SP_TRY(allows(Ability::Signals));
    if (process.id == "1")
        return fail(ErrorKind::Invalid, "Process 1 is the sandbox itself.", {}, "Stop the sandbox instead.");
    if (process.id.empty())
        return fail(ErrorKind::Unsupported, "Ending a process needs a shell in the sandbox.", {},
                    "Stop the sandbox instead.");

    const auto isThere = [&]() -> Result<bool> {
        return std::ranges::any_of(SP_TRY(processTree(call)).processes, std::bind_front(&Process::isSameAs, &process));
    };
    const auto end = [&]() -> Result<void> {
        // Its id may be another's by now.
        if (!SP_TRY(isThere()))
            return fail(ErrorKind::NotFound, "Process " + printable(process.id) + " has ended already.");
        for (const char *signal : {"TERM", "KILL"}) {
            SP_TRY(m_session->meter()->signal(process, signal, call));
            for (Milliseconds pause = 50ms; pause < 2s && sleepFor(pause, call.stop); pause *= 2) {
                if (!SP_TRY(isThere()))
                    return {};
            }
            SP_TRY(call.check());
        }
        return fail(ErrorKind::Failed, "Process " + printable(process.id) + " was killed, but is still there.", {},
                    "Stop the sandbox to end it.");
    };
    return recorded(fmt::format("End process {}: {}", process.id, maskSecrets(process.command)), end);
}

Result<void> SessionHandle::readLogs(const LogRequest &request, const Call &call)
{
    SP_TRY(allows(Ability::Logs));
    const Result<void> read = m_session->logs()->readLogs(request, call);
    // An engine refuses the logs of a container that it has begun to remove.
    return failedWith(read, ErrorKind::Conflict) && KeptOutput(m_host->journal()).read(m_info.key(), request)
               ? Result<void>()
               : read;
}

Result<void> SessionHandle::change(Ability action, const Call &call)
{
    if (std::ranges::count(lifecycleActions, action) == 0)
        return fail(ErrorKind::Invalid, "That action does not change a session's state.");
    SP_TRY(allows(action));
    const bool isGone = action == Ability::Remove || action == Ability::Purge
                        || (m_info.traits->removedOnStop && (action == Ability::Stop || action == Ability::Kill));
    // This is the last chance to learn what an agent that Sandpiper ran was asked.
    if (isGone && !m_info.homeOnHost.empty())
        ignoreFailure(recordTranscripts(*this, call.within(10s)));
    // Whoever kills a sandbox cannot wait for a copy of its files.
    if (isGone && action != Ability::Kill)
        keepLastState(shared_from_this(), call.quietly().within(30s));
    SP_TRY(recorded(actionName(action, m_info), [&] { return m_session->lifecycle()->change(action, call); }));
    return isGone ? terminals().discard(call) : Result<void>();
}

Result<void> SessionHandle::changeLimits(const ResourceLimits &wanted, const Call &call)
{
    SP_TRY(allows(Ability::Limits));
    return recorded("Limit to " + wanted.text(), [&] { return m_session->changeLimits(wanted, call); });
}

Result<NetworkRules> SessionHandle::networkRules(const Call &call)
{
    SP_TRY(m_info.can(Ability::Network));
    return m_session->networkRules(call);
}

Result<void> SessionHandle::changeNetwork(const NetworkChange &change, const Call &call)
{
    SP_TRY(allows(Ability::Network));
    return recorded(change.text(), [&] { return m_session->changeNetwork(change, call); });
}

Result<std::string> SessionHandle::setNetworkCut(bool isCut, const Call &call)
{
    SP_TRY(allows(Ability::CutNetwork));
    std::string measured;
    SP_TRY(recorded(NetworkChange{isCut ? NetworkChange::Cut : NetworkChange::Restore}.text(), [&]() -> Result<void> {
        measured = SP_TRY(m_session->setNetworkCut(isCut, call));
        return {};
    }));
    return measured;
}

Result<void> SessionHandle::mountVolume(const Call &call)
{
    SP_TRY(allows(Ability::MountVolume));
    return recorded("Start a helper pod to read its volume", [&] { return m_session->mountVolume(call); });
}

Result<void> SessionHandle::brokerKeys(const std::vector<BrokeredKey> &keys, const Call &call)
{
    SP_TRY(allows(Ability::Network));
    std::vector<std::string> uses;
    for (const BrokeredKey &key : keys) {
        m_host->addSecret(key.secret);
        uses.push_back(key.name + " for " + key.url);
    }
    return recorded("Give its gateway " + joined(uses, " and "), [&] { return m_session->brokerKeys(keys, call); });
}

Result<std::set<int>> SessionHandle::listeningPorts(const Call &call)
{
    SP_TRY(m_info.can(Ability::Ports));
    std::set<int> ports = SP_TRY(m_session->ports()->listening(call));
    if (!m_info.abilities.has(Ability::Network))
        return ports;
    // These are the gateway's, and lead back to this computer.
    ports.erase(NetworkRules::gatewayPort);
    for (const NetworkRule &rule : SP_TRY(networkRules(call)).rules) {
        if (const Result<Destination> place = Destination::parse(rule.place); place && place->host == "127.0.0.1")
            ports.erase(place->port.value_or(0));
    }
    return ports;
}

Result<void> SessionHandle::relayPort(int port, const ByteSource &input, const ByteSink &output, const Call &call)
{
    SP_TRY(allows(Ability::Ports));
    // Whoever can use this computer's loopback could otherwise spend the sandbox's keys.
    if (m_info.abilities.has(Ability::Network) && port == NetworkRules::gatewayPort)
        return fail(ErrorKind::Denied, fmt::format("Port {} is the sandbox's gateway, which is not forwarded.", port));
    return m_session->ports()->relay(port, input, output, call);
}

Result<Examination *> SessionHandle::examination() const
{
    if (Examination *found = m_session->examination())
        return found;
    if (!m_info.isolated)
        return fail(ErrorKind::Unsupported,
                    printable(m_info.name) + " is not a sandbox, so it has no isolation to verify.");
    return fail(ErrorKind::Unsupported, "Its service does not let " + printable(m_info.name) + " be verified.", {},
                m_info.traits->isolationAdvice);
}

Result<FileEntry> SessionHandle::statStored(const std::string &file, const Call &call)
{
    SP_TRY(allows(Ability::StoredFiles));
    return m_session->storedFiles()->stat(file, call);
}

Result<std::shared_ptr<SessionHandle>> SessionHandle::makeProbeSandbox(const std::string &allowed, const Call &call)
{
    SP_TRY(m_host->checkWritable());
    return m_host->open(SP_TRY(SP_TRY(examination())->makeProbeSandbox(allowed, call)));
}

Result<CommandOutcome> SessionHandle::run(const Command &command, const Call &call)
{
    SP_TRY(allows(Ability::Commands));
    if (command.argv.empty() || command.argv.front().empty())
        return fail(ErrorKind::Invalid, "There is no command to run.");

    const std::string summary = command.description.empty() ? commandLine(command.argv) : command.description;
    trace("Run", summary);
    RunEntry entry(*this, ActivityKind::Command, summary);
    Command announced = m_info.traits->commands.setsEnvironment ? command : withEnvironmentInArguments(command);
    announced.announce = [&entry](const std::string &runId) { entry.begin(runId); };
    // `env` and the shell after it replace themselves with the command.
    const std::vector<std::string> prefix =
        entry.observe(std::string(announced.argv == command.argv ? 0 : 2, observer::flag::wrapper), call);
    announced.argv.insert(announced.argv.begin(), prefix.begin(), prefix.end());
    OutputTail tail;
    announced.output = tail.tap(command.output);
    announced.errorOutput = tail.tap(command.errorOutput);
    Result<CommandOutcome> outcome = m_session->commands()->run(announced, call);
    entry.setOutput(tail.text(), command.environment);
    if (outcome && outcome->mayStillRun && m_info.traits->commands.stoppable)
        outcome = fail(ErrorKind::Failed, "The command timed out and was not contained: it may still be running.", {},
                       m_info.abilities.has(Ability::Kill) ? "Killing the sandbox would end it." : "");
    if (outcome)
        entry.end(outcome->exitCode, outcome->exitCode ? "" : outcome->ending());
    else if (failedWith(outcome, ErrorKind::Cancelled) && failedWith(outcome, ErrorReason::MayHaveRun))
        entry.end(std::nullopt, "Cancelled, but it may still be running.");
    else
        entry.end(std::nullopt, outcome.error().message);
    return outcome;
}

Result<std::unique_ptr<TerminalChannel>> SessionHandle::openTerminal(TerminalSize size, const Call &call,
                                                                     const ShellChoice &shell,
                                                                     const TerminalProgram &program)
{
    SP_TRY(allows(Ability::Terminal));
    if (!program.argv.empty())
        SP_TRY(terminals().areKept());
    if (!shell.user.empty() && !m_info.traits->commands.choosesUser)
        return fail(ErrorKind::Unsupported, printable(m_info.name) + " can open a shell only as its own user.");
    if (printable(shell.program + shell.user) != shell.program + shell.user || shell.program.starts_with('-'))
        return fail(ErrorKind::Invalid, "The shell or user name is not valid.");
    const std::string summary = "Open a terminal" + (shell.program.empty() ? "" : " with " + shell.program)
                                + (shell.user.empty() ? "" : " as " + shell.user);
    RunEntry entry = program.argv.empty() ? RunEntry(*this, ActivityKind::Action, summary)
                                          : RunEntry(*this, ActivityKind::Command, program.description);
    const std::vector<std::string> prefix =
        entry.observe(observer::flag::terminal + std::string(program.isWrapped ? 1 : 0, observer::flag::wrapper), call);
    Result<std::unique_ptr<TerminalChannel>> channel = m_session->terminals()->openTerminal(
        {size, shell, [&entry](const std::string &runId) { entry.begin(runId); }, program, prefix}, call);
    if (!channel) {
        entry.end(std::nullopt, channel.error().message);
        return channel;
    }
    return std::make_unique<GatedTerminal>(std::move(*channel), m_host,
                                           [entry, program](const GatedTerminal::Ending &ending) mutable {
                                               if (program.lastOutput)
                                                   entry.setOutput(program.lastOutput(), program.environment);
                                               if (ending)
                                                   entry.end(*ending, std::string(*ending ? "" : closedOutcome));
                                               else
                                                   entry.end(std::nullopt, ending.error().message);
                                           });
}

SessionTerminals SessionHandle::terminals()
{
    return {shared_from_this(), m_host};
}

SessionBackground SessionHandle::background()
{
    return {shared_from_this(), m_session->background()};
}

Result<Ability> SessionHandle::fileSource() const
{
    using enum Ability;
    const bool mayReadLive = !m_info.traits->useResetsIdleTimer || m_view == FileView::Live;
    if (mayReadLive && m_info.isAbleTo(LiveFiles))
        return LiveFiles;
    if (m_info.abilities.has(StoredFiles))
        return StoredFiles;
    const bool isRunning = m_info.isAbleTo(LiveFiles);
    if (m_info.isAbleTo(MountVolume))
        return withReason(ErrorReason::NeedsHelperPod,
                          fail(ErrorKind::Conflict,
                               printable(m_info.name) + " is " + m_info.stateInWords()
                                   + ", and its volume can be read only through a pod.",
                               {}, "To start a read-only helper pod, run “sandpiperctl mount-volume”."));
    if (mayReadLive || (!isRunning && m_info.traits->hasOnlyLiveFiles))
        return Failure(m_info.can(LiveFiles).error());
    return Failure(Error{.kind = ErrorKind::Unsupported,
                         .message = "Its files cannot be read without resetting its idle timer.",
                         .remedy = m_info.traits->whyMissing(StoredFiles),
                         .reason = isRunning ? ErrorReason::WouldResetIdleTimer : ErrorReason::None});
}

Result<Files *> SessionHandle::files() const
{
    return SP_TRY(fileSource()) == Ability::LiveFiles ? m_session->liveFiles() : m_session->storedFiles();
}

void SessionHandle::trace(std::string_view operation, std::string_view target) const
{
    if (log::isVerbose())
        log::trace(m_host->withoutCredentials(fmt::format("{} on {}: {}", operation, m_info.address(), target)));
}

Result<Listing> SessionHandle::list(const std::string &folder, const Call &call)
{
    trace("List", folder);
    return SP_TRY(files())->list(folder, call);
}

Result<Listing> SessionHandle::listGradually(const std::string &folder, const EntrySink &found, const Call &call)
{
    trace("List", folder);
    return SP_TRY(files())->listGradually(folder, found, call);
}

Result<FileEntry> SessionHandle::stat(const std::string &file, const Call &call)
{
    trace("Stat", file);
    return SP_TRY(files())->stat(file, call);
}

Result<void> SessionHandle::read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call)
{
    trace("Read", file);
    return SP_TRY(files())->read(file, limit, sink, call);
}

Result<void> SessionHandle::write(const std::string &file, const Content &content, const Call &call)
{
    return changeFiles(m_actor == Actor::Agent ? "Write " + file
                                               : fmt::format("Upload {} ({})", file, formatSize(content.size)),
                       [&](Files &target) { return target.write(file, content, call); });
}

Result<void> SessionHandle::edit(const FileEdit &change, const Call &call)
{
    SP_TRY(change.kind == FileEdit::MakeFolder || change.kind == FileEdit::MakeLink ? allowsWritingFiles()
                                                                                    : allowsEditingFiles());
    return changeFiles(summaryOf(change), [&](Files &target) { return target.edit(change, call); });
}

Result<void> SessionHandle::readFrom(const std::string &file, std::uint64_t offset, std::uint64_t limit,
                                     const ByteSink &sink, const Call &call)
{
    trace("Read", file);
    return SP_TRY(files())->readFrom(file, offset, limit, sink, call);
}

Result<BatchFailures> SessionHandle::apply(const std::string &root, FileBatch batch, const Call &call)
{
    BatchFailures failures;
    SP_TRY(changeFiles("Change files in " + root, [&](Files &target) -> Result<void> {
        failures = SP_TRY(target.apply(root, std::move(batch), call));
        return {};
    }));
    return failures;
}

Result<void> SessionHandle::walk(const std::string &root, const TreeVisitor &visitor, const Call &call)
{
    trace("Walk", root);
    return SP_TRY(files())->walk(root, visitor, call);
}

Result<std::vector<std::string>> SessionHandle::followLinks(std::vector<std::string> paths, const Call &call)
{
    return SP_TRY(files())->followLinks(std::move(paths), call);
}

FileTraits SessionHandle::traits() const
{
    return files().map([](const Files *source) { return source->traits(); }).value_or(FileTraits());
}

Result<void> SessionHandle::changeFiles(std::string summary, const std::function<Result<void>(Files &)> &work)
{
    SP_TRY(allowsWritingFiles());
    GatedFiles gated(m_info.traits->storedFilesWritable ? *SP_TRY(files()) : *m_session->liveFiles(), *m_host,
                     m_info.workDir);
    return recorded(std::move(summary), [&] { return work(gated); });
}

Result<void> SessionHandle::recorded(std::string summary, const std::function<Result<void>()> &action)
{
    const std::string logged = m_host->withoutCredentials(summary) + " on " + m_info.address();
    RunEntry entry(*this, ActivityKind::Action, std::move(summary));
    Result<void> outcome = action();
    entry.end(std::nullopt, outcome ? "" : outcome.error().message);
    if (outcome)
        log::info(logged);
    else
        log::warning(logged + " failed: " + outcome.error().text());
    return outcome;
}

} // namespace sandpiper
