#include "core/backends/sandboxd/server.h"

#include "core/base/text.h"
#include "core/protocol/conventions.h"

#include <algorithm>

namespace sandpiper::sandboxd {

Server::Server(const HostConfig &config, HostContext context, HttpEndpoint endpoint, std::string prefix,
               std::string onlySession)
    : m_hostName(config.name)
    , m_context(std::move(context))
    , m_onlySession(std::move(onlySession))
    , m_client(std::move(endpoint), std::move(prefix), config, m_context)
    , m_known(config.dataFile(m_context.folders, "sessions"), m_hostName, m_context.record)
    , m_events(m_client, m_hostName, [this] {
        return !m_onlySession.empty() ? "session" : m_isOperator ? "operator" : "service";
    })
{}

Result<std::shared_ptr<const ServerInfo>> Server::facts(const Call &call, Milliseconds freshness)
{
    const Deadline asked = Deadline::clock::now();
    std::unique_lock lock(m_mutex);
    if (m_facts && asked - m_learntAt < freshness)
        return m_facts;
    lock.unlock();

    auto learnt = std::make_shared<const ServerInfo>(SP_TRY(ServerInfo::learn(m_client, m_onlySession.empty(), call)));
    lock.lock();
    if (asked >= m_learntAt) {
        m_facts = learnt;
        m_isOperator = learnt->isOperator;
        m_learntAt = asked;
    }
    return learnt;
}

void Server::forgetFacts()
{
    const std::scoped_lock lock(m_mutex);
    m_facts.reset();
    m_learntAt = Deadline::clock::now();
}

Result<std::vector<SessionReport>> Server::sessions(const Call &call)
{
    const Timestamp asked = now();
    Result<std::vector<SessionReport>> listed = openSessions(call);
    if (failedWith(listed, ErrorKind::Unreachable))
        m_known.noteOutage();
    std::vector<SessionReport> all = SP_TRY(std::move(listed));
    if (!m_onlySession.empty())
        return all;

    // A sandbox keeps the idle time that it starts with, so for a new one the policy must be fresh.
    const std::shared_ptr<const ServerInfo> known = SP_TRY(m_known.hasNewSandbox(all) ? facts(call, 1s) : facts(call));
    const std::vector<SessionReport> remembered = m_known.update(all, known->duration("idle_timeout"), asked, call);
    if (known->showsWorkspaces() && known->routes.contains("/workspaces"))
        return addListedClosed(remembered, all, call).map([&all] { return all; });
    for (const SessionReport &closed : remembered) {
        if (m_known.isDueForChecking(closed) && !hasWorkspace(closed.id, call).value_or(true))
            m_known.forget(closed.id, call);
        else
            all.push_back(closed);
    }
    return all;
}

/// If the service lists its stored workspaces, this adds those that we have never seen open.
Result<void> Server::addListedClosed(const std::vector<SessionReport> &remembered, std::vector<SessionReport> &all,
                                     const Call &call)
{
    const Json answer = SP_TRY(m_client.json({.target = "/workspaces"}, call));
    std::map<std::string, SessionReport> unlisted;
    for (const SessionReport &closed : remembered)
        unlisted[closed.id] = closed;
    std::set<std::string> taken;
    std::ranges::transform(all, std::inserter(taken, taken.end()), &SessionReport::id);
    for (const JsonView stored : JsonView(answer)["workspaces"].items()) {
        SessionReport closed{stored["session_id"].text(), stored["runtime"].text(), stored["tenant"].text()};
        if (const std::optional<Milliseconds> closedAt = secondsIn(stored["closed_at"]))
            closed.closedAt = Timestamp(*closedAt) + clockOffset();
        if (const auto known = unlisted.extract(closed.id))
            closed.createdAt = known.mapped().createdAt;
        if (checkServiceName(closed.id, "id") && !stored["open"].isTrue() && taken.insert(closed.id).second)
            all.push_back(closed);
    }
    for (const auto &[id, closed] : unlisted) {
        if (JsonView(answer)["truncated"].isTrue())
            all.push_back(closed);
        else
            m_known.forget(id, call);
    }
    return {};
}

Result<std::vector<SessionReport>> Server::openSessions(const Call &call)
{
    SP_TRY(facts(call));
    std::vector<SessionReport> open;
    if (!m_onlySession.empty()) {
        if (std::optional<SessionReport> only = SP_TRY(session(m_onlySession, call)))
            open.push_back(std::move(*only));
        return open;
    }

    const Json answer = SP_TRY(m_client.json({.target = "/sessions"}, call));
    const JsonView listed = JsonView(answer)["sessions"];
    if (!listed.isList())
        return fail(ErrorKind::Malformed, "The service's list of sessions could not be understood.");
    for (const JsonView reported : listed.items())
        open.push_back(SP_TRY(reportIn(reported)));
    return open;
}

Result<std::optional<SessionReport>> Server::session(const std::string &id, const Call &call)
{
    Result<Json> answer = m_client.json({.target = "/sessions/" + id}, call);
    if (failedWith(answer, ErrorKind::NotFound))
        return std::nullopt;
    const Json reported = SP_TRY(std::move(answer));
    return SP_TRY(reportIn(reported));
}

Result<bool> Server::hasWorkspace(const std::string &id, const Call &call)
{
    const std::shared_ptr<const ServerInfo> known = SP_TRY(facts(call));
    if (known->workspacesProblem)
        return Failure(*known->workspacesProblem);
    if (!known->showsWorkspaces())
        return false;
    const Request request = known->hasWorkspaceRoute("tree")
                                ? Request{"POST", "/workspaces/" + id + "/tree", {{"max_entries", 1}, {"max_depth", 1}}}
                                : Request{"POST", "/workspaces/" + id + "/ls", {{"path", "."}}};
    // A workspace that exists but cannot be listed still counts.
    return !failedWith(SP_TRY(m_client.ask(request, call)).json(), ErrorKind::NotFound);
}

Result<SessionReport> Server::open(const SessionReport &wanted, bool reuse, const Call &call)
{
    Json body = {{"reuse", reuse}};
    for (const auto &[key, value] :
         {std::pair("session_id", wanted.id), {"runtime", wanted.runtime}, {"tenant", wanted.tenant}}) {
        if (!value.empty())
            body[key] = value;
    }
    // The service answers once the image is built.
    const Result<Response> answer = m_client.ask(
        {.method = "POST", .target = "/sessions", .body = body, .timeout = 15min, .changesSomething = true}, call);
    m_sleep.interrupt();
    if (answer && answer->status == 409 && answer->reason() && !reuse)
        return fail(ErrorKind::Exists, "There is already an open session named “" + wanted.id + "”.", {},
                    "Choose another id.");
    const Json opened = SP_TRY(SP_TRY(answer).json());
    return reportIn(JsonView(opened)["session"]);
}

Result<SessionReport> Server::reportIn(JsonView reported)
{
    SessionReport report = SP_TRY(SessionReport::parse(reported));
    // An answer takes time to come, so only a clock that is clearly off is corrected.
    constexpr Milliseconds tolerance = 5s;
    const Milliseconds offset = now() - (report.lastActive + report.idle);
    const std::scoped_lock lock(m_mutex);
    if (std::chrono::abs(offset - m_clockOffset) > tolerance)
        m_clockOffset = std::chrono::abs(offset) > tolerance ? offset : 0ms;
    report.clockOffset = m_clockOffset;
    return report;
}

Milliseconds Server::clockOffset()
{
    const std::scoped_lock lock(m_mutex);
    return m_clockOffset;
}

} // namespace sandpiper::sandboxd
