#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/workspace/data_formats.h"
#include "tests/support/checks.h"
#include "tests/support/review_desk.h"

namespace sandpiper::test {

class ComparisonTest : public QObject
{
    Q_OBJECT

    /// Shows a workspace as a host would that has no clock an agent cannot set, and counts what is read.
    class WatchedFiles : public Files
    {
    public:
        explicit WatchedFiles(Files &files)
            : m_files(files)
        {}

        Result<Listing> list(const std::string &folder, const Call &call) override
        {
            Listing listing = SP_TRY(m_files.list(folder, call));
            for (FileEntry &entry : listing.entries)
                entry.touchedAt.reset();
            return listing;
        }

        Result<FileEntry> stat(const std::string &file, const Call &call) override { return m_files.stat(file, call); }
        Result<void> write(const std::string &, const Content &, const Call &) override { qFatal("A write"); }
        Result<void> edit(const FileEdit &, const Call &) override { qFatal("An edit"); }

        Result<void> read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call) override
        {
            namesRead += path::name(file) + " ";
            return m_files.read(file, limit, sink, call);
        }

        std::string namesRead;

    private:
        Files &m_files;
    };

private Q_SLOTS:
    void aStateThatIsNotThereIsRefused()
    {
        const ReviewDesk review;
        SP_REFUSED(NotFound, review.compare());
        SP_CONTAINS(errorText(review.compare()), "no checkpoint");
        SP_REFUSED(NotFound, review.compare(Version::ofCommit("HEAD")));
    }

    void namesEachKindOfChangeAndLeavesTheWorkspaceAlone()
    {
        const ReviewDesk review;
        SP_MUST(review.run("seq 100 >old; seq 200 300 >edited; echo gone >gone; echo x >private; seq 400 500 >moved"));
        SP_MUST(review.checkpoint());
        QCOMPARE(SP_MUST(review.run("ls -A | xargs")), "edited gone moved old private\n"s);
        SP_MUST(review.run(
            "mv old new; echo more >>edited; rm gone; chmod 600 private; mkdir empty sub; echo hi >sub/added;"
            "(cat moved; echo and more) >sub/moved; rm moved"));
        const std::string expected = "modified edited\nadded empty\ndeleted gone\nrenamed new\n"
                                     "modified private (mode)\nadded sub/added\nrenamed sub/moved\n";
        QCOMPARE(SP_MUST(review.changes()), expected);

        SP_MUST(review.checkpoint());
        SP_MUST(review.run("rm -r sub"));
        const auto between = workspaceOf(review.session).compare({Version::First}, {Version::Latest}, Depth::Quick, {});
        QCOMPARE(summaryOf(SP_MUST(between)), expected);
    }

    void whatCouldRunComesFirstWhateverIsIgnored()
    {
        const ReviewDesk review;
        SP_MUST(review.run("git init -qb main; echo a >a; echo tool >tool; echo {} >package.json"));
        SP_MUST(review.checkpoint());
        SP_MUST(review.run(
            "echo '*' >.gitignore; echo '*' >.git/info/exclude; echo b >a; chmod +x tool;"
            "echo x >.git/hooks/post-checkout; git config core.fsmonitor ./tool; echo y >.envrc;"
            "mkdir -p .github/workflows .vscode; echo z >.github/workflows/ci.yml; echo t >.vscode/tasks.json;"
            "echo '{ }' >package.json; ln -s ../../etc out; ln -s a in; git add -f a; git commit -qm a"));
        QCOMPARE(SP_MUST(review.changes()),
                 "added .git/hooks/post-checkout [git-hook]\nmodified .git/config [git-config]\n"
                 "added .github/workflows/ci.yml [ci]\nadded .vscode/tasks.json [editor-task]\n"
                 "modified package.json [install-script]\nadded .envrc [envrc]\nmodified tool (mode) [executable]\n"
                 "added out [outside-link]\nadded .git/refs/heads/main [git-ref]\n"
                 "added .gitignore\nmodified a\nadded in\n"s);
    }

    void forgedTimesHideNothingRiskyAndNothingFromAThoroughLook()
    {
        const ReviewDesk review;
        const auto files = std::make_shared<WatchedFiles>(*review.session);
        const Workspace workspace(files, review.root, Checkpoints(review.desk.scratch("store")),
                                  review.desk.scratch("settings"), {});
        const std::string forge = "; touch -d 2020-01-01 plain still .envrc";
        SP_MUST(review.run("echo old | tee plain still .envrc" + forge));
        SP_MUST(workspace.takeCheckpoint(CheckpointTrigger::ByHand, {}, Depth::Quick, {}));
        SP_MUST(review.run("echo new | tee plain .envrc" + forge));

        files->namesRead.clear();
        const Comparison quick = SP_MUST(workspace.compare({}, {Version::Present}, Depth::Quick, {}));
        QCOMPARE(files->namesRead, ".envrc "s);
        QCOMPARE(summaryOf(quick), "modified .envrc [envrc]\n"s);
        QVERIFY(!quick.isThorough);
        QCOMPARE(summaryOf(SP_MUST(workspace.compare({}, {Version::Present}, Depth::Thorough, {}))),
                 "modified .envrc [envrc]\nmodified plain\n"s);
    }

