#include "core/base/system/disk.h"
#include "tests/cli/sandbox_fixture.h"
#include "tests/support/fault_proxy.h"

namespace sandpiper::test {

/// A sandbox works in the user's repository, and can neither harm it nor have its git run anything.
class UsersRepositoryTest : public SandboxFixture
{
    Q_OBJECT

    static void addHosts(bool withRemote = false)
    {
        QTest::addColumn<QString>("host");
        QTest::addColumn<QString>("profile");
        QTest::newRow("local") << "local" << "project";
        QTest::newRow("docker") << "docker" << "project";
        if (isVariantWanted("podman"))
            QTest::newRow("podman") << "podman" << "standard";
        if (withRemote)
            QTest::newRow("remote") << "remote" << "standard";
    }

    /// Makes the repository "project", with a submodule that is checked out and one that is not.
    std::string prepare(const QString &host)
    {
        std::string missing = desk->addHost(host == "remote" ? "docker" : host.toStdString());
        // Sandpiper takes an engine at a TCP address, like one behind SSH, for another computer's.
        if (missing.empty() && host == "remote") {
            m_line = std::make_unique<FaultProxy>(engineUrl("docker"));
            control({"host", "add", host, QString("tcp://127.0.0.1:%1").arg(m_line->port())});
        }
        if (missing.empty() && host != "local")
            missing = whyNoImagesToMake();
        abortUnless(outside("", "mkdir tools; cp /usr/bin/git tools; git init -qb main library; cd library; "
                                "echo l >l; git add l; git commit -qm library; cd ..; git init -qb main project; "
                                "cd project; echo one >a; echo .env >.gitignore; echo SECRET=1 >.env; "
                                "git remote add origin https://me:hunter2@example.com/p.git; "
                                "for place in deps/lib deps/absent; do "
                                "git -c protocol.file.allow=always submodule -q add $PWD/../library $place; done; "
                                "git add -A; git commit -qm first; git submodule -q deinit deps/absent; git gc -q"));
        return missing;
    }

    Reply share(const QString &host, const QString &profile, const std::string &folder = "project")
    {
        control(
            {"profile", "set", "with-git", "--like", profile, ("mounts=" + desk->scratch("tools:/opt/tools")).c_str()});
        return create(host, {"--profile", "with-git", "--workspace", desk->scratch(folder).c_str()}, baseImage());
    }

    std::string fingerprintOfGit(const std::string &folder = "project")
    {
        const Result<std::string> sums = outside(folder, "find .git deps/lib/.git -type f | sort | xargs sha1sum");
        return sums ? fingerprint(*sums) : sums.error().text();
    }

    Reply take(const QString &host, const QStringList &flags = {})
    {
        const QStringList into = {"--into", desk->scratch("project").c_str()};
        return control(QStringList{"take", box} + flags + (host == "remote" ? into : QStringList()));
    }

    std::unique_ptr<FaultProxy> m_line;

private Q_SLOTS:
    void nothingInsideReachesTheUsersGit_data() { addHosts(true); }
    void nothingInsideReachesTheUsersGit()
    {
        QFETCH(QString, host);
        QFETCH(QString, profile);
        SP_SKIP_IF(prepare(host));
        const std::string before = fingerprintOfGit();
        SP_SUCCEEDS(share(host, profile));
        QCOMPARE(SP_MUST(inside("git status --porcelain; git log --format=%s; git remote get-url origin")),
                 "first\nhttps://example.com/p.git\n"s);

        const std::string ran = desk->scratch("ran");
        SP_MUST(inside("plant() { git config core.fsmonitor 'touch " + ran
                       + "' || true; }; plant; (cd deps/lib; plant); "
                         "printf '#!/bin/sh\\ntouch "
                       + ran + "' >.git/hooks/post-commit; chmod +x .git/hooks/post-commit"));
        for (const char *attempt : {"mv .git moved", "mv deps/lib/.git moved", "echo gitdir: x >deps/lib/.git",
                                    "git init deps/absent", "touch /.sandpiper-git/0/objects/x"})
            QVERIFY2(!inside(attempt), attempt);
        // Where it cannot rename, mv copies and then deletes what it can.
        QVERIFY(!inside("mv deps moved-deps"));
        SP_MUST(inside("rm -rf .git/objects .git/refs"));
        SP_CONTAINS(changes(), "deleted .git/objects [git-ref]");

        writeFile(desk->scratch("hook"), "#!/bin/sh\ntouch " + ran);
        QCOMPARE(control({"stop", box}).status, 0);
        SP_SUCCEEDS(control({"put", box, "hook", ".git/hooks/pre-commit"}));
        QVERIFY(control({"put", box, "hook", "deps/lib/.git", "--force"}).status != 0);
        QVERIFY(control({"put", box, "hook", "deps/absent/.git"}).status != 0);

        QCOMPARE(fingerprintOfGit(), before);
        SP_MUST(outside("project", "git status; git commit -q --allow-empty -m mine; git fsck"));
        QVERIFY(!fileExists(ran));
    }

