#include "core/base/system/disk.h"
#include "tests/cli/sandbox_fixture.h"

#include <csignal>
#include <sys/mount.h>

namespace sandpiper::test {

/// Nothing that was there is lost to an interruption, a limit, a stop or a full disk.
class LostDataTest : public SandboxFixture
{
    Q_OBJECT

private Q_SLOTS:
    void anInterruptedUploadLeavesTheOldFile_data()
    {
        QTest::addColumn<QString>("host");
        QTest::addColumn<QString>("action");
        for (const char *host : {"docker", "podman"}) {
            for (const char *action : {"stop", "pause"})
                QTest::addRow("%s-%s", host, action) << host << action;
        }
    }
    void anInterruptedUploadLeavesTheOldFile()
    {
        QFETCH(QString, host);
        QFETCH(QString, action);
        SP_SKIP_IF(desk->addHost(host.toStdString()));
        SP_MUST(outside("", "mkdir shared; echo precious >shared/file; truncate -s 4G large; echo new >small"));
        SP_SUCCEEDS(create(host, {"--workspace", desk->scratch("shared").c_str()}));
        SP_SUCCEEDS(control({action, box}));
        SP_FAILS_WITH("--force", control({"put", box, "small", "file"}));

        QProcess put;
        start(put, {"put", box, "large", "file", "--force"});
        SP_EVENTUALLY(!outside("shared", "find . -size +1M").value_or("").empty());
        kill(static_cast<pid_t>(put.processId()), SIGINT);
        QVERIFY(put.waitForFinished(waitTimeout));
        QCOMPARE(put.exitCode(), 128 + SIGINT);
        QCOMPARE(SP_MUST(outside("shared", "ls -A; head -c 20 file")), "file\nprecious\n"s);

        SP_SUCCEEDS(control({"put", box, "small", "file", "--force"}));
        SP_SUCCEEDS(control({"put", box, "small", "/etc/other"}));
        QCOMPARE(SP_MUST(outside("shared", "ls -A; cat file; stat -c %h file")), "file\nnew\n1\n"s);
        QCOMPARE(control({"cat", box, "/etc/other"}).output, "new\n"s);
        QVERIFY(!contains(control({"ls", box, "/etc"}).output, ".sandpiper"));
    }

    void theAdviceForALargeFileWorksInTheOlderDialect()
    {
        SP_SKIP_IF(desk->addHost("sandboxd-exec"));
        SP_SUCCEEDS(create("sandboxd-exec"));
        SP_MUST(inside("head -c 9000000 /dev/zero >large"));
        SP_FAILS_WITH("max_read_bytes", control({"export", box, "all.tar.gz"}));
        SP_FAILS_WITH("has not been exported", control({"rm", box, "--purge"}));
        SP_SUCCEEDS(control({"policy", "set", "sandboxd-exec", "max_read_bytes=16m"}));
        SP_SUCCEEDS(control({"export", box, "all.tar.gz", "--force"}));
    }

    void anExportThatLacksAFileFailsAndTheWorkStaysUnexported()
    {
        SP_SKIP_IF(desk->addHost("sandboxd-run"));
        desk->service().open("work");
        desk->service().run("work", "echo text >small; head -c 9000000 /dev/zero >large");
        box = "sandboxd-run/work";
        const Reply partial = control({"export", box, "all.tar.gz"});
        SP_FAILS_WITH("Missing: large", partial);
        SP_CONTAINS(partial.errors, "--live");
        SP_CONTAINS(partial.errors, "Note: The host hides links and modes");
        SP_FAILS_WITH("has not been exported", control({"rm", box, "--purge"}));

        SP_SUCCEEDS(control({"export", box, "all.tar.gz", "--live", "--force"}));
        QCOMPARE(SP_MUST(outside("", "tar xzf all.tar.gz; wc -c <work/large")), "9000000\n"s);
        const Reply asked = control({"rm", box, "--purge"});
        SP_FAILS_WITH("--yes", asked);
        QVERIFY(!contains(asked.errors, "exported"));
    }

    void aPatchThatLacksAChangeFails()
    {
        SP_SKIP_IF(desk->addHost("local"));
        SP_SUCCEEDS(create("local"));
        SP_MUST(inside("echo text >small; mkdir empty"));
        SP_SUCCEEDS(control({"export", box, "whole.patch"}));
        SP_MUST(inside("head -c 11000000 /dev/zero >large"));
        SP_FAILS_WITH("Missing: large", control({"export", box, "partial.patch"}));
        SP_FAILS_WITH("Missing from the patch: large", control({"diff", box, "--patch"}));
    }

