#include "tests/support/checks.h"
#include "views/code/diff_rows.h"

namespace sandpiper::test {

class DiffTest : public QObject
{
    Q_OBJECT

    static QString marked(const QString &line, const std::vector<TextRange> &ranges)
    {
        QStringList parts;
        for (const auto &[start, length] : ranges)
            parts << line.mid(start, length);
        return parts.join('|');
    }

private Q_SLOTS:
    void marksTheWordsThatChanged()
    {
        const QString before = "return round(sum(lines), 2)";
        const QString after = "return sum(lines).quantize(CENT)";
        const ChangedWords words = changedWordsBetween(before, after);
        QCOMPARE(marked(before, words.before), "round(|, 2");
        QCOMPARE(marked(after, words.after), ".quantize(CENT");
        QVERIFY(changedWordsBetween(u"something else", u"entirely different").after.empty());
    }

    void lineEndsAndMarksShowOnlyWhereTheyAreTheChange()
    {
        const auto firstLine = [](std::string_view before, std::string_view after) {
            return DiffDocument::between(before, after, "a").value()->after.at(0).text;
        };
        QCOMPARE(firstLine("\xef\xbb\xbfx\r\n", "\xef\xbb\xbfy\tz\r\n"), "y   z");
        QCOMPARE(firstLine("x\n", "\xef\xbb\xbfx\r\n"), "‹U+FEFF›x‹CR›");
        QCOMPARE(firstLine("", "\xf3\xa0\x81\x81\xff\x1b"), "‹U+E0041›\\xff‹U+001B›");
        QVERIFY(!SP_MUST(DiffDocument::between("", "\xff\xfex\0\n\0"s, "a"))->isOfBytes);
        QVERIFY(!SP_MUST(DiffDocument::between("", "\0"s, "a")));
    }

    void everyLineAppearsOnceWhenAllGapsAreOpen()
    {
        std::string before;
        std::string after;
        for (int line = 0; line < 200; ++line) {
            before += line % 61 == 7 ? "" : std::to_string(line) + "\n";
            after += line % 47 == 3   ? ""
                     : line % 53 == 9 ? " " + std::to_string(line) + "\nnew\n"
                                      : std::to_string(line) + "\n";
        }
        const auto document = SP_MUST(DiffDocument::between(before, after, "a"));
        for (int variant = 0; variant < 4; ++variant) {
            DiffOptions options{variant % 2 == 1, variant > 1};
            for (int gap = 0; gap <= std::ssize(document->hunks); ++gap)
                options.widenings[gap] = 10;
            int older = 0;
            int newer = 0;
            for (const DiffRow &row : rowsOf(*document, options)) {
                QVERIFY(row.before < 0 || row.before == older++);
                QVERIFY(row.after < 0 || row.after == newer++);
            }
            QCOMPARE(older, std::ssize(document->before));
            QCOMPARE(newer, std::ssize(document->after));
        }
    }
};

SP_REGISTER_TEST(DiffTest)

} // namespace sandpiper::test

#include "diff_test.moc"
