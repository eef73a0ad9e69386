// The benchmarks. docs/performance.md has the method and the figures.

#include "core/base/text.h"
#include "tests/bench/cluster_bench.h"
#include "tests/bench/creation_bench.h"
#include "tests/bench/engine_bench.h"
#include "tests/bench/files_bench.h"
#include "tests/bench/idle_bench.h"
#include "tests/bench/journal_bench.h"
#include "tests/bench/recorder_bench.h"
#include "tests/bench/review_bench.h"
#include "tests/bench/run_bench.h"
#include "tests/bench/scale_bench.h"
#include "tests/bench/serve_bench.h"
#include "tests/bench/service_bench.h"
#include "tests/bench/soak_bench.h"
#include "tests/bench/ssh_bench.h"
#include "tests/bench/team_bench.h"
#include "tests/bench/terminal_bench.h"
#include "tests/bench/trees_bench.h"
#include "tests/bench/usage_bench.h"
#include "tests/support/outsider.h"
#include "views/shell/allocator.h"

#include <QApplication>
#include <map>

using namespace sandpiper;
using namespace sandpiper::test;

namespace {

Result<void> measure(const QStringList &parts, Figures &figures)
{
    if (const std::string missing = whyNoEngine("docker"); !missing.empty())
        return fail(ErrorKind::Unsupported, missing);
    const std::map<QString, Result<void> (*)(Figures &)> all = {{"cluster", measureCluster},
                                                                {"creation", measureCreation},
                                                                {"engine", measureEngine},
                                                                {"files", measureFiles},
                                                                {"sandboxd", measureService},
                                                                {"serve", measureServe},
                                                                {"ssh", measureSsh},
                                                                {"team", measureFollowers},
                                                                {"team-catch-up", measureCatchingUp},
                                                                {"terminal", measureTerminal},
                                                                {"idle", measureIdle},
                                                                {"journal", measureJournal},
                                                                {"quitting", measureQuitting},
                                                                {"scale", measureScale},
                                                                {"scale-huge", measureHugeScale},
                                                                {"usage", measureUsage},
                                                                {"soak", measureSoak},
                                                                {"review", measureReview},
                                                                {"run", measureRun},
                                                                {"recorder", measureRecorder},
                                                                {"trees-here", measureTreesHere},
                                                                {"trees-container", measureTreesInContainer},
                                                                {"trees-ssh", measureTreesOverSsh},
                                                                {"trees-sandboxd", measureTreesOnService},
                                                                {"trees-pod", measureTreesInPod}};
    std::vector<std::string> names;
    std::ranges::transform(all, std::back_inserter(names), [](const auto &part) { return part.first.toStdString(); });
    if (!std::ranges::all_of(parts, [&all](const QString &part) { return all.contains(part); }))
        return fail(ErrorKind::Invalid, "The parts are " + joined(names, ", ") + ". Name none for all of them.");
    // The whole run takes an hour, so one part that breaks must not cost the figures of the others.
    for (const auto &[name, measurePart] : all) {
        if (const Result<void> done = parts.isEmpty() || parts.contains(name) ? measurePart(figures) : Result<void>();
            !done)
            figures.report("The part " + name.toStdString() + " broke off: " + done.error().text(), false);
    }
    return {};
}

} // namespace

int main(int argc, char **argv)
{
    // Some parts run the window in this process.
    tuneAllocator();
    const QApplication application(argc, argv);
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    Figures figures;
    const Result<void> measured = measure(QCoreApplication::arguments().mid(1), figures);
    if (!measured)
        fmt::print(stderr, "{}\n", measured.error().text());
    return measured && figures.allMet() ? 0 : 1;
}
