#include "tests/bench/scale_bench.h"

#include "core/backends/engine/api/engine_client.h"
#include "tests/bench/probed_window.h"
#include "tests/support/desk.h"
#include "tests/support/outsider.h"
#include "views/sessions/session_columns.h"

#include <QRegularExpression>

namespace sandpiper::test {
namespace {

constexpr std::chrono::seconds busyTime = 60s;

/// A real container's description and statistics.
Result<Json> realAnswers()
{
    Outsider agent("docker");
    const std::string id = SP_TRY(agent.start(uniqueName(), R"({"Labels": {"dev.lcode.sandbox": "1"}})"));
    engine::EngineClient client({"http://engine", engineUrl("docker").substr(strlen("unix://"))});
    Json answers;
    answers["container"] = SP_TRY(client.get("/containers/" + id + "/json", {}));
    answers["stats"] = SP_TRY(client.get("/containers/" + id + "/stats?stream=0&one-shot=1", {}));
    return answers;
}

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
    };

    ScaleBench(Figures &figures, int hosts, int sessionsOnEach, Targets targets)
        : m_figures(figures)
        , m_targets(targets)
        , m_hosts(hosts)
        , m_sessions(sessionsOnEach * hosts)
        , m_rate(20 * hosts)
    {}

    ~ScaleBench()
    {
        m_fleet.kill();
        m_fleet.waitForFinished();
    }

    Result<Cost> run(const Json &models)
    {
        fmt::print("       {} sessions on {} hosts, at {} events a second\n", m_sessions, m_hosts, m_rate);
        SP_TRY(startFleet(models));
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
        SP_TRY(askLine(m_fleet, "go"));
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
    Result<void> startFleet(const Json &models)
    {
        m_fleet.setProcessChannelMode(QProcess::ForwardedErrorChannel);
        m_fleet.start("python3", {QString(SANDPIPER_RIG) + "/../bench/simulated_fleet.py", QString::number(m_hosts),
                                  QString::number(m_sessions), QString::number(m_rate)});
        for (int number = 0; const double port : SP_TRY(askLine(m_fleet, toJsonText(models)))) {
            const HostConfig engine{fmt::format("engine-{}", port), fmt::format("tcp://127.0.0.1:{}", port)};
            const HostConfig service{.name = fmt::format("service-{}", port),
                                     .url = fmt::format("http://127.0.0.1:{}", port),
                                     .options = {{token_option::variable, serviceTokenVariable}}};
            SP_TRY(m_desk.fleet().saveHost(number++ % 5 == 4 ? service : engine, {}, {}));
        }
        return {};
    }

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
        const double begun = SP_TRY(askLine(m_fleet, "count")).at(kind);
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
        Samples filters;
        Samples sorts;
        for (const char *text : {"p", "pytest", "state:running", "agent-3 idle<10s", "-tool:lcode", "nothing", ""})
            filters.push_back(SP_TRY(m_window->ask(fmt::format("filter {}", text))).at(0));
        for (int column = SessionColumn::Count - 1; column >= 0; --column)
            sorts.push_back(SP_TRY(m_window->ask(fmt::format("sort {}", column))).at(0));
        for (const auto &[what, times] : {std::pair("Filter", filters), {"Sort", sorts}})
            m_figures.report(fmt::format("{} to painted table: {:.1f} ms, at worst {:.1f} ms; target under {}", what,
                                         median(times), std::ranges::max(times), m_targets.worstStall),
                             std::ranges::max(times) < m_targets.worstStall);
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
    QProcess m_fleet;
    std::optional<ProbedWindow> m_window;
};

} // namespace

Result<void> measureScale(Figures &figures)
{
    const Json models = SP_TRY(realAnswers());
    const ScaleBench::Cost tenth = SP_TRY(ScaleBench(figures, 5, 200, {}).run(models));
    const ScaleBench::Cost whole = SP_TRY(ScaleBench(figures, 50, 200, {}).run(models));
    const double memory = whole.mebibytes / tenth.mebibytes;
    const double time = whole.cores / tenth.cores;
    figures.report(
        fmt::format("Ten times the fleet takes {:.1f} times the memory and {:.1f} times the CPU", memory, time),
        memory <= 10 && time <= 10);
    return {};
}

Result<void> measureHugeScale(Figures &figures)
{
    SP_TRY(ScaleBench(figures, 50, 2000, {100, 100, 1024}).run(SP_TRY(realAnswers())));
    return {};
}

} // namespace sandpiper::test
