#include "core/base/path.h"
#include "tests/cli/sandbox_fixture.h"

namespace sandpiper::test {

/// What the command line says has happened is what happened.
class TrueReportsTest : public SandboxFixture
{
    Q_OBJECT

    static void addReviewHosts()
    {
        QTest::addColumn<QString>("host");
        for (const char *host : {"local", "docker"})
            QTest::newRow(host) << host;
    }

private Q_SLOTS:
    void pipedOutputIsExact_data()
    {
        QTest::addColumn<QString>("host");
        for (const char *host : {"sandboxd-exec", "sandboxd-run"})
            QTest::newRow(host) << host;
    }
    void pipedOutputIsExact()
    {
        QFETCH(QString, host);
        SP_SKIP_IF(desk->addHost(host.toStdString()));
        SP_SUCCEEDS(create(host));
        const Reply small = control(
            {"exec", box, "--", "sh", "-c", "printf 'caf\\351'; echo oops >&2; printf '\\0#' >/dev/stdout; exit 3"});
        QCOMPARE(small.output, "caf\351\0#"s);
        QCOMPARE(small.errors, "oops\n"s);
        QCOMPARE(small.status, 3);

        const std::string bytes = arbitraryBytes(300'000);
        const Reply large = control({"exec", box, "--", "cat"}, bytes);
        SP_SUCCEEDS(large);
        QVERIFY(large.output == bytes);
        QCOMPARE(SP_MUST(inside("sleep 600 & echo started")), "started\n"s);
        QCOMPARE(control({"exec", box, "--", "no-such-program"}).status, 127);

        const Reply late = control({"exec", box, "--timeout", "2", "--", "sh", "-c", "echo begun; sleep 20"});
        QCOMPARE(late.status, 124);
        QCOMPARE(late.output, "begun\n"s);
        SP_FAILS_WITH("wrote more than", control({"exec", box, "--", "cat", "/dev/zero"}));
        QVERIFY(!contains(control({"ls", box, "/tmp", "--live"}).output, ".sandpiper"));
        SP_CONTAINS(control({"activity", box}).output, "no-such-program");
    }

    void outputThatRulesKeepFromBeingExactIsAFailure()
    {
        SP_SKIP_IF(desk->addHost("sandboxd-own-local"));
        SP_SUCCEEDS(create("sandboxd-own-local"));
        QCOMPARE(SP_MUST(inside("echo café")), "café\n"s);
        const Reply binary = control({"exec", box, "--", "printf", "caf\\351"});
        QVERIFY2(binary.status != 0 || binary.output == "caf\351", binary.output.c_str());
    }

    void aProgramThatAnUpgradeHasReplacedStillFindsItsHelpers()
    {
        SP_SKIP_IF(desk->addHost("local"));
        SP_SUCCEEDS(control(
            {"-ec", R"(ln "$0" "$0.$$"; exec 3<"$0.$$"; rm "$0.$$"; exec /proc/self/fd/3 host test local)", program()},
            {}, "sh"));
    }

    void aLimitThatCannotBeChangedIsRefused()
    {
        SP_SKIP_IF(desk->addHost("docker"));
        SP_SUCCEEDS(create("docker", {"--network"}));
        for (const char *setting : {"network=none", "read_only_root=false", "user="})
            SP_FAILS_WITH("cannot be changed", control({"limits", box, setting}));
    }

    void aSearchThatSkipsTextFails()
    {
        SP_SKIP_IF(desk->addHost("local"));
        SP_SUCCEEDS(create("local"));
        SP_MUST(inside("echo needle >a; mkdir node_modules; head -c 11000000 /dev/zero >image"));
        SP_SUCCEEDS(control({"grep", box, "needle"}));
        SP_MUST(inside("yes needle | head -c 11000000 >log"));
        SP_FAILS_WITH("Not searched: log", control({"grep", box, "needle"}));
    }

    void readingPartOfAJobsOutputFails()
    {
        SP_SKIP_IF(desk->addHost("local"));
        SP_SUCCEEDS(create("local"));
        SP_SUCCEEDS(control({"exec", box, "--background", "--", "head", "-c", "3000000", "/dev/zero"}));
        SP_FAILS_WITH("truncated", control({"job", "read", box, "1", "--follow"}));
    }

    void aBundleLeavesOutCredentialFiles()
    {
        SP_SKIP_IF(desk->addHost("local"));
        SP_SUCCEEDS(create("local"));
        SP_MUST(inside("mkdir keys; printf 'machine a\\nlogin b\\npassword\\nhunter2\\n' | tee .netrc >keys/id_rsa; "
                       "echo ordinary >notes"));
        SP_SUCCEEDS(control({"export", box, "bundle.tar.gz"}));
        const std::string contents = SP_MUST(outside("", "tar xzOf bundle.tar.gz --exclude '*/activity.jsonl'"));
        SP_CONTAINS(contents, "+ordinary");
        SP_CONTAINS(contents, ".netrc: It is a credential file");
        QVERIFY(!contains(contents, "hunter2"));
    }

    void changesToPackagesAreFlagged_data() { addReviewHosts(); }
    void changesToPackagesAreFlagged()
    {
        QFETCH(QString, host);
        SP_SKIP_IF(desk->addHost(host.toStdString()));
        SP_SUCCEEDS(create(host));
        SP_MUST(inside("mkdir -p .venv/lib web/node_modules/x .tox; echo a >.venv/lib/site.py; "
                       "echo a >web/node_modules/x/index.js; echo a >.tox/same"));
        SP_SUCCEEDS(control({"checkpoint", box}));
        QCOMPARE(changes(), ""s);

        SP_MUST(inside("echo b >.venv/lib/site.py; touch web/node_modules/x/added.js; "
                       "mkdir -p app/node_modules; touch app/node_modules/y app/own"));
        QCOMPARE(changes(), "modified .venv [dependencies]\nadded app/node_modules [dependencies]\n"
                            "modified web/node_modules [dependencies]\nadded app/own\n"s);
        const QString preview = QString(control({"restore", box, "--dry-run"}).output.c_str()).simplified();
        for (const char *step : {"keep app ", "keep app/node_modules ", "delete app/own ", "leave .venv "})
            SP_CONTAINS(preview.toStdString(), step);
        SP_FAILS_WITH("Install them again", control({"restore", box}));
        QCOMPARE(SP_MUST(inside("ls app; cat .venv/lib/site.py")), "node_modules\nb\n"s);
    }

    void movedRefsAreFlaggedButPackingThemIsNot()
    {
        SP_SKIP_IF(desk->addHost("local"));
        SP_SUCCEEDS(create("local"));
        const std::string git = "git -c user.name=a -c user.email=a@example.com ";
        SP_MUST(inside("git init -qb main; " + git + "commit -q --allow-empty -m first; git branch old"));
        SP_SUCCEEDS(control({"checkpoint", box}));
        SP_MUST(inside("git gc -q"));
        QCOMPARE(changes(), ""s);

        SP_MUST(inside(git + "commit -q --allow-empty --amend -m other; git branch -qD old"));
        QCOMPARE(changes(), "modified .git/refs/heads/main [git-ref]\ndeleted .git/refs/heads/old [git-ref]\n"s);
        SP_MUST(inside("touch file"));
        QVERIFY(!contains(control({"diff", box}).errors, "Modes were not compared"));
        SP_CONTAINS(control({"restore", box}).errors, "does not move branches");
        QCOMPARE(SP_MUST(inside("git log --format=%s")), "other\n"s);
    }

    void whatRunsOnTheReviewersComputerIsFlaggedInOrder()
    {
        SP_SKIP_IF(desk->addHost("local"));
        SP_SUCCEEDS(create("local"));
        SP_MUST(inside("echo true >deploy; chmod +x deploy"));
        SP_SUCCEEDS(control({"checkpoint", box}));
        SP_MUST(inside("echo false >deploy; mkdir -p tests z/.git/hooks ops; "
                       "touch AGENTS.md Makefile tests/conftest.py vite.config.ts z/.git/hooks/post-merge "
                       "a.txt b.job ops/c"));
        QCOMPARE(changes(), "added z/.git/hooks/post-merge [git-hook]\nadded AGENTS.md [agent-instructions]\n"
                            "added Makefile [build-script]\nadded tests/conftest.py [test-config]\n"
                            "added vite.config.ts [tool-config]\nmodified deploy [executable]\n"
                            "added a.txt\nadded b.job\nadded ops/c\n"s);

        const std::string rules = path::join(desk->fleet().folders().settings, "risks.json");
        writeFile(rules, "\xef\xbb\xbf"
                             + json("{'version': 1, 'rules': [\r\n{'Flag': ' CI', 'files': ['*.JOB '], "
                                    "'folders': ['ops']}]}"));
        SP_CONTAINS(changes(), "[git-hook]\nadded b.job [ci]\nadded ops/c [ci]\n");
        writeFile(rules, json("{'version': 1, 'rules': [{'flag': 'ci', 'files': ['ops/c']}]}"));
        SP_FAILS_WITH("rule 1", control({"diff", box}));
        writeFile(rules, json("{'version': 1, 'rules': [{'flag': 'scary', 'files': ['a']}]}"));
        SP_FAILS_WITH("scary", control({"diff", box}));
        SP_SUCCEEDS(control({"checkpoint", box}));
    }
};

SP_REGISTER_TEST(TrueReportsTest)

} // namespace sandpiper::test

#include "true_reports_test.moc"