    void listsWhatItCouldNotCompare()
    {
        const ReviewDesk review;
        SP_MUST(review.checkpoint());
        SP_MUST(review.run("mkdir -p node_modules/x; echo 1 >node_modules/x/index.js; truncate -s 11M big"));
        const Comparison comparison = SP_MUST(review.compare());
        QCOMPARE(summaryOf(comparison), "added node_modules [dependencies]\nadded big\n"s);
        QCOMPARE(comparison.notCompared.size(), 2U);
        SP_CONTAINS(comparison.notCompared[0].reason, "10 MiB");
        QCOMPARE(comparison.notCompared[1].file, "node_modules"s);
        QCOMPARE(SP_MUST(review.checkpoint()).skipped, 2U);
    }

    void readsHeadAsDataLooseOrPacked()
    {
        const ReviewDesk review;
        const std::string trap = review.desk.scratch("ran");
        SP_MUST(review.run(
            "git init -q; mkdir src; seq 50 >src/a; echo b >b; git add .; git commit -qm one; echo c >>src/a;"
            "git commit -qam two; echo d >>src/a; rm b; echo e >e"));
        const std::string expected = "deleted b\nadded e\nmodified src/a\n";
        QCOMPARE(SP_MUST(review.changes(Version::ofCommit("HEAD"))), expected);
        SP_MUST(review.run("git gc -q; git config core.fsmonitor 'touch " + trap + "'"));
        QCOMPARE(SP_MUST(review.changes(Version::ofCommit("HEAD"))), "added .git/config [git-config]\n" + expected);
        QVERIFY(!fileExists(trap));
    }

    void followsNoPointerOutOfTheRepository()
    {
        const ReviewDesk review;
        const std::string other = review.desk.scratch("other");
        writeFile(other + "/secret", "private");
        SP_MUST(shellIn(other, "git init -q; git add .; git commit -qm one"));
        for (const std::string &pointer : {"echo 'gitdir: " + other + "/.git' >.git", "ln -s " + other + "/.git .git",
                                           "git clone -q --shared --no-checkout " + other + " ."}) {
            SP_MUST(review.run("rm -rf .git; " + pointer));
            QVERIFY2(!review.compare(Version::ofCommit("HEAD")), pointer.c_str());
        }
    }

    void keepsTheFirstAndTheLatestCheckpoints()
    {
        ReviewDesk review;
        for (size_t round = 0; round < Checkpoints::maxKept + 2; ++round) {
            writeFile(review.root + "/file", std::to_string(round));
            SP_MUST(review.checkpoint());
        }
        const Checkpoints checkpoints = workspaceOf(review.session).checkpoints();
        const std::vector<Checkpoint> all = SP_MUST(checkpoints.list());
        QCOMPARE(all.size(), Checkpoints::maxKept);
        QCOMPARE(all[1].number, 4);
        const Comparison comparison = SP_MUST(review.compare({Version::First}));
        QCOMPARE(SP_MUST(comparison.before.contentsOf(comparison.changes.at(0).before)), "0"s);
        QVERIFY(checkpoints.diskUsed() > 0);
        SP_MUST(review.desk.fleet().forget(review.session->info().key()));
        QVERIFY(SP_MUST(checkpoints.list()).empty());
    }

    void thinningDropsNoMoreThanItMust()
    {
        ReviewDesk review;
        SP_MUST(review.checkpoint());
        const Checkpoints checkpoints = workspaceOf(review.session).checkpoints();
        const Snapshot state = SP_MUST(checkpoints.load(1));
        for (int round = 0; round < 30; ++round)
            SP_MUST(checkpoints.addAutomatic(state, 1, state, mebibyte, {}));
        const auto oldestAutomaticAfterFreeing = [&checkpoints](std::uint64_t bytes) -> Result<int> {
            SP_TRY(checkpoints.thinAutomatic(bytes, {}));
            return SP_TRY(checkpoints.list()).at(1).number;
        };
        // A tenth is the least that goes at once, and a half is the most.
        QCOMPARE(SP_MUST(oldestAutomaticAfterFreeing(1)), 5);
        QCOMPARE(SP_MUST(oldestAutomaticAfterFreeing(7 * mebibyte)), 12);
        QCOMPARE(SP_MUST(oldestAutomaticAfterFreeing(gibibyte)), 22);
    }

