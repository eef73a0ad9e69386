#include "tests/cli/control_fixture.h"
#include "tests/support/outsider.h"
#include "tests/support/review_desk.h"

#include <QJsonObject>

namespace sandpiper::test {

class TakeCommandsTest : public ControlFixture
{
    Q_OBJECT

    Result<std::string> inProject(const std::string &script) { return shellIn(desk->scratch("project"), script); }

    /// Runs an agent that commits one change and leaves another, on a copy of a new project.
    Reply runAgent(const QString &name, const QString &text)
    {
        if (!inProject("true"))
            abortUnless(shellIn(desk->scratch(""),
                                "git init -qb main project; cd project; echo old >a; git add a; git commit -qm old; "
                                "echo one >a; echo build >.gitignore; git add .; git commit -qm base"));
        return control(
            {"run", "--name", name, "--project", "project", "--", "sh", "-c",
             "echo two >a; git commit -qam Second; echo " + text + " >b; echo built >build; ln -s /etc/passwd link"});
    }

private Q_SLOTS:
    void listsTakesAndAsksBeforeUntakenWorkIsRemoved()
    {
        SP_SKIP_IF(desk->addHost("local"));
        QCOMPARE(runAgent("fix", "three").status, 0);
        QCOMPARE(control({"commits", "local/fix", "--json"}).array().at(0)["message"], "Second");
        SP_CONTAINS(control({"rm", "local/fix"}).errors, "work that you have not taken");
        SP_CONTAINS(control({"take", "local/fix", "--dry-run"}).output,
                    "would have 1 commit from the sandbox, and the uncommitted changes to 2 files");
        QCOMPARE(SP_MUST(inProject("git branch")), "* main\n"s);

        const Reply taken = control({"take", "local/fix", "-m", "The rest"});
        QCOMPARE(taken.status, 0);
        SP_CONTAINS(taken.errors, "1 file that your rules ignore");
        QCOMPARE(
            SP_MUST(inProject("git log --format=%s -2 sandpiper/fix; git ls-tree --name-only sandpiper/fix | xargs")),
            "The rest\nSecond\n.gitignore a b link\n"s);
        SP_CONTAINS(control({"commits", "local/fix"}).errors, "has been taken");
        QVERIFY(!contains(control({"rm", "local/fix"}).errors, "not taken"));

        QCOMPARE(control({"checkpoint", "local/fix", "--reviewed"}).status, 0);
        QCOMPARE(control({"exec", "local/fix", "--", "touch", "later"}).status, 0);
        QCOMPARE(control({"diff", "local/fix", "--from", "reviewed", "--json"}).array().size(), 1);
        SP_CONTAINS(control({"rm", "local/fix", "--yes"}).errors, "work that you have not taken");
        SP_CONTAINS(control({"apply", "local/fix", "later", "a"}).output, "written  later");
        QCOMPARE(SP_MUST(inProject("git status --porcelain")), " M a\n?? later\n"s);
    }

    void aForkHasTheFilesAndAWorkingGitAndItsWorkCanBeTaken()
    {
        SP_SKIP_IF(desk->addHost("local"));
        QCOMPARE(runAgent("fix", "three").status, 0);
        QCOMPARE(control({"stop", "local/fix"}).status, 0);
        QCOMPARE(control({"fork", "local/fix", "--name", "now"}).output, "local/now\n"s);
        QCOMPARE(control({"fork", "local/fix", "--name", "then", "--from", "start"}).status, 0);
        const auto inside = [this](const QString &name) {
            return control({"exec", "local/" + name, "--", "sh", "-c",
                            "git fsck; git log --format=%s; git status --porcelain; cat a; readlink link"})
                .output;
        };
        QCOMPARE(inside("now"), "Second\nbase\n?? b\n?? link\ntwo\n/etc/passwd\n"s);
        QCOMPARE(inside("then"), "base\none\n"s);
        QCOMPARE(SP_MUST(SP_MUST(desk->fleet().host("local"))->find("fix", {}))->info().state, SessionState::Stopped);

        QCOMPARE(control({"exec", "local/now", "--", "sh", "-c", "echo four >b"}).status, 0);
        const QJsonArray between = control({"diff", "local/now", "--with", "local/fix", "--json"}).array();
        QCOMPARE(between.size(), 1);
        QCOMPARE(between[0]["path"], "b");
        QCOMPARE(control({"take", "local/now"}).status, 0);
        QCOMPARE(SP_MUST(inProject("git show sandpiper/now:b; git log --format=%s sandpiper/now^; git diff --name-only "
                                   "main sandpiper/now")),
                 "four\nSecond\nbase\nold\na\nb\nlink\n"s);
        SP_CONTAINS(control({"fork", "local/fix", "--profile", "project"}).errors, "a workspace of its own");
        SP_CONTAINS(control({"fork", "local/fix", "--from", "99"}).errors, "no checkpoint 99");
        QCOMPARE(control({"ps", "local", "--json"}).array().size(), 3);
    }

