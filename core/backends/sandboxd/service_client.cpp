#include "core/backends/sandboxd/service_client.h"

#include "core/base/text.h"

namespace sandpiper {

ServiceClient::ServiceClient(HttpEndpoint endpoint, std::string prefix, const HostConfig &config,
                             const HostContext &context)
    : m_http(std::move(endpoint))
    , m_prefix(std::move(prefix))
    , m_token(config, context)
{}

Result<ServiceAnswer> ServiceClient::ask(const ServiceRequest &request, const Call &call)
{
    const std::string first = SP_TRY(m_token.get({}, call));
    ServiceAnswer answer = SP_TRY(send(request, first, call));
    if (answer.status != 401)
        return answer;
    // Nothing was done, so trying again with a token that has been rotated is safe.
    const std::string second = SP_TRY(m_token.get(first, call));
    return second == first ? answer : send(request, second, call);
}

Result<Json> ServiceClient::json(const ServiceRequest &request, const Call &call)
{
    return SP_TRY(ask(request, call)).json();
}

Result<std::unique_ptr<MessageChannel>> ServiceClient::connect(const std::string &target, const Call &call)
{
    const std::string header = "X-Sandbox-Token: " + SP_TRY(m_token.get({}, call));
    if (const std::shared_ptr<Tunnel> &tunnel = m_http.endpoint().tunnel)
        SP_TRY(tunnel->prepare(call));
    WebSocketOpening opening =
        SP_TRY(openWebSocket(m_http, {.target = m_prefix + target, .headers = {header}}, call.within(30s)));
    if (!opening.channel)
        return ServiceAnswer{.status = opening.status, .body = withoutToken(opening.refusal), .target = target}
            .refusal();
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

Result<ServiceAnswer> ServiceClient::send(const ServiceRequest &request, const std::string &token, const Call &call)
{
    HttpRequest http{.method = request.method,
                     .target = m_prefix + request.target,
                     .contentType = request.rawBody ? "application/octet-stream" : "application/json",
                     .body = request.rawBody.value_or(request.body.is_null() ? "" : toJsonText(request.body))};
    if (!token.empty())
        http.headers.push_back("X-Sandbox-Token: " + token);

    if (const std::shared_ptr<Tunnel> &tunnel = m_http.endpoint().tunnel)
        SP_TRY(tunnel->prepare(call));
    const Call waiting = call.within(request.patience);
    const std::unique_ptr<HttpExchange> exchange = m_http.begin(std::move(http));
    ServiceAnswer answer{.target = request.target};
    const Result<void> received = exchange->status(waiting).and_then([&](int status) {
        answer.status = status;
        answer.isBinary = exchange->header("content-type") == "application/octet-stream";
        return pump(exchange->source(), collectInto(answer.body, request.mostBytes), waiting);
    });
    if (!received)
        return unanswered(received.error(), "The service", request.changesSomething);

    if (!answer.isSuccess()) {
        answer.body = withoutToken(std::move(answer.body));
        answer.location = withoutToken(exchange->header("location"));
    }
    return answer;
}

} // namespace sandpiper
