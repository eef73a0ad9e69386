#include "tests/bench/terminal_bench.h"

#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/gate/session_terminals.h"
#include "core/terminal/unicode.h"
#include "tests/bench/probed_window.h"
#include "tests/support/desk.h"
#include "views/terminal/terminal_link.h"
#include "views/terminal/terminal_view.h"

#include <QEventLoop>
#include <QTest>

#include <malloc.h>
#include <random>

namespace sandpiper::test {
namespace {

constexpr TerminalSize floodGrid{120, 40};
constexpr size_t floodBytes = 30'000'000;
constexpr int floodRounds = 3;

// The same in every terminal. It stops the clock when the terminal answers a query that follows the flood.
constexpr const char *floodScript = R"sh(#!/bin/bash
cd "${0%/*}"; sleep 1; stty -echo -icanon
began=${EPOCHREALTIME/[.,]}
cat flood
[ -e mute ] || { printf '\e[5n'; read -rd n; }
echo $((${EPOCHREALTIME/[.,]} - began)) $(stty size) >result
)sh";

std::string makeFlood(std::string_view kind)
{
    std::mt19937 random(5);
    const auto word = [&random] {
        std::string letters(2 + random() % 8, ' ');
        std::generate(letters.begin(), letters.end() - 1, [&random] { return 'a' + random() % 26; });
        return letters;
    };
    std::string text;
    for (int line = 0; text.size() < floodBytes; ++line) {
        for (int piece = 0; kind == "plain text" && piece < 16; ++piece)
            text += word();
        for (int piece = 0; kind == "heavy colour" && piece < 16; ++piece)
            text += fmt::format("\033[38;5;{};48;5;{}m{}\033[0m", random() % 256, random() % 256, word());
        for (int piece = 0; kind == "CJK" && piece < 50; ++piece)
            terminal::appendUtf8(text, 0x4e00 + random() % 3000);
        text += kind == "short lines" ? std::to_string(line) + "\n" : "\n";
    }
    return text;
}

/// The window's own view and link, on a kept terminal of a built-in sandbox.
class ShownShell : public QObject
{
public:
    explicit ShownShell(std::shared_ptr<SessionHandle> session)
        : m_session(std::move(session))
    {
        m_view.viewport()->installEventFilter(this);
        const QPoint cells =
            m_view.cellRect(floodGrid.rows, floodGrid.columns).topLeft() - m_view.cellRect(24, 80).topLeft();
        m_view.resize(m_view.sizeHint() + QSize(cells.x(), cells.y()));
        m_view.show();
        std::ignore = QTest::qWaitForWindowExposed(&m_view);
        connect(&m_view, &TerminalView::input, [this](const QByteArray &bytes) { m_link.send(bytes.toStdString()); });
        m_view.setAnswersQueries(false);
    }

    void start(const std::string &program)
    {
        open([this, program](const Call &call) {
            return m_session->terminals().startShell({.program = program}, {floodGrid}, call);
        });
    }

    /// Joins the newest terminal, and waits until its last line is painted.
    double millisecondsToRejoin(const QString &lastLine)
    {
        const double began = microsecondsNow();
        m_lastLine = lastLine.toStdString();
        open([this](const Call &call) -> Result<keeper::Attachment> {
            return m_session->terminals().join(SP_TRY(m_session->terminals().choose(std::nullopt)).number, {floodGrid},
                                               call);
        });
        m_loop.exec();
        return (microsecondsNow() - began) / 1000;
    }

    void awaitEnd() { m_loop.exec(); }

    double millisecondsToEcho()
    {
        QTest::qWait(50);
        const double began = microsecondsNow();
        m_hasOutput = false;
        m_awaitsEcho = true;
        QTest::keyClick(&m_view, Qt::Key_X);
        m_loop.exec();
        return (microsecondsNow() - began) / 1000;
    }

private:
    void open(const std::function<Result<keeper::Attachment>(const Call &)> &attach)
    {
        m_link.open([attach](const Call &call) -> TerminalLink::Opened { return SP_TRY(attach(call)).channel; },
                    [this](const TerminalLink::Ending &) { m_loop.quit(); });
    }

    bool eventFilter(QObject *, QEvent *event) override
    {
        if (event->type() == QEvent::Paint && !m_lastLine.empty()
            && contains(visibleTextOf(m_view.content()), m_lastLine))
            m_loop.quit();
        if (event->type() == QEvent::Paint && m_hasOutput && std::exchange(m_awaitsEcho, false))
            m_loop.quit();
        return false;
    }

    std::shared_ptr<SessionHandle> m_session;
    std::string m_lastLine;
    bool m_hasOutput = false;
    bool m_awaitsEcho = false;
    QEventLoop m_loop;
    Workers m_workers;
    TerminalView m_view;
    TerminalLink m_link{m_workers, [this](std::string_view bytes) {
                            m_hasOutput = true;
                            m_view.feed(bytes);
                        }};
};

class TerminalBench
{
public:
    explicit TerminalBench(Figures &figures)
        : m_figures(figures)
    {}

    Result<void> run()
    {
        writeFile(file("script"), floodScript);
        QFile::setPermissions(file("script").c_str(), QFile::ReadOwner | QFile::ExeOwner);
        m_session = SP_TRY(m_desk.create("local", {.workspace = m_desk.scratch("work")}));
        measureEmulator();
        measureEcho();
        SP_TRY(measureRejoining());
        for (const char *kind : {"plain text", "short lines", "heavy colour", "CJK"})
            SP_TRY(compareFloods(kind));
        return {};
    }

private:
    std::string file(const std::string &name) const { return m_desk.scratch("work/" + name); }

