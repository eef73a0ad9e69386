#include "tests/bench/probed_window.h"

#include <QCoreApplication>
#include <QDeadlineTimer>
#include <QFile>

#include <chrono>
#include <unistd.h>

namespace sandpiper::test {

double microsecondsNow()
{
    return std::chrono::duration<double, std::micro>(std::chrono::system_clock::now().time_since_epoch()).count();
}

ProbedWindow::ProbedWindow(const QString &program, const std::map<std::string, std::string> &variables)
{
    const QString programs = QCoreApplication::applicationDirPath();
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    for (const auto &[name, value] : variables)
        environment.insert(name.c_str(), value.c_str());
    environment.insert("QT_PLUGIN_PATH", programs + "/../bench-plugins");
    environment.insert("QT_QPA_GENERIC_PLUGINS", "paintprobe");
    m_process.setProcessEnvironment(environment);
    m_process.start(programs + '/' + program, {});
}

ProbedWindow::~ProbedWindow()
{
    m_process.kill();
    m_process.waitForFinished();
}

Result<double> ProbedWindow::nextPaint(const std::function<bool(const QString &)> &wanted, Milliseconds patience)
{
    const QDeadlineTimer deadline(patience);
    while (m_process.canReadLine() || m_process.waitForReadyRead(static_cast<int>(deadline.remainingTime()))) {
        const QString line = m_process.canReadLine() ? m_process.readLine().trimmed() : "";
        if (!line.isEmpty() && wanted(line))
            return line.section('|', 0, 0).toDouble();
    }
    return fail(ErrorKind::TimedOut, "The window did not paint what was awaited.",
                m_process.readAllStandardError().toStdString());
}

void ProbedWindow::skipPaintsSoFar()
{
    m_process.waitForReadyRead(0);
    while (m_process.canReadLine())
        m_process.readLine();
}

double ProbedWindow::residentMebibytes() const
{
    QFile counts(QString("/proc/%1/statm").arg(m_process.processId()));
    const double pages = counts.open(QFile::ReadOnly) ? counts.readAll().split(' ').at(1).toDouble() : qQNaN();
    return pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / (1024 * 1024);
}

} // namespace sandpiper::test
