#include "core/base/path.h"
#include "core/review/session_restore.h"
#include "tests/core/backends/contract.h"

#include <QCoreApplication>
#include <fmt/format.h>

namespace sandpiper::test {

/// Whole trees: walks and batches.
class TreesContract : public Contract
{
    Q_OBJECT

    /// Runs the real command line, and gives how many requests, programs and SFTP round trips it traced.
    Result<qsizetype> roundTripsOf(const QString &command, const QStringList &arguments, int expectedStatus = 0)
    {
        QProcess process;
        process.setProcessEnvironment(desk->processEnvironment());
        process.setStandardInputFile(QProcess::nullDevice());
        process.start(QCoreApplication::applicationDirPath() + "/sandpiperctl",
                      QStringList{"--verbose", command, session->info().address().c_str()} + arguments);
        process.waitForFinished(4 * waitTimeout);
        const QString traced = process.readAllStandardError();
        m_output = process.readAllStandardOutput();
        if (process.state() != QProcess::NotRunning || process.exitCode() != expectedStatus)
            return fail(ErrorKind::Failed, command.toStdString() + " failed.", traced.right(1000).toStdString());
        return traced.count(QRegularExpression("(GET|HEAD|PUT|POST) /|Start a program|Ask by SFTP"));
    }

    std::string walked(const TreeScope &scope)
    {
        std::set<std::string> seen;
        const auto note = [&seen](const std::string &file, const FileEntry &entry, const TreeVisitor::Reader &read) {
            seen.insert(file
                        + (entry.type == FileType::File ? "=" + readWholeFile(read, 99).value_or("?") : entry.target));
            return Result<void>();
        };
        const auto enters = [](const std::string &folder) { return folder != "shunned"; };
        const Result<void> done = session->walk(
            at("t"), {.visit = note, .enters = enters, .scope = scope, .avoids = {"shunned", "deep"}}, {});
        return done ? joined({seen.begin(), seen.end()}, " ") : done.error().text();
    }

    static FileBatch batchOf(std::vector<FileBatch::Item> items, bool replacesFiles)
    {
        return {.items = std::move(items), .replacesFiles = replacesFiles, .open = [](const FileBatch::Item &item) {
                    return Result<Content>(Content::of("new " + path::name(item.file)));
                }};
    }

    static std::string kindsOf(const BatchFailures &failures)
    {
        std::string text;
        for (const auto &[file, why] : failures)
            text += file + (why.kind == ErrorKind::Exists ? " exists, " : " failed, ");
        return text;
    }

    QString m_output;

private Q_SLOTS:
    void initTestCase_data()
    {
        addHosts({"docker", "podman", "local", "folder", "sandboxd-exec", "sandboxd-run", "sandboxd-own", "ssh",
                  "ssh-system", "ssh-folder", "ssh-sftp-folder", "ssh-docker", "kubernetes", "kubernetes-v4",
                  "daytona"});
    }

