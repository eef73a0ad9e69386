// The benchmarks. docs/performance.md has the method and the figures.

#include "tests/bench/engine_bench.h"
#include "tests/bench/service_bench.h"
#include "tests/support/outsider.h"

#include <QCoreApplication>

using namespace sandpiper;
using namespace sandpiper::test;

namespace {

Result<void> measure(const QStringList &parts, Figures &figures)
{
    if (const std::string missing = whyNoEngine("docker"); !missing.empty())
        return fail(ErrorKind::Unsupported, missing);
    if (!parts.isEmpty() && parts != QStringList{"engine"} && parts != QStringList{"sandboxd"})
        return fail(ErrorKind::Invalid, "Name one part, engine or sandboxd, or none for both.");
    if (!parts.contains("sandboxd"))
        SP_TRY(measureEngine(figures));
    return parts.contains("engine") ? Result<void>() : measureService(figures);
}

} // namespace

int main(int argc, char **argv)
{
    const QCoreApplication application(argc, argv);
    Figures figures;
    const Result<void> measured = measure(QCoreApplication::arguments().mid(1), figures);
    if (!measured)
        fmt::print(stderr, "{}\n", measured.error().text());
    return measured && figures.allMet() ? 0 : 1;
}
