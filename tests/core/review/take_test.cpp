#include "core/base/system/disk.h"
#include "core/review/apply.h"
#include "core/review/untaken_work.h"
#include "tests/support/checks.h"
#include "tests/support/review_desk.h"

namespace sandpiper::test {

class TakeTest : public QObject
{
    Q_OBJECT

    static Result<Choice> withoutHunk(const ReviewDesk &desk, const std::string &file, size_t place)
    {
        const Comparison work = SP_TRY(desk.review()).work;
        const Change &change = *std::ranges::find(work.changes, file, &Change::file);
        const std::string before = SP_TRY(work.before.contentsOf(change.before));
        Choice choice;
        choice.setHunkTaken(
            change, SP_TRY(hunksBetween(before, SP_TRY(work.after.contentsOf(change.after)))).at(place).id, false);
        return choice;
    }

    static Result<bool> isTaken(const ReviewDesk &desk)
    {
        const Review review = SP_TRY(desk.review());
        return isAllTaken(review, SP_TRY(ReviewStore(review.workspace.checkpoints()).takes()));
    }

private Q_SLOTS:
    void takingAgainOnlyEverMovesTheBranchForwards()
    {
        const ReviewDesk desk;
        SP_MUST(desk.cloneProject("echo a >a"));
        SP_REFUSED(NotFound, desk.take());
        const std::string isForwards =
            "git merge-base --is-ancestor last work; git branch -f last work; git diff --name-only main work | xargs";
        SP_MUST(desk.inProject("git branch last"));
        const std::vector<std::pair<std::string, std::string>> steps = {
            {"echo b >b", "b\n"},
            {"git add b; git commit -qm b; echo c >c", "b c\n"},
            {"rm c; echo d >d", "b d\n"},
            {"git add d; git commit -qm d", "b d\n"},
            {"echo secret >e; git add e; git commit -qm e; rm e", "b d\n"},
        };
        for (const auto &[script, files] : steps) {
            SP_MUST(desk.run(script));
            QVERIFY(!SP_MUST(isTaken(desk)));
            QVERIFY(SP_MUST(desk.take()).branches.at(0).hasMoved);
            QCOMPARE(SP_MUST(desk.inProject(isForwards)), files);
            SP_MUST(desk.inProject("git merge-base --is-ancestor "
                                   + std::string(trimmed(SP_MUST(desk.run("git rev-parse HEAD")))) + " work"));
            QVERIFY(SP_MUST(isTaken(desk)));
            QVERIFY(!SP_MUST(desk.take()).branches.at(0).hasMoved);
        }
        SP_MUST(desk.run("echo f >f"));
        SP_MUST(desk.inProject("git checkout -q work"));
        SP_REFUSED(Conflict, desk.take());
        SP_MUST(desk.inProject("git commit -q --allow-empty -m mine; git checkout -q main"));
        SP_REFUSED(Exists, desk.take());
    }

    void pathsAddUpAndWhatIsLeftOutLaterNeedsANewBranch()
    {
        const ReviewDesk desk;
        SP_MUST(desk.cloneProject("seq 40 >a"));
        SP_MUST(desk.run("sed -i 's/^2$/two/; s/^30$/thirty/' a; echo b >b; echo c >c"));
        SP_REFUSED(NotFound, desk.take({.paths = {"misspelt"}}));
        SP_MUST(desk.take({.paths = {"a"}}));
        SP_MUST(desk.take({.paths = {"b"}}));
        QCOMPARE(SP_MUST(desk.inProject("git diff --name-only main work")), "a\nb\n"s);
        QVERIFY(!SP_MUST(isTaken(desk)));

        Choice withoutB;
        const Review review = SP_MUST(desk.review());
        withoutB.setTaken(review.work.changes.at(1), false, false);
        SP_CONTAINS(errorText(desk.take({.choice = withoutB})), "An earlier take put b on work");
        SP_CONTAINS(errorText(desk.take({.choice = SP_MUST(withoutHunk(desk, "a", 1))})), "more of a");
    }

