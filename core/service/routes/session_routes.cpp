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

Json sessionAsJson(const SessionView &session, const std::map<std::string, Usage> &usages, Timestamp moment)
{
    const SessionRecord &record = session.record;
    // Assigning each key is quicker than an initialiser list, which builds an array for every pair first.
    Json row;
    row["session_id"] = record.id;
    row["runtime"] = record.runtime;
    row["tenant"] = orNull(record.tenant);
    row["alive"] = session.sandbox != nullptr;
    row["state"] = record.stage == Stage::Running ? "running" : "hibernated";
    row["created_at"] = secondsOf(record.createdAt);
    row["last_activity"] = secondsOf(record.lastActive);
    row["idle_seconds"] = std::chrono::duration<double>(std::max(moment - record.lastActive, 0ms)).count();
    row["usage"] = nullptr;
    if (const auto found = usages.find(record.id); found != usages.end()) {
        const Usage &usage = found->second;
        row["usage"] = {
            {"memory_bytes", orNull(usage.memoryBytes)},
            {"memory_limit_bytes", orNull(usage.memoryLimit ? usage.memoryLimit : session.sandbox->memoryLimit)},
            {"cpu_percent", orNull(usage.cpuPercent)},
            {"pids", orNull(usage.processes)}};
    }
    return row;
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
    return jsonReply({{"session", sessionAsJson(session, {}, now())}, {"token", session.record.token}});
}

Result<WebReply> listSessions(const Exchange &exchange)
{
    const std::vector<SessionView> sessions = exchange.parts.pool.views();
    const std::map<std::string, Usage> usages = SP_TRY(usagesIfAsked(exchange, sessions));
    const Timestamp moment = now();
    const ServedPolicy &policy = exchange.parts.policy;
    Json reply = {{"sessions", Json::array()},
                  {"limit", orNull(policy.count("max_sessions"))},
                  {"open_limit", orNull(policy.count("max_open_sessions"))},
                  {"tenant_limit", orNull(policy.count("max_sessions_per_tenant"))}};
    Json &rows = reply["sessions"];
    for (const SessionView &session : sessions)
        rows.push_back(sessionAsJson(session, usages, moment));
    return jsonReply(reply);
}

Result<WebReply> showSession(const Exchange &exchange)
{
    exchange.parts.pool.checkAlive(exchange.sessionId(), 5s, exchange.lasting().within(2s));
    const SessionView session = SP_TRY(exchange.parts.pool.view(exchange.sessionId()));
    const auto usages = SP_TRY(usagesIfAsked(exchange, {session}));
    return jsonReply(sessionAsJson(session, usages, now()));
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
