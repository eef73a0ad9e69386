#include "core/base/system/disk.h"
#include "core/review/change_summary.h"
#include "core/review/session_transfer.h"
#include "tests/support/checks.h"
#include "tests/support/outsider.h"
#include "tests/support/review_desk.h"

namespace sandpiper::test {

class BaselineTest : public QObject
{
    Q_OBJECT

    static std::string namesOf(const std::vector<Change> &changes)
    {
        std::string names;
        for (const Change &change : changes)
            names += change.file() + " ";
        return names;
    }

    /// The workspace of a host that says when its session was created.
    static Workspace createdAt(const ReviewDesk &desk, Timestamp time)
    {
        const auto locate = [&desk](const std::string &folder, const Call &call) {
            return GitLocation::find(desk.session, desk.root + (folder.empty() ? "" : "/" + folder), desk.root, call);
        };
        return {desk.session,
                desk.root,
                workspaceOf(desk.session).checkpoints(),
                desk.desk.scratch("settings"),
                {locate, {}, time}};
    }

    static Result<Comparison> sinceStart(const Workspace &workspace)
    {
        return workspace.compare({Version::Start}, {Version::Present}, Depth::Thorough, {});
    }

private Q_SLOTS:
    void withNothingKnownTheFilesComeNewestFirstAndACheckpointHidesNone()
    {
        const ReviewDesk desk;
        SP_MUST(desk.run(
            "touch -d 2020-01-01 a; touch -d 2022-01-01 b; touch -d 2021-01-01 c; touch -d 2019-01-01 Makefile"));
        QCOMPARE(namesOf(SP_MUST(desk.review()).work.changes), "Makefile b c a "s);
        SP_MUST(desk.checkpoint());
        SP_MUST(desk.run("echo more >c"));
        const Review review = SP_MUST(desk.review());
        QCOMPARE(namesOf(review.work.changes), "c "s);
        QCOMPARE(namesOf(review.work.earlier), "Makefile b a "s);
    }

    void aFirstSightIsTheStartOnlyIfNothingWasWrittenBeforeIt()
    {
        const ReviewDesk desk;
        SP_MUST(desk.run("echo old >old; echo work >work"));
        SP_MUST(workspaceOf(desk.session).takeCheckpoint(CheckpointTrigger::FirstSeen, {}, Depth::Quick, {}));
        QVERIFY(!SP_MUST(sinceStart(createdAt(desk, now() + 1min))).before.mayHoldWork);
        const Comparison late = SP_MUST(sinceStart(createdAt(desk, now() - 1min)));
        QVERIFY(late.before.mayHoldWork);
        QCOMPARE(namesOf(late.earlier), "old work "s);
    }

    void aListingShowsWhatChangedThoughItHasNoContents()
    {
        const ReviewDesk desk;
        SP_MUST(desk.run("echo a >same; echo a >grown; echo a >gone"));
        const Checkpoints checkpoints = workspaceOf(desk.session).checkpoints();
        const Snapshot none;
        const ScanOptions names{*checkpoints.contents(), RiskRules::builtIn(), none, Depth::Quick, false};
        SP_MUST(checkpoints.keep(KeptState::FirstListing, SP_MUST(scanWorkspace(*desk.session, desk.root, names, {}))));
        SP_MUST(desk.run("echo more >>grown; rm gone; echo other >new"));
        const Review review = SP_MUST(desk.review());
        QCOMPARE(review.work.before.title, "first listed"s);
        QCOMPARE(summaryOf(review.work), "deleted gone\nmodified grown\nadded new\n"s);
    }

    void theLogOfHeadNamesTheStartEvenAfterAPushOrARewrite()
    {
        const ReviewDesk desk;
        SP_MUST(desk.cloneProject("echo 1 >a; git add a; git commit -qm first; echo 2 >b"));
        SP_MUST(desk.run("echo 3 >c; git add c; git commit -qm c; git update-ref refs/remotes/origin/main HEAD"));
        const Comparison pushed = SP_MUST(sinceStart(createdAt(desk, now() - 1min)));
        SP_CONTAINS(pushed.before.title, "the starting commit");
        QCOMPARE(summaryOf(pushed), "added c\n"s);
        SP_MUST(desk.run("git reset -q --hard HEAD~2"));
        QCOMPARE(summaryOf(SP_MUST(sinceStart(createdAt(desk, now() - 1min)))), "deleted b\n"s);
    }