    void aFileThatChangedSinceItsHunksWereChosenIsNotTaken()
    {
        const ReviewDesk desk;
        SP_MUST(desk.cloneProject("seq 40 >a"));
        SP_MUST(desk.run("sed -i 's/^2$/two/; s/^30$/DEBUG/' a; echo b >b"));
        const Choice choice = SP_MUST(withoutHunk(desk, "a", 1));
        SP_MUST(desk.run("sed -i 's/^2$/two/; s/^31$/more/' a"));
        QCOMPARE(lossesAmong(SP_MUST(desk.take({.choice = choice})).omissions).at(0).file, "a"s);
        QCOMPARE(SP_MUST(desk.inProject("git diff --name-only main work")), "b\n"s);
    }

    void whatIsLeftOutOrIgnoredStaysOutWhenItMoves()
    {
        const ReviewDesk desk;
        SP_MUST(desk.cloneProject("seq 40 >a; echo .env >.gitignore"));
        SP_MUST(desk.run("rm -rf .git; echo TOKEN=1 >.env"));
        SP_MUST(desk.checkpoint());
        SP_MUST(desk.run("sed -i 's/^2$/two/; s/^30$/DEBUG/' a; echo SECRET >b; echo SCRATCH >c"));
        Choice choice = SP_MUST(withoutHunk(desk, "a", 1));
        const Review review = SP_MUST(desk.review());
        for (const size_t place : {1, 2})
            choice.setTaken(review.work.changes.at(place), false, false);
        SP_MUST(desk.run("mkdir d; mv a b .env d; rm c"));
        SP_CONTAINS(joined(SP_MUST(desk.take({.choice = choice})).notes, " "),
                    "1 file that the changes no longer have");
        QCOMPARE(SP_MUST(desk.inProject("git ls-tree -r --name-only work; git show work:d/a | grep '[a-zA-Z]'")),
                 ".gitignore\nd/a\ntwo\n"s);
    }

    void withNoBaselineTheUsersRulesAndHistoryDecide()
    {
        const ReviewDesk desk;
        SP_MUST(desk.cloneProject("echo a >a; echo b >b; echo .env >.gitignore"));
        SP_MUST(desk.run("rm -rf .git; echo TOKEN=1 >.env; echo agent >>b"));
        SP_MUST(desk.inProject("echo mine >>a; git commit -qam mine"));
        const TakeReport report = SP_MUST(desk.take());
        QCOMPARE(SP_MUST(desk.inProject("git diff --name-only main work")), "b\n"s);
        QCOMPARE(report.omissions.at(0).file + " " + report.omissions.at(1).file, ".env b"s);
        SP_MUST(desk.take({.paths = {".env"}}));
        QCOMPARE(SP_MUST(desk.inProject("git diff --name-only main work")), ".env\nb\n"s);
        SP_CONTAINS(errorText(desk.take({.branch = "work/more"})), "clashes with another branch");
    }

    void whatOneCommitCannotHaveIsReportedAndNothingIsLost()
    {
        const ReviewDesk desk;
        SP_MUST(desk.cloneProject("echo '*.key filter=x' >.gitattributes; seq 20 >a.key; echo kept >forgotten"));
        SP_MUST(desk.run("mkdir lib; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),lib; git rm -q "
                         "--cached forgotten; git commit -qm lib; mv a.key b.key; echo more >>b.key; echo c >c"));
        const std::vector<Omission> losses =
            lossesAmong(SP_MUST(desk.take({.branch = "one", .isOneCommit = true})).omissions);
        QCOMPARE(losses.at(0).file + " " + losses.at(1).file, "lib b.key"s);
        SP_MUST(desk.take());
        QCOMPARE(SP_MUST(desk.inProject("for b in one work; do git diff --name-only main $b | xargs; done")),
                 "c\nc forgotten lib\n"s);
    }

    void applyingFollowsFilesThatBecomeFoldersAndCanBeRepeated()
    {
        const ReviewDesk desk;
        SP_MUST(desk.cloneProject("mkdir d e; for f in tool d/x e/y private clash; do seq -f $f%g 9 >$f; done"));
        SP_MUST(desk.run("mv tool t; mkdir tool; mv t tool/main; rm -r d; echo file >d; mv e/y y; rmdir e; mv y e; mv "
                         "private moved; echo theirs >clash"));
        SP_MUST(desk.inProject("chmod 600 private; echo mine >clash"));
        const ApplyRequest request{desk.desk.scratch("project")};
        SP_MUST(applyWork(SP_MUST(desk.review()), request, {}));
        const ApplyReport again = SP_MUST(applyWork(SP_MUST(desk.review()), request, {}));
        QCOMPARE(again.files.size(), 1U);
        QCOMPARE(SP_MUST(desk.inProject("diff -r -x .git -x clash . " + desk.root
                                        + "; stat -c %a moved; grep -c '<<<' clash")),
                 "600\n1\n"s);
    }