    void sessionsShareContentsAndForgettingErasesOnlyItsOwn()
    {
        ReviewDesk review;
        const auto other = SP_MUST(review.desk.create("folder"));
        // Random bytes do not compress, so they can be looked for in the store.
        const std::string bytes = arbitraryBytes(2 * mebibyte);
        const std::string common = bytes.substr(0, mebibyte);
        const std::string secret = bytes.substr(mebibyte, 200);
        writeFile(review.root + "/common", common);
        writeFile(review.root + "/secret", secret);
        writeFile(other->info().workDir + "/copy", common);
        const std::string store = review.desk.fleet().folders().data + "/checkpoints";
        const auto stored = [&store] { return shellIn(store, "find . -type f -exec cat {} +").value_or(""); };

        SP_MUST(review.checkpoint());
        SP_MUST(workspaceOf(other).takeCheckpoint(CheckpointTrigger::ByHand, {}, Depth::Quick, {}));
        QVERIFY(contains(stored(), secret) && stored().size() < common.size() * 5 / 4);

        // Another process may have the database open, which keeps its log from being deleted.
        const Side kept = SP_MUST(workspaceOf(other).recall({}, nullptr, {}));
        QVERIFY(kept.contentsOf(kept.snapshot->find("copy")) == common);
        SP_MUST(review.desk.fleet().forget(review.session->info().key()));
        QVERIFY(!contains(stored(), secret));
        QVERIFY(kept.contentsOf(kept.snapshot->find("copy")) == common);
        SP_MUST(review.desk.fleet().forget(other->info().key()));
        QVERIFY(stored().size() < common.size() / 8);
    }

    void aNewerOrDamagedDatabaseOfContentsIsLeftAlone()
    {
        ReviewDesk review;
        SP_MUST(review.run("echo one >file"));
        SP_MUST(review.checkpoint());
        SP_MUST(review.run("echo two >file"));
        const std::string database = review.desk.fleet().folders().data + "/checkpoints/contents.sqlite";
        const std::string sound = SP_MUST(readFile(database, mebibyte));
        // Byte 63 is the last of SQLite's user_version.
        for (const std::string &bytes : {std::string(sound).replace(63, 1, "\x02"), std::string(4096, 'x')}) {
            writeFile(database, bytes);
            SP_CONTAINS(errorText(review.checkpoint()), "contents.sqlite");
            QVERIFY(!review.desk.fleet().forget(review.session->info().key()));
            QVERIFY(readFile(database, mebibyte) == bytes);
        }
        writeFile(database, sound);
        QVERIFY(SP_MUST(restoreWorkspace(review.session, {}, {})).conflicts.empty());
        QCOMPARE(SP_MUST(review.run("cat file; sleep 0.1")), "one\n"s);

        // The error says to move it away, after which a checkpoint must not rely on what it had.
        SP_MUST(review.checkpoint());
        SP_MUST(review.run("rm " + database + "*"));
        SP_MUST(review.checkpoint());
        const Side latest = SP_MUST(workspaceOf(review.session).recall({}, nullptr, {}));
        QCOMPARE(SP_MUST(latest.contentsOf(latest.snapshot->find("file"))), "one\n"s);
    }

    void comparingChosenPathsReadsNothingElse()
    {
        const ReviewDesk review;
        WatchedFiles files(*review.session);
        const Workspace workspace({std::shared_ptr<void>(), &files}, review.root,
                                  Checkpoints(review.desk.scratch("store")), review.desk.scratch("settings"), {});
        SP_MUST(review.run(
            "mkdir -p a b node_modules/x; echo 1 | tee a/one a/two b/three node_modules/x/y; ln -s /etc b/out"));
        SP_MUST(workspace.takeCheckpoint(CheckpointTrigger::ByHand, {}, Depth::Quick, {}));
        SP_MUST(review.run("echo 22 | tee a/one a/two b/three node_modules/x/y; ln -s ../b/out/passwd a/link"));
        const auto changesIn = [&](const std::set<std::string> &chosen) -> Result<std::string> {
            files.namesRead.clear();
            Comparison comparison = SP_TRY(workspace.compare({}, {Version::Present}, Depth::Thorough, {}, chosen));
            narrowTo(comparison, chosen);
            return summaryOf(comparison);
        };
        QCOMPARE(SP_MUST(changesIn({"a/one"})), "modified a/one\n"s);
        QCOMPARE(files.namesRead, "one "s);
        QCOMPARE(SP_MUST(changesIn({"node_modules"})), "modified node_modules [dependencies]\n"s);
        QCOMPARE(SP_MUST(changesIn({"a/link"})), "added a/link [outside-link]\n"s);
    }

