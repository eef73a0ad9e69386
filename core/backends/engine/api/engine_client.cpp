#include "core/backends/engine/api/engine_client.h"

#include "core/backends/engine/api/engine_advice.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <re2/re2.h>

namespace sandpiper::engine {
namespace {

// These are the oldest API version with init, mounts and exit codes in exec events, and the newest whose changes we
// have read.
constexpr int oldestApi = 35;
constexpr int newestApi = 47;
constexpr size_t maxAnswerSize = 64 * mebibyte;

std::optional<int> minorVersion(const std::string &version)
{
    return version.starts_with("1.") ? parseInteger<int>(version.substr(2)) : std::nullopt;
}

Failure notAnEngine(std::string detail)
{
    return fail(ErrorKind::Malformed, "What answers at this address is not Docker or Podman.", std::move(detail),
                "Check the address.");
}

std::string subjectOf(const std::string &target)
{
    // In /containers/create and /images/json, the second word is no name.
    if (RE2::PartialMatch(target, R"(^/v[0-9.]+/\w+/(create|json|prune)(\?|$))"))
        return {};
    // An engine's own tools show twelve digits of an id.
    std::string shortened = target;
    RE2::GlobalReplace(&shortened, "([0-9a-f]{12})[0-9a-f]{52}", "\\1");
    return subjectOfRequest(
        shortened, {{"containers", "container"}, {"images", "image"}, {"volumes", "volume"}, {"exec", "command"}});
}

Failure engineRefusal(const std::string &target, int status, std::string_view body)
{
    const Json answer = objectAmid(body);
    std::string detail = JsonView(answer)["message"].text();
    if (detail.empty())
        detail = fmt::format("HTTP {}", status);

    if (status == 400 && contains(body, "HTTPS"))
        return fail(ErrorKind::Denied, "This engine takes only TLS connections.", {},
                    "Give the folder that holds ca.pem, cert.pem and key.pem.");
    const std::string subject = subjectOf(target);
    const std::string request = subject.empty() ? "the request" : "the request for " + subject;
    switch (status) {
    case 401:
    case 403:
        return fail(ErrorKind::Denied, "The engine does not allow " + request + ".", detail);
    case 404:
        return fail(ErrorKind::NotFound,
                    "The engine could not find " + (subject.empty() ? "what the request names" : subject) + ".",
                    detail);
    case 409:
        return fail(ErrorKind::Conflict, "The engine cannot carry out " + request + " now.", detail);
    default:
        return fail(ErrorKind::Failed, "The engine could not carry out " + request + ".", detail);
    }
}

Result<EngineVersion> negotiate(JsonView answer)
{
    const std::optional<int> theirNewest = minorVersion(answer["ApiVersion"].text());
    if (!theirNewest)
        return notAnEngine("it names no API version");
    if (*theirNewest < oldestApi)
        return fail(ErrorKind::Unsupported, fmt::format("This engine is too old: it speaks API 1.{}.", *theirNewest),
                    {}, "Upgrade it to Docker 17.12 or later.");

    const auto namesPodman = [](JsonView component) { return contains(component["Name"].text(), "Podman"); };
    const bool isPodman = std::ranges::any_of(answer["Components"].items(), namesPodman);
    const int theirOldest = minorVersion(answer["MinAPIVersion"].text()).value_or(0);
    const int api = std::max(std::min(*theirNewest, newestApi), theirOldest);
    return EngineVersion{
        fmt::format("{} {}, API 1.{}", isPodman ? "Podman" : "Docker", printable(answer["Version"].text()), api), api,
        isPodman};
}

HttpRequest jsonPost(std::string target, const Json &body)
{
    return {"POST", std::move(target), "application/json", body.is_null() ? "" : toJsonText(body)};
}

} // namespace

EngineClient::EngineClient(HttpEndpoint endpoint, Environment environment)
    : m_http(std::move(endpoint))
    , m_environment(std::move(environment))
{}

Result<Timestamp> EngineClient::ping(const Call &call)
{
    const std::unique_ptr<HttpExchange> exchange = m_http.begin({.target = "/version"});
    Result<Json> answer = answerOf(*exchange, call.within(5s));
    if (failedWith(answer, ErrorKind::NotFound) || failedWith(answer, ErrorKind::Malformed))
        return notAnEngine(answer.error().detail);
    const Json facts = SP_TRY(std::move(answer));
    const EngineVersion agreed = SP_TRY(negotiate(facts));

    const std::scoped_lock lock(m_mutex);
    m_version = agreed;
    return parseHttpDate(exchange->header("date")).value_or(now());
}

Result<EngineVersion> EngineClient::version(const Call &call)
{
    std::unique_lock lock(m_mutex);
    if (!m_version) {
        lock.unlock();
        SP_TRY(ping(call));
        lock.lock();
    }
    return *m_version;
}

Result<Json> EngineClient::get(const std::string &target, const Call &call)
{
    return send({.target = target}, call.within(requestTimeout));
}

Result<Json> EngineClient::post(const std::string &target, const Json &body, const Call &call)
{
    return send(jsonPost(target, body), call.within(4 * requestTimeout));
}

Result<Json> EngineClient::send(HttpRequest request, const Call &call)
{
    const bool changes = request.method != "GET";
    const std::unique_ptr<HttpExchange> exchange = SP_TRY(begin(std::move(request), call));
    Result<Json> answer = answerOf(*exchange, call);
    if (failedWith(answer, ErrorKind::TimedOut) || failedWith(answer, ErrorKind::Unreachable))
        return unanswered(answer.error(), "The engine", changes);
    return answer;
}

Result<std::unique_ptr<HttpExchange>> EngineClient::begin(HttpRequest request, const Call &call)
{
    const int api = SP_TRY(version(call)).api;
    request.target = fmt::format("/v1.{}{}", api, request.target);
    return m_http.begin(std::move(request));
}

Result<void> EngineClient::accept(HttpExchange &exchange, const Call &call) const
{
    const Result<int> status = exchange.status(call);
    if (!status)
        return withAdvice(status.error());
    // 304 says that the container is already as it was asked to be.
    if (*status < 300 || *status == 304)
        return {};
    std::string body;
    ignoreFailure(pump(exchange.source(), collectInto(body, 16 * kibibyte), call.within(2s)));
    return engineRefusal(exchange.target(), *status, body);
}

Result<std::unique_ptr<ByteStream>> EngineClient::upgrade(const std::string &target, const Json &body, const Call &call)
{
    const int api = SP_TRY(version(call)).api;
    Result<HttpUpgrade> upgraded =
        m_http.upgrade(jsonPost(fmt::format("/v1.{}{}", api, target), body), call.within(requestTimeout));
    if (!upgraded)
        return withAdvice(upgraded.error());
    if (!upgraded->stream)
        return engineRefusal(target, upgraded->status, upgraded->refusal);
    return std::move(upgraded->stream);
}

Result<Json> EngineClient::answerOf(HttpExchange &exchange, const Call &call) const
{
    SP_TRY(accept(exchange, call));
    std::string body;
    if (const Result<void> read = pump(exchange.source(), collectInto(body, maxAnswerSize), call); !read)
        return withAdvice(read.error());
    return trimmed(body).empty() ? Json() : parseJson(body);
}

Diagnosis EngineClient::diagnose(Error error) const
{
    if (error.kind == ErrorKind::TimedOut)
        error.message = "The engine did not answer in time.";
    return diagnoseUnreachable(std::move(error), m_http.endpoint().unixSocket, m_environment);
}

Failure EngineClient::withAdvice(Error error) const
{
    return Failure(diagnose(std::move(error)).problem);
}

bool EngineClient::isPrivate() const
{
    const HttpEndpoint &endpoint = m_http.endpoint();
    const WebAddress address = parseWebAddress(endpoint.origin).value_or(WebAddress());
    return isOnThisComputer() || endpoint.tunnel || (address.isSecure && !isUnverified()) || address.isLoopback;
}

std::string EngineClient::url() const
{
    const HttpEndpoint &endpoint = m_http.endpoint();
    if (endpoint.tunnel)
        return {};
    return isOnThisComputer() ? "unix://" + socketFile() : "tcp" + endpoint.origin.substr(endpoint.origin.find("://"));
}

} // namespace sandpiper::engine