    void theUsersOwnUncommittedEditsStayOffTheBranch()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("local"));
        SP_MUST(shellIn(desk.scratch(""), "git init -qb main project; cd project; touch a b; git add .; git commit -qm "
                                          "base; echo mine >a; echo mine >notes"));
        const auto box = SP_MUST(desk.create("local", {.workspace = desk.scratch("project")}));
        SP_MUST(shell(*box, "echo work >b; head -c 11000000 /dev/zero >large; touch GIT~1"));
        const TakeReport report =
            SP_MUST(takeWork(SP_MUST(Review::open(box, Depth::Quick, {})), {.branch = "work"}, {}));
        QCOMPARE(lossesAmong(report.omissions).at(0).file, "GIT~1"s);
        QCOMPARE(
            SP_MUST(shellIn(desk.scratch("project"), "git diff --name-only main work; git cat-file -s work:large")),
            "b\nlarge\n11000000\n"s);
    }

    void withoutGitInTheSandboxTheWorkIsMergedOntoHead()
    {
        const ReviewDesk desk;
        SP_MUST(desk.cloneProject("seq 40 >a; seq 9 >b"));
        SP_MUST(desk.run("rm -rf .git"));
        SP_MUST(desk.checkpoint());
        SP_MUST(desk.run("sed -i 's/^2$/two/' a"));
        SP_MUST(desk.inProject("sed -i 's/^30$/thirty/' a; echo 10 >>b; git commit -qam mine"));
        SP_MUST(desk.take());
        QCOMPARE(SP_MUST(desk.inProject("git show work:a | grep t; git diff --name-only main work")),
                 "two\nthirty\na\n"s);
        SP_MUST(desk.run("echo ten >>b"));
        SP_REFUSED(Conflict, desk.take({.branch = "other"}));
    }

    void objectsThatGitWouldFaultAreRefusedAndNothingIsWritten_data()
    {
        QTest::addColumn<QString>("script");
        const QString commitTree = "; git update-ref HEAD $(git commit-tree -p HEAD -m trap $tree)";
        const QString raw = "blob() { git rev-parse HEAD:a | tr -d '\\n' | tr a-f A-F | basenc -d --base16; }; tree=$( "
                            "%1 | git hash-object -w --literally -t tree --stdin)";
        QTest::newRow("short name") << raw.arg("(printf '100644 git~1\\0'; blob)") + commitTree;
        QTest::newRow("linked modules") << raw.arg("(printf '120000 .gitmodules\\0'; blob)") + commitTree;
        QTest::newRow("unsorted") << raw.arg("(printf '100644 b\\0'; blob; printf '100644 a\\0'; blob)") + commitTree;
        QTest::newRow("bad author")
            << "git update-ref HEAD $(printf 'tree %s\\nparent %s\\nauthor x\\ncommitter x\\n\\nx' $(git rev-parse "
               "HEAD^{tree} HEAD) | git hash-object -w --literally -t commit --stdin)";
        QTest::newRow("forged contents") << "echo b >b; git add b; git commit -qm b; at() { git rev-parse HEAD:$1 | "
                                            "sed 's|..|.git/objects/&/|'; }; cp -f $(at a) $(at b); rm b";
    }

    void objectsThatGitWouldFaultAreRefusedAndNothingIsWritten()
    {
        QFETCH(QString, script);
        const ReviewDesk desk;
        SP_MUST(desk.cloneProject("echo a >a"));
        SP_MUST(desk.run(script.toStdString()));
        const std::string before = SP_MUST(desk.inProject("find .git -type f | sort"));
        SP_REFUSED(Malformed, desk.take());
        QCOMPARE(SP_MUST(desk.inProject("find .git -type f | sort")), before);
    }

    void applyingMergesAndLosesNothingOfTheUsers()
    {
        const ReviewDesk desk;
        SP_MUST(desk.cloneProject("for f in both clash gone kept moved plain; do seq -f $f%g 40 >$f; done; printf "
                                  "'\\0a' >binary; mkdir linked; echo x >linked/x"));
        SP_MUST(desk.run("sed -i 's/2$/ agent/' both clash plain; rm gone kept; mkdir new; mv moved new/name; printf "
                         "'\\0b' >binary; echo y >linked/x; chmod +x plain"));
        SP_MUST(
            desk.inProject("sed -i 's/^both7$/mine/; s/^moved7$/mine/' both moved; sed -i 's/^clash2$/mine/' clash; "
                           "echo mine >>kept; printf '\\0c' >binary; mv linked ../outside; ln -s ../outside linked"));
        const auto apply = [&desk](bool isDryRun) -> Result<std::string> {
            constexpr std::array words = {"written", "merged", "deleted", "conflict", "left"};
            std::string text;
            for (const AppliedFile &file :
                 SP_TRY(applyWork(SP_TRY(desk.review()), {desk.desk.scratch("project"), {}, {}, isDryRun}, {})).files)
                text += file.file + " " + words.at(file.outcome) + ", ";
            return text;
        };
        const std::string expected = "binary left, clash conflict, kept left, linked/x left, both merged, gone "
                                     "deleted, new/name merged, plain written, ";
        QCOMPARE(SP_MUST(apply(true)), expected);
        QCOMPARE(SP_MUST(apply(false)), expected);
        QCOMPARE(SP_MUST(desk.inProject(
                     "grep -l mine both clash kept new/name | xargs; grep -c '^[<>=]\\{7\\}' clash; grep -c agent "
                     "both; cat ../outside/x; test -x plain; test ! -e moved; git diff --cached --name-only")),
                 "both clash kept new/name\n3\n4\nx\n"s);
    }

    void gitAmTakesTheSeries()
    {
        ReviewDesk desk;
        SP_MUST(desk.cloneProject("seq 40 >a; printf 'one\\r\\n' >dos"));
        SP_MUST(desk.run("mv a 'é b'; printf '\\0x' >binary; git add -A; git commit -qm 'Déplacer' -m '---' -m 'diff "
                         "--git a/evil b/evil' -m 'From: x';"
                         "git commit -q --allow-empty -m empty; printf 'two\\r\\n' >>dos; ln -s dos link; git add -A; "
                         "git commit -qm Dos; echo last >last"));
        QCOMPARE(lossesAmong(SP_MUST(desk.exportTo("work.mbox", ExportKind::Series))).size(), 0U);
        QCOMPARE(SP_MUST(desk.inProject("git am -q ../work.mbox 2>/dev/null; diff -r -x .git . " + desk.root
                                        + "; git log --format=%s -3 | cut -d' ' -f1")),
                 "Uncommitted\nDos\nDéplacer\n"s);
    }

    void aHunkIsRevertedAndThatIsUndone()
    {
        const ReviewDesk desk;
        SP_MUST(desk.cloneProject("seq 40 >a"));
        SP_MUST(desk.run("sed -i 's/^2$/two/; s/^30$/thirty/' a"));
        const Comparison work = SP_MUST(desk.review()).work;
        const std::string hunk = *SP_MUST(withoutHunk(desk, "a", 1)).hunksLeftOutOf(work.changes.at(0)).begin();
        const RestoreRequest request = SP_MUST(requestToRevert(work, work.changes.at(0), hunk));
        const RestoreReport report = SP_MUST(restoreWorkspace(desk.session, request, {}));
        QCOMPARE(SP_MUST(desk.run("grep t a")), "two\n"s);
        SP_MUST(restoreWorkspace(desk.session, {Version{Version::Numbered, report.undo->number}, report.touched}, {}));
        QCOMPARE(SP_MUST(desk.run("grep t a; echo later >>a")), "two\nthirty\n"s);
        QCOMPARE(SP_MUST(restoreWorkspace(desk.session, request, {})).conflicts.size(), 1U);
    }
};

SP_REGISTER_TEST(TakeTest)

} // namespace sandpiper::test

#include "take_test.moc"
