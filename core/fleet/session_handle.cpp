#include "core/fleet/session_handle.h"

#include "core/base/log.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/fleet/gated_files.h"
#include "core/model/examination.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {
namespace {

bool changesSomething(Ability ability)
{
    using enum Ability;
    // Named the other way round, so that an ability added later is refused until someone decides otherwise.
    return !Abilities{LiveFiles, StoredFiles, Logs, Usage, Processes}.has(ability);
}

std::string filesAfterStopping(const SessionInfo &session)
{
    if (session.memoryFolders.empty())
        return "Its files are kept.";
    return "The files in " + printable(joined(session.memoryFolders, ", "))
           + " are in memory and are lost; the rest are kept.";
}

std::string lossBy(Ability action, const SessionInfo &session)
{
    const bool stops = action == Ability::Stop || action == Ability::Kill;
    if (session.lease && action == Ability::Purge)
        return session.purge;
    if (action == Ability::Start && session.state == SessionState::Closed && session.runtime.empty())
        return "Its runtime and tenant are not known, so it gets the default runtime and no tenant. To choose them, "
               "make a "
               "new sandbox with its id instead.";
    if (stops && session.removedOnStop)
        return "It removes itself when it stops. " + session.removal;
    if (action == Ability::Kill)
        return "Its programs are ended with no chance to save. " + filesAfterStopping(session);
    // Losing a scratch folder is what stopping means; losing the work itself needs asking.
    const auto holdsTheWork = [&session](const std::string &folder) { return path::isWithin(session.workDir, folder); };
    if (stops && std::ranges::any_of(session.memoryFolders, holdsTheWork))
        return filesAfterStopping(session);
    if (action != Ability::Remove && action != Ability::Purge)
        return {};

    const bool destroysMore = action == Ability::Purge && !session.purge.empty();
    return (session.can(Ability::Kill) ? "It is killed first. " : "")
           + (destroysMore ? session.purge : session.removal);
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

/// The journal's entry for something that the operator starts and that ends later.
class OperatorRun
{
public:
    OperatorRun(std::shared_ptr<HostHandle> host, ActivityEvent event)
        : m_host(std::move(host))
        , m_event(std::move(event))
    {}

    /// Written before the host can report the same run, which would make it an agent's.
    void begin(const std::string &runId)
    {
        m_event.runId = runId;
        m_event.phase = Phase::Running;
        m_host->record(m_event);
    }

    void end(std::optional<int> exitCode, std::string problem)
    {
        m_event.phase = Phase::Over;
        m_event.duration = now() - m_event.at;
        m_event.exitCode = exitCode;
        m_event.problem = std::move(problem);
        m_host->record(m_event);
    }

    [[nodiscard]] const HostHandle &host() const { return *m_host; }

private:
    std::shared_ptr<HostHandle> m_host;
    ActivityEvent m_event;
};

class GatedTerminal final : public TerminalChannel
{
public:
    GatedTerminal(std::unique_ptr<TerminalChannel> channel, OperatorRun run)
        : m_channel(std::move(channel))
        , m_run(std::move(run))
    {}

    Result<size_t> read(std::span<char> buffer, const Call &call) override { return m_channel->read(buffer, call); }
    Result<void> resize(TerminalSize size, const Call &call) override { return m_channel->resize(size, call); }

    Result<void> write(std::string_view bytes, const Call &call) override
    {
        SP_TRY(m_run.host().checkWritable());
        return m_channel->write(bytes, call);
    }

    Result<std::optional<int>> close(const Call &call) override
    {
        Result<std::optional<int>> exitCode = m_channel->close(call);
        if (exitCode)
            m_run.end(*exitCode, *exitCode ? "" : "closed");
        else
            m_run.end(std::nullopt, exitCode.error().message);
        return exitCode;
    }

private:
    std::unique_ptr<TerminalChannel> m_channel;
    OperatorRun m_run;
};

} // namespace

SessionHandle::SessionHandle(std::shared_ptr<HostHandle> host, SessionInfo info, std::unique_ptr<Session> session,
                             FileView view)
    : m_host(std::move(host))
    , m_info(std::move(info))
    , m_session(std::move(session))
    , m_view(view)
{}

Result<void> SessionHandle::allows(Ability ability) const
{
    if (m_info.abilities.has(ability) && changesSomething(ability))
        SP_TRY(m_host->checkWritable());
    return m_info.can(ability);
}

Result<void> SessionHandle::allowsWritingFiles() const
{
    // A service's stored workspace is read-only.
    SP_TRY(m_info.lease ? m_info.can(Ability::LiveFiles) : fileSource().map([](Ability) {}));
    return m_host->checkWritable();
}

Result<void> SessionHandle::allowsEditingFiles() const
{
    SP_TRY(m_host->checkWritable());
    SP_TRY(allowsWritingFiles());
    return m_info.lease || traits().edits ? Result<void>() : m_info.can(Ability::LiveFiles);
}

Result<std::optional<std::vector<ImageChange>>> SessionHandle::changesToImage(const Call &call)
{
    return m_session->changesToImage(call);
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

Result<std::vector<Process>> SessionHandle::processes(const Call &call)
{
    SP_TRY(allows(Ability::Processes));
    return m_session->meter()->processes(call);
}

Result<void> SessionHandle::readLogs(const LogRequest &request, const Call &call)
{
    SP_TRY(allows(Ability::Logs));
    return m_session->logs()->readLogs(request, call);
}

Result<void> SessionHandle::change(Ability action, const Call &call)
{
    using enum Ability;
    if (!Abilities{Start, Stop, Pause, Kill, Remove, Purge}.has(action))
        return fail(ErrorKind::Invalid, "That is not a change to a session's state.");
    SP_TRY(allows(action));
    return recorded(actionName(action, m_info), [&] { return m_session->lifecycle()->change(action, call); });
}

Result<void> SessionHandle::changeLimits(const ResourceLimits &wanted, const Call &call)
{
    SP_TRY(allows(Ability::Limits));
    return recorded("Limit to " + wanted.text(), [&] { return m_session->changeLimits(wanted, call); });
}

Result<Examination *> SessionHandle::examination() const
{
    if (Examination *found = m_session->examination())
        return found;
    if (!m_info.isolated)
        return fail(ErrorKind::Unsupported, printable(m_info.name) + " is no sandbox, so nothing contains it.");
    return fail(ErrorKind::Unsupported, "Its service does not let " + printable(m_info.name) + " be measured.", {},
                "Add the service's engine as a host, and verify its container there.");
}

Result<FileEntry> SessionHandle::statStored(const std::string &file, const Call &call)
{
    SP_TRY(allows(Ability::StoredFiles));
    return m_session->storedFiles()->stat(file, call);
}

Result<std::shared_ptr<SessionHandle>> SessionHandle::makeTwin(const std::string &allowed, const Call &call)
{
    SP_TRY(m_host->checkWritable());
    return m_host->open(SP_TRY(SP_TRY(examination())->makeTwin(allowed, call)));
}

Result<CommandOutcome> SessionHandle::run(const Command &command, const Call &call)
{
    SP_TRY(allows(Ability::Commands));
    if (command.argv.empty() || command.argv.front().empty())
        return fail(ErrorKind::Invalid, "There is no command to run.");

    const std::string summary = command.description.empty() ? commandLine(command.argv) : command.description;
    OperatorRun entry(m_host, activityOf(m_info, ActivityKind::Command, Actor::Operator, summary));
    Command announced = command;
    announced.announce = [&entry](const std::string &runId) { entry.begin(runId); };
    Result<CommandOutcome> outcome = m_session->commands()->run(announced, call);
    if (outcome && outcome->mayStillRun && m_info.commandTraits.stoppable)
        outcome = fail(ErrorKind::Failed, "The command timed out and was not contained: it may still be running.", {},
                       m_info.abilities.has(Ability::Kill) ? "Killing the sandbox would end it." : "");
    if (outcome)
        entry.end(outcome->exitCode, outcome->exitCode ? "" : outcome->ending());
    else if (failedWith(outcome, ErrorKind::Cancelled) && !outcome.error().remedy.empty())
        entry.end(std::nullopt, "Cancelled, but it may have run on.");
    else
        entry.end(std::nullopt, outcome.error().message);
    return outcome;
}

Result<std::unique_ptr<TerminalChannel>> SessionHandle::openTerminal(TerminalSize size, const Call &call,
                                                                     const ShellChoice &shell)
{
    SP_TRY(allows(Ability::Terminal));
    if (!shell.user.empty() && !m_info.commandTraits.choosesUser)
        return fail(ErrorKind::Unsupported, printable(m_info.name) + " has only its own user to open a shell as.");
    if (printable(shell.program + shell.user) != shell.program + shell.user || shell.program.starts_with('-'))
        return fail(ErrorKind::Invalid, "That is not the name of a shell or a user.");
    const std::string summary = "Open a terminal" + (shell.program.empty() ? "" : " with " + shell.program)
                                + (shell.user.empty() ? "" : " as " + shell.user);
    OperatorRun entry(m_host, activityOf(m_info, ActivityKind::Action, Actor::Operator, summary));
    Result<std::unique_ptr<TerminalChannel>> channel = m_session->terminals()->openTerminal(
        {size, shell, [&entry](const std::string &runId) { entry.begin(runId); }}, call);
    if (channel)
        return std::make_unique<GatedTerminal>(std::move(*channel), std::move(entry));
    entry.end(std::nullopt, channel.error().message);
    return channel;
}

Result<Ability> SessionHandle::fileSource() const
{
    using enum Ability;
    const bool mayReadLive = !m_info.lease || m_view == FileView::Live;
    if (mayReadLive && m_info.can(LiveFiles))
        return LiveFiles;
    if (m_info.abilities.has(StoredFiles))
        return StoredFiles;
    if (!mayReadLive)
        return fail(ErrorKind::Unsupported, "Its files cannot be read without resetting its idle clock.", {},
                    m_info.lease->whyNothingStored);
    return Failure(m_info.can(LiveFiles).error());
}

Result<Files *> SessionHandle::files() const
{
    return SP_TRY(fileSource()) == Ability::LiveFiles ? m_session->liveFiles() : m_session->storedFiles();
}

Result<Listing> SessionHandle::list(const std::string &folder, const Call &call)
{
    return SP_TRY(files())->list(folder, call);
}

Result<FileEntry> SessionHandle::stat(const std::string &file, const Call &call)
{
    return SP_TRY(files())->stat(file, call);
}

Result<void> SessionHandle::read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call)
{
    return SP_TRY(files())->read(file, limit, sink, call);
}

Result<void> SessionHandle::write(const std::string &file, const Content &content, const Call &call)
{
    return changeFiles(fmt::format("Upload {} ({})", file, formatSize(content.size)),
                       [&](Files &target) { return target.write(file, content, call); });
}

Result<void> SessionHandle::edit(const FileEdit &change, const Call &call)
{
    SP_TRY(change.kind == FileEdit::MakeFolder || change.kind == FileEdit::MakeLink ? allowsWritingFiles()
                                                                                    : allowsEditingFiles());
    return changeFiles(summaryOf(change), [&](Files &target) { return target.edit(change, call); });
}

Result<void> SessionHandle::walk(const std::string &root, const TreeVisitor &visitor, const Call &call)
{
    return SP_TRY(files())->walk(root, visitor, call);
}

FileTraits SessionHandle::traits() const
{
    return files().map([](const Files *source) { return source->traits(); }).value_or(FileTraits());
}

Result<void> SessionHandle::changeFiles(std::string summary, const std::function<Result<void>(Files &)> &work)
{
    SP_TRY(allowsWritingFiles());
    GatedFiles gated(m_info.lease ? *m_session->liveFiles() : *SP_TRY(files()), *m_host, m_info.workDir);
    return recorded(std::move(summary), [&] { return work(gated); });
}

Result<void> SessionHandle::recorded(std::string summary, const std::function<Result<void>()> &action)
{
    const std::string logged = summary + " on " + m_info.address();
    OperatorRun entry(m_host, activityOf(m_info, ActivityKind::Action, Actor::Operator, std::move(summary)));
    Result<void> outcome = action();
    entry.end(std::nullopt, outcome ? "" : outcome.error().message);
    if (outcome)
        log::info(logged);
    else
        log::warning(logged + " failed: " + outcome.error().text());
    return outcome;
}

std::string actionName(Ability action, const SessionInfo &session)
{
    switch (action) {
    case Ability::Start:
        return std::string(verbToRun(session.state));
    case Ability::Stop:
        return "Stop";
    case Ability::Pause:
        return "Pause";
    case Ability::Kill:
        return "Kill";
    case Ability::Purge:
        return "Purge";
    default:
        return session.lease ? "Close" : "Remove";
    }
}

std::string consequenceOf(Ability action, const SessionInfo &session)
{
    if (std::string loss = destructionBy(action, session); !loss.empty())
        return loss;
    return actionName(action, session) + ". "
           + (action == Ability::Stop ? filesAfterStopping(session) : "No file is deleted.");
}

std::string destructionBy(Ability action, const SessionInfo &session)
{
    std::string loss = lossBy(action, session);
    if (session.keeper.empty())
        return loss;
    const std::string whose = session.keptSession.empty() ? "" : " as its session " + printable(session.keptSession);
    return fmt::format("{} manages this container{}, and is not told: it is better done there.{}{}", session.keeper,
                       whose, loss.empty() ? "" : " ", loss);
}

} // namespace sandpiper
