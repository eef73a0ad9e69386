#include "tests/bench/probed_window.h"

#include <QCoreApplication>
#include <QDeadlineTimer>

#include <chrono>

namespace sandpiper::test {

double microsecondsNow()
{
    return std::chrono::duration<double, std::micro>(std::chrono::system_clock::now().time_since_epoch()).count();
}

Result<Samples> askLine(QProcess &program, const std::string &line)
{
    program.write((line + "\n").c_str());
    while (!program.canReadLine()) {
        if (!program.waitForReadyRead())
            return fail(ErrorKind::TimedOut, program.program().toStdString() + " did not answer.");
    }
    Samples numbers;
    for (const QByteArray &word : program.readLine().trimmed().split(' '))
        numbers.push_back(word.toDouble());
    return numbers;
}

ProbedWindow::ProbedWindow(const QString &program, const std::map<std::string, std::string> &variables, Probe probe,
                           const QStringList &arguments)
{
    const QString programs = QCoreApplication::applicationDirPath();
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    for (const auto &[name, value] : variables)
        environment.insert(name.c_str(), value.c_str());
    environment.insert("QT_PLUGIN_PATH", programs + "/../bench-plugins");
    environment.insert("QT_QPA_GENERIC_PLUGINS", probe == Probe::Paints ? "paintprobe" : "stallprobe");
    m_process.setProcessEnvironment(environment);
    m_process.start(programs + '/' + program, arguments);
    m_process.waitForStarted();
}

ProbedWindow::~ProbedWindow()
{
    m_process.kill();
    m_process.waitForFinished();
}

Result<double> ProbedWindow::nextPaint(const std::function<bool(const QString &)> &wanted, Milliseconds timeout)
{
    const QDeadlineTimer deadline(timeout);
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

Result<double> ProbedWindow::quit()
{
    const double began = microsecondsNow();
    m_process.terminate();
    if (!m_process.waitForFinished() || m_process.exitStatus() != QProcess::NormalExit || m_process.exitCode() != 0)
        return fail(ErrorKind::Failed, "The window did not quit well.", m_process.readAllStandardError().toStdString());
    return (microsecondsNow() - began) / 1000;
}

} // namespace sandpiper::test