    /// With 600 files in 120 folders, a round trip for each file or for each folder goes over the limit.
    void takesAFewRoundTripsWhateverTheNumberOfFiles()
    {
        constexpr qsizetype limit = 100;
        for (int file = 0; file < 600; ++file)
            writeFile(desk->scratch(fmt::format("tree/part{}/unit{}/file{}", file / 50, file / 5, file)),
                      fmt::format("value {}\n", file));
        const QString tree = desk->scratch("tree").c_str();
        const auto isFew = [&](const Result<qsizetype> &count) -> Result<void> {
            const bool isHere = session->info().host == "local" || session->info().host == "folder";
            if (SP_TRY(count) > limit || (*count == 0) != isHere)
                return fail(ErrorKind::Failed, fmt::format("It took {} round trips.", *count));
            return {};
        };
        const QStringList source = session->info().traits->useResetsIdleTimer ? QStringList{"--live"} : QStringList();

        SP_MUST(isFew(roundTripsOf("put", {tree, "."})));
        SP_MUST(isFew(roundTripsOf("put", {tree, "."}, 1)));
        SP_MUST(isFew(roundTripsOf("put", {tree, ".", "--force"})));
        SP_MUST(isFew(roundTripsOf("grep", QStringList{"value 5.9", "tree"} + source)));
        QCOMPARE(m_output.count('\n'), 10);
        SP_MUST(isFew(roundTripsOf("checkpoint", source)));
        SP_MUST(arrange(
            "cd tree; rm -r part1*; for f in part[2-5]/*/*; do echo more >>$f; : >$f.new; done; chmod 700 part6/*/*"));
        SP_MUST(isFew(roundTripsOf("restore", {"--yes"})));
        SP_MUST(isFew(roundTripsOf("get", QStringList{"tree", tree + "-back"} + source)));
        SP_MUST(
            shellIn(desk->scratch(""), "diff -r tree tree-back && test -z \"$(find tree-back -type f -perm /111)\""));

        if (session->allows(Ability::Stop) && session->allows(Ability::StoredFiles)
            && session->info().traits->storedFilesWritable) {
            SP_MUST(change(Ability::Stop));
            SP_MUST(isFew(roundTripsOf("put", {tree, "asleep"})));
            SP_MUST(isFew(roundTripsOf("put", {tree, ".", "--force"})));
            SP_MUST(isFew(roundTripsOf("get", {"asleep", tree + "-asleep"})));
            SP_MUST(shellIn(desk->scratch(""), "diff -r tree tree-asleep"));
        }
    }

    void aWalkKeepsToItsScope()
    {
        SP_MUST(arrange(
            "mkdir -p t/a/deep t/a.b t/shunned; cd t; printf 1 >a/one; printf 2 >a/deep/two; printf 3 >a.b/three;"
            "printf 4 >shunned/four; ln a/one a/same; ln -s a link; printf 5 >\"$(printf -- '-a\\\\b \\n.')\""));
        awakeAndAsleep([&] {
            QCOMPARE(walked({}), "-a\\b \n.=5 a a.b a.b/three=3 a/deep a/deep/two=2 a/one=1 a/same=1 linka shunned"s);
            QCOMPARE(walked({.paths = {"a/deep/two", "a.b", "a/missing/x"}}), "a a.b a.b/three=3 a/deep a/deep/two=2"s);
            QCOMPARE(walked({.paths = {"link/one", "shunned/four"}}), "linka shunned"s);
            QCOMPARE(walked({.paths = {"a"}, .maxDepth = 2}), "a a/deep a/one=1 a/same=1"s);
            QCOMPARE(walked({.paths = {"missing"}}), ""s);
            SP_REFUSED(NotFound, session->walk(at("missing"), {.scope = {.paths = {"a"}}}, {}));
            SP_REFUSED(Invalid, session->walk(at("t/a/one"), {}, {}));
        });
    }

    void aNameIsNeverAPattern()
    {
        SP_MUST(arrange("mkdir -p 't/[id]' t/i; cd t; printf 1 >'[id]/page'; printf 2 >i/page; printf 3 >'pag?'"));
        awakeAndAsleep([&] {
            QCOMPARE(walked({.paths = {"[id]/page", "pag?", "*"}}), "[id] [id]/page=1 pag?=3"s);
            QCOMPARE(SP_MUST(contentsOf(*session, at("t/[id]/page"))), "1"s);
            QVERIFY(SP_MUST(session->apply(at("t/[id]"), batchOf({{"new"}}, true), {})).empty());
            QCOMPARE(SP_MUST(session->list(at("t/[id]"), {})).entries.size(), 2U);
            QCOMPARE(SP_MUST(session->list(at("t/i"), {})).entries.size(), 1U);
        });
    }

