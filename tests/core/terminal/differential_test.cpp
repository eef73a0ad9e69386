#include "tests/core/terminal/screen_text.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"

#include <fmt/format.h>

#include <QStandardPaths>

#include <random>

namespace sandpiper::test {
namespace {

/// Makes output that an xterm and tmux must show alike. It steers round the places where tmux is not an xterm, which
/// docs/terminal.md lists, by watching an emulator of its own.
class OutputMaker
{
public:
    OutputMaker(unsigned seed, int columns, int rows)
        : m_random(seed)
        , m_columns(columns)
        , m_rows(rows)
        , m_watched(columns, rows)
        , m_usesWide(seed % 4 == 0)
    {}

    std::string make(int steps)
    {
        for (int step = 0; step < steps; ++step) {
            if (upTo(2) == 0)
                print();
            else
                m_usesWide ? editWholeLines() : edit();
        }
        return m_output;
    }

private:
    int upTo(int maximum) { return static_cast<int>(m_random() % (maximum + 1)); }
    std::string oneOf(const std::vector<std::string> &choices) { return choices[upTo(std::ssize(choices) - 1)]; }
    std::string count(int maximum) { return upTo(3) == 0 ? "" : std::to_string(upTo(maximum)); }
    const terminal::Cursor &cursor() const { return m_watched.screen().cursor(); }

    void add(const std::string &bytes)
    {
        m_output += bytes;
        m_watched.feed(bytes);
    }

    void print()
    {
        for (int left = upTo(m_columns + 5); left >= 0; --left) {
            const bool wideFits = m_usesWide && cursor().position.column != m_columns - 1;
            add(wideFits ? oneOf({"a", "中", "語", "e\u0301", "😀"}) : oneOf({"a", "b", "Z", "0", " ", "é", "─"}));
        }
        if (cursor().waitsToWrap || m_usesWide)
            add(m_usesWide ? "\r\n\033[K" : "\r");
    }

    void editWholeLines()
    {
        add(oneOf({"\033[2J", "\n", "\033M", "\033[" + count(3) + "S", "\033[" + count(3) + "L", rendition()}));
        add("\033[K");
    }

    std::string rendition()
    {
        return "\033["
               + oneOf({"",
                        "0",
                        "1",
                        "2",
                        "3",
                        "4",
                        "7",
                        "9",
                        "22",
                        "23",
                        "24",
                        "27",
                        "39",
                        "49",
                        "1;4",
                        std::to_string(30 + upTo(7)),
                        std::to_string(40 + upTo(7)),
                        std::to_string(90 + upTo(7)),
                        "38;5;" + std::to_string(upTo(255)),
                        fmt::format("48;2;{};{};7", upTo(255), upTo(255))})
               + "m";
    }

    void edit()
    {
        const auto [row, column] = cursor().position;
        const bool isInRegion = row >= m_top && row <= m_bottom;
        const int room = m_columns - column;
        switch (upTo(11)) {
        case 0:
        case 1:
            return add("\033[" + count(m_rows + 2) + ";" + count(m_columns + 2) + oneOf({"H", "f"}));
        case 2:
            return add("\033[" + count(m_columns) + oneOf({"A", "B", "C", "D", "E", "F", "G", "`", "d", "Z"}));
        case 3:
            return add(oneOf({"\r", "\n", "\t", "\033D", "\033E", "\033M", column > 0 ? "\b" : "\a"}));
        case 4:
            return add("\033[" + count(2) + oneOf({"J", "K", "K", "K"}));
        case 5:
            return add("\033[" + count(m_columns) + oneOf({"P", "X"}));
        case 6:
            return add(room >= 2 ? "\033[" + count(room / 2) + "@" : "");
        case 7:
            return add(isInRegion ? "\r\033[" + count(m_rows) + oneOf({"L", "M"}) : "");
        case 8:
            return add("\033[" + count(4) + oneOf({"S", "T"}));
        case 9:
            return add(rendition());
        case 10:
            m_top = upTo(m_rows - 2);
            m_bottom = m_top + 1 + upTo(m_rows - 2 - m_top);
            return add(fmt::format("\033[{};{}r\033[H", m_top + 1, m_bottom + 1));
        default:
            return add(oneOf({"\033[?6h", "\033[?6l", "\033H", "\033[g", "\033[3g", "\0337\033[2;2Hs\0338",
                              "\033[?1049h\033[Hgone\033[?1049l", room > 5 ? "x\033[3b" : "",
                              room > 3 ? "\033[4hin\033[4l" : "",
                              "\033[?7l" + std::string(m_columns + 2, 'w') + "\033[?7h\r"}));
        }
    }

