#include "core/base/system/disk.h"
#include "core/review/session_transfer.h"
#include "core/workspace/data_formats.h"
#include "core/workspace/editable_text.h"
#include "core/workspace/file_pages.h"
#include "core/workspace/file_search.h"
#include "tests/support/checks.h"
#include "tests/support/review_desk.h"

namespace sandpiper::test {

/// Reading, editing, searching and moving files, whatever the back end.
class FileWorkTest : public QObject
{
    Q_OBJECT

    static Result<std::string> found(const ReviewDesk &review, const FileQuery &query)
    {
        std::set<std::string> matches;
        const auto note = [&matches](const FileMatch &match) -> Result<void> {
            matches.insert(match.file + (match.line > 0 ? ":" + std::to_string(match.line) : ""));
            return {};
        };
        const FileSearchReport report = SP_TRY(searchFiles(*review.session, review.root, query, note, {}));
        return report.isTruncated ? "cut at " + std::to_string(matches.size())
                                  : joined({matches.begin(), matches.end()}, " ");
    }

private Q_SLOTS:
    void anEditKeepsTheEncodingAndTheLineEnds_data()
    {
        QTest::addColumn<QString>("convert");
        QTest::newRow("UTF-8") << "cat";
        QTest::newRow("CRLF with a mark") << "printf '\\357\\273\\277'; sed 's/$/\\r/'";
        QTest::newRow("CR") << "tr '\\n' '\\r'";
        QTest::newRow("UTF-16") << "sed 's/$/\\r/' | iconv -f UTF-8 -t UTF-16";
        QTest::newRow("UTF-16 with no mark") << "iconv -f UTF-8 -t UTF-16BE";
        QTest::newRow("Latin-1") << "iconv -f UTF-8 -t LATIN1";
    }

    void anEditKeepsTheEncodingAndTheLineEnds()
    {
        QFETCH(QString, convert);
        const std::string text = "Le café est très réputé à côté de la forêt, où l'été dernier\nj'ai déjeuné.\n";
        const auto saved = [&convert](const std::string &typed) {
            return shellIn("/", "(" + convert.toStdString() + ") <<END\n" + typed + "END\n");
        };
        // Without a byte order mark, the encoding must be named.
        const std::string name = convert.startsWith("iconv") ? convert.section(' ', -1).toStdString() : "";
        const EditableText file = SP_MUST(EditableText::of(SP_MUST(saved(text)), SP_MUST(TextEncoding::named(name))));
        QCOMPARE(file.text(), text);
        QCOMPARE(SP_MUST(file.toBytes(text + "Voilà\n")), SP_MUST(saved(text + "Voilà\n")));
        if (convert.contains("LATIN1"))
            SP_CONTAINS(errorText(file.toBytes("日")), "日");
    }

