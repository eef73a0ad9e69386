#pragma once

#include "core/base/system/disk.h"
#include "tests/cli/run_fixture.h"

#include <QDir>
#include <QVersionNumber>

namespace sandpiper::test {

/// Reads the record back through the command line.
class RecordFixture : public RunFixture
{
    Q_OBJECT

protected:
    QList<QJsonObject> events(const QStringList &flags = {})
    {
        QList<QJsonObject> all;
        for (const QJsonValueRef event :
             control(QStringList{"activity", box, "--json", "--limit", "100000"} + flags).array())
            all << event.toObject();
        return all;
    }

    /// Returns those whose summary is exactly this, programs included.
    QList<QJsonObject> entries(const QString &summary)
    {
        QList<QJsonObject> all = events({"--processes"});
        all.removeIf([&summary](const QJsonObject &event) { return event["summary"] != summary; });
        return all;
    }

    QJsonObject entry(const QString &summary) { return entries(summary).value(0); }

    /// Returns whether a program is on record with this exit code. An older kernel may keep a success or a signal
    /// untold.
    static bool endedWith(const QJsonObject &program, int code)
    {
        const bool mayBeUntold =
            (code == 0 || code > 128) && QVersionNumber::fromString(QSysInfo::kernelVersion()) < QVersionNumber(6, 15);
        return program["exit_code"] == code
               || (mayBeUntold && program["exit_code"].isNull() && program["running"] == false);
    }

    std::string timeline() { return control({"activity", box, "--processes", "--limit", "5000"}).output; }

    /// Returns the ids of the processes whose arguments name both this program and the desk.
    QList<pid_t> helpers(const QString &program)
    {
        QList<pid_t> ids;
        for (const QString &id : QDir("/proc").entryList({"[1-9]*"})) {
            const std::string line = readFile("/proc/" + id.toStdString() + "/cmdline", mebibyte).value_or("");
            if (contains(line, program.toStdString()) && contains(line, desk->scratch("sandpiper")))
                ids << id.toInt();
        }
        std::ranges::sort(ids);
        return ids;
    }
};

} // namespace sandpiper::test
