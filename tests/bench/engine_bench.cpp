#include "tests/bench/engine_bench.h"

#include "core/backends/engine/api/events.h"
#include "tests/bench/probed_window.h"
#include "tests/support/desk.h"
#include "tests/support/outsider.h"

#include <QCoreApplication>

namespace sandpiper::test {
namespace {

constexpr int containerCount = 20;
constexpr int rounds = 15;
const std::string agentLabel = R"({"Labels": {"dev.lcode.sandbox": "1"}})";

class EngineBench
{
public:
    explicit EngineBench(Figures &figures)
        : m_figures(figures)
    {}

    Result<void> run()
    {
        if (const std::string missing = m_desk.addHost("docker"); !missing.empty())
            return fail(ErrorKind::Unsupported, missing);
        for (int count = 0; count < containerCount; ++count)
            SP_TRY(m_outsider.start(m_names.emplace_back(uniqueName()), agentLabel));
        SP_TRY(measureStarting());
        SP_TRY(measureEvents());
        return measureCommands();
    }

private:
    Result<void> measureStarting()
    {
        std::map<QString, Samples> times;
        std::map<QString, Samples> memory;
        for (int round = 0; round <= rounds; ++round) {
            for (const QString program : {"sandpiper", "bare-window"}) {
                const double began = microsecondsNow();
                ProbedWindow window(program, m_desk.variables());
                const double painted =
                    SP_TRY(window.nextPaint([](const QString &rows) { return rows.count('|') >= containerCount; }));
                // The first round fills the font cache and the journal.
                if (round > 0)
                    times[program].push_back((painted - began) / 1000);
                if (round % 5 == 1 && sleepFor(5s, {}))
                    memory[program].push_back(window.facts().residentMebibytes);
            }
        }
        m_figures.reportRatio("First painted table", "ms", times["sandpiper"], "bare Qt window", times["bare-window"],
                              2);
        m_figures.reportRatio("Idle memory", "MiB", memory["sandpiper"], "bare Qt window", memory["bare-window"], 2);
        return {};
    }

    Result<void> measureEvents()
    {
        // A row that is scrolled out of sight is not painted.
        constexpr size_t rowsInSight = 12;
        for (; m_names.size() > rowsInSight; m_names.pop_back())
            m_outsider.remove(m_names.back());
        ProbedWindow window("sandpiper", m_desk.variables());
        SP_TRY(window.nextPaint([](const QString &rows) { return rows.count('|') == rowsInSight; }));
        engine::EngineClient client({"http://engine", engineUrl("docker").substr(strlen("unix://"))});
        engine::EventStream events = SP_TRY(engine::EventStream::open(client, now(), std::nullopt, {}));

        std::map<std::string, Samples> delays;
        for (int round = 0; round < rounds; ++round) {
            const std::string name = uniqueName();
            // An empty state means that the row is gone.
            const auto measure = [&](const std::string &action, const QString &state) -> Result<void> {
                const QString row = name.c_str() + (state.isEmpty() ? state : ' ' + state);
                const double painted = SP_TRY(
                    window.nextPaint([&](const QString &rows) { return rows.contains(row) != state.isEmpty(); }));
                std::optional<engine::EngineEvent> event;
                while (!event || event->containerName != name || event->action != action)
                    event = SP_TRY(events.next(Call().within(30s)));
                delays[action].push_back((painted - static_cast<double>(event->nanoseconds) / 1000) / 1000);
                sleepFor(200ms, {});
                window.skipPaintsSoFar();
                return {};
            };
            SP_TRY(m_outsider.start(name, agentLabel));
            SP_TRY(measure("start", "● Running"));
            SP_TRY(m_outsider.act(name, "pause"));
            SP_TRY(measure("pause", "◐ Paused"));
            SP_TRY(m_outsider.act(name, "unpause"));
            SP_TRY(measure("unpause", "● Running"));
            SP_TRY(m_outsider.act(name, "kill"));
            SP_TRY(measure("die", "■ Killed"));
            m_outsider.remove(name);
            SP_TRY(measure("destroy", {}));
        }
        for (const auto &[action, samples] : delays) {
            const double worst = std::ranges::max(samples);
            m_figures.report(fmt::format("Event to painted row, {}: {:.0f} ms, at worst {:.0f} ms; target under 100",
                                         action, median(samples), worst),
                             worst < 100);
        }
        return {};
    }

    Result<void> measureCommands()
    {
        const std::string &name = m_names.front();
        const std::shared_ptr<SessionHandle> session = SP_TRY(m_desk.reopen({.host = "docker", .id = name}));
        qputenv("SANDPIPER_HOME", m_desk.fleet().folders().settings.c_str());
        const QString control = QCoreApplication::applicationDirPath() + "/sandpiperctl";
        const std::map<std::string, std::function<bool()>> ways = {
            {"core", [&] { return session->run({.argv = {"true"}}, {}).value_or(CommandOutcome()).exitCode == 0; }},
            {"control",
             [&] { return QProcess::execute(control, {"exec", ("docker/" + name).c_str(), "--", "true"}) == 0; }},
            {"docker",
             [&] {
                 return QProcess::execute("docker", {"-H", engineUrl("docker").c_str(), "exec", name.c_str(), "true"})
                        == 0;
             }},
        };

        std::map<std::string, Samples> times;
        for (int round = 0; round < 4 * rounds; ++round) {
            for (const auto &[way, runTrue] : ways) {
                const double began = microsecondsNow();
                if (!runTrue())
                    return fail(ErrorKind::Failed, "The command failed through " + way + ".");
                times[way].push_back((microsecondsNow() - began) / 1000);
            }
        }
        m_figures.reportRatio("A command through the core", "ms", times["core"], "docker exec", times["docker"], 1);
        fmt::print("       sandpiperctl exec, with its start-up: {:.1f} ms\n", median(times["control"]));
        return {};
    }

    Figures &m_figures;
    Desk m_desk;
    Outsider m_outsider{"docker"};
    std::vector<std::string> m_names;
};

} // namespace

Result<void> measureEngine(Figures &figures)
{
    return EngineBench(figures).run();
}

} // namespace sandpiper::test