    void aHibernatedSessionIsForkedHereWithoutWakingIt()
    {
        SP_SKIP_IF(desk->addHost("local"));
        SP_SKIP_IF(desk->addHost("sandboxd-run", {{"MAX_SESSIONS", "1"}, {"EVICT_IDLE_AFTER", "0"}}));
        RealService &service = desk->service();
        service.open("sleeper");
        service.run("sleeper", "mkdir -p node_modules/x; echo package >node_modules/x/index.js; echo work >notes");
        service.open("other");
        const double clock = service.lastActivityOf("sleeper");
        const Reply forked = control({"fork", "sandboxd-run/sleeper", "--on", "local", "--name", "look"});
        QVERIFY2(forked.status == 0, forked.errors.c_str());
        QCOMPARE(
            control({"exec", "local/look", "--", "sh", "-c", "cat notes node_modules/x/*; grep -c : /proc/net/dev"})
                .output,
            "work\npackage\n1\n"s);
        QCOMPARE(service.stateOf("sleeper"), "hibernated"s);
        QCOMPARE(service.lastActivityOf("sleeper"), clock);
    }

    void aContainerIsComparedWithItsImageAndForked_data()
    {
        QTest::addColumn<QString>("engine");
        for (const char *engine : {"docker", "podman"}) {
            if (isVariantWanted(engine))
                QTest::newRow(engine) << engine;
        }
    }

    void aContainerIsComparedWithItsImageAndForked()
    {
        QFETCH(QString, engine);
        SP_SKIP_IF(desk->addHost(engine.toStdString()));
        Outsider outsider(engine.toStdString());
        const std::string name = uniqueName();
        SP_MUST(outsider.start(name, json("{'WorkingDir': '/etc'}")));
        SP_MUST(outsider.run(name, "echo agent:x:7:7::/:/bin/sh >>/etc/passwd; rm /etc/group"));
        SP_MUST(outsider.act(name, "kill"));
        const QString box = engine + '/' + name.c_str();
        SP_CONTAINS(control({"--read-only", "diff", box, "passwd"}).errors, "Nothing is known");
        QCOMPARE(control({"checkpoint", box}).status, 0);
        const Reply patch = control({"diff", box, "--from", "start", "--patch", "passwd", "group"});
        SP_CONTAINS(patch.output, "\n+agent:x:7:7");
        SP_CONTAINS(patch.output, "\n root:");
        SP_CONTAINS(patch.output, "deleted file mode");
        SP_CONTAINS(patch.errors, "from its image until now");
        QCOMPARE(outsider.fact(name, "/State/Running"), "false"s);
        QVERIFY(!contains(control({"ps", engine, "--all"}).output, "sandpiper-probe"));

        const QString fork = box + "-fork";
        const auto removal = qScopeGuard([&] { control({"rm", fork, "--yes", "--purge"}); });
        QCOMPARE(control({"fork", box, "--name", fork.section('/', 1)}).status, 0);
        SP_CONTAINS(control({"cat", fork, "passwd"}).output, "agent:x:7:7");
        SP_CONTAINS(control({"diff", fork, "--from", "start"}).output, "deleted");
    }
};

SP_REGISTER_TEST(TakeCommandsTest)

} // namespace sandpiper::test

#include "take_commands_test.moc"
