#include "core/base/units.h"
#include "tests/core/backends/contract.h"

#include <thread>

namespace sandpiper::test {

class CommandsContract : public Contract
{
    Q_OBJECT

    CommandTraits traits() const { return session->info().traits->commands; }

private Q_SLOTS:
    void initTestCase_data()
    {
        addHosts({"docker", "podman", "local", "sandboxd-exec", "sandboxd-run", "sandboxd-own", "ssh", "ssh-system",
                  "ssh-docker", "sandboxd-ssh", "kubernetes", "kubernetes-v4", "daytona"});
    }

    void passesArgumentsStreamsAndExitCode()
    {
        std::string output;
        std::string errors;
        const Command command{
            .argv = {"sh", "-c", "pwd; printf '[%s]' \"$@\"; echo oops >&2; exit 7", "sh", "", "a b", "$HOME", "'\n\""},
            .output = collectInto(output, kibibyte),
            .errorOutput = collectInto(errors, kibibyte)};
        QCOMPARE(SP_MUST(session->run(command, {})).exitCode, 7);
        const std::string expected = session->info().workDir + "\n[][a b][$HOME]['\n\"]";
        // Merged streams keep no order between them.
        QCOMPARE(traits().separateErrors ? output : replacedAll(output, "oops\n", ""), expected);
        SP_CONTAINS(traits().separateErrors ? errors : output, "oops\n");
    }

    void carriesEveryByteThroughInputAndOutput()
    {
        const std::string bytes = arbitraryBytes(2 * mebibyte) + "\x10\x11";
        std::string output;
        if (!traits().exactOutput) {
            QCOMPARE(SP_MUST(session->run({.argv = {"sh", "-c", "cat >in"}, .input = Content::of(bytes).source()}, {}))
                         .exitCode,
                     0);
            QVERIFY(SP_MUST(contentsOf(*session, at("in"))) == bytes);
            return;
        }
        const Command command{
            .argv = {"cat"}, .input = Content::of(bytes).source(), .output = collectInto(output, 4 * mebibyte)};
        QCOMPARE(SP_MUST(session->run(command, {})).exitCode, 0);
        QCOMPARE(output.size(), bytes.size());
        QVERIFY(output == bytes);
    }

    void waitsForSlowInputOnlyIfItReads()
    {
        const auto after = [](Milliseconds delay) -> ByteSource {
            return [due = Deadline::clock::now() + delay, source = Content::of("late").source()](std::span<char> buffer,
                                                                                                 const Call &call) {
                while (Deadline::clock::now() < due && call.check())
                    sleepFor(10ms, call.stop);
                return source(buffer, call);
            };
        };
        std::string output;
        QCOMPARE(SP_MUST(session->run({.argv = {"cat"}, .input = after(2s), .output = collectInto(output, 100)}, {}))
                     .exitCode,
                 0);
        QCOMPARE(output, "late"s);
        // That protocol cannot close the input, and so must know its length first.
        if (session->info().host != "kubernetes-v4")
            QCOMPARE(SP_MUST(session->run({.argv = {"sh", "-c", "exit 3"}, .input = after(1h)}, {})).exitCode, 3);

        const Command lister{.argv = {"ls", "-A"}, .input = after(0s), .output = collectInto(output, 100)};
        QCOMPARE(SP_MUST(session->run(lister, {})).exitCode, 0);
        QCOMPARE(output, "late"s);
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
        if (traits().exactOutput) {
            QCOMPARE(output, ""s);
            QCOMPARE(errors, "nope: No such file or directory\n"s);
        }
        SP_CONTAINS(output + errors, "nope");
        QCOMPARE(SP_MUST(shell(*session, "echo OCI runtime exec failed")), "OCI runtime exec failed\n"s);
    }

    void aTimeoutEndsWhatTheCommandStarted()
    {
        const size_t before = processCount();
        const std::string script = traits().stoppable ? "trap '' TERM HUP; sleep 500 & sleep 500" : "sleep 500";
        const CommandOutcome outcome = SP_MUST(session->run({.argv = {"sh", "-c", script}, .timeout = 1s}, {}));
        QVERIFY(!outcome.exitCode);
        QCOMPARE(outcome.mayStillRun, !traits().stoppable);
        QCOMPARE(desk->activity(session->info()).back().outcome(), "timed out"s);
        SP_EVENTUALLY(outcome.mayStillRun || processCount() == before);
    }

    void cancellingEndsTheCommand()
    {
        const size_t before = processCount();
        std::stop_source stop;
        const std::jthread canceller([&](const std::stop_token &over) {
            while (!session->stat(at("begun"), {}) && sleepFor(50ms, over))
                continue;
            stop.request_stop();
        });
        const auto outcome = session->run({.argv = {"sh", "-c", "touch begun; sleep 500"}}, {.stop = stop.get_token()});
        QVERIFY2(failedWith(outcome, ErrorKind::Cancelled), errorText(outcome).c_str());
        if (traits().stoppable)
            SP_EVENTUALLY(processCount() == before);
        else
            SP_CONTAINS(outcome.error().remedy, "keeps running");
    }
};

SP_REGISTER_TEST(CommandsContract)

} // namespace sandpiper::test

#include "commands_contract.moc"
