#include "core/backends/daytona/client.h"

#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

namespace sandpiper::daytona {
namespace {

Failure keyRefused()
{
    return fail(ErrorKind::Denied, "Daytona refused the key.", {},
                "Check that it has not expired, and that it is for the v0 API. A personal token also needs the "
                "organisation's id.");
}

} // namespace

Credentials::Credentials(const HostConfig &config, const HostContext &context, std::string organisation)
    : m_token(config, context)
    , m_organisation(std::move(organisation))
{}

Result<std::vector<std::string>> Credentials::headers(const Call &call)
{
    std::unique_lock lock(m_mutex);
    const std::string refused = m_refused;
    lock.unlock();
    const std::string key = SP_TRY(m_token.get(refused, call));

    lock.lock();
    if (key == m_refused && Deadline::clock::now() < m_nextTry)
        return keyRefused();
    m_lastSent = key;
    m_refused.clear();
    std::vector<std::string> lines = {"Authorization: Bearer " + key};
    if (!m_organisation.empty())
        lines.push_back("X-Daytona-Organization-ID: " + m_organisation);
    return lines;
}

Failure Credentials::noteRefusal()
{
    const std::scoped_lock lock(m_mutex);
    m_refused = m_lastSent;
    m_nextTry = Deadline::clock::now() + 1min;
    return keyRefused();
}

void Credentials::forgetRefusal()
{
    const std::scoped_lock lock(m_mutex);
    m_nextTry = {};
}

Client::Client(const WebAddress &address, const Environment &environment, std::shared_ptr<Credentials> credentials)
    : m_http(proxiedEndpoint(address, environment))
    , m_prefix(address.prefix)
    , m_credentials(std::move(credentials))
{}

Result<Json> Client::ask(Quota quota, const std::string &method, const std::string &target, const Json &body,
                         const Call &call)
{
    const Call waiting = call.quietly().within(requestTimeout);
    const std::unique_ptr<HttpExchange> answer =
        SP_TRY(exchange(quota, {method, target, "application/json", body.is_null() ? "" : toJsonText(body)}, waiting));
    std::string text;
    SP_TRY(pump(answer->source(), collectInto(text, 16 * mebibyte), waiting));
    if (Result<Json> parsed = text.empty() ? Json() : parseJson(text))
        return parsed;
    return fail(ErrorKind::Malformed, "What answers at this address is not Daytona's API.", {},
                "Its address usually ends in /api.");
}

Result<std::unique_ptr<HttpExchange>> Client::exchange(Quota quota, HttpRequest request, const Call &call)
{
    request.target = m_prefix + request.target;
    while (true) {
        SP_TRY(m_limits.await(quota, call));
        request.headers = SP_TRY(m_credentials->headers(call));
        std::unique_ptr<HttpExchange> answer = m_http.begin(request);
        const Result<int> status = answer->status(call);
        if (!status)
            return unanswered(status.error(), "Daytona", quota == Quota::Creating || quota == Quota::Lifecycle);

        m_limits.learn(quota, *status, *answer);
        if (*status / 100 == 2)
            return answer;
        if (*status == 401 && quota != Quota::Toolbox)
            return m_credentials->noteRefusal();
        if (*status != 429) {
            std::string body;
            ignoreFailure(
                pump(answer->source(), collectInto(body, 64 * kibibyte), call.quietly().within(requestTimeout)));
            return refusal(request.target, *status, body);
        }
    }
}

Result<std::unique_ptr<MessageChannel>> Client::connect(const std::string &target, const std::string &protocol,
                                                        const Call &call)
{
    SP_TRY(m_limits.await(Quota::Toolbox, call));
    HttpRequest request{.target = m_prefix + target};
    request.headers = SP_TRY(m_credentials->headers(call));
    request.headers.push_back("Sec-WebSocket-Protocol: " + protocol);
    WebSocketOpening opening = SP_TRY(openWebSocket(m_http, request, call.within(requestTimeout)));
    if (!opening.channel)
        return refusal(request.target, opening.status, opening.refusal);
    return std::move(opening.channel);
}

Failure Client::refusal(const std::string &target, int status, const std::string &body) const
{
    const Json answer = parseJson(body).value_or(Json());
    const JsonView message = JsonView(answer)["message"];
    const std::string said = m_credentials->maskedIn(message.isList() ? joined(message.texts(), "; ") : message.text());
    const std::string subject = subjectOfRequest(target, {{"sandbox", "sandbox"}, {"toolbox", "sandbox"}});
    const std::string request = subject.empty() ? "the request" : "the request for " + subject;
    if (status >= 500)
        return fail(ErrorKind::Unreachable, fmt::format("Daytona could not carry out {} (HTTP {}).", request, status),
                    said);
    if (said.empty() || said.starts_with("Cannot GET "))
        return fail(ErrorKind::Malformed,
                    fmt::format("What answers at this address is not Daytona's API (HTTP {}).", status), {},
                    "Its address usually ends in /api.");
    switch (status) {
    case 401:
    case 403:
        return fail(ErrorKind::Denied, "Daytona does not allow " + request + ".", said);
    case 404:
        return fail(ErrorKind::NotFound, "Daytona could not find what " + request + " needs.", said);
    case 409:
        return fail(ErrorKind::Conflict, "Daytona refused " + request + ".", said);
    default:
        return fail(ErrorKind::Invalid, "Daytona refused " + request + ".", said);
    }
}

} // namespace sandpiper::daytona
