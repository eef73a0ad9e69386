#include "core/base/units.h"
#include "tests/core/backends/contract.h"

#include <thread>

namespace sandpiper::test {

class CommandsContract : public Contract
{
    Q_OBJECT

    size_t processCount() { return session->processes({}).value_or(std::vector<Process>()).size(); }

    /// Reads until `awaited` has appeared, and gives all that was read.
    static std::string readUntil(TerminalChannel &terminal, std::string_view awaited)
    {
        std::string screen;
        std::array<char, 4096> buffer;
        const Call call = Call().within(Milliseconds(patience));
        for (size_t count = 1; count > 0 && !contains(screen, awaited);) {
            count = terminal.read(buffer, call).value_or(0);
            screen.append(buffer.data(), count);
        }
        return screen;
    }

private Q_SLOTS:
    void initTestCase_data() { addHosts({"docker", "podman", "local"}); }

    void passesArgumentsStreamsAndExitCode()
    {
        std::string output;
        std::string errors;
        const Command command{
            .argv = {"sh", "-c", "pwd; printf '[%s]' \"$@\"; echo oops >&2; exit 7", "sh", "", "a b", "$HOME", "'\n\""},
            .output = collectInto(output, kibibyte),
            .errorOutput = collectInto(errors, kibibyte)};
        QCOMPARE(SP_MUST(session->run(command, {})).exitCode, 7);
        QCOMPARE(output, "/workspace\n[][a b][$HOME]['\n\"]"s);
        QCOMPARE(errors, "oops\n"s);
    }

    void carriesEveryByteThroughInputAndOutput()
    {
        const std::string bytes = arbitraryBytes(2 * mebibyte) + "\x10\x11";
        std::string output;
        const Command command{
            .argv = {"cat"}, .input = Content::of(bytes).source(), .output = collectInto(output, 4 * mebibyte)};
        QCOMPARE(SP_MUST(session->run(command, {})).exitCode, 0);
        QCOMPARE(output.size(), bytes.size());
        QVERIFY(output == bytes);
    }

    void endsWhenTheCommandIgnoresItsInput()
    {
        const Command command{.argv = {"sh", "-c", "exit 3"},
                              .input = Content::of(std::string(8 * mebibyte, 'x')).source()};
        QCOMPARE(SP_MUST(session->run(command, {})).exitCode, 3);
    }

    void aMissingProgramIsReportedAsAShellWould()
    {
        std::string output;
        std::string errors;
        const Command command{
            .argv = {"nope"}, .output = collectInto(output, kibibyte), .errorOutput = collectInto(errors, kibibyte)};
        QCOMPARE(SP_MUST(session->run(command, {})).exitCode, 127);
        QCOMPARE(output, ""s);
        QCOMPARE(errors, "nope: No such file or directory\n"s);
        QCOMPARE(SP_MUST(shell(*session, "echo OCI runtime exec failed")), "OCI runtime exec failed\n"s);
    }

    void aTimeoutEndsWhatTheCommandStarted()
    {
        const size_t before = processCount();
        const CommandOutcome outcome =
            SP_MUST(session->run({.argv = {"sh", "-c", "trap '' TERM HUP; sleep 500 & sleep 500"}, .timeout = 1s}, {}));
        QVERIFY(!outcome.exitCode);
        QVERIFY(!outcome.mayStillRun);
        SP_EVENTUALLY(processCount() == before);
        QCOMPARE(desk->activity(session->info()).back().outcome(), "timed out"s);
    }

    void cancellingEndsTheCommand()
    {
        const size_t before = processCount();
        std::stop_source stop;
        const auto cancel = [&stop](std::string_view) -> Result<void> {
            stop.request_stop();
            return {};
        };
        SP_REFUSED(Cancelled, session->run({.argv = {"sh", "-c", "echo go; sleep 500"}, .output = cancel},
                                           {.stop = stop.get_token()}));
        SP_EVENTUALLY(processCount() == before);
    }

    void aTerminalHasItsSizeFromTheStartAndCanBeResized()
    {
        const auto terminal = SP_MUST(session->openTerminal({101, 37}, {}));
        SP_MUST(terminal->write("stty size; echo $TERM; tty\n", {}));
        const std::string screen = readUntil(*terminal, "/dev/pts/");
        SP_CONTAINS(screen, "37 101");
        SP_CONTAINS(screen, "xterm-256color");

        SP_MUST(terminal->resize({60, 20}, {}));
        SP_MUST(terminal->write("until [ \"$(stty size)\" != '37 101' ]; do sleep 0.1; done; stty size; exit 5\n", {}));
        SP_CONTAINS(readUntil(*terminal, "the end of all output"), "20 60");
        QCOMPARE(SP_MUST(terminal->close({})), 5);
    }

    void controlCInterruptsTheForegroundJob()
    {
        const auto terminal = SP_MUST(session->openTerminal({}, {}));
        SP_MUST(terminal->write("sh -c 'echo $((6*7)); exec sleep 500'\n", {}));
        SP_CONTAINS(readUntil(*terminal, "42"), "42");
        SP_MUST(terminal->write("\x03", {}));
        SP_CONTAINS(readUntil(*terminal, "^C"), "^C");
        SP_MUST(terminal->write("echo status $?\n", {}));
        SP_CONTAINS(readUntil(*terminal, "status 130"), "status 130");
        SP_MUST(terminal->close({}));
    }

    void aLargePasteReachesASlowReaderInOrder()
    {
        const std::string paste = "\x10\x11" + arbitraryBytes(100'000);
        const auto terminal = SP_MUST(session->openTerminal({}, {}));
        SP_MUST(terminal->write("stty raw -echo; echo $((6*7)); sleep 1; head -c 100002 >pasted; echo $((7*7))\n", {}));
        SP_CONTAINS(readUntil(*terminal, "42\n"), "42\n");
        SP_MUST(terminal->write(paste, {}));
        SP_CONTAINS(readUntil(*terminal, "49\n"), "49\n");
        QVERIFY(SP_MUST(contentsOf(*session, at("pasted"))) == paste);
        SP_MUST(terminal->close({}));
    }

    void closingTerminalsLeavesNoProcessBehind()
    {
        const size_t before = processCount();
        QVERIFY(before > 0);
        for (int round = 0; round < 20; ++round) {
            const auto terminal = SP_MUST(session->openTerminal({}, {}));
            if (round % 5 == 0) {
                SP_MUST(terminal->write("sleep 500 & sh -c 'echo $((6*7))x; exec sleep 500'\n", {}));
                SP_CONTAINS(readUntil(*terminal, "42x"), "42x");
            }
            QCOMPARE(SP_MUST(terminal->close({})), std::nullopt);
        }
        SP_EVENTUALLY(processCount() == before);
    }
};

SP_REGISTER_TEST(CommandsContract)

} // namespace sandpiper::test

#include "commands_contract.moc"