    void commitsSurviveAStopAndARemovalAndComeHome_data() { addHosts(true); }
    void commitsSurviveAStopAndARemovalAndComeHome()
    {
        QFETCH(QString, host);
        QFETCH(QString, profile);
        SP_SKIP_IF(prepare(host));
        SP_MUST(outside("project", "printf '#!/bin/sh\\ntouch ../ran' >.git/hooks/reference-transaction; "
                                   "chmod +x .git/hooks/reference-transaction"));
        SP_SUCCEEDS(share(host, profile));
        SP_FAILS_WITH("no commits", take(host));
        SP_MUST(inside("echo two >a; git commit -qam second"));
        SP_CONTAINS(changes(), "modified .git/refs/heads/main [git-ref]");
        QVERIFY(!contains(changes({"--from", "HEAD"}), " a\n"));
        SP_CONTAINS(changes({"--from", "HEAD"}), "added .env\n");

        QCOMPARE(control({"stop", box}).status, 0);
        SP_SUCCEEDS(take(host, {"--branch", "work"}));
        QCOMPARE(SP_MUST(outside("project", "git log --format=%s work")), "second\nfirst\n"s);
        SP_FAILS_WITH("already a branch", take(host, {"--branch", "main"}));
        SP_FAILS_WITH("does not allow", take(host, {"--branch", "a..b"}));

        SP_SUCCEEDS(control({"start", box}));
        SP_MUST(inside("git checkout -qb side; git commit -q --allow-empty -m aside; git checkout -q main; "
                       "(cd deps/lib; echo m >l; git commit -qam inner); git commit -qam third; git gc -q"));
        SP_FAILS_WITH("sandpiperctl take", control({"rm", box}));
        SP_SUCCEEDS(control({"rm", box, "--yes", "--purge"}));
        SP_SUCCEEDS(take(host, {"--branch", "work"}));
        QCOMPARE(
            SP_MUST(outside("project",
                            "git fsck --no-dangling; for b in work work-side main; do git log -1 --format=%s $b; done; "
                            "git -C deps/lib log -1 --format=%s work; git branch --show-current")),
            "third\naside\nfirst\ninner\nmain\n"s);
        SP_CONTAINS(take(host, {"--branch", "work"}).output, "already has");
        QVERIFY(!fileExists(desk->scratch("ran")));

        SP_SUCCEEDS(control({"forget", box, "--yes"}));
        QCOMPARE(SP_MUST(outside("", "find . -name git.json")), ""s);
    }

    void aRepositoryBehindSshIsGuardedToo()
    {
        SP_SKIP_IF(prepare("ssh-docker"));
        SP_SUCCEEDS(share("ssh-docker", "standard", "library"));
        SP_MUST(inside("git config sandbox.was here; git commit -q --allow-empty -m far"));
        QVERIFY(!outside("library", "git config sandbox.was"));
        SP_FAILS_WITH("--into", control({"take", box}));
        SP_SUCCEEDS(control({"take", box, "--into", "library", "--branch", "work"}));
        QCOMPARE(SP_MUST(outside("library", "git log --format=%s work")), "far\nlibrary\n"s);
    }

