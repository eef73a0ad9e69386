#include "tests/support/checks.h"
#include "tests/support/review_desk.h"

#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace sandpiper::test {

/// A container whose workspace is a folder of this computer, which is read directly.
class MountedFolderTest : public QObject
{
    Q_OBJECT

    static void setCapabilities(bool areEffective)
    {
        __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
        std::array<__user_cap_data_struct, 2> sets = {};
        QCOMPARE(syscall(SYS_capget, &header, sets.data()), 0);
        sets[0].effective = areEffective ? sets[0].permitted : 0;
        QCOMPARE(syscall(SYS_capset, &header, sets.data()), 0);
    }

private Q_SLOTS:
    void readingDirectlyGivesWhatTheEngineWould_data()
    {
        QTest::addColumn<QString>("host");
        QTest::newRow("docker") << "docker";
        QTest::newRow("podman") << "podman";
    }

    void readingDirectlyGivesWhatTheEngineWould()
    {
        QFETCH(QString, host);
        Desk desk;
        SP_SKIP_IF(desk.addHost(host.toStdString()));
        const std::string script =
            "mkdir shut; echo a | tee late shut/file; chmod 600 late; chmod 700 shut; ln -s late link";
        const std::string folder = desk.scratch("work");
        SP_MUST(shellIn(desk.scratch(""),
                        "chmod 755 .; mkdir work; cd work;" + script + "; touch -d '2026-01-01 00:00:00.9' late"));
        const auto session = SP_MUST(desk.create(host.toStdString(), {.workspace = folder}));
        const auto walked = [&session](const TreeScope &scope) {
            std::map<std::string, std::string> seen;
            const auto note = [&seen](const std::string &file, const FileEntry &entry,
                                      const TreeVisitor::Reader &read) {
                seen[file] = entry.type == FileType::File ? readWholeFile(read, 9).value_or("?") : entry.target;
                seen[file] += file == "late" ? formatUtc(entry.modified.value()) : "";
                return Result<void>();
            };
            const Result<void> done = session->walk("/workspace", {.visit = note, .scope = scope}, {});
            std::string text = done ? "" : done.error().text();
            for (const auto &[file, facts] : seen)
                text += file + "=" + facts + " ";
            return text;
        };
        const std::string time = formatUtc(SP_MUST(session->statStored("/workspace/late", {})).modified.value());
        const std::string whole = "late=a\n" + time + " link=late shut= shut/file=a\n ";
        QCOMPARE(walked({}), whole);

        // This thread loses root's right to read anything, but still owns the engine's socket.
        SP_SKIP_IF(geteuid() == 0 ? "" : "making another user's files needs root");
        SP_MUST(shellIn(folder, "chown -R 4242 late shut"));
        setCapabilities(false);
        const std::array asAnother = {walked({}), walked({.paths = {"shut/file", "shut/missing"}})};
        setCapabilities(true);
        QCOMPARE(asAnother[0], whole);
        QCOMPARE(asAnother[1], "shut= shut/file=a\n "s);
    }
};

SP_REGISTER_TEST(MountedFolderTest)

} // namespace sandpiper::test

#include "mounted_folder_test.moc"
