#include "core/backends/sandboxd/service_client.h"

#include "core/base/secrets.h"
#include "core/base/text.h"

namespace sandpiper {

ServiceClient::ServiceClient(HttpEndpoint endpoint, std::string prefix, TokenSource source)
    : m_http(std::move(endpoint))
    , m_prefix(std::move(prefix))
    , m_source(std::move(source))
{}

Result<ServiceAnswer> ServiceClient::ask(const ServiceRequest &request, const Call &call)
{
    const std::string first = SP_TRY(token({}, call));
    ServiceAnswer answer = SP_TRY(send(request, first, call));
    if (answer.status != 401)
        return answer;
    // Nothing was done, so trying again with a token that has been rotated is safe.
    const std::string second = SP_TRY(token(first, call));
    return second == first ? answer : send(request, second, call);
}

Result<Json> ServiceClient::json(const ServiceRequest &request, const Call &call)
{
    return SP_TRY(ask(request, call)).json();
}

Result<std::unique_ptr<MessageChannel>> ServiceClient::connect(const std::string &target, const Call &call)
{
    const std::string header = "X-Sandbox-Token: " + SP_TRY(token({}, call));
    if (const std::shared_ptr<Tunnel> &tunnel = m_http.endpoint().tunnel)
        SP_TRY(tunnel->prepare(call));
    WebSocketOpening opening =
        SP_TRY(openWebSocket(m_http, {.target = m_prefix + target, .headers = {header}}, call.within(30s)));
    if (!opening.channel)
        return ServiceAnswer{opening.status, withoutToken(opening.refusal)}.refusal();
    return std::move(opening.channel);
}

Result<Json> ServiceClient::index(const Call &call)
{
    const ServiceAnswer answer = SP_TRY(send({.target = "/"}, {}, call));
    Result<Json> found = answer.json();
    if (found ? JsonView(*found)["endpoints"].isList() : answer.status != 404)
        return found;
    return fail(ErrorKind::Malformed, "What answers at this address is not sandboxd.", {},
                "Check the port, and the path if it is behind a proxy.");
}

std::string ServiceClient::withoutToken(std::string text)
{
    // A token as short as a word would take ordinary words with it, and so give itself away.
    constexpr size_t shortestMasked = 8;
    const std::scoped_lock lock(m_mutex);
    return m_lastSent.size() < shortestMasked ? text : replacedAll(std::move(text), m_lastSent, secretMask);
}

Result<std::string> ServiceClient::token(const std::string &refused, const Call &call)
{
    const std::unique_lock lock = SP_TRY(lockWithin(m_fetching, call));
    const bool isSpent = m_token && m_token->value_or(refused) == refused;
    if (m_token && (!isSpent || Deadline::clock::now() < m_nextFetch))
        return *m_token;
    Result<std::string> fetched = m_source(call);
    SP_TRY(call.check());
    m_nextFetch = Deadline::clock::now() + 30s;
    m_token = fetched;
    return fetched;
}

Result<ServiceAnswer> ServiceClient::send(const ServiceRequest &request, const std::string &token, const Call &call)
{
    HttpRequest http{.method = request.method,
                     .target = m_prefix + request.target,
                     .contentType = request.rawBody ? "application/octet-stream" : "application/json",
                     .body = request.rawBody.value_or(request.body.is_null() ? "" : toJsonText(request.body))};
    if (!token.empty()) {
        http.headers.push_back("X-Sandbox-Token: " + token);
        const std::scoped_lock lock(m_mutex);
        m_lastSent = token;
    }

    if (const std::shared_ptr<Tunnel> &tunnel = m_http.endpoint().tunnel)
        SP_TRY(tunnel->prepare(call));
    const Call waiting = call.within(request.patience);
    const std::unique_ptr<HttpExchange> exchange = m_http.begin(std::move(http));
    ServiceAnswer answer;
    Result<void> received = exchange->status(waiting).and_then([&](int status) {
        answer.status = status;
        answer.isBinary = exchange->header("content-type") == "application/octet-stream";
        return pump(exchange->source(), collectInto(answer.body, request.mostBytes), waiting);
    });
    if (!received) {
        Error &problem = received.error();
        if (problem.kind == ErrorKind::TimedOut)
            problem.message = "The service did not answer in time.";
        const bool neverLeft = problem.kind == ErrorKind::Denied || problem.message.starts_with("Nothing is listening");
        if (request.changesSomething && !neverLeft && problem.remedy.empty())
            problem.remedy = "It may have done it all the same: look before trying again.";
        return Failure(problem);
    }

    if (!answer.isSuccess()) {
        answer.body = withoutToken(std::move(answer.body));
        answer.location = withoutToken(exchange->header("location"));
    }
    return answer;
}

} // namespace sandpiper