    void whatWouldNotSurviveIsNotEdited()
    {
        QCOMPARE(SP_MUST(SP_MUST(EditableText::of("a\r\nb\nc")).toBytes("a␍\nb\nd")), "a\r\nb\nd"s);
        for (const std::string &bytes : {arbitraryBytes(500), std::string(EditableText::maxSize + 1, '\n'), "a\u2029b"s,
                                         std::string(EditableText::maxLineLength + 1, 'x'), std::string(40'000, '\n')})
            SP_REFUSED(Unsupported, EditableText::of(bytes));
    }

    void aSaveLosesNoOtherWritersVersion()
    {
        const ReviewDesk review;
        const std::string file = review.root + "/notes.txt";
        SP_MUST(review.run("printf theirs >notes.txt; chmod 600 notes.txt"));
        QCOMPARE(SP_MUST(saveUnlessChanged(*review.session, file, "original", "mine", {})).value().theirs, "theirs"s);
        QVERIFY(SP_MUST(saveUnlessChanged(*review.session, file, std::nullopt, "mine", {})));
        for (const char *name : {"/notes.theirs.txt", "/notes.theirs2.txt"})
            QCOMPARE(SP_MUST(saveBeside(*review.session, file, "theirs", "theirs", {})), review.root + name);
        QVERIFY(!SP_MUST(saveUnlessChanged(*review.session, file, "theirs", "mine", {})));
        QCOMPARE(SP_MUST(review.run("cat notes.txt; stat -c %a notes.txt notes.theirs.txt; rm notes.txt")),
                 "mine600\n600\n"s);
        QVERIFY(!SP_MUST(saveUnlessChanged(*review.session, file, "mine", "again", {})).value().theirs);
        QVERIFY(!SP_MUST(saveUnlessChanged(*review.session, file, std::nullopt, "again", {})));
    }

    void pagesJoinUpToTheWholeFile()
    {
        const ReviewDesk review;
        const std::string file = review.root + "/file";
        for (const std::string &make : {"seq 12345"s, "seq -f %0100g 6000"s, "seq 9000 | iconv -t UTF-16"s,
                                        "yes € | head -200000 | tr -d '\\n'"s, "head -c 70000 /dev/zero"s}) {
            const std::string whole = SP_MUST(review.run(make + " | tee file"));
            FilePage page = SP_MUST(readPageWithLine(*review.session, file, 1, {}, {}));
            std::string all = page.bytes;
            while (page.next) {
                QVERIFY(!page.encoding || !contains(page.encoding->decode(page.bytes).text, "\ufffd"));
                page.trail.push_back(*page.next);
                page = SP_MUST(readPage(*review.session, file, page.encoding, page.trail, {}));
                all += page.bytes;
            }
            QVERIFY2(page.trail.size() > 1 && all == whole, make.c_str());
        }
        SP_MUST(review.run("seq 12345 >file"));
        const FilePage page = SP_MUST(readPageWithLine(*review.session, file, 10'001, {}, {}));
        QCOMPARE(page.trail.back().line, 10'001U);
        QVERIFY(page.bytes.starts_with("10001\n"));
    }

    void laysDataOutWithoutChangingIt()
    {
        using Rows = std::vector<std::vector<std::string>>;
        QCOMPARE(parseCsv("a;b\r\n\"1;\"\"x\"\"\n\";2,5\r\n").rows, (Rows{{"a", "b"}, {"1;\"x\"\n", "2,5"}}));
        QVERIFY(parseCsv(std::string(500, ',')).isTruncated);
        QCOMPARE(indentJson(json("{'b':1.10,'a':[],'b':[12345678901234567890123]}")),
                 json("{\n  'b': 1.10,\n  'a': [],\n  'b': [\n    12345678901234567890123\n  ]\n}"));
        QVERIFY(!indentJson("{"));
        QVERIFY(!indentJson("0\0}"s));
        QVERIFY(!indentJson(std::string(50'000, '[') + std::string(50'000, ']')));
    }

    void searchesByNameAndContentAndSaysWhenItIsCut()
    {
        const ReviewDesk review;
        writeFile(review.desk.scratch("outside/secret"), "needle");
        SP_MUST(
            review.run("mkdir -p src/deep node_modules; printf 'x\\nNeedle\\n' | tee src/a.py node_modules/b.js;"
                       "echo needle | iconv -t UTF-16 >src/deep/c.txt; printf '\\0\\0\\0needle' >blob; seq 50 >many;"
                       "ln -s "
                       + review.desk.scratch("outside") + " out"));
        QCOMPARE(SP_MUST(found(review, {.text = "needle"})), "src/deep/c.txt:1"s);
        QCOMPARE(
            SP_MUST(found(review, {.glob = "*.{py,js}", .text = "ne+dle", .isPattern = true, .ignoresCase = true})),
            "src/a.py:2"s);
        QCOMPARE(SP_MUST(found(review, {.text = "Needle", .searchesEverywhere = true})),
                 "node_modules/b.js:2 src/a.py:2"s);
        QCOMPARE(SP_MUST(found(review, {.glob = "src/**/*.*"})), "src/a.py src/deep/c.txt"s);
        QCOMPARE(SP_MUST(found(review, {.text = "1", .maxMatches = 5})), "cut at 5"s);
        SP_REFUSED(Invalid, found(review, {.text = "(", .isPattern = true}));
    }

    void searchesLineByLineAndInOrderOnEveryCore()
    {
        const ReviewDesk review;
        SP_MUST(review.run("printf 'a\\r\\nend\\r\\nb c\\n' >crlf; mkdir -p d/e; cd d; for n in $(seq 1000 1999); do "
                           "echo hit >$n; done; : >e/1000"));
        const auto matching = [&](const char *pattern) { return found(review, {.text = pattern, .isPattern = true}); };
        QCOMPARE(SP_MUST(matching("^end$")), "crlf:2"s);
        QCOMPARE(SP_MUST(matching("\\Ab c\\z")), "crlf:3"s);
        QCOMPARE(SP_MUST(matching("end\\s+b")), ""s);
        std::vector<std::string> all;
        for (int name = 1000; name < 2000; ++name)
            all.push_back("d/" + std::to_string(name) + ":1");
        QCOMPARE(SP_MUST(matching("hit")), joined(all, " "));
        QCOMPARE(SP_MUST(found(review, {.glob = "d/*000"})), "d/1000"s);
        QCOMPARE(SP_MUST(found(review, {.glob = "./d/{e/,x}1000"})), "d/e/1000"s);
        QCOMPARE(SP_MUST(found(review, {.glob = "D/E/*", .ignoresCase = true})), "d/e/1000"s);
    }

    void aDownloadKeepsProgramsAndTheLinksThatStayInside()
    {
        const ReviewDesk review;
        SP_MUST(
            review.run("mkdir -p a/b .git/hooks; touch tool a/file .git/hooks/pre-commit; chmod +x tool .git/hooks/*;"
                       "ln -s ../file a/b/up; ln -s $PWD/tool a/b/absolute; ln -s gone dangling; ln -s ../.. a/b/top;"
                       "ln -s ../x out; ln -s a/b/top/.. sly; ln -s mine/x through; ln -s $PWD/../x beside"));
        const std::string scratch = review.desk.scratch("");
        SP_MUST(shellIn(scratch, "mkdir into; ln -s /etc into/mine"));
        const FolderReport report = SP_MUST(carryOut(*review.session, {false, review.root, scratch + "/into"}, {}));
        std::vector<std::string> leftOut;
        std::ranges::transform(report.leftOut, std::back_inserter(leftOut), &Omission::file);
        QCOMPARE(joined(leftOut, " "), "beside out sly through"s);
        QCOMPARE(report.files, 7U);
        QCOMPARE(SP_MUST(shellIn(scratch + "/into",
                                 "find . -type l -printf '%P>%l\\n' -o -type f -executable -print | sort | xargs")),
                 "./tool a/b/absolute>../../tool a/b/top>../.. a/b/up>../file dangling>gone mine>/etc\n"s);
    }

    void aDownloadStaysInItsFolderAndReplacesNothingUnasked()
    {
        const ReviewDesk review;
        const std::string scratch = review.desk.scratch("");
        SP_MUST(
            review.run("mkdir -p sub empty; echo new | tee sub/file taken fresh; chmod 4755 fresh; ln -s /etc link"));
        SP_MUST(shellIn(scratch, "mkdir into elsewhere; ln -s ../elsewhere into/sub; echo old >into/taken"));
        Transfer download{.source = review.root, .destination = review.desk.scratch("into")};
        const FolderReport report = SP_MUST(carryOut(*review.session, download, {}));
        QCOMPARE(report.clashes, std::set{"taken"s});
        QVERIFY(report.leftOut.size() >= 2);
        QCOMPARE(SP_MUST(shellIn(scratch, "ls elsewhere; cd into; ls | xargs; cat taken; find . -type f -perm /6000")),
                 "empty fresh sub taken\nold\n"s);

        download.options = {Overwrite::Yes, report.clashes};
        QCOMPARE(SP_MUST(carryOut(*review.session, download, {})).files, 1U);
        QCOMPARE(SP_MUST(shellIn(scratch, "cat into/taken")), "new\n"s);
    }
};

SP_REGISTER_TEST(FileWorkTest)

} // namespace sandpiper::test

#include "file_work_test.moc"
