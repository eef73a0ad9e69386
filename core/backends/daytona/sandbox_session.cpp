#include "core/backends/daytona/sandbox_session.h"

#include "core/backends/daytona/sandbox_facts.h"
#include "core/backends/daytona/toolbox_commands.h"
#include "core/backends/daytona/toolbox_terminal.h"
#include "core/backends/shell/shell_background.h"
#include "core/backends/shell/shell_files.h"
#include "core/base/units.h"

namespace sandpiper::daytona {
namespace {

/// The toolbox's own file routes know no links or special files, garble names that are not UTF-8, and write in place.
/// So only the bulk of a large file comes through them.
class ToolboxFiles final : public ShellFiles
{
public:
    ToolboxFiles(Commands &commands, Toolbox &toolbox)
        : ShellFiles({commands})
        , m_toolbox(toolbox)
    {}

    Result<void> read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call) override
    {
        constexpr std::uint64_t small = 512 * kibibyte;
        std::string start;
        SP_TRY(ShellFiles::read(file, std::min(limit, small), collectInto(start, small), call.quietly()));
        if (start.size() == small && limit > small)
            return m_toolbox.download(file, limit, sink, call);
        call.report(start.size());
        return start.empty() ? Result<void>() : sink(start);
    }

private:
    Toolbox &m_toolbox;
};

class SandboxSession final : public Session, Lifecycle, Terminals
{
public:
    SandboxSession(std::shared_ptr<Account> account, SessionInfo info)
        : m_account(std::move(account))
        , m_info(std::move(info))
    {}

    Result<SessionDetails> details(const Call &call) override
    {
        const Json sandbox = SP_TRY(m_account->fetch(m_info.id, call));
        return detailsOf(sandbox);
    }

    Lifecycle *lifecycle() override { return this; }
    Commands *commands() override { return &m_commands; }
    Background *background() override { return &m_background; }
    Terminals *terminals() override { return this; }
    Files *liveFiles() override { return &m_files; }

private:
    Result<std::unique_ptr<TerminalChannel>> openTerminal(const TerminalRequest &request, const Call &call) override
    {
        return openToolboxTerminal(m_toolbox, m_info.workDir, request, call);
    }

    Result<void> change(Ability action, const Call &call) override
    {
        switch (action) {
        case Ability::Start:
            return order(m_info.trouble.empty() ? "/start" : "/recover", SessionState::Running, call);
        case Ability::Stop:
            return order("/stop", SessionState::Stopped, call);
        case Ability::Kill:
            return order("/stop?force=true", SessionState::Stopped, call);
        case Ability::Pause:
            return order("/pause", SessionState::Paused, call);
        case Ability::Archive:
            return order("/archive", SessionState::Archived, call);
        default:
            return remove(call);
        }
    }

    Result<void> order(const std::string &route, SessionState outcome, const Call &call)
    {
        SP_TRY(m_account->api().ask(Quota::Lifecycle, "POST", sandboxPath(m_info.id) + route, {}, call));
        m_account->pollSleep().interrupt();
        const Result<Json> reached = m_account->awaitState(m_info.id, outcome, call);
        if (outcome != SessionState::Stopped || !m_info.traits->removedOnStop
            || !failedWith(reached, ErrorKind::NotFound))
            SP_TRY(reached);
        return {};
    }

    Result<void> remove(const Call &call)
    {
        Result<Json> left = m_account->api().ask(Quota::Lifecycle, "DELETE", sandboxPath(m_info.id), {}, call);
        if (left)
            left = m_account->awaitState(m_info.id, std::nullopt, call);
        m_account->pollSleep().interrupt();
        if (!failedWith(left, ErrorKind::NotFound))
            SP_TRY(left);
        return {};
    }

    std::shared_ptr<Account> m_account;
    SessionInfo m_info;
    std::shared_ptr<Toolbox> m_toolbox = std::make_shared<Toolbox>(m_account, m_info.id);
    ToolboxCommands m_commands{*m_toolbox, m_info.workDir};
    ToolboxFiles m_files{m_commands, *m_toolbox};
    ShellBackground m_background{m_commands, {}, m_info.id};
};

} // namespace

std::unique_ptr<Session> openSandbox(std::shared_ptr<Account> account, const SessionInfo &info)
{
    return std::make_unique<SandboxSession>(std::move(account), info);
}

} // namespace sandpiper::daytona
