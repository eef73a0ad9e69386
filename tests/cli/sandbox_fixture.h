#pragma once

#include "tests/cli/control_fixture.h"
#include "tests/support/outsider.h"
#include "tests/support/review_desk.h"

#include <QJsonObject>

namespace sandpiper::test {

/// One sandbox at a time, made and used only through the command line.
class SandboxFixture : public ControlFixture
{
    Q_OBJECT

protected:
    /// Sets `box` to the address of the new sandbox.
    Reply create(const QString &host, QStringList flags = {}, const std::string &image = testImage())
    {
        if (host != "local" && !host.startsWith("sandboxd"))
            flags << "--image" << image.c_str();
        const QString name = uniqueName().c_str();
        adopt(host + "/" + name);
        return control(QStringList{"new", host, "--name", name} + flags);
    }

    /// Makes this the sandbox in use, and removes it in the end.
    void adopt(const QString &address) { m_made << (box = address); }

    /// Runs a script in the sandbox and gives its output. Any exit code but 0 is a failure.
    Result<std::string> inside(const std::string &script)
    {
        const Reply reply = control({"exec", box, "--", "sh", "-ec", ("PATH=$PATH:/opt/tools\n" + script).c_str()});
        if (reply.status != 0)
            return fail(ErrorKind::Failed, script, reply.errors);
        return reply.output;
    }

    /// The same on this computer, in a folder of the desk.
    Result<std::string> outside(const std::string &folder, const std::string &script)
    {
        return shellIn(desk->scratch(folder), script);
    }

    /// A line for each change, such as "added .envrc [envrc]".
    std::string changes(const QStringList &flags = {})
    {
        const Reply reply = control(QStringList{"diff", box, "--json"} + flags);
        QString lines = reply.status == 0 ? "" : reply.errors.c_str();
        for (const QJsonValueRef change : reply.array()) {
            const QJsonObject fields = change.toObject();
            lines += fields["status"].toString() + " " + fields["path"].toString();
            for (const QJsonValueRef flag : fields["flags"].toArray())
                lines += " [" + flag.toString() + "]";
            lines += '\n';
        }
        return lines.toStdString();
    }

    QString box;

private Q_SLOTS:
    void cleanup()
    {
        for (const QString &made : std::exchange(m_made, {}))
            control({"rm", made, "--purge", "--yes"});
        desk.reset();
    }

private:
    QStringList m_made;
};

} // namespace sandpiper::test

/// Checks that sandpiperctl succeeded, and shows what it said if not.
#define SP_SUCCEEDS(...)                                                                                               \
    do {                                                                                                               \
        const auto &succeeding = (__VA_ARGS__);                                                                        \
        QVERIFY2(succeeding.status == 0, succeeding.errors.c_str());                                                   \
    } while (false)

/// Checks that sandpiperctl failed, and that its complaint holds `part`.
#define SP_FAILS_WITH(part, ...)                                                                                       \
    do {                                                                                                               \
        const auto &failing = (__VA_ARGS__);                                                                           \
        QVERIFY2(failing.status > 0, (failing.output + failing.errors).c_str());                                       \
        SP_CONTAINS(failing.errors, part);                                                                             \
    } while (false)
