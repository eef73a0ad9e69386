#pragma once

#include "core/base/call.h"

#include <QProcess>

#include <functional>
#include <map>

namespace sandpiper::test {

/// Microseconds on the clock that the engine's events and the probe both use.
[[nodiscard]] double microsecondsNow();

/// A window program of this build, running with the paint probe in it.
class ProbedWindow
{
public:
    ProbedWindow(const QString &program, const std::map<std::string, std::string> &variables);
    ~ProbedWindow();

    /// When a table whose rows satisfy `wanted` was next painted, in microseconds.
    [[nodiscard]] Result<double> nextPaint(const std::function<bool(const QString &rows)> &wanted,
                                           Milliseconds patience = 30s);

    void skipPaintsSoFar();
    [[nodiscard]] double residentMebibytes() const;

private:
    QProcess m_process;
};

} // namespace sandpiper::test
