#include "core/terminal/output_filter.h"
#include "core/terminal/replay.h"
#include "core/terminal/selection.h"
#include "core/terminal/styled_lines.h"
#include "tests/core/terminal/screen_text.h"
#include "tests/support/registry.h"

#include <QTest>

#include <random>

namespace sandpiper::test {

class TerminalHostileOutputTest : public QObject
{
    Q_OBJECT

    static int below(std::mt19937 &random, std::size_t limit) { return static_cast<int>(random() % limit); }

    /// Mostly well-formed, because uniformly random bytes hardly ever make a sequence that does something.
    static std::string randomOutput(std::mt19937 &random)
    {
        constexpr std::array pieces{"a",        "some longer text",
                                    "漢",       "😀字",
                                    "\u0301",   "\r\n",
                                    "\n",       "\r",
                                    "\b",       "\t",
                                    "\033M",    "\0337",
                                    "\0338",    "\033(0",
                                    "\033(B",   "\033]11;?\a",
                                    "\033[41m", "\033[m",
                                    "\033[4h",  "\033[4l",
                                    "\033#8",   "\u200d",
                                    "\ufe0f",   "❤",
                                    "🇵"};
        constexpr std::array modes{6, 7, 47, 1048, 1049, 2027};
        constexpr std::string_view commands = "@ABCDEFGHIJKLMPSTXZbdgmnrsu";
        const auto number = [&] { return std::to_string(below(random, below(random, 10) == 0 ? 100'000 : 8)); };

        std::string output;
        for (int left = below(random, 60); left > 0; --left) {
            const int kind = below(random, 20);
            if (kind < 11) {
                output += pieces[below(random, pieces.size())];
            } else if (kind < 17) {
                output += "\033[" + number();
                output += ';' + number();
                output += commands[below(random, commands.size())];
            } else if (kind < 18) {
                output += "\033[?" + std::to_string(modes[below(random, modes.size())]);
                output += "hl"[below(random, 2)];
            } else {
                output += static_cast<char>(below(random, 256));
            }
        }
        return output;
    }

    static bool isWellFormed(const terminal::Screen &screen)
    {
        for (std::int64_t number = screen.firstLine(); number < screen.endLine(); ++number) {
            const terminal::Line &line = screen.line(number);
            if (line.length() > screen.columns() || line.at(0).width == 0)
                return false;
            for (int column = 0; column < line.length(); ++column) {
                if ((line.at(column).width == 2) != (line.at(column + 1).width == 0))
                    return false;
            }
        }
        const auto [row, column] = screen.cursor().position;
        return row >= 0 && row < screen.rows() && column >= 0 && column < screen.columns();
    }

    static bool haveSameStyles(const terminal::Screen &one, const terminal::Screen &other)
    {
        for (std::int64_t number = one.firstLine(); number < one.endLine(); ++number) {
            for (int column = 0; column < one.columns(); ++column) {
                if (one.line(number).at(column).style != other.line(number).at(column).style)
                    return false;
            }
        }
        return true;
    }

private Q_SLOTS:
    void aReplayBringsAFreshTerminalToTheSameState()
    {
        for (unsigned seed = 1; seed <= 2000; ++seed) {
            const QByteArray where = "seed " + QByteArray::number(seed);
            std::mt19937 random(seed);
            terminal::Emulator original(12, 5, 20);
            // Cells that were joined under mode 2027 cannot be made again without it, so that mode stays as it is.
            const std::string output = QByteArray::fromStdString(randomOutput(random) + randomOutput(random))
                                           .replace("2027", "1004")
                                           .toStdString();
            original.feed(output);
            terminal::Emulator copy(12, 5, 20);
            copy.feed(replayOf(original) + output.substr(output.size() - original.unfinishedBytes()));
            QVERIFY2(copy.takeReplies().empty(), where);
            for (const char *next : {"", "mx\r\ny", "\033[?47l"}) {
                original.feed(next);
                copy.feed(next);
                QVERIFY2(screenTextWithScrollback(copy) == screenTextWithScrollback(original), where);
                QVERIFY2(copy.screen().cursor().position == original.screen().cursor().position, where);
                QVERIFY2(copy.modes() == original.modes(), where);
            }
        }
    }

    void aReplayKeepsStylesLinksAndKeyModes()
    {
        terminal::Emulator original(20, 3);
        original.feed("\033[1;4:3;38;2;1;2;3;101ma\033]8;;https://"
                      "a.test\a\033[38;5;200mb\033]8;;\a\033[>1u\033[?1049;2004;1002h\033[>4;2m");
        terminal::Emulator copy(20, 3);
        copy.feed(replayOf(original));
        for (const char *next : {"", "\033[?1049lc"}) {
            original.feed(next);
            copy.feed(next);
            QVERIFY(copy.modes() == original.modes() && haveSameStyles(copy.screen(), original.screen()));
        }
        QCOMPARE(copy.screen().linkTargets().find(copy.screen().grid().line(0).linkAt(1)), "https://a.test");
    }

    void theFilterPassesWhatDrawsAndNothingThatAsks()
    {
        using Filter = terminal::OutputFilter;
        const std::string drawing = "a\033[1;38:5:9mé\033[2;3H\033[?25l\033[>1u\r\n";
        const std::string driving = "\033[6n\033[c\033]52;c;eA==\a\033]0;title\a\033[8;1;1t\033P+q544e\033\\\033[?3;"
                                    "40h\005\033Z\033]11;?\a\033[?u";
        QCOMPARE(Filter(Filter::Target::Terminal).filter(driving + drawing + driving), drawing);
        QCOMPARE(Filter(Filter::Target::File).filter(drawing + driving), "aé\n");
    }

    void survivesRandomOutputHoweverItIsCut()
    {
        for (unsigned seed = 1; seed <= 300; ++seed) {
            const QByteArray where = "seed " + QByteArray::number(seed);
            std::mt19937 random(seed);
            terminal::Emulator whole(12, 5, 20);
            terminal::Emulator cut(12, 5, 20);
            for (int round = 0; round < 30; ++round) {
                const std::string output = randomOutput(random);
                whole.feed(output);
                for (std::string_view rest = output; !rest.empty();) {
                    const std::string_view chunk = rest.substr(0, 1 + below(random, 3));
                    cut.feed(chunk);
                    rest.remove_prefix(chunk.size());
                }
                QVERIFY2(isWellFormed(whole.screen()), where);
                QVERIFY2(screenTextWithScrollback(whole) == screenTextWithScrollback(cut), where);
                QVERIFY2(haveSameStyles(whole.screen(), cut.screen()), where);
                QVERIFY2(whole.screen().cursor().position == cut.screen().cursor().position, where);
                QVERIFY2(whole.takeReplies() == cut.takeReplies(), where);

                const terminal::TextPoint point{whole.screen().topLine() + below(random, 40) - 30, below(random, 30)};
                const auto range = selectBetween(whole.screen(), point, point, terminal::SelectionUnit::Word);
                QVERIFY2(QByteArrayView(textIn(whole.screen(), range)).isValidUtf8(), where);

                const int columns = below(random, 24);
                const int rows = below(random, 9);
                whole.resize(columns, rows);
                cut.resize(columns, rows);
                QVERIFY2(isWellFormed(whole.screen()), where);
            }
        }
    }

    void logLinesAreCleanHoweverTheyAreCut()
    {
        for (unsigned seed = 1; seed <= 300; ++seed) {
            std::mt19937 random(seed);
            const std::string output = randomOutput(random) + "\030\n";
            terminal::StyledLineReader reader;
            std::vector<terminal::StyledLine> lines;
            for (const char &byte : output)
                std::ranges::move(reader.feed({&byte, 1}), std::back_inserter(lines));
            QVERIFY(lines == terminal::StyledLineReader().feed(output));
            for (const terminal::StyledLine &line : lines) {
                for (const terminal::StyledSpan &span : line) {
                    QVERIFY(QByteArrayView(span.text).isValidUtf8());
                    for (const QChar character : QString::fromStdString(span.text))
                        QVERIFY(character == u'\t' || character.category() != QChar::Other_Control);
                }
            }
        }
    }

    void clampsCounts()
    {
        for (char command = '@'; command <= '~'; ++command) {
            terminal::Emulator emulator(10, 4);
            emulator.feed("\033[5bx\033[99999999999999999999;99999999999" + std::string(1, command));
            emulator.feed("\033[" + std::string(10'000, ';') + command);
            QVERIFY(isWellFormed(emulator.screen()));
            QVERIFY(emulator.screen().scrollback().size() <= 5);
        }
    }

    void recoversFromHugeStrings()
    {
        terminal::Emulator emulator(10, 1);
        for (const std::string opening : {"\033]", "\033P", "\033_"})
            emulator.feed(opening + std::string(1'000'000, 'x') + "\033\\ok");
        QCOMPARE(screenText(emulator), "okokok");
    }

    void limitsCombiningMarks()
    {
        terminal::Emulator emulator(10, 1);
        emulator.feed("a");
        for (int count = 0; count < 1000; ++count)
            emulator.feed("\u0301");
        for (int count = 0; count < 1000; ++count)
            emulator.feed("\033[2Gb\u0302");
        QCOMPARE(emulator.screen().grid().line(0).characters(0).size(), terminal::Line::maxClusterLength);
        QCOMPARE(emulator.screen().grid().line(0).text(1, 2), "b\u0302");
    }

    void neverEchoesText()
    {
        terminal::Emulator emulator(10, 4);
        emulator.feed("\033]2;hello\a\033[21t\033[20t\033]52;c;aGk=\a\033]52;c;?\a\033P$qhello\033\\\033P+"
                      "q6869\033\\\005\033[?4242$p\033]11;?hello\a");
        QCOMPARE(emulator.takeReplies(), "");
    }

    void limitsWaitingReplies()
    {
        terminal::Emulator emulator(10, 4);
        for (int count = 0; count < 10'000; ++count)
            emulator.feed("\033[c");
        QVERIFY(emulator.takeReplies().size() <= terminal::Emulator::maxReplyBytes);
    }
};

SP_REGISTER_TEST(TerminalHostileOutputTest)

} // namespace sandpiper::test

#include "hostile_output_test.moc"
