#include "core/backends/sandboxd/client.h"

#include "core/base/text.h"

#include <fmt/format.h>

namespace sandpiper::sandboxd {
namespace {

Failure refusalBySandboxd(const std::string &target, int status, const std::string &reason)
{
    using enum ErrorKind;
    const std::string subject = subjectOfRequest(target, {{"sessions", "session"}, {"workspaces", "workspace"}});
    const std::string request = subject.empty() ? "the request" : "the request for " + subject;
    switch (status) {
    case 400:
        return fail(Invalid, "The service refused " + request + ".", reason);
    case 403:
        return fail(Denied, "The service does not allow " + request + ".", reason);
    case 401:
        return fail(Denied, "The service refused the token.", {},
                    "Edit the host to check the token. A session's own token also needs the session's id in the host's "
                    "settings, and expires when that session closes.");
    case 404:
        if (reason != "Not Found")
            return fail(NotFound,
                        "The service could not find " + (subject.empty() ? "what the request names" : subject) + ".",
                        reason);
        [[fallthrough]];
    case 405:
    case 501:
        return fail(Unsupported, "This release of the service does not support " + request + ".", reason);
    case 409:
    case 412:
        return fail(Conflict, "The service cannot carry out " + request + " now.", reason);
    case 410:
        if (contains(reason, "is paused"))
            return fail(Conflict, "The session's container is paused.", {}, "Resume it first.");
        return fail(Conflict, "The session's container is gone, along with its files.", reason,
                    "Close the session and open it again.");
    case 422:
        return fail(Invalid, "The service did not accept a value.", reason);
    case 429:
        return fail(Conflict, "The service has no room for another session now.", reason,
                    "Close a session, or wait until one is idle.");
    case 502:
        return fail(Failed, "The service could not start the sandbox.", reason,
                    "Check its engine, the runtime's image and the limits.");
    case 504:
        return fail(TimedOut, "The operation took longer than the service allows.", reason);
    default:
        return fail(Failed, fmt::format("The service could not carry out {} (status {}).", request, status), reason);
    }
}

/// The body is a page for a browser, so none of it is shown.
Failure refusalByAnother(int status)
{
    using enum ErrorKind;
    if (status == 500)
        return fail(Failed, "The service failed with an internal error (status 500).", {},
                    "See the service's log for the cause.");
    if (status == 502 || status == 503)
        return fail(Unreachable, fmt::format("A proxy answered that it cannot reach the service (status {}).", status));
    if (status == 504)
        return fail(Unreachable, "A proxy gave up waiting for the service (status 504).", {},
                    "The request may still be running. Long commands need a longer timeout on the proxy.");
    if (status == 429)
        return fail(Unreachable, "A proxy is rejecting requests because there are too many (status 429).");
    if (status == 413)
        return fail(TooLarge, "A proxy refused the request as too large (status 413).", {},
                    "For uploads, the proxy must accept request bodies of 8 MiB.");
    if (status == 401 || status == 403 || status == 407)
        return fail(Denied, fmt::format("A proxy in front of the service refused access (status {}).", status));
    return fail(Malformed, fmt::format("Something other than sandboxd answered (status {}).", status), {},
                "Check the address, and the path if it is behind a proxy.");
}

} // namespace

Client::Client(HttpEndpoint endpoint, std::string prefix, const HostConfig &config, const HostContext &context)
    : m_http(std::move(endpoint))
    , m_prefix(std::move(prefix))
    , m_token(config, context)
{}

Result<Response> Client::ask(const Request &request, const Call &call)
{
    const std::string first = SP_TRY(m_token.get({}, call));
    Response answer = SP_TRY(send(request, first, call));
    if (answer.status != 401)
        return answer;
    // Nothing was done, so trying again with a token that has been rotated is safe.
    const std::string second = SP_TRY(m_token.get(first, call));
    return second == first ? answer : send(request, second, call);
}

Result<Json> Client::json(const Request &request, const Call &call)
{
    return SP_TRY(ask(request, call)).json();
}

Result<std::unique_ptr<MessageChannel>> Client::connect(const std::string &target, const Call &call)
{
    const std::string header = "X-Sandbox-Token: " + SP_TRY(m_token.get({}, call));
    if (const std::shared_ptr<Tunnel> &tunnel = m_http.endpoint().tunnel)
        SP_TRY(tunnel->prepare(call));
    WebSocketOpening opening =
        SP_TRY(openWebSocket(m_http, {.target = m_prefix + target, .headers = {header}}, call.within(30s)));
    if (!opening.channel)
        return Response{.status = opening.status, .body = withoutToken(opening.refusal), .target = target}.refusal();
    return std::move(opening.channel);
}

Result<Json> Client::index(const Call &call)
{
    const Response answer = SP_TRY(send({.target = "/"}, {}, call));
    Result<Json> found = answer.json();
    if (found ? JsonView(*found)["endpoints"].isList() : answer.status != 404)
        return found;
    return fail(ErrorKind::Malformed, "What answers at this address is not sandboxd.", {},
                "Check the port, and the path if it is behind a proxy.");
}

Result<Response> Client::send(const Request &request, const std::string &token, const Call &call)
{
    HttpRequest http{.method = request.method,
                     .target = m_prefix + request.target,
                     .contentType = request.rawBody ? "application/octet-stream" : "application/json",
                     .body = request.rawBody.value_or(request.body.is_null() ? "" : toJsonText(request.body))};
    if (!token.empty())
        http.headers.push_back("X-Sandbox-Token: " + token);

    if (const std::shared_ptr<Tunnel> &tunnel = m_http.endpoint().tunnel)
        SP_TRY(tunnel->prepare(call));
    const Call waiting = call.within(request.timeout);
    const std::unique_ptr<HttpExchange> exchange = m_http.begin(std::move(http));
    Response answer{.target = request.target};
    const Result<void> received = exchange->status(waiting).and_then([&](int status) {
        answer.status = status;
        answer.isBinary = exchange->header("content-type") == "application/octet-stream";
        return pump(exchange->source(), collectInto(answer.body, request.maxBytes), waiting);
    });
    if (!received)
        return unanswered(received.error(), "The service", request.changesSomething);

    if (!answer.isSuccess()) {
        answer.body = withoutToken(std::move(answer.body));
        answer.location = withoutToken(exchange->header("location"));
    }
    return answer;
}

std::optional<std::string> Response::reason() const
{
    const Json parsed = parseJson(body).value_or(Json());
    const JsonView detail = JsonView(parsed)["detail"];
    if (detail.isNull())
        return std::nullopt;

    std::vector<std::string> reasons = {detail.text(), detail["message"].text()};
    for (const JsonView problem : detail.items()) {
        const std::vector<std::string> place = problem["loc"].texts();
        reasons.push_back((place.empty() ? "" : place.back() + ": ") + problem["msg"].text());
    }
    std::erase(reasons, "");
    return joined(reasons, "; ");
}

Failure Response::refusal() const
{
    if (status >= 300 && status < 400)
        return fail(ErrorKind::Denied,
                    "The address redirects elsewhere, and Sandpiper does not send the token to another address.",
                    "to " + location.substr(0, location.find('?')),
                    "If the new address is the service, use it as the host's address.");
    const std::optional<std::string> own = reason();
    return own ? refusalBySandboxd(target, status, *own) : refusalByAnother(status);
}

Result<Json> Response::json() const
{
    if (!isSuccess())
        return refusal();
    if (status == 204)
        return Json();
    Result<Json> parsed = parseJson(body);
    if (parsed)
        return parsed;
    if (trimmed(body).starts_with('<'))
        return fail(ErrorKind::Malformed, "A web page was returned instead of the service's answer.", {},
                    "A proxy may be asking for a log-in, or the address may be wrong.");
    return fail(ErrorKind::Malformed, "The service's answer was cut short or garbled.", parsed.error().detail);
}

} // namespace sandpiper::sandboxd
