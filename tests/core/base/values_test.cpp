#include "core/base/clock.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "tests/support/checks.h"

namespace sandpiper::test {

class ValuesTest : public QObject
{
    Q_OBJECT

private Q_SLOTS:
    void aCountdownDropsNoLargePart()
    {
        for (const auto &[time, text] : {std::pair<Milliseconds, std::string>(119min, "1 h 59 min"),
                                         {1h, "1 h"},
                                         {47h, "1 d 23 h"},
                                         {90s, "1 min 30 s"},
                                         {1799s, "29 min"},
                                         {48s, "48 s"}})
            QCOMPARE(formatDuration(time), text);
    }

    void readsSizesAsPeopleWriteThem()
    {
        for (const char *text : {"1536m", "1.5g", " 1.5 GiB ", "1.5GB", "1610612736", "1572864 k"})
            QCOMPARE(SP_MUST(parseSize(text)), 1536 * mebibyte);
        for (const char *text : {"", "g", "-1g", "1,5g", "1e3", "nan", "inf", "2 parsecs", "99999999999t"})
            SP_REFUSED(Invalid, parseSize(text));
    }

    void neverCutsACharacterInTwo()
    {
        const std::string text = "aé€😀z";
        for (size_t count = 0; count <= text.size() + 1; ++count) {
            const std::string_view start = firstBytes(text, count);
            QVERIFY(isUtf8(start) && start.size() <= count && count - start.size() < 4);
        }
        QCOMPARE(shortened(text, 4), "aé€😀…"s);
        QCOMPARE(shortened(text, 5), text);
    }

    void readsDurationsAsPeopleWriteThem()
    {
        for (const char *text : {"5400", "5400s", "90m", "90 Min", "1.5h", "5400000ms"})
            QCOMPARE(SP_MUST(parseDuration(text)), 90min);
        for (const char *text : {"", "-5", "soon", "1h30", "99999999d"})
            SP_REFUSED(Invalid, parseDuration(text));
    }

    void writesSizesAndTimes()
    {
        QCOMPARE(formatSize(0), "0 B"s);
        QCOMPARE(formatSize(mebibyte - 1), "1 MiB"s);
        QCOMPARE(formatSize(912 * mebibyte), "912 MiB"s);
        QCOMPARE(formatSize(6246 * mebibyte), "6.1 GiB"s);
        QCOMPARE(formatSize(UINT64_MAX), "16 EiB"s);
        QCOMPARE(formatAge(59s), "59 s"s);
        QCOMPARE(formatAge(50h), "2 d"s);
        QCOMPARE(formatElapsed(1250ms + 1ms), "1.3 s"s);
    }

    void readsEnginesTimes()
    {
        QCOMPARE(formatUtc(parseTimestamp("2026-03-01T10:12:00.987654321+01:30").value()), "2026-03-01T08:42:00.987Z"s);
        QCOMPARE(formatUtc(parseTimestamp("2026-03-01T10:12:00.5Z").value()), "2026-03-01T10:12:00.500Z"s);
        QVERIFY(!parseTimestamp("0001-01-01T00:00:00Z"));
        QVERIFY(!parseTimestamp("yesterday"));
        QVERIFY(!fromEpochSeconds(INT64_MAX));
    }

    void resolvesPathsWithoutLeavingTheRoot()
    {
        QCOMPARE(path::resolve("/work", "a//b/./../c/"), "/work/a/c"s);
        QCOMPARE(path::resolve("/work", "../../.."), "/"s);
        QCOMPARE(path::resolve("/work", "/etc"), "/etc"s);
        QCOMPARE(path::relative("/a/b/c", "/a"), "b/c"s);
        QCOMPARE(path::relative("/a", "/"), "a"s);
        QVERIFY(path::isWithin("/work/a", "/work") && path::isWithin("/work", "/"));
        QVERIFY(!path::isWithin("/workshop", "/work"));
    }

    void makesAnyBytesPrintable()
    {
        QCOMPARE(printable("café 日本"), "café 日本"s);
        QCOMPARE(printable("a\n\x1b[2J\xff\xc2\x9b\0"s), "a\\n\\x1b[2J\\xff\\u009b\\x00"s);
        const std::string rightToLeftOverride = {'\xe2', '\x80', '\xae'};
        QCOMPARE(printable(rightToLeftOverride), "\\u202e"s);
        QCOMPARE(commandLine({"echo", "", "it's", "a=b"}), "echo '' 'it'\\''s' a=b"s);
    }
};

SP_REGISTER_TEST(ValuesTest)

} // namespace sandpiper::test

#include "values_test.moc"