    void gitWorksInALinkedWorkTreeAndInASubmodule_data() { addHosts(); }
    void gitWorksInALinkedWorkTreeAndInASubmodule()
    {
        QFETCH(QString, host);
        QFETCH(QString, profile);
        SP_SKIP_IF(prepare(host));
        SP_MUST(outside("project", "git worktree add -qb feature ../linked"));
        for (const std::string folder : {"linked", "project/deps/lib"}) {
            SP_SUCCEEDS(share(host, profile, folder));
            QCOMPARE(SP_MUST(inside("git status --porcelain; touch new; git add new; git commit -qm new")), ""s);
            QVERIFY(!inside("cat " + desk->scratch("project/.env")));
            QVERIFY(!inside("cat " + desk->scratch("project/.git/config")));
            QVERIFY(!inside("rm .git"));
            QCOMPARE(changes({"--from", "HEAD"}), ""s);
            SP_SUCCEEDS(control({"take", box, "--branch", "work"}));
            QCOMPARE(SP_MUST(outside(folder, "git log -1 --format=%s work")), "new\n"s);
        }
    }

    void whatTheUsersGitRunsFromItsWorkingFilesIsReadOnly()
    {
        SP_SKIP_IF(prepare("local"));
        SP_MUST(outside("project", "mkdir -p .husky/_ scripts; git config core.hooksPath .husky/_; "
                                   "git config include.path ../.gitconfig; touch scripts/check; "
                                   "ln -s ../../scripts/check .git/hooks/pre-push; git clone -q --bare . mirror.git"));
        SP_SUCCEEDS(share("local", "standard"));
        writeFile(desk->scratch("text"), "x");
        SP_MUST(inside("ln -s .git alias; ln -s .husky hooks; touch other"));
        for (const char *file :
             {".husky/pre-commit", "hooks/_/h", ".gitconfig", "scripts/check", "scripts/new", "mirror.git/config"}) {
            QVERIFY2(!inside("echo x >"s + file), file);
            SP_FAILS_WITH("git on your computer", control({"put", box, "text", file, "--force"}));
        }
        SP_SUCCEEDS(control({"put", box, "text", "alias/config", "--force"}));
        SP_MUST(outside("project", "git config core.hooksPath"));
    }

    void aPointerThatAnAgentLeftExposesNoOtherRepository()
    {
        SP_SKIP_IF(prepare("local"));
        SP_MUST(outside("", "mkdir -p plain/sub; echo gitdir: $PWD/project/.git >plain/sub/.git"));
        const Reply made = share("local", "standard", "plain");
        SP_SUCCEEDS(made);
        SP_CONTAINS(made.errors, "does not point back to it");
        QVERIFY(!inside("ls /.sandpiper-git"));

        SP_MUST(outside("plain", "ln -s ../project/.git .git"));
        SP_FAILS_WITH("is a link", create("local", {"--workspace", desk->scratch("plain").c_str()}));
        SP_FAILS_WITH("git folder", create("local", {"--workspace", desk->scratch("project/.git/hooks").c_str()}));
    }

    void aRepositoryThatAppearsLaterIsGuardedFromTheNextStart()
    {
        SP_SKIP_IF(prepare("local"));
        SP_MUST(outside("", "mkdir plain"));
        SP_SUCCEEDS(share("local", "standard", "plain"));
        QCOMPARE(control({"stop", box}).status, 0);
        SP_MUST(outside("plain", "git init -q"));
        SP_SUCCEEDS(control({"start", box}));
        SP_MUST(inside("git config sandbox.was here; git commit -q --allow-empty -m root"));
        QVERIFY(!outside("plain", "git config sandbox.was"));
        SP_SUCCEEDS(control({"take", box, "--branch", "work"}));
        QCOMPARE(SP_MUST(outside("plain", "git log --format=%s work")), "root\n"s);
    }

    void takeRefusesWhatGitWouldNotCheckOutAndARewrite()
    {
        SP_SKIP_IF(prepare("local"));
        SP_SUCCEEDS(share("local", "project"));
        SP_MUST(inside("git commit -q --allow-empty -m draft"));
        SP_SUCCEEDS(control({"take", box}));
        SP_MUST(inside("git commit -q --allow-empty --amend -m final"));
        SP_FAILS_WITH("rewritten", control({"take", box}));

        SP_MUST(inside("tree=$(printf '040000 tree %s\\t.GIT\\n' $(git write-tree) | git mktree); "
                       "git update-ref HEAD $(git commit-tree -p HEAD -m trap $tree)"));
        const std::string before = fingerprintOfGit();
        SP_FAILS_WITH("git forbids", control({"take", box, "--branch", "other"}));
        QCOMPARE(fingerprintOfGit(), before);
    }

