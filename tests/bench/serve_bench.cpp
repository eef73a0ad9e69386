#include "tests/bench/serve_bench.h"

#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/transport/http/http.h"
#include "tests/bench/probed_window.h"
#include "tests/support/crowd.h"
#include "tests/support/outsider.h"

#include <QJsonArray>
#include <QJsonDocument>

#include <atomic>
#include <thread>

namespace sandpiper::test {
namespace {

constexpr int listedSessions = 200;

/// One service, and a client that keeps its connections.
struct Contender
{
    explicit Contender(const std::string &kind)
        : service(kind, {{"MAX_SESSIONS", "20"}, {"EVICT_IDLE_AFTER", "0"}})
        , client({.origin = service.url(), .proxy = ""})
    {
        for (int count = 0; count < listedSessions; ++count)
            service.open(fmt::format("s{}", count));
    }

    /// Notes a failure unless the answer has `wanted` in it.
    void ask(HttpRequest request, std::string_view wanted)
    {
        request.headers = {"X-Sandbox-Token: " + serviceToken};
        const auto exchange = client.begin(request);
        std::string answer;
        if (exchange->status({}) != 200 || !pump(exchange->source(), collectInto(answer, mebibyte), {})
            || !contains(answer, wanted))
            hasFailed = true;
    }

    void timeCommand()
    {
        const double began = microsecondsNow();
        ask({"POST", "/sessions/s199/run", "application/json",
             fmt::format(R"({{"argv": ["true"], "run_id": "{}"}})", randomHex(32))},
            R"("exit_code":0)");
        commands.push_back((microsecondsNow() - began) / 1000);
    }

    void timeListings()
    {
        std::atomic<int> done = 0;
        const double began = microsecondsNow();
        std::vector<std::jthread> clients(4);
        for (std::jthread &one : clients)
            one = std::jthread([&] {
                for (; microsecondsNow() - began < 2e6; ++done)
                    ask({.target = "/sessions"}, R"("s199")");
            });
        clients.clear();
        listings.push_back(done / ((microsecondsNow() - began) / 1e6));
    }

    [[nodiscard]] double mebibytesOf(const std::string &field) const
    {
        const std::string status = readFile(fmt::format("/proc/{}/status", service.processId()), mebibyte).value_or("");
        return std::stod(status.substr(status.find(field) + field.size())) / 1024;
    }

    RealService service;
    HttpClient client;
    Samples commands;
    Samples listings;
    std::atomic<bool> hasFailed = false;
};

Result<void> compareWithPython(Figures &figures)
{
    Contender ours("sandboxd-own");
    Contender theirs("sandboxd-run");
    for (int round = 0; round < 200; ++round) {
        ours.timeCommand();
        theirs.timeCommand();
    }
    for (int round = 0; round < 5; ++round) {
        ours.timeListings();
        theirs.timeListings();
    }
    if (ours.hasFailed || theirs.hasFailed)
        return fail(ErrorKind::Failed, "A request to a service failed.");
    figures.reportRatio("A command", "ms", ours.commands, "sandboxd", theirs.commands, 1);
    const double ratio = median(ours.listings) / median(theirs.listings);
    figures.report(
        fmt::format("Listings of {} sessions: {:.0f} a second; sandboxd: {:.0f}; ratio {:.1f}, target 10 or more",
                    listedSessions, median(ours.listings), median(theirs.listings), ratio),
        ratio >= 10);
    figures.reportRatio("Peak resident memory", "MiB", {ours.mebibytesOf("VmHWM:")}, "sandboxd",
                        {theirs.mebibytesOf("VmHWM:")}, 0.334);
    figures.reportRatio("Memory that is not mapped from a file", "MiB", {ours.mebibytesOf("RssAnon:")}, "sandboxd",
                        {theirs.mebibytesOf("RssAnon:")}, 0.334);
    return {};
}

void measureCrowd(Figures &figures)
{
    RealService service("sandboxd-own", Crowd::settings());
    const HttpClient engine(
        {.origin = "http://engine", .unixSocket = engineUrl("docker").substr(std::size("unix://") - 1)});
    const std::string target =
        "/containers/json?all=1&filters=" + urlEscaped(fmt::format(R"({{"ancestor": ["{}"]}})", testImage()));
    const Crowd crowd = Crowd::visit(service, [&] {
        std::string answer;
        ignoreFailure(pump(engine.begin({.target = target})->source(), collectInto(answer, mebibyte), {}));
        return QJsonDocument::fromJson(answer.c_str()).array().size();
    });
    figures.report(fmt::format("{} clients: {} served in {} requests, {} of them answered 429; at most {} of {} "
                               "containers and {} of {} for a tenant. {}",
                               Crowd::clients, crowd.served, crowd.requests, crowd.turnedAway, crowd.peakSandboxes,
                               Crowd::maxRunning, crowd.peakPerTenant, Crowd::maxPerTenant, crowd.firstLoss),
                   crowd.served == Crowd::clients && crowd.peakSandboxes > 0 && crowd.peakSandboxes <= Crowd::maxRunning
                       && crowd.peakPerTenant <= Crowd::maxPerTenant);
}

} // namespace

Result<void> measureServe(Figures &figures)
{
    if (const std::string missing = RealService::whyUnavailable(); !missing.empty())
        return fail(ErrorKind::Unsupported, missing);
    SP_TRY(compareWithPython(figures));
    measureCrowd(figures);
    return {};
}

} // namespace sandpiper::test
