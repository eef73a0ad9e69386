#pragma once

#include "tests/support/checks.h"
#include "tests/support/desk.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QProcess>

#include <unistd.h>

namespace sandpiper::test {

/// The real sandpiperctl, as a script would use it, on a new desk for each test.
class ControlFixture : public QObject
{
    Q_OBJECT

protected:
    struct Reply
    {
        int status = -1;
        std::string output;
        std::string errors;

        [[nodiscard]] QJsonArray array() const { return QJsonDocument::fromJson(output.c_str()).array(); }
    };

    static QString program() { return QCoreApplication::applicationDirPath() + "/sandpiperctl"; }

    void start(QProcess &process, const QStringList &arguments, const QString &through = program())
    {
        process.setProcessEnvironment(desk->processEnvironment());
        process.setWorkingDirectory(desk->scratch("").c_str());
        // As in a script that has no terminal to ask on.
        process.setChildProcessModifier([] { setsid(); });
        process.start(through, arguments);
    }

    Reply control(const QStringList &arguments, const std::string &input = {}, const QString &through = program())
    {
        QProcess process;
        start(process, arguments, through);
        process.write(input.data(), std::ssize(input));
        process.closeWriteChannel();
        const bool ended = process.waitForFinished(2 * waitTimeout) && process.exitStatus() == QProcess::NormalExit;
        return {ended ? process.exitCode() : -1, process.readAllStandardOutput().toStdString(),
                process.readAllStandardError().toStdString()};
    }

    std::unique_ptr<Desk> desk;

private Q_SLOTS:
    void init() { desk = std::make_unique<Desk>(); }
    void cleanup() { desk.reset(); }
};

} // namespace sandpiper::test