    void takeFindsWorkInStashesTagsAndWorkTreesAndOutlastsTheUsersGc()
    {
        SP_SKIP_IF(prepare("local"));
        SP_SUCCEEDS(share("local", "project"));
        SP_MUST(
            inside("for text in older newer; do echo $text >a; git stash -qm $text; done; git checkout -q --detach; "
                   "git commit -q --allow-empty -m tagged; git tag -am note v1; git checkout -q main; "
                   "git worktree add -q --detach /tmp/w; git -C /tmp/w commit -q --allow-empty -m elsewhere"));
        SP_MUST(outside("project", "git commit -q --amend -m reworded; git reflog expire --expire=now --all; "
                                   "git gc -q --prune=now"));
        QCOMPARE(SP_MUST(inside("git log --format=%s")), "first\n"s);
        SP_SUCCEEDS(control({"take", box, "--branch", "work"}));
        QCOMPARE(
            SP_MUST(outside("project", "git fsck --no-dangling; git branch --format='%(subject)' | LC_ALL=C sort")),
            "On main: newer\nOn main: older\nelsewhere\nreworded\ntagged\n"s);
    }

    void takeRefusesASubmoduleWhoseGitTheSandboxWrote()
    {
        SP_SKIP_IF(prepare("local"));
        SP_SUCCEEDS(share("local", "project"));
        SP_MUST(inside("git init -q v; git -C v commit -q --allow-empty -m v; git add v; git commit -qm nested"));
        SP_FAILS_WITH("top folder", control({"take", box, "--branch", "work", "--into", "project/deps"}));
        SP_FAILS_WITH("add the submodule v", control({"take", box, "--branch", "work"}));
        SP_MUST(outside("project", "test -z \"$(git branch --list work)\"; mv v ../v"));
        SP_SUCCEEDS(control({"take", box, "--branch", "work"}));
    }

    void aFileThatAFilterEncryptsIsNeverCommittedInTheClear()
    {
        SP_SKIP_IF(prepare("local"));
        SP_MUST(outside("project",
                        "git config filter.crypt.clean /only/on/the/host; echo 'secret filter=crypt' >.gitattributes"));
        SP_SUCCEEDS(share("local", "project"));
        SP_MUST(inside("echo plain >secret; git add .gitattributes"));
        QVERIFY(!inside("git add secret"));
    }

    void aRestoreInTheUsersFolderNeedsConsentAndItsUndoOutlastsTheSandbox_data() { addHosts(); }
    void aRestoreInTheUsersFolderNeedsConsentAndItsUndoOutlastsTheSandbox()
    {
        QFETCH(QString, host);
        QFETCH(QString, profile);
        SP_SKIP_IF(prepare(host));
        SP_SUCCEEDS(share(host, profile));
        SP_MUST(outside("project", "echo mine >notes; echo edited >a; git remote add backup /backup"));
        SP_FAILS_WITH("--yes", control({"restore", box}));
        SP_FAILS_WITH("--yes", control({"restore", box, "notes"}));
        QCOMPARE(SP_MUST(outside("project", "cat notes a")), "mine\nedited\n"s);

        const Reply restored = control({"restore", box, "--from", "HEAD", "--yes"});
        SP_SUCCEEDS(restored);
        SP_CONTAINS(restored.errors, "Kept: .env");
        QCOMPARE(SP_MUST(outside("project", "cat a .env; git remote; git status --porcelain")),
                 "one\nSECRET=1\nbackup\norigin\n"s);

        for (int more = 0; host == "local" && more < 55; ++more)
            SP_SUCCEEDS(control({"checkpoint", box}));
        SP_SUCCEEDS(control({"rm", box, "--yes"}));
        const std::string before = fingerprintOfGit();
        SP_SUCCEEDS(control(QString(restored.output.c_str()).section("sandpiperctl ", 1).trimmed().split(' ')));
        QCOMPARE(SP_MUST(outside("project", "cat notes a")), "mine\nedited\n"s);
        SP_SUCCEEDS(control({"restore", box, "--from", "first", "--yes"}));
        QCOMPARE(fingerprintOfGit(), before);
    }
};

SP_REGISTER_TEST(UsersRepositoryTest)

} // namespace sandpiper::test

#include "users_repository_test.moc"
