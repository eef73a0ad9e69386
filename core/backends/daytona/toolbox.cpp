#include "core/backends/daytona/toolbox.h"

#include "core/base/text.h"

namespace sandpiper::daytona {

Toolbox::Toolbox(std::shared_ptr<Account> account, std::string id)
    : m_account(std::move(account))
    , m_id(std::move(id))
{}

template <typename T>
Result<T> Toolbox::explained(Result<T> outcome, const Call &call)
{
    if (outcome || !call.check())
        return outcome;
    if (const auto lock = lockWithin(m_mutex, call))
        m_client.reset();
    const Result<std::shared_ptr<Client>> again = client(call.within(5s));
    if (failedWith(again, ErrorKind::Conflict) || failedWith(again, ErrorKind::NotFound))
        return Failure(again.error());
    return outcome;
}

Result<Json> Toolbox::ask(const std::string &method, const std::string &target, const Json &body, const Call &call)
{
    return explained(SP_TRY(client(call))->ask(Quota::Toolbox, method, target, body, call), call);
}

Result<std::string> Toolbox::run(std::string_view script, const std::vector<std::string> &arguments, const Call &call)
{
    // The daemon hands the command to the user's own shell, which may be any.
    std::vector<std::string> argv = {"exec", "sh", "-c", std::string(script), "sandpiper"};
    argv.insert(argv.end(), arguments.begin(), arguments.end());
    const Json request = {{"command", commandLine(argv) + " </dev/null"}, {"timeout", Client::requestTimeout / 1s}};
    const Json answer = SP_TRY(ask("POST", "/process/execute", request, call));
    std::string printed = JsonView(answer)["result"].text();
    if (JsonView(answer)["exitCode"].integer() == 0)
        return printed;
    return fail(ErrorKind::Failed, "The sandbox could not run a command.",
                std::string(trimmed(firstBytes(printed, 500))));
}

Result<void> Toolbox::upload(const std::string &file, std::string bytes, const Call &call)
{
    HttpRequest request{"POST", "/files/upload-v2?path=" + urlEscaped(file), "application/octet-stream",
                        std::move(bytes)};
    const std::shared_ptr<Client> daemon = SP_TRY(client(call));
    SP_TRY(explained(daemon->exchange(Quota::Toolbox, std::move(request), call.quietly().within(5min)), call));
    return {};
}

Result<void> Toolbox::download(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call)
{
    const std::shared_ptr<Client> daemon = SP_TRY(client(call));
    const HttpRequest request{.target = "/files/download?path=" + urlEscaped(file)};
    const std::unique_ptr<HttpExchange> answer =
        SP_TRY(explained(daemon->exchange(Quota::Toolbox, request, call.within(Client::requestTimeout)), call));
    std::uint64_t received = 0;
    const auto forward = [&](std::string_view bytes) {
        received += bytes.size();
        call.report(received);
        return sink(bytes);
    };
    return pump(answer->source(), forward, call.quietly(), limit);
}

Result<std::unique_ptr<MessageChannel>> Toolbox::connect(const std::string &target, const std::string &protocol,
                                                         const Call &call)
{
    return explained(SP_TRY(client(call))->connect(target, protocol, call), call);
}

Result<bool> Toolbox::knowsWorkDir(const Call &call)
{
    SP_TRY(client(call));
    return m_knowsWorkDir.load();
}

Result<std::shared_ptr<Client>> Toolbox::client(const Call &call)
{
    const std::unique_lock lock = SP_TRY(lockWithin(m_mutex, call));
    if (!m_client) {
        const Json sandbox = SP_TRY(m_account->fetch(m_id, call));
        m_client = SP_TRY(m_account->toolboxOf(sandbox));
        m_knowsWorkDir = JsonView(sandbox)["labels"].has(workDirLabel) || !m_account->settings().workDir.empty();
    }
    return m_client;
}

} // namespace sandpiper::daytona
