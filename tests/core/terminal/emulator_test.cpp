#include "core/terminal/selection.h"
#include "tests/core/terminal/screen_text.h"
#include "tests/support/registry.h"

#include <QTest>

namespace sandpiper::test {

class TerminalEmulatorTest : public QObject
{
    Q_OBJECT

private Q_SLOTS:
    void draws_data()
    {
        QTest::addColumn<QByteArray>("output");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char *name, const QByteArray &output, const char *expected) {
            QTest::newRow(name) << output << QString::fromUtf8(expected);
        };
        const QByteArray full = "11\r\n22\r\n33\r\n44";
        row("wraps", "abcdefghijkl", "abcdefghij|kl||");
        row("waits to wrap", "abcdefghij\r\nk", "abcdefghij|k||");
        row("does not wrap", "\033[?7labcdefghijkl", "abcdefghil|||");
        row("scrolls", full + "\r\n55", "22|33|44|55");
        row("backspace", "ab\b\b\bc", "cb|||");
        row("addresses", "\033[2;3Ha\033[Ab\033[2Bc\033[3Dd\033[9Ge\033[4df", "   b|  a|  d c   e|         f");
        row("erases to end", "abcdef\033[3G\033[K", "ab|||");
        row("erases to start", "abcdef\033[3G\033[1K", "   def|||");
        row("erases below", full + "\033[2;2H\033[J", "11|2||");
        row("erases above", full + "\033[2;1H\033[1J", "| 2|33|44");
        row("erases characters", "abcdef\033[2G\033[2X", "a  def|||");
        row("inserts characters", "abcdefghij\033[2G\033[2@", "a  bcdefgh|||");
        row("deletes characters", "abcdef\033[2G\033[2P", "adef|||");
        row("insert mode", "abc\r\033[4hxy", "xyabc|||");
        row("inserts lines", full + "\033[2H\033[L", "11||22|33");
        row("deletes lines", full + "\033[2H\033[2M", "11|44||");
        row("region", full + "\033[2;3r\033[3H\nx", "11|33|x|44");
        row("region backwards", full + "\033[2;3r\033[2H\033Mx", "11|x|22|44");
        row("origin", "\033[2;3r\033[?6ha\033[9;1Hb", "|a|b|");
        row("tabs", "a\tb\tc", "a       bc|||");
        row("own tabs", "\033[3g\033[4G\033H\r\ta\033[9G\033[Z\033[Cb", "   ab|||");
        row("line drawing", "\033(0lqk\033(Bq\033)0\016x\017x", "┌─┐q│x|||");
        row("saves the cursor", "a\0337\033[3;3Hb\0338c", "ac||  b|");
        row("alternate", "a\033[?1049hb", " b|||");
        row("back from alternate", "a\033[?1049h\033[3Hb\033[?1049lc", "ac|||");
        row("repeats", "a\033[3b", "aaaa|||");
        row("resets", "\033(0a\033cq", "q|||");
        row("wide at the edge", "abcdefghi漢", "abcdefghi|漢||");
        row("half of a wide one", "漢字\033[2Gx", " x字|||");
        row("combining", "e\u0301漢\u0301x\033[4Gy", "e\u0301漢\u0301y|||");
        row("control in a sequence", "abc\033[\r2Cx", "abx|||");
        row("cancelled", "\033[3\030a", "a|||");
        row("strings", "\033]0;title\aa\033Pq\adata\033\\b", "ab|||");
        row("malformed text", "\xe6x\xed\xa0\x80\xc2\x9by", "\uFFFDx\uFFFDy|||");
    }

    void draws()
    {
        QFETCH(QByteArray, output);
        terminal::Emulator emulator(10, 4);
        emulator.feed(output.toStdString());
        QTEST(screenText(emulator), "expected");
    }

    void readsColoursAndStyles()
    {
        terminal::Emulator emulator(10, 2);
        emulator.feed("\033[1;91;48;5;200ma\033[0;38;2;1;2;3;3mb\033[;38:2::4:5:6;4:3mc\033[m\033[>4;1m\033[58;5;"
                      "1md\033[44m\033[K");
        const auto style = [&](int column) { return emulator.screen().grid().line(0).at(column).style; };
        QVERIFY(style(0).bold && style(0).foreground == terminal::indexedColour(9));
        QVERIFY(style(0).background == terminal::indexedColour(200));
        QVERIFY(style(1).italic && !style(1).bold && style(1).foreground == terminal::rgbColour(1, 2, 3));
        QVERIFY(style(2).underline == terminal::Underline::Curly
                && style(2).foreground == terminal::rgbColour(4, 5, 6));
        QVERIFY(style(3) == terminal::Style());
        QVERIFY(style(9).background == terminal::indexedColour(4));
    }

