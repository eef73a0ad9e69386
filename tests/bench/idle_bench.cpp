#include "tests/bench/idle_bench.h"

#include "tests/bench/probed_window.h"
#include "tests/support/faulty_host.h"
#include "tests/support/outsider.h"

#include <QDir>
#include <QFile>

namespace sandpiper::test {
namespace {

constexpr std::chrono::seconds idleTime = 60s;

/// The daemon, and the containerd and shims that read the figures for it.
double engineCpuSeconds()
{
    double seconds = 0;
    for (const QString &process : QDir("/proc").entryList({"[1-9]*"})) {
        QFile name("/proc/" + process + "/comm");
        const QByteArray program = name.open(QFile::ReadOnly) ? name.readAll() : "";
        if (program.startsWith("dockerd") || program.startsWith("containerd"))
            seconds += ProcessFacts::of(process.toLongLong()).cpuSeconds;
    }
    return seconds;
}

/// In percent of a core.
struct IdleLoad
{
    double client = 0;
    double engine = 0;
};

IdleLoad loadWhileIdle(const std::function<double()> &clientCpuSeconds)
{
    const IdleLoad before{clientCpuSeconds(), engineCpuSeconds()};
    sleepFor(idleTime, {});
    const double percent = 100.0 / static_cast<double>(idleTime.count());
    return {(clientCpuSeconds() - before.client) * percent, (engineCpuSeconds() - before.engine) * percent};
}

IdleLoad loadOfDockerStats()
{
    QProcess stats;
    stats.setStandardOutputFile(QProcess::nullDevice());
    stats.start("docker", {"-H", engineUrl("docker").c_str(), "stats"});
    stats.waitForFinished(5000);
    const IdleLoad load = loadWhileIdle([&stats] { return ProcessFacts::of(stats.processId()).cpuSeconds; });
    stats.kill();
    stats.waitForFinished();
    return load;
}

} // namespace

Result<void> measureIdle(Figures &figures)
{
    Desk desk;
    if (const std::string missing = desk.addHost("docker"); !missing.empty())
        return fail(ErrorKind::Unsupported, missing);
    Outsider agent("docker");
    for (int count = 0; count < 100; ++count)
        SP_TRY(agent.start(uniqueName(), R"({"Labels": {"dev.lcode.sandbox": "1"}})"));

    const IdleLoad unwatched = loadWhileIdle([] { return 0; });
    const IdleLoad peer = loadOfDockerStats();
    ProbedWindow window("sandpiper", desk.variables(), Probe::Stalls);
    const auto windowCpuSeconds = [&window] { return window.facts().cpuSeconds; };
    sleepFor(20s, {});
    if (SP_TRY(window.ask("rows")).at(0) < 100)
        return fail(ErrorKind::Failed, "The window does not show the containers.");
    const IdleLoad shown = loadWhileIdle(windowCpuSeconds);
    SP_TRY(window.ask("minimise"));
    const IdleLoad minimised = loadWhileIdle(windowCpuSeconds);

    figures.report(fmt::format("100 idle containers: {:.2f}% of a core, target under 1; docker stats: {:.2f}%",
                               shown.client, peer.client),
                   shown.client < 1);
    figures.report(fmt::format("Minimised: {:.2f}%", minimised.client), minimised.client < shown.client);
    figures.report(fmt::format("The engine: {:.1f}%, minimised {:.1f}%; under docker stats {:.1f}%; unwatched {:.1f}%",
                               shown.engine, minimised.engine, peer.engine, unwatched.engine),
                   shown.engine < peer.engine);
    return {};
}

Result<void> measureQuitting(Figures &figures)
{
    for (const char *kind : FaultyHost::kinds) {
        FaultyHost rig;
        if (const std::string missing = rig.start(kind); !missing.empty())
            return fail(ErrorKind::Unsupported, missing);
        ProbedWindow window("sandpiper", rig.desk.variables(), Probe::Stalls, {rig.session.address().c_str()});
        sleepFor(3s, {});
        SP_TRY(window.ask("tab 3"));
        sleepFor(3s, {});
        rig.proxy->inject(Fault::Silent);
        SP_TRY(window.ask("tab 1"));
        SP_TRY(window.ask("stalls"));
        sleepFor(3s, {});
        const double stall = SP_TRY(window.ask("stalls")).at(1);
        const double quitting = SP_TRY(window.quit());
        figures.report(fmt::format("A silent {} host: worst stall {:.0f} ms, quit in {:.0f} ms; targets 50 and 1000",
                                   kind, stall, quitting),
                       stall < 50 && quitting < 1000);
    }
    return {};
}

} // namespace sandpiper::test