    void aNewerOrDamagedStoreIsRefusedAndLeftAlone()
    {
        const ReviewDesk review;
        const Workspace workspace(review.session, review.root, Checkpoints(review.desk.scratch("store")),
                                  review.desk.scratch("settings"), {});
        SP_MUST(workspace.takeCheckpoint(CheckpointTrigger::ByHand, {}, Depth::Quick, {}));
        const std::string tree = SP_MUST(readFile(review.desk.scratch("store/trees/1"), kibibyte));
        for (size_t length = 0; length < tree.size(); ++length)
            QVERIFY(!Snapshot::fromBytes(tree.substr(0, length)));

        const std::string index = review.desk.scratch("store/checkpoints.json");
        for (const std::string &text : {json("{'version': 6, 'checkpoints': []}"), "{"s}) {
            writeFile(index, text);
            QVERIFY(!workspace.takeCheckpoint(CheckpointTrigger::ByHand, {}, Depth::Quick, {}));
            QCOMPARE(SP_MUST(readFile(index, kibibyte)), text);
        }
    }

    void restoresOnlyWhatIsChosenAndFlagsWhatChangedAgain()
    {
        const ReviewDesk review;
        SP_MUST(review.run("echo old | tee a b c"));
        SP_MUST(review.checkpoint());
        SP_MUST(review.run("echo agent | tee a b c; truncate -s 11M big"));
        const Comparison seen = SP_MUST(review.compare());
        SP_MUST(review.run("echo later >b"));

        const RestoreReport report =
            SP_MUST(restoreWorkspace(review.session, {Version(), {"a", "b", "big"}, seen.after.snapshot}, {}));
        QCOMPARE(SP_MUST(review.run("cat a b c; ls big")), "old\nlater\nagent\nbig\n"s);
        QCOMPARE(report.conflicts.size(), 2U);
        SP_CONTAINS(report.conflicts[0].reason, "changed again");
        SP_CONTAINS(report.conflicts[1].reason, "could not be undone");
    }

    void exportsSayWhatTheyLeaveOut()
    {
        ReviewDesk review;
        SP_MUST(review.run("git init -q; echo old >file"));
        SP_MUST(review.checkpoint());
        SP_REFUSED(NotFound, review.exportTo("empty.patch", ExportKind::Patch));
        QVERIFY(!fileExists(review.desk.scratch("empty.patch")));
        SP_MUST(
            review.run("echo API_TOKEN=swordfish123 >file; echo x >.git/hooks/pre-push; mkdir empty; ln -s file link"));

        const std::vector<Omission> leftOut = SP_MUST(review.exportTo("changes.patch", ExportKind::Patch));
        QCOMPARE(leftOut.size(), 2U);
        QCOMPARE(leftOut[0].file, ".git/hooks/pre-push"s);
        const std::string scratch = review.desk.scratch("");
        SP_CONTAINS(SP_MUST(shellIn(scratch, "head changes.patch")), ".git/hooks/pre-push");

        SP_MUST(review.exportTo("all.tar.gz", ExportKind::Workspace));
        SP_MUST(
            shellIn(scratch, "mkdir all; tar -C all --strip-components=1 -xzf all.tar.gz; diff -r --no-dereference all "
                                 + review.root));

        SP_MUST(review.exportTo("bundle.tar.gz", ExportKind::Bundle));
        const std::string bundle = SP_MUST(shellIn(scratch, "tar -xzvOf bundle.tar.gz 2>&1"));
        for (const char *part : {"facts.json", "activity.jsonl", "+API_TOKEN="})
            SP_CONTAINS(bundle, part);
        QVERIFY(!contains(bundle, "swordfish"));
    }

    void noCellOfTheActivityIsAFormula()
    {
        std::vector<ActivityEvent> events;
        for (const char *command : {"=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "a,\"b\"\n=c"})
            events.emplace_back().summary = command;
        std::string csv;
        SP_MUST(writeActivity(events, ActivityFormat::Csv, collectInto(csv, mebibyte)));
        const CsvTable table = parseCsv(csv);
        QCOMPARE(table.rows.size(), events.size() + 1);
        for (const std::vector<std::string> &row : table.rows) {
            for (const std::string &cell : row)
                QVERIFY2(trimmed(cell).find_first_of("=+-@") != 0, cell.c_str());
        }
        SP_CONTAINS(csv, "SUM(A1)");
    }
};

SP_REGISTER_TEST(ComparisonTest)

} // namespace sandpiper::test

#include "comparison_test.moc"
