#include "core/backends/daytona/toolbox_terminal.h"

#include "core/backends/shell/process_scripts.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

namespace sandpiper::daytona {
namespace {

/// Without this subprotocol the exit code comes only as the reason for closing the socket.
constexpr const char *exitCodeProtocol = "X-Daytona-Pty-Exit-Control";

// The shell is the first that bears the mark $1 and leads a session.
constexpr std::string_view findShellScript = R"sh(
mark=$1
exec 2>/dev/null
cd /proc
for p in [0-9]*; do describe $p && [ $session = $p ] && is_marked $p && ! is_marked $parent && leader=$p; done
)sh";

Json sizeAsJson(TerminalSize size)
{
    constexpr int maxSize = 1000;
    return {{"cols", std::min(size.columns, maxSize)}, {"rows", std::min(size.rows, maxSize)}};
}

class ToolboxTerminal final : public TerminalChannel
{
public:
    ToolboxTerminal(std::shared_ptr<Toolbox> toolbox, std::string mark)
        : m_toolbox(std::move(toolbox))
        , m_mark(std::move(mark))
    {}

    Result<void> connect(const Call &call)
    {
        m_channel = SP_TRY(m_toolbox->connect(route() + "/connect", exitCodeProtocol, call));
        while (!m_isConnected && !m_hasEnded)
            SP_TRY(takeMessage(call));
        return {};
    }

    Result<size_t> read(std::span<char> buffer, const Call &call) override
    {
        while (m_unread.empty() && !m_hasEnded)
            SP_TRY(takeMessage(call));
        return moveInto(buffer, m_unread);
    }

    Result<void> write(std::string_view bytes, const Call &call) override
    {
        constexpr size_t maxPieceLength = 16 * kibibyte;
        for (size_t start = 0; start < bytes.size(); start += maxPieceLength)
            SP_TRY(m_channel->send({std::string(bytes.substr(start, maxPieceLength))}, call));
        return {};
    }

    Result<void> resize(TerminalSize size, const Call &call) override
    {
        SP_TRY(m_toolbox->ask("POST", route() + "/resize", sizeAsJson(size), call));
        return {};
    }

    Result<std::optional<int>> close(const Call &) override
    {
        if (m_exitCode)
            return m_exitCode;
        // The daemon would only kill the shell, and leave its jobs.
        const Call closing = Call().within(6s);
        const std::string script =
            fmt::format("{}{}{}", process_scripts::functions, findShellScript, process_scripts::hangUp);
        const Result<std::string> hungUp = m_toolbox->run(script, {m_mark}, closing);
        ignoreFailure(m_toolbox->ask("DELETE", route(), {}, closing));
        if (m_hasEnded)
            return fail(ErrorKind::Failed, "The shell ended, and Daytona did not report an exit status.");
        if (!hungUp && !failedWith(hungUp, ErrorKind::Conflict))
            return fail(ErrorKind::Failed, "The shell may still be running in the sandbox.", hungUp.error().message);
        return std::nullopt;
    }

private:
    [[nodiscard]] std::string route() const { return "/process/pty/" + m_mark; }

    Result<void> takeMessage(const Call &call)
    {
        const std::optional<Message> message = SP_TRY(m_channel->receive(call));
        m_hasEnded = !message;
        if (!message)
            return {};
        const Json parsed = message->isText ? parseJson(message->bytes).value_or(Json()) : Json();
        const JsonView control = parsed;
        if (control["type"].text() != "control") {
            m_unread += message->bytes;
            return m_unread.size() < 16 * mebibyte ? Result<void>()
                                                   : fail(ErrorKind::TooLarge, "The shell did not start.");
        }
        const std::string status = control["status"].text();
        if (status == "error")
            return fail(ErrorKind::Failed, "Daytona could not run the shell.", control["error"].text());
        m_isConnected = true;
        m_hasEnded = status == "exited";
        if (m_hasEnded && control["exitCode"].integer() >= 0)
            m_exitCode = control["exitCode"].integer();
        return {};
    }

    std::shared_ptr<Toolbox> m_toolbox;
    std::string m_mark;
    std::unique_ptr<MessageChannel> m_channel;
    std::string m_unread;
    bool m_isConnected = false;
    bool m_hasEnded = false;
    std::optional<int> m_exitCode;
};

} // namespace

Result<std::unique_ptr<TerminalChannel>> openToolboxTerminal(std::shared_ptr<Toolbox> toolbox,
                                                             const std::string &workDir, const TerminalRequest &request,
                                                             const Call &call)
{
    const std::string mark = randomHex(32);
    if (request.announce)
        request.announce(mark);
    Json wanted = sizeAsJson(request.size);
    wanted.update({{"id", mark},
                   {"lazyStart", true},
                   {"envs", {{"TERM", "xterm-256color"}, {"COLORTERM", "truecolor"}, {"SANDPIPER_RUN", mark}}}});
    if (SP_TRY(toolbox->knowsWorkDir(call)))
        wanted["cwd"] = workDir;
    SP_TRY(toolbox->ask("POST", "/process/pty", wanted, call));

    auto terminal = std::make_unique<ToolboxTerminal>(std::move(toolbox), mark);
    Result<void> opened = terminal->connect(call.within(Client::requestTimeout));
    // The daemon always starts the user's own shell.
    if (opened && !request.shell.program.empty())
        opened = terminal->write(" " + commandLine({"exec", request.shell.program}) + "\n", call);
    if (opened)
        return terminal;
    ignoreFailure(terminal->close(call));
    return Failure(opened.error());
}

} // namespace sandpiper::daytona