    void aBatchGoesOnAfterWhatItCannotDo()
    {
        using enum FileType;
        const std::string odd = "it's $(a) \\n\n\xff*";
        SP_MUST(
            arrange("for t in one two; do mkdir -p $t/dir $t/real; (cd $t; echo old | tee kept target file >/dev/null;"
                    "chmod 750 kept; ln -s target link; ln -s real alias); done"));
        std::string root = at("one");
        awakeAndAsleep([&] {
            QCOMPARE(
                kindsOf(SP_MUST(session->apply(root, batchOf({{"kept"}, {"fresh"}, {"link", Link, "x"}}, false), {}))),
                "kept exists, link exists, "s);
            QCOMPARE(SP_MUST(contentsOf(*session, root + "/kept")), "old\n"s);
            const FileBatch batch = batchOf({{"alias", Folder},
                                             {"alias/in"},
                                             {"dir"},
                                             {"file", Folder},
                                             {"file/lost"},
                                             {"kept"},
                                             {"link"},
                                             {odd, Folder},
                                             {odd + "/-" + odd},
                                             {"missing/lost"}},
                                            true);
            QCOMPARE(kindsOf(SP_MUST(session->apply(root, batch, {}))),
                     "dir failed, file failed, file/lost failed, missing/lost failed, "s);
            QCOMPARE(SP_MUST(contentsOf(*session, root + "/real/in")), "new in"s);
            QCOMPARE(SP_MUST(contentsOf(*session, root + "/target")), "new link"s);
            QCOMPARE(SP_MUST(contentsOf(*session, root + "/" + odd + "/-" + odd)), "new -" + odd);
            QCOMPARE(SP_MUST(contentsOf(*session, root + "/kept")), "new kept"s);
            QCOMPARE(SP_MUST(session->stat(root + "/kept", {})).permissions, 0750U);
            QCOMPARE(SP_MUST(session->list(root, {})).entries.size(), 9U);
            SP_REFUSED(Invalid, session->apply(root + "/kept", batch, {}));
            SP_REFUSED(NotFound, session->apply(root + "/no/such", batch, {}));
            root = at("two");
        });
        // Qt cannot delete such a name from a test's own folder.
        ignoreFailure(arrange("rm -r one two"));
    }

    void aBatchRemovesAndSetsModes()
    {
        SP_MUST(arrange("mkdir -p full gone/sub real; : >full/stays; : >gone/sub/x; : >mode; ln -s real was-link"));
        FileBatch batch =
            batchOf({{"gone", FileType::File, {}, 0604}, {"was-link", FileType::Folder}, {"was-link/in"}}, true);
        batch.removals = {"was-link", "never", "gone/sub/x", "gone/sub", "gone", "full"};
        batch.modes = {{"mode", 0640}, {"was-link", 0710}, {"absent", 0600}};
        QCOMPARE(kindsOf(SP_MUST(session->apply(session->info().workDir, batch, {}))), "absent failed, full exists, "s);
        QCOMPARE(SP_MUST(arrange("stat -c '%a %F' gone was-link; stat -c %a mode; ls -A real was-link full | xargs")),
                 "604 regular file\n710 directory\n640\nfull: stays real: was-link: in\n"s);
    }

    void aCancelledBatchLeavesOnlyWholeFiles()
    {
        const std::string bytes = arbitraryBytes(200 * kibibyte);
        FileBatch batch{.open = [&bytes](const FileBatch::Item &) { return Result<Content>(Content::of(bytes)); }};
        for (int file = 0; file < 200; ++file)
            batch.items.push_back({std::to_string(file)});
        std::stop_source stop;
        const auto stopSoon = [&stop](std::uint64_t sent) {
            std::ignore = sent > 20 * mebibyte && stop.request_stop();
        };
        SP_REFUSED(Cancelled, session->apply(at("t"), batch, {.stop = stop.get_token(), .progress = stopSoon}));
        const Listing left = SP_MUST(session->list(at("t"), {}));
        QVERIFY(!left.entries.empty() && left.entries.size() < 200);
        for (const FileEntry &entry : left.entries)
            QVERIFY2(entry.size == bytes.size() && !entry.name.starts_with('.'), entry.name.c_str());
    }
};

SP_REGISTER_TEST(TreesContract)

} // namespace sandpiper::test

#include "trees_contract.moc"