    std::mt19937 m_random;
    int m_columns;
    int m_rows;
    terminal::Emulator m_watched;
    bool m_usesWide;
    int m_top = 0;
    int m_bottom = m_rows - 1;
    std::string m_output;
};

} // namespace

/// The same bytes into our emulator and into tmux must give the same text, styles and cursor.
class DifferentialTest : public QObject
{
    Q_OBJECT

    /// A row a line, with each visible character's style where it changes.
    static std::string describe(const terminal::Emulator &emulator)
    {
        std::string all;
        for (int row = 0; row < emulator.screen().rows(); ++row) {
            const terminal::Line &line = emulator.screen().grid().line(row);
            terminal::Style last;
            for (int column = 0; column < line.textLength(); ++column) {
                const terminal::Style style = line.at(column).style;
                if (line.at(column).content != U' ' && std::exchange(last, style) != style)
                    all += fmt::format("<{:x} {:x} {:d}{:d}{:d}{:d}{:d}{}>", unsigned(style.foreground),
                                       unsigned(style.background), style.bold, style.faint, style.italic, style.inverse,
                                       style.struckOut, int(style.underline));
                all += line.text(column, column + 1);
            }
            all += '\n';
        }
        return all;
    }

    Result<std::string> tmux(const QStringList &arguments) const
    {
        return runProgram("env", QStringList{"LC_ALL=C.UTF-8", "SHELL=/bin/bash", "tmux", "-f", "/dev/null", "-S",
                                             m_folder.filePath("socket")}
                                     + arguments);
    }

    Result<void> compare(const std::string &output, int columns, int rows)
    {
        const QString name = QString("case%1").arg(++m_cases);
        writeFile(m_folder.filePath(name).toStdString(), output);
        // The answer to the query shows that tmux has taken everything in.
        const QString show =
            QString("stty raw -echo; cat %1; printf '\\e[5n'; read -rd n; tmux wait-for -S %1; sleep 60").arg(name);
        const std::string said =
            SP_TRY(tmux({"new-session",
                         "-d",
                         "-s",
                         name,
                         "-c",
                         m_folder.path(),
                         "-x",
                         QString::number(columns),
                         "-y",
                         QString::number(rows),
                         show,
                         ";",
                         "wait-for",
                         name,
                         ";",
                         "display",
                         "-p",
                         "-t",
                         name,
                         QString("#{cursor_y} #{?#{==:#{cursor_x},%1},%2,#{cursor_x}}").arg(columns).arg(columns - 1),
                         ";",
                         "capture-pane",
                         "-ep",
                         "-t",
                         name,
                         ";",
                         "kill-session",
                         "-t",
                         name}));
        const size_t cursorEnd = said.find('\n');
        terminal::Emulator theirs(columns, rows);
        theirs.feed("\033)0" + replacedAll(said.substr(cursorEnd + 1, said.size() - cursorEnd - 2), "\n", "\r\n"));

        terminal::Emulator ours(columns, rows);
        ours.feed(output);
        const terminal::Cursor &cursor = ours.screen().cursor();
        const std::string found = fmt::format("{} {}\n{}", cursor.position.row, cursor.position.column, describe(ours));
        const std::string expected = said.substr(0, cursorEnd + 1) + describe(theirs);
        if (found != expected)
            return fail(ErrorKind::Failed, "After " + printable(output) + "\nours:\n" + found + "tmux:\n" + expected);
        return {};
    }

