#include "tests/support/crowd.h"

#include "core/base/call.h"

#include <QJsonArray>
#include <fmt/format.h>

#include <atomic>
#include <thread>

namespace sandpiper::test {

RealService::Settings Crowd::settings()
{
    return {{"MAX_SESSIONS", std::to_string(maxRunning)},
            {"MAX_SESSIONS_PER_TENANT", std::to_string(maxPerTenant)},
            {"EVICT_IDLE_AFTER", "0"}};
}

Crowd Crowd::visit(RealService &service, const std::function<int()> &countSandboxes)
{
    Crowd crowd;
    std::mutex mutex;
    const auto insist = [&](const std::string &method, const std::string &target, const std::string &body,
                            const std::string &wanted) {
        for (const Call waitTimeout = Call().within(10min); true; sleepFor(250ms, {})) {
            const RealService::Reply reply = service.send(method, target, body);
            const std::scoped_lock lock(mutex);
            ++crowd.requests;
            crowd.turnedAway += reply.status == 429 ? 1 : 0;
            if (reply.status == 429 && waitTimeout.check())
                continue;
            const bool isRight = reply.status / 100 == 2 && reply.body.find(wanted) != std::string::npos;
            if (!isRight && crowd.firstLoss.empty())
                crowd.firstLoss = fmt::format("{} {}: {} {}", method, target, reply.status, reply.body);
            return isRight;
        }
    };

    std::atomic<int> present = clients;
    const auto beClient = [&](int number) {
        const std::string session = fmt::format("/sessions/c{}", number);
        const bool isServed =
            insist("POST", "/sessions", fmt::format(R"({{"session_id": "c{}", "tenant": "t{}"}})", number, number % 3),
                   "token")
            && insist("POST", session + "/exec",
                      fmt::format(R"({{"command": "sleep 0.05; echo mine{}x >f; echo done"}})", number), "done")
            && insist("POST", session + "/exec", R"({"command": "cat f"})", fmt::format("mine{}x", number))
            && insist("DELETE", session + "?purge=true", {}, {});
        const std::scoped_lock lock(mutex);
        crowd.served += isServed ? 1 : 0;
        --present;
    };
    std::vector<std::jthread> threads;
    threads.reserve(clients);
    for (int number = 0; number < clients; ++number)
        threads.emplace_back(beClient, number);

    while (present > 0 && sleepFor(20ms, {})) {
        crowd.peakSandboxes = std::max(crowd.peakSandboxes, countSandboxes());
        std::map<QString, int> byTenant;
        for (const QJsonValue session : service.ask("GET", "/sessions").value("sessions").toArray())
            crowd.peakPerTenant = std::max(crowd.peakPerTenant, ++byTenant[session["tenant"].toString()]);
    }
    threads.clear();
    return crowd;
}

} // namespace sandpiper::test
