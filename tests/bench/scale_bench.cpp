#include "tests/bench/scale_bench.h"

#include "tests/bench/probed_window.h"
#include "tests/bench/simulated_fleet.h"
#include "tests/support/desk.h"
#include "views/sessions/session_columns.h"

#include <QRegularExpression>

namespace sandpiper::test {
namespace {

constexpr std::chrono::seconds busyTime = 60s;

class ScaleBench
{
public:
    struct Cost
    {
        double mebibytes = 0;
        double cores = 0;
    };

    struct Targets
    {
        double usualStall = 16; ///< For 99% of the stalls, in milliseconds.
        double worstStall = 50;
        double mebibytes = 200;
        std::optional<double> painted = 50; ///< For a filter or a sort.
    };

    ScaleBench(Figures &figures, int hosts, int sessionsOnEach, Targets targets)
        : m_figures(figures)
        , m_targets(targets)
        , m_hosts(hosts)
        , m_sessions(sessionsOnEach * hosts)
        , m_rate(20 * hosts)
    {}

    Result<Cost> run()
    {
        fmt::print("       {} sessions on {} hosts, at {} events a second\n", m_sessions, m_hosts, m_rate);
        SP_TRY(m_fleet.start(m_desk.fleet(), m_hosts, m_sessions, m_rate));
        const double began = microsecondsNow();
        m_window.emplace("sandpiper", m_desk.variables(), Probe::Stalls);
        SP_TRY(m_window->ask("stalls"));
        while (SP_TRY(m_window->ask("rows")).at(0) < m_sessions)
            sleepFor(100ms, {});
        const double worst = SP_TRY(m_window->ask("stalls")).at(1);
        m_figures.report(fmt::format("All listed in {:.1f} s, with a worst stall of {:.1f} ms; target {}",
                                     (microsecondsNow() - began) / 1e6, worst, m_targets.worstStall),
                         worst < m_targets.worstStall);

        const double spentBefore = m_window->facts().cpuSeconds;
        SP_TRY(m_fleet.go());
        sleepFor(busyTime, {});
        const double cores = (m_window->facts().cpuSeconds - spentBefore) / static_cast<double>(busyTime.count());
        SP_TRY(reportStalls("The table"));
        SP_TRY(checkNothingIsLost(0, 1s));
        // A service is asked about 25 sessions every 2 seconds.
        SP_TRY(checkNothingIsLost(1, 30s));
        SP_TRY(measureFilterAndSort());
        for (const auto &[command, what] :
             {std::pair("select", "With all selected"), {"page Activity", "The Activity page"}}) {
            SP_TRY(m_window->ask(command));
            sleepFor(10s, {});
            SP_TRY(reportStalls(what));
        }

        const double peak = m_window->facts().peakMebibytes;
        m_figures.report(fmt::format("Peak memory {:.0f} MiB, target under {}; {:.0f}% of a core", peak,
                                     m_targets.mebibytes, 100 * cores),
                         peak < m_targets.mebibytes);
        return Cost{peak, cores};
    }

private:
    Result<void> reportStalls(const std::string &during)
    {
        const Samples stalls = SP_TRY(m_window->ask("stalls"));
        m_figures.report(fmt::format("{}: 99% of stalls under {:.1f} ms, the worst {:.1f} ms; targets {} and {}",
                                     during, stalls.at(0), stalls.at(1), m_targets.usualStall, m_targets.worstStall),
                         stalls.at(0) < m_targets.usualStall && stalls.at(1) < m_targets.worstStall);
        return {};
    }

    /// A window that fell behind would have an easy time.
    Result<void> checkNothingIsLost(size_t kind, std::chrono::seconds allowed)
    {
        const std::string hosts = std::array{"engine", "service"}.at(kind);
        const double begun = SP_TRY(m_fleet.commandsBegun()).at(kind);
        sleepFor(allowed, {});
        const auto isDue = [&](const ActivityEvent &event) {
            const QString number = QString::fromStdString(event.summary).remove(QRegularExpression("\\D"));
            return event.host.starts_with(hosts) && number.toInt() <= begun;
        };
        const auto recorded = std::ranges::count_if(
            SP_TRY(m_desk.fleet().journal().search({.actor = Actor::Agent, .limit = INT_MAX})), isDue);
        m_figures.report(fmt::format("{} commands on {}s had begun, and {} were in the journal {} s later", begun,
                                     hosts, recorded, allowed.count()),
                         static_cast<double>(recorded) == begun);
        return {};
    }

    Result<void> measureFilterAndSort()
    {
        SP_TRY(m_window->ask("stalls"));
        Samples filters;
        Samples sorts;
        for (const char *text : {"p", "pytest", "state:running", "agent-3 idle<10s", "-tool:lcode", "nothing", ""})
            filters.push_back(SP_TRY(m_window->ask(fmt::format("filter {}", text))).at(0));
        for (int column = SessionColumn::Count - 1; column >= 0; --column)
            sorts.push_back(SP_TRY(m_window->ask(fmt::format("sort {}", column))).at(0));
        // The table of the usual fleet must be ready within one stall. A huge one may take several.
        for (const auto &[what, times] : {std::pair("Filter", filters), {"Sort", sorts}}) {
            const std::string figures = fmt::format("{} to painted table: {:.1f} ms, at worst {:.1f} ms", what,
                                                    median(times), std::ranges::max(times));
            if (m_targets.painted)
                m_figures.report(fmt::format("{}; target under {}", figures, *m_targets.painted),
                                 std::ranges::max(times) < *m_targets.painted);
            else
                fmt::print("       {}\n", figures);
        }
        const double worst = SP_TRY(m_window->ask("stalls")).at(1);
        if (!m_targets.painted)
            m_figures.report(
                fmt::format("The worst stall meanwhile: {:.1f} ms; target {}", worst, m_targets.worstStall),
                worst < m_targets.worstStall);
        SP_TRY(m_window->ask(fmt::format("sort {}", static_cast<int>(SessionColumn::State))));
        SP_TRY(m_window->ask("stalls"));
        return {};
    }

    Figures &m_figures;
    Targets m_targets;
    int m_hosts;
    int m_sessions;
    int m_rate;
    Desk m_desk;
    SimulatedFleet m_fleet;
    std::optional<ProbedWindow> m_window;
};

} // namespace

Result<void> measureScale(Figures &figures)
{
    const ScaleBench::Cost tenth = SP_TRY(ScaleBench(figures, 5, 200, {}).run());
    const ScaleBench::Cost whole = SP_TRY(ScaleBench(figures, 50, 200, {}).run());
    const double memory = whole.mebibytes / tenth.mebibytes;
    const double time = whole.cores / tenth.cores;
    figures.report(
        fmt::format("Ten times the fleet takes {:.1f} times the memory and {:.1f} times the CPU", memory, time),
        memory <= 10 && time <= 10);
    return {};
}

Result<void> measureHugeScale(Figures &figures)
{
    SP_TRY(ScaleBench(figures, 50, 2000, {100, 100, 1024, {}}).run());
    return {};
}

} // namespace sandpiper::test
