#include "tests/bench/usage_bench.h"

#include "core/store/usage_history.h"
#include "tests/bench/probed_window.h"
#include "tests/support/desk.h"

#include <random>

namespace sandpiper::test {
namespace {

constexpr int chartedSessions = 1000;

/// Every session uses CPU and memory, and grows, in every step of the month's chart and in each hour of the last day.
Result<void> recordMonth(Journal &journal)
{
    std::mt19937 random(1);
    const Timestamp end = now() - 5min;
    for (Timestamp at = end - 30 * 24h; at <= end; at += at < end - 24h ? UsageHistory::longSumStep : 1h) {
        std::vector<UsageReading> readings;
        for (int number = 0; number < chartedSessions; ++number) {
            const std::string name = fmt::format("agent-{}", number);
            const SessionInfo session{.host = fmt::format("host-{}", number % 10),
                                      .id = name,
                                      .name = name,
                                      .tool = "x",
                                      .tenant = fmt::format("tenant-{}", number % 40)};
            const Usage usage{.memoryBytes = random() % gibibyte, .cpuPercent = random() % 100};
            readings.push_back({session, at, usage, random()});
            readings.push_back({session, at + 4min, usage});
        }
        SP_TRY(UsageHistory(journal).record(readings));
    }
    return {};
}

} // namespace

Result<void> measureUsage(Figures &figures)
{
    Desk desk;
    SP_TRY(recordMonth(desk.fleet().journal()));
    ProbedWindow window("sandpiper", desk.variables(), Probe::Stalls);
    SP_TRY(window.ask("page Usage"));
    for (const char *grouping : {"By session", "By tenant", "By host"}) {
        SP_TRY(window.ask(fmt::format("group {}", grouping)));
        Samples times;
        for (int round = 0; round < 5; ++round) {
            sleepFor(500ms, {});
            times.push_back(SP_TRY(window.ask("chart Last month")).at(0));
            SP_TRY(window.ask("chart Last day"));
        }
        figures.report(
            fmt::format("{}, a month of {} sessions is charted in {:.0f} ms, at worst {:.0f} ms; target under 200",
                        grouping, chartedSessions, median(times), std::ranges::max(times)),
            std::ranges::max(times) < 200);
    }
    return {};
}

} // namespace sandpiper::test
