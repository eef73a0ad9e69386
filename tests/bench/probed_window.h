#pragma once

#include "core/base/call.h"
#include "tests/bench/figures.h"
#include "tests/bench/process_facts.h"

#include <QProcess>

#include <functional>
#include <map>

namespace sandpiper::test {

/// Microseconds on the clock that the engine's events and the probe both use.
[[nodiscard]] double microsecondsNow();

/// Writes a line to a program, and gives the numbers on the line that it answers.
[[nodiscard]] Result<Samples> askLine(QProcess &program, const std::string &line);

enum class Probe { Paints, Stalls };

/// A window program of this build, running with one of the probes in it.
class ProbedWindow
{
public:
    ProbedWindow(const QString &program, const std::map<std::string, std::string> &variables,
                 Probe probe = Probe::Paints, const QStringList &arguments = {});
    ~ProbedWindow();

    /// When a table whose rows satisfy `wanted` was next painted, in microseconds.
    [[nodiscard]] Result<double> nextPaint(const std::function<bool(const QString &rows)> &wanted,
                                           Milliseconds timeout = 30s);

    void skipPaintsSoFar();
    /// One of the stall probe's commands.
    [[nodiscard]] Result<Samples> ask(const std::string &command) { return askLine(m_process, command); }

    /// As at a log-out. Gives the milliseconds that it took.
    [[nodiscard]] Result<double> quit();

    [[nodiscard]] ProcessFacts facts() const { return ProcessFacts::of(m_process.processId()); }

private:
    QProcess m_process;
};

} // namespace sandpiper::test
