#include "core/backends/kubernetes/api_client.h"

#include "core/base/secrets/masking.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>
#include <re2/re2.h>

namespace sandpiper::kubernetes {
namespace {

constexpr size_t maxApiAnswerSize = 128 * mebibyte;

HttpRequest asSentBy(const Login &login, HttpRequest request)
{
    request.target = login.prefix + replacedAll(request.target, "{}", login.space);
    request.headers.insert(request.headers.end(), login.headers.begin(), login.headers.end());
    return request;
}

Failure forbidden(const std::string &message)
{
    std::string user;
    std::string verb;
    std::string resource;
    if (!RE2::PartialMatch(message, R"re(User "([^"]*)" cannot (\w+) resource "([^"]+)")re", &user, &verb, &resource))
        return fail(ErrorKind::Denied, "The cluster does not allow this request.", message);
    return fail(ErrorKind::Denied,
                fmt::format("The cluster does not let {} {} {}.", printable(user), verb, printable(resource)), {},
                fmt::format("Add the verb “{}” on the resource “{}” to that user's Role.", verb, printable(resource)));
}

} // namespace

ApiClient::ApiClient(std::string location, std::string kubeconfigFile, Environment environment, Asker tell)
    : m_location(std::move(location))
    , m_kubeconfigFile(std::move(kubeconfigFile))
    , m_environment(std::move(environment))
    , m_tell(std::move(tell))
{}

Result<std::shared_ptr<const Login>> ApiClient::login(const Call &call)
{
    std::unique_lock lock(m_mutex);
    if (!m_attempt || m_attempt->isStale()) {
        Context context = SP_TRY(SP_TRY(Kubeconfig::load(m_kubeconfigFile, m_environment)).resolve(m_location));
        m_attempt = std::make_shared<LoginAttempt>(std::move(context), m_environment, m_tell);
    }
    const std::shared_ptr<LoginAttempt> attempt = m_attempt;
    lock.unlock();

    std::shared_ptr<const Login> made = SP_TRY(attempt->wait(call));
    lock.lock();
    m_login = made;
    return made;
}

std::shared_ptr<const Login> ApiClient::presentLogin() const
{
    const std::scoped_lock lock(m_mutex);
    return m_login;
}

/// Returns whether there may be other credentials to try.
bool ApiClient::renewAfterRefusal(const std::shared_ptr<const Login> &refused)
{
    const std::scoped_lock lock(m_mutex);
    const std::optional<LoginAttempt::Outcome> latest = m_attempt ? m_attempt->outcome() : std::nullopt;
    if (!latest || latest->value_or(nullptr) != refused)
        return true;
    if (Deadline::clock::now() < m_nextRenewal)
        return false;
    m_nextRenewal = Deadline::clock::now() + LoginAttempt::retryDelay;
    m_attempt.reset();
    return true;
}

void ApiClient::forgetLogin()
{
    const std::scoped_lock lock(m_mutex);
    // Someone may be typing the code that a running plugin has shown.
    if (m_attempt && m_attempt->outcome())
        m_attempt.reset();
}

std::string ApiClient::withoutCredentials(std::string text) const
{
    const std::shared_ptr<const Login> login = presentLogin();
    return login ? withoutSecret(std::move(text), login->secret) : text;
}

bool ApiClient::isUnverified() const
{
    const std::shared_ptr<const Login> login = presentLogin();
    return login && login->isUnverified;
}

Failure ApiClient::refusal(const std::string &target, const std::string &space, int status,
                           const std::string &body) const
{
    using enum ErrorKind;
    const Json answer = objectAmid(body);
    const std::string message = withoutCredentials(JsonView(answer)["message"].text());
    const std::string object = subjectOfRequest(target, {{"pods", "pod"},
                                                         {"persistentvolumeclaims", "volume claim"},
                                                         {"networkpolicies", "network policy"},
                                                         {"sandboxes", "Sandbox"},
                                                         {"sandboxclaims", "SandboxClaim"},
                                                         {"nodes", "node"}});
    const std::string inNamespace = " in the namespace “" + printable(space) + "”";
    const std::string request = (object.empty() ? "the request" : "the request for " + object) + inNamespace;
    switch (status) {
    case 401:
        return fail(Denied, "The cluster refused the credentials.", {},
                    "They may have expired: log in again as you would for kubectl.");
    case 403:
        return forbidden(message);
    case 404:
        return fail(NotFound,
                    "The cluster could not find " + (object.empty() ? "what the request names" : object) + inNamespace
                        + ".",
                    message);
    case 409:
    case 410:
        return fail(JsonView(answer)["reason"].text() == "AlreadyExists" ? Exists : Conflict,
                    "The cluster cannot carry out " + request + " now.", message);
    case 400:
    case 422:
        return fail(Invalid, "The cluster refused " + request + ".", message);
    case 429:
    case 502:
    case 503:
    case 504:
        return fail(Unreachable, fmt::format("The cluster cannot answer now (status {}).", status), message);
    default:
        return fail(Failed, fmt::format("The cluster could not carry out {} (status {}).", request, status), message);
    }
}

Result<std::unique_ptr<HttpExchange>> ApiClient::begin(const HttpRequest &request, const Call &call)
{
    for (int attempt = 1; true; ++attempt) {
        const std::shared_ptr<const Login> used = SP_TRY(login(call));
        std::unique_ptr<HttpExchange> exchange = used->http.begin(asSentBy(*used, request));
        const Result<int> status = exchange->status(call.within(requestTimeout));
        if (!status)
            return unanswered(status.error(), "The cluster", request.method != "GET");
        if (*status / 100 == 2)
            return exchange;
        std::string body;
        ignoreFailure(pump(exchange->source(), collectInto(body, 64 * kibibyte), call.within(2s)));
        const std::optional<int> retryAfter = parseInteger<int>(exchange->header("retry-after"));
        const auto wait = std::chrono::seconds(retryAfter.value_or(1));
        // Only a request that has changed nothing can be repeated.
        const bool isBusy = *status == 429 || (*status >= 500 && retryAfter && request.method == "GET");
        const bool triesAgain = (*status == 401 && attempt == 1 && renewAfterRefusal(used))
                                || (isBusy && attempt < 4 && wait <= 10s && sleepFor(wait, call.stop));
        if (!triesAgain)
            return refusal(request.target, used->space, *status, body);
    }
}

Result<Json> ApiClient::get(const std::string &target, const Call &call)
{
    return send("GET", target, {}, call);
}

Result<Json> ApiClient::send(const std::string &method, const std::string &target, const Json &body, const Call &call)
{
    const std::unique_ptr<HttpExchange> exchange =
        SP_TRY(begin({method, target, method == "PATCH" ? "application/merge-patch+json" : "application/json",
                      body.is_null() ? "" : toJsonText(body)},
                     call));
    std::string answer;
    SP_TRY(pump(exchange->source(), collectInto(answer, maxApiAnswerSize), call.within(3 * requestTimeout)));
    return parseJson(answer);
}

Result<std::unique_ptr<HttpExchange>> ApiClient::stream(const std::string &target, const Call &call)
{
    return begin({.target = target}, call);
}

Result<std::unique_ptr<MessageChannel>> ApiClient::connect(const std::string &target, const std::string &protocol,
                                                           const Call &call)
{
    for (int attempt = 1; true; ++attempt) {
        const std::shared_ptr<const Login> used = SP_TRY(login(call));
        const HttpRequest request =
            asSentBy(*used, {.target = target, .headers = {"Sec-WebSocket-Protocol: " + protocol}});
        WebSocketOpening opening = SP_TRY(openWebSocket(used->http, request, call.within(requestTimeout)));
        if (opening.channel)
            return std::move(opening.channel);
        if (opening.status != 401 || attempt > 1 || !renewAfterRefusal(used))
            return refusal(target, used->space, opening.status, opening.refusal);
    }
}

Result<void> checkIdentity(JsonView object)
{
    if (object["metadata"]["name"].text().empty() || object["metadata"]["uid"].text().empty())
        return fail(ErrorKind::Malformed, "The cluster described something without its name or its id.");
    return {};
}

Result<std::string> ApiClient::list(const std::string &path, const std::string &query,
                                    const std::function<void(JsonView)> &take, const Call &call)
{
    constexpr int maxPages = 400;
    std::string onward;
    for (int page = 0; page < maxPages; ++page) {
        const Json answer =
            SP_TRY(get(fmt::format("{}?{}limit=500&continue={}", path, query, urlEscaped(onward)), call));
        const JsonView listed = answer;
        if (!listed["items"].isList())
            return fail(ErrorKind::Malformed, "The server at this address did not return a Kubernetes list.");
        for (const JsonView object : listed["items"].items()) {
            SP_TRY(checkIdentity(object));
            take(object);
        }
        onward = listed["metadata"]["continue"].text();
        if (onward.empty())
            return listed["metadata"]["resourceVersion"].text();
    }
    return fail(ErrorKind::TooLarge, "The namespace holds more than 200,000 objects of this kind.");
}

} // namespace sandpiper::kubernetes
