#include "core/service/routes/route.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace sandpiper::service {
namespace {

Json healthOf(const Parts &parts)
{
    const std::vector<SessionView> open = parts.pool.views();
    const auto aliases = std::views::keys(parts.settings.runtimes);
    return {{"status", "ok"},
            {"sessions",
             std::ranges::count_if(open, [](const SessionView &one) { return one.record.stage == Stage::Running; })},
            {"limit", orNull(parts.policy.count("max_sessions"))},
            {"open_sessions", open.size()},
            {"open_limit", orNull(parts.policy.count("max_open_sessions"))},
            {"runtimes", std::vector<std::string>(aliases.begin(), aliases.end())}};
}

/// Written as text, because building each as a value first would take most of a listing's time. Ids and tenants need
/// no escaping.
std::string sessionAsJson(const SessionView &session, const std::map<std::string, Usage> &usages, Timestamp moment)
{
    const SessionRecord &record = session.record;
    std::string usage = "null";
    if (const auto found = usages.find(record.id); found != usages.end())
        usage = toJsonText({{"memory_bytes", orNull(found->second.memoryBytes)},
                            {"memory_limit_bytes", orNull(found->second.memoryLimit ? found->second.memoryLimit
                                                                                    : session.sandbox->memoryLimit)},
                            {"cpu_percent", orNull(found->second.cpuPercent)},
                            {"pids", orNull(found->second.processes)}});
    const auto seconds = [](std::int64_t milliseconds) {
        return fmt::format("{}.{:03}", milliseconds / 1000, milliseconds % 1000);
    };
    return fmt::format(R"({{"session_id":"{}","runtime":{},"tenant":{},"alive":{},"state":"{}","created_at":{},)"
                       R"("last_activity":{},"idle_seconds":{},"usage":{}}})",
                       record.id, toJsonText(record.runtime),
                       record.tenant.empty() ? "null" : '"' + record.tenant + '"', session.sandbox != nullptr,
                       record.stage == Stage::Running ? "running" : "hibernated",
                       seconds(epochMilliseconds(record.createdAt)), seconds(epochMilliseconds(record.lastActive)),
                       seconds(std::max(moment - record.lastActive, 0ms).count()), usage);
}

Result<std::map<std::string, Usage>> usagesIfAsked(const Exchange &exchange, const std::vector<SessionView> &sessions)
{
    Fields query = Fields::inQuery(exchange.request);
    const bool isAsked = query.flag("usage");
    SP_TRY(query.finish());
    return isAsked ? exchange.parts.meter.measure(sessions, {.stop = exchange.request.abandoned})
                   : std::map<std::string, Usage>();
}

Result<WebReply> showIndex(const Exchange &exchange)
{
    return jsonReply({{"service", "sandboxd"},
                      {"health", healthOf(exchange.parts)},
                      {"docs_url", ""},
                      {"openapi_url", ""},
                      {"ui_url", nullptr},
                      {"endpoints", endpoints()}});
}

Result<WebReply> showHealth(const Exchange &exchange)
{
    return jsonReply(healthOf(exchange.parts));
}

Result<WebReply> openSession(const Exchange &exchange)
{
    Fields body = Fields::inBody(exchange.request);
    const SessionPool::Opening wanted{body.name("session_id"), body.text("runtime", ""), body.name("tenant"),
                                      body.flag("reuse"), body.flag("attach")};
    SP_TRY(body.finish());
    const SessionView session = SP_TRY(exchange.parts.pool.open(wanted, exchange.lasting()));
    return WebReply{.body = fmt::format(R"({{"session":{},"token":"{}"}})", sessionAsJson(session, {}, now()),
                                        session.record.token)};
}

Result<WebReply> listSessions(const Exchange &exchange)
{
    const std::vector<SessionView> sessions = exchange.parts.pool.views();
    const std::map<std::string, Usage> usages = SP_TRY(usagesIfAsked(exchange, sessions));
    const Timestamp moment = now();
    std::string rows;
    for (const SessionView &session : sessions)
        rows.append(rows.empty() ? "" : ",").append(sessionAsJson(session, usages, moment));
    const auto ceiling = [&exchange](const char *name) {
        return toJsonText(orNull(exchange.parts.policy.count(name)));
    };
    return WebReply{.body = fmt::format(R"({{"sessions":[{}],"limit":{},"open_limit":{},"tenant_limit":{}}})", rows,
                                        ceiling("max_sessions"), ceiling("max_open_sessions"),
                                        ceiling("max_sessions_per_tenant"))};
}

Result<WebReply> showSession(const Exchange &exchange)
{
    exchange.parts.pool.checkAlive(exchange.sessionId(), 5s, exchange.lasting().within(2s));
    const SessionView session = SP_TRY(exchange.parts.pool.view(exchange.sessionId()));
    const auto usages = SP_TRY(usagesIfAsked(exchange, {session}));
    return WebReply{.body = sessionAsJson(session, usages, now())};
}

Result<WebReply> listEvents(const Exchange &exchange)
{
    Fields query = Fields::inQuery(exchange.request);
    const std::int64_t after = query.integer("after", 0, 0, 1LL << 53);
    SP_TRY(query.finish());
    return jsonReply(SP_TRY(exchange.parts.pool.view(exchange.sessionId())).log->since(after));
}

Result<WebReply> closeSession(const Exchange &exchange)
{
    Fields query = Fields::inQuery(exchange.request);
    const bool purges = query.flag("purge");
    SP_TRY(query.finish());
    const auto leaving = purges ? Sandboxes::Leaving::Nothing : Sandboxes::Leaving::WhatIsKept;
    return exchange.parts.pool.close(exchange.sessionId(), leaving, exchange.lasting()).map(emptyReply);
}

Result<WebReply> hibernateSession(const Exchange &exchange)
{
    return exchange.parts.pool.hibernate(exchange.sessionId(), exchange.lasting()).map(emptyReply);
}

} // namespace

Routes sessionRoutes()
{
    return {
        {"GET", "/", Access::Anyone, Lane::Loop, showIndex},
        {"GET", "/healthz", Access::Anyone, Lane::Loop, showHealth},
        {"POST", "/sessions", Access::Service, Lane::Sandbox, openSession},
        {"GET", "/sessions", Access::Service, Lane::Control, listSessions},
        {"GET", "/sessions/{session_id}", Access::Session, Lane::Control, showSession},
        {"DELETE", "/sessions/{session_id}", Access::Session, Lane::Control, closeSession},
        {"GET", "/sessions/{session_id}/events", Access::Session, Lane::Loop, listEvents},
        {"POST", "/sessions/{session_id}/hibernate", Access::Session, Lane::Control, hibernateSession},
    };
}

} // namespace sandpiper::service