    void sourceCodeIsKeptBeforeBulkData()
    {
        SP_SKIP_IF(desk->addHost("local"));
        SP_MUST(outside("", "mkdir -p big/data big/src big/tests; cd big; "
                            "for n in $(seq 100 229); do truncate -s 8M data/$n.csv; done; "
                            "echo one >src/main.py; echo input >tests/sample.txt"));
        const Reply made = create("local", {"--workspace", desk->scratch("big").c_str()});
        SP_SUCCEEDS(made);
        SP_CONTAINS(made.errors, "Not in its first checkpoint: data/229.csv");
        SP_MUST(outside("big", "echo two >src/main.py; echo other >tests/sample.txt"));
        const std::string patch = control({"diff", box, "--patch"}).output;
        SP_CONTAINS(patch, "-one\n+two\n");
        SP_CONTAINS(patch, "-input\n+other\n");
    }

    void theHomeFolderOutlastsAStop_data()
    {
        QTest::addColumn<QString>("host");
        QTest::addColumn<QString>("profile");
        for (const char *host : {"local", "docker", "podman"}) {
            for (const char *profile : {"standard", "locked-down", "project"})
                QTest::addRow("%s-%s", host, profile) << host << profile;
        }
    }
    void theHomeFolderOutlastsAStop()
    {
        QFETCH(QString, host);
        QFETCH(QString, profile);
        SP_SKIP_IF(desk->addHost(host.toStdString()));
        QStringList flags = {"--profile", profile};
        if (profile == "project") {
            SP_MUST(outside("", "git init -q project"));
            flags << "--workspace" << desk->scratch("project").c_str();
        }
        SP_SUCCEEDS(create(host, flags));
        SP_MUST(inside("mkdir -p ~; echo kept >~/login"));
        SP_SUCCEEDS(control({"stop", box}));
        SP_SUCCEEDS(control({"start", box}));
        QCOMPARE(SP_MUST(inside("cat ~/login")), "kept\n"s);
    }

    void aPodWhoseContainerIsKilledKeepsItsWorkspace()
    {
        SP_SKIP_IF(desk->addHost("kubernetes-v4"));
        SP_SUCCEEDS(create("kubernetes-v4"));
        SP_MUST(inside("echo work >file; touch /until-restarted"));
        // This is how the container ends when cgroup v2 kills all of it for one command's memory.
        QVERIFY(!inside("kill 1; sleep 30"));
        QTRY_VERIFY_WITH_TIMEOUT(inside("test ! -e /until-restarted; cat file") == "work\n", 2 * waitTimeout);
    }

    void aFullDiskLeavesAGapAndIsReported()
    {
        SP_SKIP_IF(desk->addHost("docker"));
        const std::string disk = desk->scratch("small-disk");
        SP_MUST(makePrivateFolder(disk));
        if (unshare(CLONE_NEWNS) != 0 || mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) != 0
            || mount("tmpfs", disk.c_str(), "tmpfs", 0, "size=4m") != 0)
            QSKIP("Mounting a small disk needs root.");
        const auto unmount = qScopeGuard([&disk] { umount2(disk.c_str(), MNT_DETACH); });
        const auto onIt = [&](const QStringList &arguments) {
            return control(QStringList{("SANDPIPER_HOME=" + disk).c_str(), program()} + arguments, {}, "env");
        };
        SP_SUCCEEDS(create("docker"));
        SP_SUCCEEDS(onIt({"host", "add", "docker", engineUrl("docker").c_str()}));
        SP_SUCCEEDS(onIt({"exec", box, "--", "true"}));

        SP_MUST(shellIn(disk, "cat /dev/zero >filler || true"));
        SP_CONTAINS(onIt({"exec", box, "--", "echo", "unseen"}).errors, "not recorded");
        const QString second = uniqueName().c_str();
        const Reply made = onIt({"new", "docker", "--name", second, "--image", testImage().c_str()});
        SP_SUCCEEDS(control({"rm", "docker/" + second, "--yes"}));
        SP_FAILS_WITH("has no checkpoint", made);

        SP_MUST(shellIn(disk, "rm filler"));
        SP_CONTAINS(onIt({"activity", box}).output, "The journal could not be written");
    }
};

SP_REGISTER_TEST(LostDataTest)

} // namespace sandpiper::test

#include "lost_data_test.moc"
