#include "tests/bench/service_bench.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/transport/http/http.h"
#include "tests/bench/probed_window.h"
#include "tests/support/desk.h"
#include "tests/support/front_door.h"
#include "tests/support/onlooker.h"

namespace sandpiper::test {
namespace {

constexpr size_t serviceSessions = 200;
const std::string serviceKind = "sandboxd-run";
const std::string busySession = "s199";

double millisecondsFor(const std::function<void()> &work)
{
    const double began = microsecondsNow();
    work();
    return (microsecondsNow() - began) / 1000;
}

class ServiceBench
{
public:
    explicit ServiceBench(Figures &figures)
        : m_figures(figures)
    {}

    Result<void> run()
    {
        const std::string missing = m_desk.addHost(serviceKind, {{"MAX_SESSIONS", "20"}, {"EVICT_IDLE_AFTER", "0"}});
        if (!missing.empty())
            return fail(ErrorKind::Unsupported, missing);
        for (size_t count = 0; count < serviceSessions; ++count)
            m_desk.service().open(fmt::format("s{}", count));
        SP_TRY(measureAnswers());
        measureAgent();
        return countRequests();
    }

private:
    /// The service's own time: the same request on the same HTTP client, with nothing made of the answer.
    double askBare(const HttpClient &client, HttpRequest request)
    {
        request.headers = {"X-Sandbox-Token: " + serviceToken};
        std::string answer;
        return millisecondsFor([&] {
            const auto exchange = client.begin(request);
            m_failed |= exchange->status({}) != 200 || !pump(exchange->source(), collectInto(answer, mebibyte), {});
        });
    }

    double runBare(const HttpClient &client)
    {
        return askBare(client, {"POST", "/sessions/" + busySession + "/run", "application/json",
                                R"({"argv": ["true"], "run_id": ")" + randomHex(32) + R"("})"});
    }

    Result<void> measureAnswers()
    {
        const HttpClient bare({.origin = m_desk.service().url(), .proxy = ""});
        const std::shared_ptr<HostHandle> host = SP_TRY(m_desk.fleet().host(serviceKind));
        const std::shared_ptr<SessionHandle> session = SP_TRY(host->find(busySession, {}));
        std::map<std::string, Samples> times;
        for (int round = 0; round < 200; ++round) {
            times["list"].push_back(millisecondsFor(
                [&] { m_failed |= host->list({}).value_or(std::vector<SessionInfo>()).size() != serviceSessions; }));
            times["bare list"].push_back(askBare(bare, {.target = "/sessions"}));
        }
        for (int round = 0; round < 100; ++round) {
            times["run"].push_back(millisecondsFor([&] { m_failed |= !session->run({.argv = {"true"}}, {}); }));
            times["bare run"].push_back(runBare(bare));
        }
        if (m_failed)
            return fail(ErrorKind::Failed, "A request to the service failed.");
        m_figures.reportRatio("A refresh of 200 sessions", "ms", times["list"], "the bare request", times["bare list"],
                              1.1);
        m_figures.reportRatio("A command on sandboxd", "ms", times["run"], "the bare request", times["bare run"], 1.1);
        return {};
    }

    /// Means, because a median would hide the few commands that meet a refresh.
    void measureAgent()
    {
        const HttpClient agent({.origin = m_desk.service().url(), .proxy = ""});
        const auto meanOfRuns = [&] {
            constexpr int runs = 100;
            double total = 0;
            for (int count = 0; count < runs; ++count)
                total += runBare(agent);
            return total / runs;
        };
        Samples alone;
        Samples watched;
        for (int round = 0; round < 5; ++round) {
            alone.push_back(meanOfRuns());
            const Onlooker onlooker(m_desk.fleet());
            sleepFor(2s, {});
            watched.push_back(meanOfRuns());
        }
        m_figures.reportRatio("An agent's command while watched", "ms", watched, "unwatched", alone, 1.1);
    }

    Result<void> countRequests()
    {
        FrontDoor door(m_desk.service().port());
        SP_TRY(m_desk.fleet().saveHost(
            {serviceKind, door.url(), false, {{token_option::variable, serviceTokenVariable}}}, serviceKind, {}));
        const Onlooker onlooker(m_desk.fleet());
        sleepFor(5s, {});
        door.forgetRequests();
        for (int second = 0; second < 60; ++second) {
            m_desk.service().run(busySession, "true");
            sleepFor(1s, {});
        }

        const size_t lists = door.requests("GET /sessions HTTP").size();
        const size_t usages = door.requests("usage=true").size();
        const size_t busy = door.requests(busySession + "/events").size();
        const double others = static_cast<double>(door.requests("/events").size() - busy) / (serviceSessions - 1);
        m_figures.report(
            fmt::format("A minute of watching: {} requests, of them {} lists and {} for usage; events of the "
                        "busy session {} times, of each other {:.1f} times",
                        door.requests().size(), lists, usages, busy, others),
            lists <= 35 && usages == 0 && static_cast<double>(busy) > 10 * others);
        return {};
    }

    Figures &m_figures;
    Desk m_desk;
    bool m_failed = false;
};

} // namespace

Result<void> measureService(Figures &figures)
{
    return ServiceBench(figures).run();
}

} // namespace sandpiper::test
