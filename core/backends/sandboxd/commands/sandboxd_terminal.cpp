#include "core/backends/sandboxd/commands/sandboxd_terminal.h"

#include <fmt/format.h>

namespace sandpiper::sandboxd {
namespace {

/// Binary messages are the shell's bytes. Text ones are JSON: a size or a hang-up from us, and the ending from there.
class SandboxdTerminal final : public TerminalChannel
{
public:
    explicit SandboxdTerminal(std::unique_ptr<MessageChannel> channel)
        : m_channel(std::move(channel))
    {}

    Result<size_t> read(std::span<char> buffer, const Call &call) override
    {
        while (m_unread.empty() && !m_ending)
            SP_TRY(takeMessage(call));
        return moveInto(buffer, m_unread);
    }

    Result<void> write(std::string_view bytes, const Call &call) override
    {
        constexpr size_t maxPieceLength = 64 * kibibyte;
        for (size_t start = 0; start < bytes.size(); start += maxPieceLength)
            SP_TRY(m_channel->send({std::string(bytes.substr(start, maxPieceLength))}, call));
        return {};
    }

    Result<void> resize(TerminalSize size, const Call &call) override
    {
        return m_channel->send({toJsonText({{"columns", size.columns}, {"rows", size.rows}}), true}, call);
    }

    Result<std::optional<int>> close(const Call &call) override
    {
        const Call closing = call.within(15s);
        if (!m_ending)
            ignoreFailure(m_channel->send({toJsonText({{"hang_up", true}}), true}, closing));
        while (!m_ending)
            SP_TRY(takeMessage(closing));
        const JsonView ending = *m_ending;
        if (ending["error"].isText())
            return fail(ErrorKind::Failed, "Sandpiper could not confirm that the shell ended.", ending["error"].text());
        return ending["exit_code"].integer();
    }

private:
    Result<void> takeMessage(const Call &call)
    {
        std::optional<Message> message = SP_TRY(m_channel->receive(call));
        if (!message)
            return fail(ErrorKind::Unreachable, "The service closed the terminal.");
        if (message->isText)
            m_ending = SP_TRY(parseJson(message->bytes));
        else
            m_unread = std::move(message->bytes);
        return {};
    }

    std::unique_ptr<MessageChannel> m_channel;
    std::string m_unread;
    std::optional<Json> m_ending;
};

} // namespace

Result<std::unique_ptr<TerminalChannel>> openSandboxdTerminal(const SessionLink &link, const TerminalRequest &request,
                                                              const Call &call)
{
    SP_TRY(link.checkAwake(call));
    if (request.announce)
        request.announce(runIdFor(link.info.id, "terminal", request.shell.program));
    const std::string route = fmt::format("terminal?columns={}&rows={}&shell={}", request.size.columns,
                                          request.size.rows, urlEscaped(request.shell.program));
    return std::make_unique<SandboxdTerminal>(SP_TRY(link.server->client().connect(link.target(route), call)));
}

} // namespace sandpiper::sandboxd