    void commitsAreListedAndReadOneByOne()
    {
        const ReviewDesk desk;
        SP_MUST(desk.cloneProject("seq 9 >a"));
        SP_MUST(desk.run(
            "git checkout -qb side; echo s >s; git add s; git commit -qm side; git checkout -q main; echo b >b;"
            "git add b; git commit -qm 'Add b' -m Why; git merge -q --no-edit side; echo 10 >>a"));
        SP_MUST(desk.checkpoint());
        const Review review = SP_MUST(desk.review());
        SP_CONTAINS(review.work.before.title, "origin/HEAD (");
        QCOMPARE(summaryOf(review.work), "modified a\nadded b\nadded s\n"s);
        const std::vector<GitCommit> commits = SP_MUST(review.history).commits;
        QCOMPARE(commits.size(), 3U);
        QCOMPARE(commits[0].message, "Add b\n\nWhy"s);
        QCOMPARE(summaryOf(SP_MUST(review.changesOf(commits[0], {}))), "added b\n"s);
        QCOMPARE(summaryOf(SP_MUST(review.changesOf(commits[2], {}))), "added s\n"s);
        QVERIFY(review.warnings.empty());

        const std::string id = hexOf(commits[0].id);
        for (const std::string &name : {"HEAD~1"s, "head^"s, id.substr(0, 8), "commit:" + id.substr(0, 5)})
            QCOMPARE(SP_MUST(desk.changes(SP_MUST(Version::parse(name)))), "modified a\nadded s\n"s);
        for (const char *name : {"side", "HEAD^2"})
            QCOMPARE(SP_MUST(desk.changes(SP_MUST(Version::parse(name)))), "modified a\nadded b\n"s);
        for (const char *name : {"absent", "HEAD~9", "HEAD^3"})
            SP_REFUSED(NotFound, desk.changes(SP_MUST(Version::parse(name))));
        for (const char *name : {"", "0", "-1", "two words", "a:b"})
            SP_REFUSED(Invalid, Version::parse(name));
    }

