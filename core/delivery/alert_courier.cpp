#include "core/delivery/alert_courier.h"

#include "core/base/log.h"
#include "core/base/text.h"
#include "core/delivery/alert_sending.h"
#include "core/store/alert_log.h"
#include "core/store/database.h"
#include "core/store/preferences.h"

#include <algorithm>

namespace sandpiper {
namespace {

constexpr Milliseconds roundInterval = 1s;
constexpr Milliseconds slowestDeliveryRetry = 5min;

/// Returns for each alert that the target has been told of whether it also knows of its end.
Result<std::map<std::int64_t, bool>> deliveriesTo(Journal &journal, const std::string &target)
{
    std::map<std::int64_t, bool> isOver;
    SP_TRY(journal.read([&](Database &database) {
        return database.run("SELECT alert, is_over FROM deliveries WHERE target = ?1", {target},
                            [&isOver](const SqlRow &row) { isOver[row.integer(0).value_or(0)] = row.integer(1) == 1; });
    }));
    return isOver;
}

/// A new target is not told of what is over. Its row for the alert 0 says that it is not new.
Result<void> startDeliveries(Database &database, const std::string &target)
{
    return database.run("INSERT INTO deliveries SELECT ?1, id, 1 FROM (SELECT 0 AS id UNION ALL SELECT id FROM alerts "
                        "WHERE resolved_at >= ?2) "
                        "WHERE NOT EXISTS (SELECT 1 FROM deliveries WHERE target = ?1)",
                        {target, epochMilliseconds(now() - AlertCourier::maxDelay)});
}

Result<void> noteDelivery(Journal &journal, const std::string &target, const Alert &alert)
{
    return journal.write([&](Database &database) -> Result<void> {
        SP_TRY(database.run("INSERT OR REPLACE INTO deliveries VALUES (?1, ?2, ?3)",
                            {target, alert.id, alert.resolvedAt.has_value()}));
        return database.run("DELETE FROM deliveries WHERE target = ?1 AND alert != 0 AND NOT EXISTS (SELECT 1 FROM "
                            "alerts WHERE id = alert AND coalesce(resolved_at, ?2) >= ?2)",
                            {target, epochMilliseconds(now() - AlertCourier::maxDelay - 1h)});
    });
}

} // namespace

AlertCourier::AlertCourier(Journal &journal, Environment environment)
    : m_journal(journal)
    , m_environment(std::move(environment))
    , m_settingsFolder(Folders::from(m_environment).settings)
    , m_thread(std::bind_front(&AlertCourier::run, this))
{}

Result<std::map<std::string, std::string>> AlertCourier::problems(Journal &journal)
{
    std::map<std::string, std::string> found;
    SP_TRY(journal.read([&found](Database &database) {
        return database.run("SELECT target, since, problem FROM delivery_problems", {}, [&found](const SqlRow &row) {
            found[row.text(0)] = "Failing since " + formatLocal(row.time(1).value_or(Timestamp())) + ". " + row.text(2);
        });
    }));
    return found;
}

void AlertCourier::run(const std::stop_token &stop)
{
    std::string lastProblem;
    do {
        // While their file cannot be read, the targets stay as they were.
        const Result<void> followed = followTargets();
        if (const std::string problem = followed ? "" : followed.error().text();
            std::exchange(lastProblem, problem) != problem && !followed)
            log::warning("The targets for alerts could not be read: " + problem);
        for (const auto &[name, route] : m_routes) {
            if (!route->isBusy.exchange(true))
                m_workers.post(name, [this, busy = route, stop] { serve(*busy, {stop}); });
        }
    } while (sleepFor(roundInterval, stop));
}

Result<void> AlertCourier::followTargets()
{
    std::map<std::string, std::shared_ptr<Route>> routes;
    std::vector<std::string> names;
    for (const AlertTarget &target : SP_TRY(AlertTargets(m_settingsFolder).load())) {
        const auto known = m_routes.find(target.name);
        routes[target.name] = known != m_routes.end() && known->second->target == target
                                  ? known->second
                                  : std::make_shared<Route>(target);
        names.push_back(doubleQuoted(target.name));
    }
    if (m_hasReadTargets && routes == m_routes)
        return {};

    const std::string list = "[" + joined(names, ",") + "]";
    SP_TRY(m_journal.write([&](Database &database) -> Result<void> {
        for (const std::string table : {"deliveries", "delivery_problems"})
            SP_TRY(database.run("DELETE FROM " + table + " WHERE target NOT IN (SELECT value FROM json_each(?1))",
                                {list}));
        for (const auto &[name, route] : routes)
            SP_TRY(startDeliveries(database, name));
        return {};
    }));
    m_routes = std::move(routes);
    m_hasReadTargets = true;
    return {};
}

void AlertCourier::serve(Route &route, const Call &call)
{
    if (Deadline::clock::now() >= route.nextTry) {
        const Result<void> sent = sendWhatIsDue(route, call);
        const bool isFirst = route.nextTry == Deadline();
        const Milliseconds before =
            std::exchange(route.pause, sent ? 0ms : std::clamp(2 * route.pause, roundInterval, slowestDeliveryRetry));
        route.nextTry = Deadline::clock::now() + route.pause;
        if (!sent && before == 0ms && call.check())
            log::warning("Alerts could not be sent to " + route.target.name + ": " + sent.error().text());
        if (call.check() && (!sent || before > 0ms || isFirst)) {
            ignoreFailure(m_journal.write([&](Database &database) {
                if (sent)
                    return database.run("DELETE FROM delivery_problems WHERE target = ?1", {route.target.name});
                return database.run(
                    "INSERT INTO delivery_problems VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET problem = ?3",
                    {route.target.name, epochMilliseconds(now()), sent.error().text()});
            }));
        }
    }
    route.isBusy = false;
}

Result<void> AlertCourier::sendWhatIsDue(Route &route, const Call &call)
{
    const AlertTarget &target = route.target;
    const bool isAlertmanager = target.format == AlertTarget::Alertmanager;
    const auto deliver = [&](const Alert &alert) -> Result<void> {
        SP_TRY(sendAlerts(target, {&alert, 1}, m_environment, call));
        SP_TRY(noteDelivery(m_journal, target.name, alert));
        // Slack takes one message a second.
        sleepFor(target.format == AlertTarget::Slack ? 1000ms : 20ms, call.stop);
        return call.check();
    };

    const std::set<Alert::Kind> muted = loadPreferences(m_settingsFolder).value_or(Preferences()).mutedAlerts;
    const std::map<std::int64_t, bool> isOver = SP_TRY(deliveriesTo(m_journal, target.name));
    std::vector<Alert> stillOpen;
    for (const Alert &alert : SP_TRY(AlertLog(m_journal).listOwn(now() - maxDelay))) {
        const auto told = isOver.find(alert.id);
        const bool isNew = told == isOver.end();
        const bool isMuted = alert.isSilenced || (target.kinds.empty() && muted.contains(alert.kind));
        if (isNew ? isMuted || !target.wants(alert) : told->second)
            continue;
        Alert raised = alert;
        raised.resolvedAt.reset();
        if (isNew)
            SP_TRY(deliver(raised));
        if (alert.resolvedAt)
            SP_TRY(deliver(alert));
        else if (isAlertmanager)
            stillOpen.push_back(alert);
    }
    if (Deadline::clock::now() < route.nextResend)
        return {};
    SP_TRY(sendAlerts(target, stillOpen, m_environment, call));
    route.nextResend = Deadline::clock::now() + alertmanagerResendInterval;
    return {};
}

} // namespace sandpiper
