#include "core/terminal/styled_lines.h"
#include "tests/support/registry.h"

#include <QTest>

namespace sandpiper::test {

class StyledLinesTest : public QObject
{
    Q_OBJECT

private Q_SLOTS:
    void carriesStylesAcrossLines()
    {
        terminal::Style red;
        red.foreground = terminal::indexedColour(1);
        terminal::StyledLineReader reader;
        const std::vector<terminal::StyledLine> expected{{{"a\t", {}}, {"b", red}}, {}};
        QVERIFY(reader.feed("a\t\033[31mb\a\r\n\n\033[2Jc") == expected);
        QVERIFY(reader.pending() == (terminal::StyledLine{{"c", red}}));
    }

    void returnRestartsTheLine()
    {
        terminal::StyledLineReader reader;
        QVERIFY(reader.feed("10 percent\r99%\r").empty());
        QCOMPARE(reader.pending().at(0).text, "99%");
        QCOMPARE(reader.feed("\n").at(0).at(0).text, "99%");
    }

    void breaksLongLines()
    {
        constexpr std::size_t limit = terminal::StyledLineReader::maxLineLength;
        terminal::StyledLineReader reader;
        QCOMPARE(reader.feed(std::string(limit, 'x') + '\n').size(), 1U);
        QCOMPARE(reader.feed("é" + std::string(2 * limit, 'x')).size(), 2U);
        QCOMPARE(reader.pending().at(0).text, "x");
    }
};

SP_REGISTER_TEST(StyledLinesTest)

} // namespace sandpiper::test

#include "styled_lines_test.moc"