    void rewrittenAndDeletedHistoryIsPointedOut()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("local"));
        SP_MUST(shellIn(desk.scratch(""), "git init -qb main project; cd project; for n in 1 2 3; do echo $n >a; git "
                                          "add a; git commit -qm $n; done; git branch keep"));
        const auto box = SP_MUST(desk.create("local", {.workspace = desk.scratch("project")}));
        SP_MUST(shell(*box, "git branch -D keep; git reset -q HEAD~2; git commit -qam squashed"));
        const Review review = SP_MUST(Review::open(box, Depth::Quick, {}));
        QCOMPARE(joined(review.warnings, " "),
                 "History was rewritten: its branch no longer has 2 commits that it started with. "
                 "It deleted these branches or tags: keep."s);
        SP_CONTAINS(effectOnBranch(review.work.before, review.work.after), "The branch main stays at");
    }

    void lineEndsAreAsGitWouldHaveThem()
    {
        const ReviewDesk desk;
        SP_MUST(desk.cloneProject("printf '*.bat text eol=crlf\\n*.md text\\n' >.gitattributes; for f in a.bat b.bat "
                                  "c.bat d.md e.txt; do seq 3 >$f; done"));
        SP_MUST(desk.run("printf '4\\r\\n' >>b.bat; rm c.bat; sed -i 's/$/\\r/' d.md e.txt"));
        QCOMPARE(SP_MUST(desk.run("git diff --name-only 2>/dev/null")), "b.bat\nc.bat\ne.txt\n"s);
        const Comparison comparison = SP_MUST(desk.compare(Version::ofCommit("HEAD")));
        QCOMPARE(summaryOf(comparison), "modified b.bat\ndeleted c.bat\nmodified e.txt\n"s);
        QCOMPARE(summarise(comparison, comparison.changes[0]).lines.value().deleted, 0U);

        SP_MUST(desk.take());
        QCOMPARE(SP_MUST(desk.inProject("git diff --name-only main work; git show work:b.bat")),
                 "b.bat\nc.bat\ne.txt\n1\n2\n3\n4\n"s);
        QCOMPARE(SP_MUST(restoreWorkspace(desk.session, {Version::ofCommit("HEAD")}, {})).restored, 3U);
        QCOMPARE(SP_MUST(desk.run("cat a.bat c.bat")), "1\r\n2\r\n3\r\n1\r\n2\r\n3\r\n"s);
    }

    void aFilterIsNeverRunAndItsFilesAreNeverTakenInTheClear()
    {
        const ReviewDesk desk;
        SP_MUST(desk.cloneProject("echo '*.key filter=shift' >.gitattributes; echo b >one.key; echo b >two.key"));
        const std::string ran = desk.desk.scratch("ran");
        SP_MUST(desk.run("git config filter.shift.smudge 'tr b a'; git config filter.shift.clean 'touch " + ran
                         + "; tr a b'; rm *.key; git checkout -q .; rm -f " + ran
                         + "; echo plain >>two.key; rm .gitattributes"));
        QCOMPARE(SP_MUST(desk.changes(Version::ofCommit("HEAD"))),
                 "added .git/config [git-config]\ndeleted .gitattributes [git-config]\nmodified two.key\n"s);
        const TakeReport report = SP_MUST(desk.take());
        QCOMPARE(lossesAmong(report.omissions).at(0).file, "two.key"s);
        QCOMPARE(SP_MUST(desk.inProject("git show work:two.key")), "b\n"s);
        QVERIFY(!fileExists(ran));
    }

    void whatASparseCheckoutLeavesOutIsNotDeleted_data()
    {
        QTest::addColumn<QString>("setting");
        QTest::newRow("plain") << "git sparse-checkout set in";
        QTest::newRow("sparse index") << "git sparse-checkout set --sparse-index in";
        QTest::newRow("version 4") << "git sparse-checkout set in; git update-index --index-version 4";
    }

    void whatASparseCheckoutLeavesOutIsNotDeleted()
    {
        QFETCH(QString, setting);
        const ReviewDesk desk;
        SP_MUST(desk.cloneProject("mkdir -p in out/deep; for f in in/a in/b out/c out/deep/d; do echo $f >$f; done"));
        SP_MUST(desk.run(setting.toStdString() + "; rm in/b"));
        QCOMPARE(summaryOf(SP_MUST(desk.review()).work), "deleted in/b\n"s);
        SP_MUST(desk.take());
        QCOMPARE(SP_MUST(desk.inProject("git diff --name-only main work")), "in/b\n"s);
    }

    void whatOnlyACommitShowsIsPointedOut()
    {
        const ReviewDesk desk;
        SP_MUST(desk.cloneProject("echo a >a"));
        SP_MUST(desk.run("mkdir node_modules; echo x | tee node_modules/x hidden; git add .; git commit -qm x; git "
                         "update-index --skip-worktree hidden; rm hidden"));
        SP_CONTAINS(joined(SP_MUST(desk.review()).warnings, " "), "also change hidden, node_modules/x,");
    }

    void aSubmodulesFilesAreComparedAndTaken()
    {
        const ReviewDesk desk;
        SP_MUST(shellIn(desk.desk.scratch(""),
                        "git init -qb main library; cd library; echo l >l; echo m >m; git add .; git commit -qm l"));
        SP_MUST(desk.cloneProject("git -c protocol.file.allow=always submodule -q add $PWD/../library deps/lib"));
        QCOMPARE(summaryOf(SP_MUST(desk.review()).work), ""s);
        SP_MUST(desk.run("echo more >>deps/lib/l"));
        QCOMPARE(summaryOf(SP_MUST(desk.review()).work), "modified deps/lib/l\n"s);
        SP_MUST(desk.take());
        QCOMPARE(SP_MUST(desk.inProject("git -C deps/lib show work:l; git branch --list work")), "l\nmore\n"s);
    }

    void theOnlyRepositoryOneLevelDownIsTheProject()
    {
        const ReviewDesk desk;
        SP_MUST(desk.cloneProject("echo a >a; echo b >b"));
        SP_MUST(desk.run("mkdir app; mv .git a b app; echo new >>app/a; echo beside >notes"));
        QCOMPARE(summaryOf(SP_MUST(desk.review()).work), "modified app/a\nadded notes\n"s);
        QCOMPARE(SP_MUST(desk.take()).omissions.at(0).file, "notes"s);
        QCOMPARE(SP_MUST(desk.inProject("git diff --name-only main work")), "a\n"s);
        SP_MUST(restoreWorkspace(desk.session, {Version{Version::Start}}, {}));
        QCOMPARE(SP_MUST(desk.run("cat app/a notes")), "a\nbeside\n"s);
    }

    void aLinkedWorkTreeInAContainerIsFollowed()
    {
        const ReviewDesk source;
        SP_MUST(source.run("git init -qb main repo; cd repo; echo a >a; echo b >b; git add .; git commit -qm base; git "
                           "worktree add -qb fix ../tree;"
                           "echo gitdir: /tmp/repo/.git/worktrees/tree >../tree/.git; echo /workspace/.git "
                           ">.git/worktrees/tree/gitdir; echo more >>../tree/a"));
        Desk desk;
        SP_SKIP_IF(desk.addHost("docker"));
        const auto box = SP_MUST(desk.create("docker"));
        SP_MUST(carryOut(*box, {true, source.root + "/repo", "/tmp/repo"}, {}));
        SP_MUST(carryOut(*box, {true, source.root + "/tree", "/workspace"}, {}));
        const auto changes = workspaceOf(box).compare(Version::ofCommit("HEAD"), {Version::Present}, Depth::Quick, {});
        QCOMPARE(summaryOf(SP_MUST(changes)), "modified a\n"s);
    }

    void onlyTheBaselinesRulesFoldAndOnlyWhatIsNotCommitted()
    {
        const ReviewDesk desk;
        SP_MUST(desk.cloneProject("echo build/ >.gitignore"));
        SP_MUST(desk.run("mkdir build; echo 1 >build/out; echo 2 >build/forced; git add -f build/forced; git commit "
                         "-qm forced; echo hidden >>.gitignore; echo 3 >hidden"));
        QCOMPARE(SP_MUST(desk.review()).ignored, std::set{"build/out"s});
        SP_MUST(desk.take());
        SP_MUST(desk.take({.branch = "built", .paths = {"build/out"}}));
        QCOMPARE(SP_MUST(desk.inProject("git diff --name-only main work | xargs; git diff --name-only main built")),
                 ".gitignore build/forced hidden\nbuild/out\n"s);
    }

    void aSummaryNamesSecretsInvisibleCharactersAndPackages()
    {
        const ReviewDesk desk;
        const auto lock = [](const std::string &packages) { return json("{'packages': {" + packages + "}}"); };
        writeFile(desk.root + "/package-lock.json",
                  lock("'node_modules/a': {'version': '1'}, 'node_modules/b': {'version': '1'}"));
        writeFile(desk.root + "/old.py", "key = 'ghp_" + std::string(18, 'a') + std::string(18, '1') + "'\n");
        SP_MUST(desk.checkpoint());
        writeFile(desk.root + "/package-lock.json",
                  lock("'node_modules/a': {'version': '2', 'resolved': 'https://other.test/a'}, 'node_modules/@s/c': "
                       "{'version': '3'}"));
        SP_MUST(desk.run(
            "(echo new; cat old.py; seq 9) >secret.py; echo plain >>old.py; printf 'a \\342\\200\\256 b\\n' >turned.py;"
            "printf '\\357\\273\\277caf\\303\\251\\r\\n\\ttoken = read()\\r\\n' >usual.py"));
        const Comparison comparison = SP_MUST(desk.compare());
        std::string marks;
        for (const Change &change : comparison.changes) {
            const ChangeSummary summary = summarise(comparison, change);
            marks += change.file() + (summary.addsSecret ? " secret" : "") + (summary.addsInvisible ? " invisible" : "")
                     + (summary.packages ? " " + summary.packages->text() : "") + "\n";
        }
        QCOMPARE(marks, "old.py\npackage-lock.json Adds 1 package: @s/c 3. Updates 1 package: a 1 → 2. Removes 1 "
                        "package: b. New addresses: other.test.\n"
                        "secret.py secret\nturned.py invisible\nusual.py\n"s);
    }
};

SP_REGISTER_TEST(BaselineTest)

} // namespace sandpiper::test

#include "baseline_test.moc"
