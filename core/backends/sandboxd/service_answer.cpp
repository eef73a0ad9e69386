// What sandboxd's statuses, and those of whatever stands in front of it, mean to an operator.

#include "core/backends/sandboxd/service_client.h"
#include "core/base/text.h"

#include <fmt/format.h>

namespace sandpiper {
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
                    "Edit the host to check it. A session's own token needs the session named there, and ends when "
                    "that session closes.");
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
        return fail(Conflict, "The session's container is gone, and the files in it with it.", reason,
                    "Close the session and open it again.");
    case 422:
        return fail(Invalid, "The service did not accept a value.", reason);
    case 429:
        return fail(Conflict, "The service has no room for another session now.", reason,
                    "Close a session, or wait until one is idle.");
    case 502:
        return fail(Failed, "The service could not start the sandbox.", reason,
                    "Check its engine, the runtime's image and the ceilings.");
    case 504:
        return fail(TimedOut, "That took longer than the service allows one operation.", reason);
    default:
        return fail(Failed, fmt::format("The service could not carry out {} (status {}).", request, status), reason);
    }
}

/// The body is a page for a browser, so none of it is shown.
Failure refusalByAnother(int status)
{
    using enum ErrorKind;
    if (status == 500)
        return fail(Failed, "The service failed with an error of its own (status 500).", {}, "Its log says why.");
    if (status == 502 || status == 503)
        return fail(Unreachable, fmt::format("A proxy answered that it cannot reach the service (status {}).", status));
    if (status == 504)
        return fail(Unreachable, "A proxy gave up waiting for the service (status 504).", {},
                    "What was asked may still be under way. Long commands need a longer timeout on the proxy.");
    if (status == 429)
        return fail(Unreachable, "A proxy is turning requests away as too many (status 429).");
    if (status == 413)
        return fail(TooLarge, "A proxy refused the request as too large (status 413).", {},
                    "Uploads need it to take bodies of 8 MiB.");
    if (status == 401 || status == 403 || status == 407)
        return fail(Denied, fmt::format("A proxy in front of the service refused access (status {}).", status));
    return fail(Malformed, fmt::format("Something other than sandboxd answered (status {}).", status), {},
                "Check the address, and the path if it is behind a proxy.");
}

} // namespace

std::optional<std::string> ServiceAnswer::reason() const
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

Failure ServiceAnswer::refusal() const
{
    if (status >= 300 && status < 400)
        return fail(ErrorKind::Denied, "The address redirects elsewhere, and the token is not sent after it.",
                    "to " + location.substr(0, location.find('?')),
                    "If that is the service, make it the host's address.");
    const std::optional<std::string> own = reason();
    return own ? refusalBySandboxd(target, status, *own) : refusalByAnother(status);
}

Result<Json> ServiceAnswer::json() const
{
    if (!isSuccess())
        return refusal();
    if (status == 204)
        return Json();
    Result<Json> parsed = parseJson(body);
    if (parsed)
        return parsed;
    if (trimmed(body).starts_with('<'))
        return fail(ErrorKind::Malformed, "A web page came instead of the service's answer.", {},
                    "A proxy may be asking for a log-in, or the address may be wrong.");
    return fail(ErrorKind::Malformed, "The service's answer was cut short or garbled.", parsed.error().detail);
}

} // namespace sandpiper
