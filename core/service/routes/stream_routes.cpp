#include "core/service/routes/operation.h"

#include <thread>

namespace sandpiper::service {
namespace {

Result<void> checkWantsWebSocket(const Exchange &exchange)
{
    if (!exchange.request.wantsWebSocket)
        return fail(ErrorKind::Invalid,
                    "This route is a WebSocket. A proxy in between must pass the Upgrade header on.");
    return {};
}

Result<WebReply> pushEvents(const Exchange &exchange)
{
    SP_TRY(checkWantsWebSocket(exchange));
    const auto talk = [&parts = exchange.parts](MessageChannel &client, const Call &call) -> Result<void> {
        const std::shared_ptr<EventFeed::Listener> listener = parts.feed.listen();
        for (const SessionView &session : parts.pool.views()) {
            for (const std::string &message : session.log->announcements())
                SP_TRY(client.send({message, true}, call));
        }
        while (true) {
            const std::string message = SP_TRY(listener->next(call));
            SP_TRY(client.send({message, true}, call));
        }
    };
    return WebReply{.talk = [talk](MessageChannel &client, const Call &call) { ignoreFailure(talk(client, call)); }};
}

/// A shell between its WebSocket and its sandbox. Binary messages are its bytes, and text ones are JSON.
struct ServedTerminal
{
    Parts &parts;
    Caller caller;
    std::shared_ptr<Operation> operation;
    std::shared_ptr<TerminalChannel> shell;

    void operator()(MessageChannel &client, const Call &connection) const
    {
        JointStop over({connection.stop, operation->call().stop});
        const Call call{.stop = over.token()};
        std::atomic<Deadline> lastUse = Deadline::clock::now();
        std::jthread typing([&] {
            ignoreFailure(passInput(client, lastUse, call));
            over.request();
        });
        ignoreFailure(passOutput(client, lastUse, call));
        over.request();
        typing.join();

        const Result<std::optional<int>> exitCode = shell->close(Call().within(10s));
        const std::optional<int> code = exitCode.value_or(std::nullopt);
        operation->setOutcome(exitCode.has_value(), code       ? CommandOutcome{code}.ending()
                                                    : exitCode ? "closed"
                                                               : exitCode.error().message);
        const Json ending = {{"exit_code", orNull(code)},
                             {"error", exitCode ? Json() : Json(exitCode.error().message)}};
        ignoreFailure(client.send({toJsonText(ending), true}, connection.within(5s)));
    }

    Result<void> passInput(MessageChannel &client, std::atomic<Deadline> &lastUse, const Call &call) const
    {
        while (const std::optional<Message> message = SP_TRY(client.receive(call))) {
            SP_TRY(checkUnguarded(parts, caller));
            lastUse = Deadline::clock::now();
            if (!message->isText) {
                SP_TRY(shell->write(message->bytes, call.within(5min)));
                continue;
            }
            Fields order = Fields::inBody({.body = message->bytes});
            if (order.flag("hang_up"))
                break;
            const TerminalSize size = sizeIn(order);
            SP_TRY(order.finish());
            ignoreFailure(shell->resize(size, call));
        }
        return {};
    }

    /// A terminal that is left alone must not keep its session for ever.
    Result<void> passOutput(MessageChannel &client, std::atomic<Deadline> &lastUse, const Call &call) const
    {
        std::array<char, 32 * kibibyte> buffer;
        while (Deadline::clock::now() - lastUse.load()
               < std::max<Milliseconds>(*parts.policy.duration("idle_timeout"), 1s)) {
            const Result<size_t> count = shell->read(buffer, call.within(1s));
            if (failedWith(count, ErrorKind::TimedOut))
                continue;
            if (SP_TRY(count) == 0)
                break;
            lastUse = Deadline::clock::now();
            SP_TRY(client.send({std::string(buffer.data(), *count)}, call));
        }
        return {};
    }

    static TerminalSize sizeIn(Fields &fields)
    {
        return {static_cast<int>(fields.integer("columns", 80, 1, 10'000)),
                static_cast<int>(fields.integer("rows", 24, 1, 10'000))};
    }

    /// No rule could hold for what is typed into a shell.
    static Result<void> checkUnguarded(Parts &parts, Caller caller)
    {
        if (guardFor(parts, caller))
            return refusal(ErrorReason::NotApproved,
                           "because a terminal needs the operator's token while this service has rules");
        return {};
    }
};

Result<WebReply> openTerminal(const Exchange &exchange)
{
    SP_TRY(checkWantsWebSocket(exchange));
    Fields query = Fields::inQuery(exchange.request);
    const TerminalSize size = ServedTerminal::sizeIn(query);
    const std::string program = query.text("shell", "");
    SP_TRY(query.finish());

    ServedTerminal terminal{exchange.parts, exchange.caller};
    terminal.operation = SP_TRY(Operation::begin(exchange, "terminal", program));
    const auto open = [&](SessionHandle &sandbox) -> Result<void> {
        terminal.shell = SP_TRY(sandbox.openTerminal(size, terminal.operation->call(), {program}));
        return {};
    };
    Result<void> opened = ServedTerminal::checkUnguarded(exchange.parts, exchange.caller);
    if (opened)
        opened = SP_TRY(terminal.operation->inSandbox(open));
    if (opened)
        return WebReply{.talk = terminal};
    terminal.operation->setOutcome(false, opened.error().message);
    return fail(isRefusal(opened.error()) ? ErrorKind::Denied : ErrorKind::Invalid, opened.error().text());
}

} // namespace

Routes streamRoutes()
{
    return {
        {"GET", "/events", Access::Service, Lane::Loop, pushEvents},
        {"GET", "/sessions/{session_id}/terminal", Access::Session, Lane::Sandbox, openTerminal},
    };
}

} // namespace sandpiper::service
