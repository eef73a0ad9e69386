#include "core/service/routes/route.h"

#include "core/base/log.h"
#include "core/base/text.h"
#include "core/transport/http/http.h"

#include <openssl/crypto.h>

#include <algorithm>

namespace sandpiper::service {
namespace {

constexpr size_t maxSmallBodySize = 2 * mebibyte;
constexpr size_t maxLargeBodySize = 64 * mebibyte;

const Routes &allRoutes()
{
    static const Routes all = [] {
        Routes routes;
        for (const auto group : {sessionRoutes, commandRoutes, nativeFileRoutes, olderFileRoutes, exactFileRoutes,
                                 workspaceRoutes, operatorRoutes, streamRoutes})
            std::ranges::move(group(), std::back_inserter(routes));
        return routes;
    }();
    return all;
}

using NamedParts = std::map<std::string, std::string>;

std::optional<NamedParts> matchPath(const std::string &pattern, const std::vector<std::string> &given)
{
    const std::vector<std::string> wanted = split(pattern, '/');
    if (wanted.size() != given.size())
        return std::nullopt;
    NamedParts named;
    for (size_t place = 0; place < wanted.size(); ++place) {
        if (wanted[place].starts_with('{'))
            named[wanted[place].substr(1, wanted[place].size() - 2)] = urlUnescaped(given[place]);
        else if (wanted[place] != given[place])
            return std::nullopt;
    }
    return named;
}

/// Digests are compared, so that the time taken shows neither a token's bytes nor its length.
bool isToken(const std::string &digest, const std::string &token)
{
    const std::string expected = fingerprint(token);
    const bool isSame = CRYPTO_memcmp(digest.data(), expected.data(), expected.size()) == 0;
    return isSame && !token.empty();
}

/// Returns the caller, or the reply that refuses the request.
tl::expected<Caller, WebReply> authorise(Parts &parts, const Route &route, const NamedParts &named,
                                         const std::string &token)
{
    const std::string id = named.contains("session_id") ? named.at("session_id") : "";
    const Result<SessionView> session = parts.pool.view(id);
    const std::string digest = fingerprint(token);
    Caller caller = Caller::Anonymous;
    if (isToken(digest, session ? session->record.token : "") && route.access == Access::Session)
        caller = Caller::Session;
    if (isToken(digest, parts.settings.token))
        caller = Caller::Service;
    if (isToken(digest, parts.settings.operatorToken))
        caller = Caller::Operator;

    if (caller == Caller::Anonymous && route.access != Access::Anyone)
        return tl::unexpected(problemReply(401, "The X-Sandbox-Token header is missing or wrong."));
    const bool hasOperator = !parts.settings.operatorToken.empty();
    if (caller != Caller::Operator
        && (route.access == Access::Operator || (route.access == Access::PolicyOwner && hasOperator)))
        return tl::unexpected(problemReply(403, hasOperator ? "That needs the operator's token, not the service's."
                                                            : "That needs an operator's token, and the service was "
                                                              "started without SANDBOXD_OPERATOR_TOKEN."));
    if (named.contains("session_id") && !isSessionId(id))
        return tl::unexpected(
            failureReply(unfitField({"path", "session_id"}, "That cannot be a session's id.").value()));
    if (route.access == Access::Session && !session)
        return tl::unexpected(failureReply(session.error()));
    return caller;
}

Admission admitTo(Parts &parts, const Route &route, const NamedParts &named, const WebRequest &head)
{
    if (const auto caller = authorise(parts, route, named, head.token); !caller)
        return {caller.error()};
    const auto work = [&parts, &route, named](WebRequest &request) {
        // Authorise again, because the id may have become another session's while the request waited.
        const auto caller = authorise(parts, route, named, request.token);
        if (!caller)
            return caller.error();
        try {
            Result<WebReply> reply = route.handle({parts, request, *caller, named});
            return reply ? std::move(*reply) : failureReply(reply.error());
        } catch (const std::exception &fault) {
            // This catches faults such as running out of memory. One request must not end everyone's sessions.
            log::warning(route.path + " failed: " + fault.what());
            return problemReply(500, "The service failed; its log says why.");
        }
    };
    const size_t maxSize = route.body == Route::Body::Small ? maxSmallBodySize : maxLargeBodySize;
    if (route.body != Route::Body::File)
        return {problemReply(413, "The body of this request is at most " + formatSize(maxSize) + "."), work, route.lane,
                maxSize};
    return {problemReply(409, "This file is too large to write directly; use a command."), work, route.lane,
            std::min<size_t>(maxSize, parts.policy.maxReadBytes())};
}

} // namespace

Guard *guardFor(Parts &parts, Caller caller)
{
    if (caller == Caller::Operator)
        return nullptr;
    const Result<std::shared_ptr<const RuleJudge>> judge = parts.guard.judge();
    return judge && (*judge)->ruleset().allowsEverything() ? nullptr : &parts.guard;
}

GuardContext Exchange::context(const std::string &id) const
{
    const auto record = [&all = parts, id](const ActivityEvent &event) {
        all.sandboxes.host().record(event);
        // How a call was decided shows in its own event, but who answered for it would not.
        if (const Result<SessionView> session = all.pool.view(id); session && event.actor == Actor::Operator)
            session->log->end(session->log->begin({"answer", event.summary, Caller::Operator}).id, true, {});
    };
    SessionInfo session{.host = parts.sandboxes.host().name(), .id = id, .name = id, .workDir = parts.settings.workDir};
    // An id can be used again, and what was allowed for the earlier session must not hold for the later.
    if (const Result<SessionView> view = parts.pool.view(id))
        session.createdAt = view->record.createdAt;
    return {session, record};
}

Admission admit(Parts &parts, const WebRequest &head)
{
    const std::vector<std::string> given = split(head.path, '/');
    bool isKnownPath = false;
    for (const Route &route : allRoutes()) {
        const std::optional<NamedParts> named = matchPath(route.path, given);
        if (named && route.method == head.method)
            return admitTo(parts, route, *named, head);
        isKnownPath = isKnownPath || named;
    }
    return {isKnownPath ? problemReply(405, "Method Not Allowed") : problemReply(404, "Not Found")};
}

std::vector<std::string> endpoints()
{
    std::set<std::string> paths;
    for (const Route &route : allRoutes())
        paths.insert(route.path);
    paths.erase("/");
    return {paths.begin(), paths.end()};
}

} // namespace sandpiper::service
