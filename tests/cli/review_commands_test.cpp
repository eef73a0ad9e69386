#include "core/base/system/disk.h"
#include "tests/cli/control_fixture.h"
#include "tests/support/review_desk.h"

#include <QJsonObject>

namespace sandpiper::test {

class ReviewCommandsTest : public ControlFixture
{
    Q_OBJECT

    Result<std::string> inProject(const std::string &script)
    {
        return shellIn(desk->scratch("folders/project"), script);
    }

    bool addProject(const QStringList &flags = {})
    {
        writeFile(desk->scratch("folders/project/a"), "one\n");
        const QStringList add = {"host", "add", "work", ("file://" + desk->scratch("folders")).c_str()};
        return control(add + flags).status == 0;
    }

private Q_SLOTS:
    void comparesExportsAndRestores()
    {
        QVERIFY(addProject());
        const Reply unknown = control({"diff", "work/project"});
        SP_CONTAINS(unknown.output, "added   a");
        SP_CONTAINS(unknown.errors, "Nothing is known of how this workspace began");
        SP_CONTAINS(control({"diff", "work/project", "--from", "latest"}).errors, "no checkpoint");
        SP_CONTAINS(control({"restore", "work/project", "--from", "start", "--yes"}).errors, "would delete all of it");
        QCOMPARE(control({"checkpoint", "work/project", "--label", "start"}).status, 0);
        SP_MUST(inProject("echo two >a; echo x >'[id]'; echo y >.envrc"));

        const QJsonArray changes = control({"diff", "work/project", "--json"}).array();
        QCOMPARE(changes.size(), 3);
        QCOMPARE(changes[0]["path"], ".envrc");
        QCOMPARE(changes[0]["flags"], QJsonArray{"envrc"});
        QCOMPARE(control({"diff", "work/project", "[id]", "a", "--json"}).array().size(), 2);
        SP_CONTAINS(control({"diff", "work/project", "--patch"}).output, "-one\n+two\n");
        QCOMPARE(control({"grep", "work/project", "tw."}).output, "a:1:two\n"s);

        QCOMPARE(control({"export", "work/project", "all.patch"}).status, 0);
        SP_CONTAINS(control({"export", "work/project", "all.patch"}).errors, "--force");
        SP_CONTAINS(control({"--read-only", "restore", "work/project"}).errors, "read-only");
        SP_CONTAINS(control({"restore", "work/project", "--dry-run"}).output, "delete");
        SP_CONTAINS(control({"restore", "work/project", "--yes"}).output, "--from 2");
        QCOMPARE(SP_MUST(inProject("ls -A; cat a; git apply ../../all.patch; cat a '[id]'")), "a\none\ntwo\nx\n"s);
        QCOMPARE(control({"checkpoint", "work/project", "--list", "--json"}).array().size(), 2);
    }

    void aRestoreTakesBothNamesOfARenameAndItsUndoingNothingElse()
    {
        QVERIFY(addProject());
        QCOMPARE(control({"checkpoint", "work/project"}).status, 0);
        SP_MUST(inProject("mv a ./-b"));
        SP_CONTAINS(control({"diff", "work/project", "misspelt"}).errors, "Neither");
        const QString said = control({"restore", "work/project", "./-b", "--yes"}).output.c_str();
        QCOMPARE(SP_MUST(inProject("ls; touch later")), "a\n"s);
        QCOMPARE(control(said.section("sandpiperctl ", 1).trimmed().split(' ')).status, 0);
        QCOMPARE(SP_MUST(inProject("LC_ALL=C ls")), "-b\nlater\n"s);
    }

    void theUnitRunsAWatcherThatTakesFirstCheckpoints()
    {
        SP_SKIP_IF(desk->addHost("local"));
        QVERIFY(addProject({"--checkpoints"}));
        SP_CONTAINS(control({"watch", "--print-unit"}).output,
                    "\nExecStart=\"" + program().toStdString() + "\" watch\n");
        QProcess watcher;
        start(watcher, {"watch"});
        SP_EVENTUALLY(control({"checkpoint", "work/project", "--list", "--json"}).array().size() == 1);
        watcher.terminate();
        QVERIFY(watcher.waitForFinished(waitTimeout));
        QCOMPARE(watcher.exitCode(), 0);
        SP_MUST(inProject("echo overnight >a"));
        SP_CONTAINS(control({"diff", "work/project"}).output, "modified  a");
    }

    void aNewSandboxHasABaselineAndFoldersMoveBothWays()
    {
        SP_SKIP_IF(desk->addHost("local"));
        writeFile(desk->scratch("up/sub/file"), "text");
        QCOMPARE(control({"new", "local", "--name", "box"}).status, 0);
        QCOMPARE(control({"put", "local/box", "up/", "."}).status, 0);
        QCOMPARE(control({"stop", "local/box"}).status, 0);
        SP_CONTAINS(control({"diff", "local/box"}).output, "added   up/sub/file");
        QCOMPARE(control({"get", "local/box", "up", "down"}).status, 0);
        QCOMPARE(SP_MUST(readFile(desk->scratch("down/sub/file"), 100)), "text"s);
        SP_CONTAINS(control({"get", "local/box", "up", "."}).errors, "--force");

        QCOMPARE(control({"checkpoint", "local/box"}).status, 0);
        QCOMPARE(control({"rm", "local/box", "--yes"}).status, 0);
        SP_CONTAINS(control({"diff", "local/box", "--from", "1", "--to", "2", "--patch"}).output, "+text");
        SP_CONTAINS(control({"export", "local/box", "-", "--format", "csv"}).output, "Upload the folder");
    }
};

SP_REGISTER_TEST(ReviewCommandsTest)

} // namespace sandpiper::test

#include "review_commands_test.moc"