    QTemporaryDir m_folder;
    int m_cases = 0;

private Q_SLOTS:
    void initTestCase()
    {
        for (const char *program : {"tmux", "vim", "less", "top", "script"})
            SP_SKIP_IF(QStandardPaths::findExecutable(program).isEmpty() ? program + " is not installed"s : "");
        SP_MUST(tmux({"start-server", ";", "set", "-g", "exit-empty", "off", ";", "set", "-g", "status", "off"}));
    }

    void cleanupTestCase() { ignoreFailure(tmux({"kill-server"})); }

    void agreesOnGeneratedSequences()
    {
        for (unsigned seed = 1; seed <= 300; ++seed) {
            const int columns = 8 + static_cast<int>(seed % 23);
            const int rows = 3 + static_cast<int>(seed % 7);
            SP_MUST(compare(OutputMaker(seed, columns, rows).make(5 + static_cast<int>(seed % 60)), columns, rows));
        }
    }

    void agreesOnRealPrograms_data()
    {
        QTest::addColumn<QString>("command");
        QTest::addColumn<QStringList>("keys");
        QTest::addColumn<QString>("shown");
        QTest::newRow("vim") << "vim --clean -n text.c" << QStringList{":set nu\r", "\x06",   "5\x05",       "3dd",
                                                                       "3\x19",     ":vsp\r", "onew 中\x1b", ":qa!\r"}
                             << "new 中";
        QTest::newRow("less") << "less -N text.c" << QStringList{" ", "/line7\r", "kkk", "G", "b", "q"} << "line200";
        QTest::newRow("top") << "top -d 60" << QStringList{"z", "1", "h", "q", "q"} << "load average";
    }

    void agreesOnRealPrograms()
    {
        QFETCH(QString, command);
        QFETCH(QStringList, keys);
        QFETCH(QString, shown);
        std::string text;
        for (int line = 1; line <= 200; ++line)
            text += fmt::format("\tint line{} = 0; // 語 {}\n", line, std::string(line % 90, 'x'));
        writeFile(m_folder.filePath("text.c").toStdString(), text);

        QProcess program;
        program.setWorkingDirectory(m_folder.path());
        program.start("env",
                      {"-i", "PATH=/usr/bin:/bin", "TERM=xterm-256color", "LC_ALL=C.UTF-8", "HOME=" + m_folder.path(),
                       "script", "-qc", "stty cols 100 rows 24; " + command, "/dev/null"});
        std::string output;
        terminal::Emulator emulator(100, 24);
        QString everShown;
        for (const QString &key : keys << "") {
            program.waitForReadyRead(waitTimeout);
            while (program.waitForReadyRead(150))
                continue;
            const std::string more = program.readAll().toStdString();
            output += more;
            emulator.feed(more);
            everShown += screenText(emulator);
            SP_MUST(compare(output, 100, 24));
            program.write(key.toUtf8());
        }
        QVERIFY2(everShown.contains(shown), qPrintable(everShown));
        QVERIFY(program.state() == QProcess::NotRunning || program.waitForFinished(waitTimeout));
    }

    void vtDumpPrintsOneLineARow()
    {
        const QString program = QCoreApplication::applicationDirPath() + "/vt-dump";
        QCOMPARE(SP_MUST(runProgram("sh", {"-c", "printf 'abcde\\033[3;2Hx' | $0 4 4", program})), "abcd\ne\n x\n\n"s);
        QVERIFY(!runProgram(program, {"0", "4"}));
    }
};

SP_REGISTER_TEST(DifferentialTest)

} // namespace sandpiper::test

#include "differential_test.moc"