    void answersQueries()
    {
        terminal::Emulator emulator(10, 4);
        emulator.setDefaultColours(0, 0x102030);
        emulator.feed("\033[2;3H\033[6n\033[5n\033[c\033[?2026$p\033]11;?\a");
        QCOMPARE(emulator.takeReplies(), "\033[2;3R\033[0n\033[?62;22c\033[?2026;2$y\033]11;rgb:1010/2020/3030\033\\");
    }

    void resetKeepsTheText()
    {
        terminal::Emulator emulator(10, 2);
        emulator.feed("a\r\nb\r\nc\033[?1049;2004;1000h\033[?25l\033(0\033]unfinished");
        emulator.resetModes();
        emulator.feed("q");
        QCOMPARE(screenTextWithScrollback(emulator), "a|b|cq");
        QVERIFY(emulator.modes() == terminal::Modes());
    }

    void dropsTheOldestLines()
    {
        terminal::Emulator emulator(10, 2, 3);
        emulator.feed("1\r\n2\r\n3\r\n4\r\n5\r\n6\r\n7");
        QCOMPARE(screenTextWithScrollback(emulator), "3|4|5|6|7");
        QCOMPARE(emulator.screen().firstLine(), 2);
        emulator.feed("\033[3J");
        QCOMPARE(screenTextWithScrollback(emulator), "6|7");
    }

    void damagesOnlyWhatChanged()
    {
        terminal::Emulator emulator(10, 3);
        emulator.clearDamage();
        emulator.feed("\nx");
        const terminal::Grid &grid = emulator.screen().grid();
        QVERIFY(!grid.isDamaged(0) && grid.isDamaged(1) && !grid.isDamaged(2));
    }

    void reflowsBothWays()
    {
        terminal::Emulator emulator(10, 3);
        emulator.feed("abc漢e\u0301fghijkl\r\n$ ");
        emulator.resize(4, 3);
        QCOMPARE(screenTextWithScrollback(emulator), "abc|漢e\u0301f|ghij|kl|$");
        emulator.resize(20, 3);
        emulator.feed("x");
        QCOMPARE(screenTextWithScrollback(emulator), "abc漢e\u0301fghijkl|$ x|");
    }

    void reflowsBehindTheAlternateScreen()
    {
        terminal::Emulator emulator(10, 4);
        emulator.feed("abcdefgh\r\n\033[?1049h");
        emulator.resize(5, 4);
        emulator.feed("\033[?1049lx");
        QCOMPARE(screenText(emulator), "abcde|fgh|x|");
    }

    void growingKeepsAClearedScreenClear()
    {
        terminal::Emulator emulator(10, 2);
        emulator.feed("1\r\n2\r\n3\r\n4");
        emulator.resize(10, 3);
        QCOMPARE(screenText(emulator), "2|3|4");
        emulator.feed("\033[H\033[2J$");
        emulator.resize(10, 4);
        QCOMPARE(screenText(emulator), "$|||");
    }

    void selectsAcrossWraps()
    {
        using terminal::SelectionUnit;
        terminal::Emulator emulator(10, 4);
        emulator.feed("ls (/usr/local/bin)\r\n\r\n漢字");
        const auto selected = [&](terminal::TextPoint from, terminal::TextPoint to, SelectionUnit unit) {
            return textIn(emulator.screen(), selectBetween(emulator.screen(), from, to, unit));
        };
        QCOMPARE(selected({1, 1}, {1, 1}, SelectionUnit::Word), "/usr/local/bin");
        QCOMPARE(selected({1, 1}, {1, 1}, SelectionUnit::Line), "ls (/usr/local/bin)");
        QCOMPARE(selected({3, 3}, {3, 1}, SelectionUnit::Character), "漢字");
    }

    void joinsEmojiWhenAsked()
    {
        const std::string kiss = "👩🏻\u200d❤\ufe0f\u200d💋\u200d👨🏿";
        for (const std::string &emoji :
             std::vector<std::string>{"👩\u200d💻", "👍🏽", "❤\ufe0f", "🇵🇱", "1\ufe0f\u20e3", kiss}) {
            terminal::Emulator emulator(5, 2);
            emulator.feed("\033[?2027h\033[?2027$p" + emoji + emoji + emoji + "x");
            QCOMPARE(emulator.takeReplies(), "\033[?2027;1$y");
            QCOMPARE(screenText(emulator), QString::fromStdString(emoji + emoji + "|" + emoji + "x"));
            QCOMPARE(emulator.screen().grid().line(1).text(2, 3), "x");
        }
        terminal::Emulator unasked(10, 1);
        unasked.feed("👩\u200d💻");
        QCOMPARE(unasked.screen().cursor().position.column, 4);
    }
};

SP_REGISTER_TEST(TerminalEmulatorTest)

} // namespace sandpiper::test

#include "emulator_test.moc"
