#include "core/gate/session_terminals.h"

#include "core/base/path.h"
#include "core/base/secrets/masking.h"
#include "core/base/text.h"
#include "core/gate/gated_terminal.h"

#include <algorithm>

namespace sandpiper {

SessionTerminals::SessionTerminals(std::shared_ptr<SessionHandle> session, std::shared_ptr<const HostHandle> host)
    : m_session(std::move(session))
    , m_host(std::move(host))
    , m_store(m_host->workOf(m_session->info().id))
{}

Result<void> SessionTerminals::areKept() const
{
    const SessionInfo &info = m_session->info();
    if (!info.abilities.has(Ability::Terminal))
        return info.can(Ability::Terminal);
    if (!m_host->isThisComputer())
        return fail(ErrorKind::Unsupported, "Sandpiper keeps terminals only for sandboxes on this computer.", {},
                    "“sandpiperctl shell " + info.address() + "” opens one that ends when you leave it.");
    return {};
}

Result<std::vector<KeptTerminal>> SessionTerminals::list() const
{
    SP_TRY(areKept());
    return SP_TRY(m_store.load()).terminals;
}

Result<KeptTerminal> SessionTerminals::choose(std::optional<int> number) const
{
    Work work;
    work.terminals = SP_TRY(list());
    const std::string address = m_session->info().address();
    if (number) {
        const auto found = std::ranges::find(work.terminals, *number, &KeptTerminal::number);
        if (found == work.terminals.end())
            return fail(ErrorKind::NotFound, address + " has no terminal " + std::to_string(*number) + ".", {},
                        "“sandpiperctl terminals " + address + "” lists them.");
        return *found;
    }
    if (work.terminals.empty())
        return fail(ErrorKind::NotFound, address + " has no terminal open.", {},
                    "“sandpiperctl attach --new " + address + "” opens one.");
    return work.agentTerminal() ? *work.agentTerminal() : work.terminals.back();
}

Result<keeper::Attachment> SessionTerminals::startShell(const ShellChoice &shell, const keeper::Viewer &viewer,
                                                        const Call &call) const
{
    const std::string title = (shell.program.empty() ? usualShellTitle : path::name(shell.program))
                              + (shell.user.empty() ? "" : " as " + shell.user);
    return start({.title = title, .viewer = viewer, .shell = shell}, call);
}

Result<keeper::Attachment> SessionTerminals::startAgent(const std::string &title, const TerminalProgram &program,
                                                        const keeper::Viewer &viewer, const Call &call) const
{
    const std::vector<KeptTerminal> earlier = SP_TRY(list());
    keeper::Attachment started = SP_TRY(start({.title = title, .viewer = viewer, .program = program}, call));
    for (const KeptTerminal &terminal : earlier) {
        if (!terminal.isRunning)
            m_store.removeTerminal(terminal.number);
    }
    return started;
}

Result<keeper::Attachment> SessionTerminals::start(keeper::Assignment assignment, const Call &call) const
{
    SP_TRY(areKept());
    SP_TRY(m_session->allows(Ability::Terminal));
    // The keeper needs only to find Sandpiper's folders, so it gets none of the user's other variables.
    std::map<std::string, std::string> variables = m_host->environment().variables();
    std::erase_if(variables, [](const auto &one) { return one.first != "HOME" && !one.first.starts_with("XDG_"); });
    if (!m_host->environment().get("SANDPIPER_HOME").empty())
        variables["SANDPIPER_HOME"] = m_host->folders().data;
    assignment.environment = Environment(std::move(variables));
    assignment.host = {m_host->name(), m_host->url()};
    assignment.sessionId = m_session->info().id;
    return gated(SP_TRY(keeper::start(assignment, call)));
}

Result<keeper::Attachment> SessionTerminals::join(int number, const keeper::Viewer &viewer, const Call &call) const
{
    // Joining resizes the terminal.
    if (SP_TRY(choose(number)).isRunning)
        SP_TRY(m_host->checkWritable());
    return gated(SP_TRY(keeper::join(m_store, number, viewer, call)));
}

keeper::Attachment SessionTerminals::gated(keeper::Attachment attachment) const
{
    return {attachment.number, std::make_unique<GatedTerminal>(std::move(attachment.channel), m_host)};
}

Result<std::string> SessionTerminals::text(int number, keeper::Extent extent, const Call &call) const
{
    SP_TRY(areKept());
    return keeper::textOf(m_store, number, extent, call);
}

std::string SessionTerminals::lossByEnding(const KeptTerminal &terminal, const Call &call) const
{
    if (!terminal.isRunning)
        return {};
    if (terminal.runsAgent)
        return printable(terminal.title) + " is running in it, and will be ended.";
    const Result<std::string> program = keeper::foregroundProgramOf(m_store, terminal.number, call);
    if (!program)
        return "Whatever is running in it will be ended.";
    return program->empty()
               ? ""
               : "“" + shortened(printable(maskSecrets(*program)), 200) + "” is running in it, and will be ended.";
}

Result<void> SessionTerminals::end(int number, const Call &call) const
{
    SP_TRY(m_host->checkWritable());
    const KeptTerminal terminal = SP_TRY(choose(number));
    if (!terminal.isRunning)
        return {};
    return m_session->recorded("End terminal " + std::to_string(number) + " (" + terminal.title + ")",
                               [&] { return keeper::end(m_store, number, call.within(15s)); });
}

Result<void> SessionTerminals::discard(const Call &call) const
{
    if (!areKept())
        return {};
    for (const KeptTerminal &terminal : list().value_or(std::vector<KeptTerminal>()))
        ignoreFailure(keeper::end(m_store, terminal.number, call.within(15s)));
    return m_store.remove();
}

} // namespace sandpiper
