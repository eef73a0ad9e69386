#include "core/terminal/emulator.h"
#include "core/terminal/search.h"
#include "tests/support/checks.h"

namespace sandpiper::test {

class TerminalSearchTest : public QObject
{
    Q_OBJECT

    static std::string found(const terminal::Emulator &emulator, std::u32string_view text)
    {
        std::vector<std::string> all;
        for (const terminal::TextRange &match : terminal::findText(emulator.screen(), text))
            all.push_back(std::to_string(match.start.line) + ":" + terminal::textIn(emulator.screen(), match));
        return joined(all, " ");
    }

    static std::string linkAt(const terminal::Emulator &emulator, int line, int column)
    {
        const auto link = terminal::linkAt(emulator.screen(), {line, column});
        return link ? terminal::textIn(emulator.screen(), link->range) + " > " + link->target : "";
    }

private Q_SLOTS:
    void findsTextAcrossWrapsButNotAcrossLineEnds()
    {
        terminal::Emulator emulator(6, 2);
        emulator.feed("one Ärger 中文\r\när\r\nger aaa");
        QCOMPARE(found(emulator, U"ärger"), "0:Ärger"s);
        QCOMPARE(found(emulator, U"Är"), "0:Är"s);
        QCOMPARE(found(emulator, U"är"), "0:Är 3:är"s);
        QCOMPARE(found(emulator, U"中文"), "1:中文"s);
        QCOMPARE(found(emulator, U"aa"), "4:aa"s);
        QCOMPARE(found(emulator, U""), ""s);
    }

    void keepsTheNewestOfTooManyMatches()
    {
        terminal::Emulator emulator(100, 2);
        emulator.feed(std::string(2 * terminal::maxMatches, 'x'));
        const auto matches = terminal::findText(emulator.screen(), U"x");
        QCOMPARE(matches.size(), terminal::maxMatches);
        QCOMPARE(matches.front().start.line, 100);
    }

    void findsWrittenAddressesWithoutThePunctuationAround()
    {
        terminal::Emulator emulator(20, 6);
        emulator.feed("(see https://a.example/b_(c)), or\r\nfile:///etc ftp://a\r\nhttp://");
        const std::string whole = "https://a.example/b_(c) > https://a.example/b_(c)";
        QCOMPARE(linkAt(emulator, 0, 5), whole);
        QCOMPARE(linkAt(emulator, 1, 7), whole);
        for (const auto &[line, column] : {std::pair{0, 4}, {1, 8}, {2, 3}, {2, 14}, {3, 2}, {5, 0}, {9, 0}})
            QCOMPARE(linkAt(emulator, line, column), ""s);
    }

    void aWrittenAddressKeepsItsOtherLetters()
    {
        terminal::Emulator emulator(40, 2);
        emulator.feed("https://a.example/Zürich。");
        QCOMPARE(linkAt(emulator, 0, 0), "https://a.example/Zürich > https://a.example/Z%C3%BCrich"s);
    }

    void anAttachedAddressPrevailsAndOutlivesReflow()
    {
        terminal::Emulator emulator(40, 3);
        emulator.feed("a \033]8;id=1;https://real.example/;x\033\\https://中.example\033]8;;\033\\ b");
        emulator.resize(10, 3);
        QCOMPARE(linkAt(emulator, 1, 0), "https://中.example > https://real.example/;x"s);
        QCOMPARE(linkAt(emulator, 0, 0), ""s);
    }

    void attachesOnlyWebAddressesAndOnlySoMany()
    {
        terminal::Emulator emulator(20, 2);
        for (const char *target : {"file:///etc/passwd", "javascript:a()", "https://a/\u202eb", "https://a b"}) {
            emulator.feed("\r\033]8;;"s + target + "\aclick");
            QCOMPARE(linkAt(emulator, 0, 1), ""s);
        }
        emulator.feed("\r\033]8;;https://first\aclick\r\n");
        for (size_t count = 0; count < terminal::LinkTargets::maxKept; ++count)
            emulator.feed("\r\033]8;;https://" + std::to_string(count) + "\ax");
        QCOMPARE(linkAt(emulator, 0, 1), ""s);
        QCOMPARE(linkAt(emulator, 1, 0), "x > https://999"s);
    }

    void aLowerLimitDropsTheOldestLines()
    {
        terminal::Emulator emulator(6, 1, 4);
        emulator.feed("x0\r\nx1\r\nx2\r\nx3\r\nx4\r\nx5\r\n");
        emulator.setScrollbackLimit(2);
        QCOMPARE(found(emulator, U"x"), "4:x 5:x"s);
        emulator.setScrollbackLimit(3);
        emulator.feed("x6\r\nx7\r\n");
        QCOMPARE(found(emulator, U"x"), "5:x 6:x 7:x"s);
    }
};

SP_REGISTER_TEST(TerminalSearchTest)

} // namespace sandpiper::test

#include "search_test.moc"