    void measureEmulator()
    {
        const std::string text = replacedAll(makeFlood("plain text"), "\n", "\r\n");
        Samples speeds;
        for (int round = 0; round < 5; ++round) {
            terminal::Emulator emulator(floodGrid.columns, floodGrid.rows);
            const double began = microsecondsNow();
            emulator.feed(text);
            speeds.push_back(static_cast<double>(text.size()) / (microsecondsNow() - began));
        }
        m_figures.report(fmt::format("The emulator alone: {:.0f} MB/s; target 200", median(speeds)),
                         median(speeds) >= 200);

        const std::string fullLines(size_t(floodGrid.columns) * 20'000, 'x');
        const auto allocated = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
        const size_t before = allocated();
        terminal::Emulator emulator(floodGrid.columns, floodGrid.rows);
        emulator.feed(fullLines);
        const size_t used = allocated() - before;
        m_figures.report(fmt::format("{} full lines of scrollback: {}; target 16 MiB",
                                     emulator.screen().scrollback().size(), formatSize(used)),
                         used <= 16 * mebibyte);
    }

    void measureEcho()
    {
        ShownShell shell(m_session);
        shell.start("sh");
        QTest::qWait(500);
        Samples times(60);
        std::ranges::generate(times, [&shell] { return shell.millisecondsToEcho(); });
        m_figures.report(fmt::format("Key to painted echo: {:.1f} ms, {:.1f} at worst; target 16.7", median(times),
                                     std::ranges::max(times)),
                         median(times) < 16.7);
    }

    Result<void> measureRejoining()
    {
        const keeper::Attachment shell = SP_TRY(m_session->terminals().startShell({}, {floodGrid}, {}));
        const std::string lines =
            R"sh(seq -f "$(printf '\033[32m')line %g$(printf '\033[m') $(seq -s ' ' 30)" 10100)sh";
        SP_TRY(shell.channel->write(lines + "; echo $((6*7))x\n", {}));
        readUntil(*shell.channel, "42x");
        Samples times(15);
        std::ranges::generate(times, [this] { return ShownShell(m_session).millisecondsToRejoin("42x"); });
        m_figures.report(
            fmt::format("Reattaching with 10,000 lines, until painted: {:.0f} ms, {:.0f} at worst; target 100",
                        median(times), std::ranges::max(times)),
            median(times) < 100);
        return {};
    }

    Result<void> floodSandpiper()
    {
        ShownShell shell(m_session);
        shell.start("/workspace/script");
        shell.awaitEnd();
        return {};
    }

    Result<void> floodNothing()
    {
        writeFile(file("mute"), "");
        const auto channel = SP_TRY(m_session->openTerminal(floodGrid, {}, {.program = "/workspace/script"}));
        SP_TRY(pump(std::bind_front(&TerminalChannel::read, channel.get()), [](auto) { return Result<void>(); }, {}));
        QFile::remove(file("mute").c_str());
        return {};
    }

    Result<void> floodPeer(const QString &command)
    {
        const QStringList arguments = QStringList{("HOME=" + m_desk.scratch("home")).c_str(), "LANG=C.UTF-8"}
                                      + command.split(' ') + QStringList{"-e", file("script").c_str()};
        return runProgram("env", arguments).map([](const std::string &) {});
    }

    /// What the script found, in milliseconds.
    Result<double> takeResult(const std::string &who)
    {
        const std::vector<std::string> words = split(trimmed(SP_TRY(readFile(file("result"), kibibyte))), ' ');
        QFile::remove(file("result").c_str());
        if (words.size() != 3 || words[1] != "40" || words[2] != "120")
            return fail(ErrorKind::Failed, who + " was not 120 by 40.", joined(words, " "));
        return parseInteger<long>(words[0]).value() / 1000.0;
    }

    Result<void> compareFloods(const std::string &kind)
    {
        writeFile(file("flood"), makeFlood(kind));
        const std::map<std::string, std::function<Result<void>()>> terminals = {
            {"Sandpiper", [this] { return floodSandpiper(); }},
            {"a discarding reader", [this] { return floodNothing(); }},
            {"Konsole", [this] { return floodPeer("konsole --separate -p TerminalColumns=120 -p TerminalRows=40"); }},
            {"Alacritty",
             [this] { return floodPeer("alacritty -o window.dimensions.columns=120 -o window.dimensions.lines=40"); }}};
        std::map<std::string, Samples> times;
        for (int round = 0; round < floodRounds; ++round) {
            for (const auto &[name, flood] : terminals) {
                SP_TRY(flood());
                times[name].push_back(SP_TRY(takeResult(name)));
            }
        }
        for (const auto &[peer, maximum] :
             {std::pair{"Konsole", 1.0}, {"Alacritty", 1.0}, {"a discarding reader", 1.5}})
            m_figures.reportRatio(("30 MB of " + kind).c_str(), "ms", times["Sandpiper"], peer, times[peer], maximum);
        return {};
    }

    Figures &m_figures;
    Desk m_desk;
    std::shared_ptr<SessionHandle> m_session;
};

} // namespace

Result<void> measureTerminal(Figures &figures)
{
    return TerminalBench(figures).run();
}

} // namespace sandpiper::test
