#include "tests/bench/cluster_bench.h"

#include "tests/bench/probed_window.h"
#include "tests/support/desk.h"

#include <QCoreApplication>

#include <fmt/ranges.h>
#include <future>

namespace sandpiper::test {
namespace {

constexpr int podCount = 5000;

Result<void> timeInto(Samples &milliseconds, const std::function<Result<void>()> &work)
{
    const double began = microsecondsNow();
    SP_TRY(work());
    milliseconds.push_back((microsecondsNow() - began) / 1000);
    return {};
}

Result<void> timeKubectl(Samples &milliseconds, const RealCluster &cluster, const std::string &arguments)
{
    return timeInto(milliseconds, [&] { return cluster.kubectl(arguments).map([](const std::string &) {}); });
}

Result<void> measurePodCommands(Desk &desk, Figures &figures)
{
    const std::shared_ptr<SessionHandle> session = SP_TRY(desk.create("kubernetes", {.name = "box"}));
    const auto runOurs = [&desk]() -> Result<void> {
        QProcess control;
        control.setProcessEnvironment(desk.processEnvironment());
        control.setStandardInputFile(QProcess::nullDevice());
        control.start(QCoreApplication::applicationDirPath() + "/sandpiperctl",
                      {"exec", "kubernetes/box", "--", "true"});
        if (!control.waitForFinished() || control.exitCode() != 0)
            return fail(ErrorKind::Failed, "sandpiperctl exec failed.", control.readAllStandardError().toStdString());
        return {};
    };
    Samples ours;
    Samples theirs;
    for (int round = 0; round < 31; ++round) {
        SP_TRY(timeInto(ours, runOurs));
        SP_TRY(timeKubectl(theirs, desk.cluster(), "exec box -- true"));
    }
    figures.reportRatio("sandpiperctl exec in a pod", "ms", ours, "kubectl exec", theirs, 1);
    return session->change(Ability::Remove, {});
}

Result<void> measurePodTable(Desk &desk, Figures &figures)
{
    Samples ours;
    Samples theirs;
    for (int round = 0; round < 7; ++round) {
        const double began = microsecondsNow();
        std::optional<ProbedWindow> window(std::in_place, "sandpiper", desk.variables());
        const double painted =
            SP_TRY(window->nextPaint([](const QString &rows) { return rows.count('|') >= podCount; }));
        ours.push_back((painted - began) / 1000);
        window.reset();
        SP_TRY(timeKubectl(theirs, desk.cluster(), "get pods"));
    }
    figures.reportRatio("Start to a table of 5,000 pods", "ms", ours, "kubectl get pods", theirs, 1);
    return {};
}

/// An hour is taken to replace every pod. The quarter before it lets the allocator settle.
Result<void> measurePodChurn(Desk &desk, Figures &figures)
{
    constexpr int quarter = podCount / 4;
    ProbedWindow window("sandpiper", desk.variables());
    SP_TRY(window.nextPaint([](const QString &rows) { return rows.count('|') >= podCount; }));
    Samples memory;
    for (int first = 0; first <= podCount; first += quarter) {
        std::future<Result<void>> churn = std::async(std::launch::async, [&desk, first] {
            return desk.cluster().replaceIdlePods(first, podCount + first, quarter);
        });
        const QString last = QString("|idle-%1 ").arg(podCount + first + quarter - 1);
        SP_TRY(window.nextPaint([&last](const QString &rows) { return rows.contains(last); }, 10min));
        SP_TRY(churn.get());
        memory.push_back(window.facts().residentMebibytes);
    }
    figures.report(
        fmt::format("Memory over an hour's churn, by quarters: {:.0f} MiB; target under 1.05 times the first",
                    fmt::join(memory, ", ")),
        std::ranges::max(memory) < 1.05 * memory.front());
    return {};
}

} // namespace

Result<void> measureCluster(Figures &figures)
{
    Desk desk;
    if (const std::string missing = desk.addHost("kubernetes"); !missing.empty())
        return fail(ErrorKind::Unsupported, missing);
    SP_TRY(measurePodCommands(desk, figures));
    SP_TRY(desk.cluster().addIdlePods(0, podCount));
    SP_TRY(measurePodTable(desk, figures));
    return measurePodChurn(desk, figures);
}

} // namespace sandpiper::test
