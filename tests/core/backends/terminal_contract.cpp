#include "tests/core/backends/contract.h"

namespace sandpiper::test {

class TerminalContract : public Contract
{
    Q_OBJECT

private Q_SLOTS:
    void initTestCase_data()
    {
        addHosts({"docker", "podman", "local", "ssh", "ssh-system", "ssh-docker", "sandboxd-own", "kubernetes",
                  "kubernetes-v4", "daytona"});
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

    void opensTheChosenShellAsTheChosenUser()
    {
        const bool choosesUser = session->info().traits->commands.choosesUser;
        if (choosesUser) {
            SP_CONTAINS(errorText(session->openTerminal({}, {}, {.user = "stranger"})), "stranger");
            SP_REFUSED(NotFound, session->openTerminal({}, {}, {.program = "nope"}));
        } else {
            SP_REFUSED(Unsupported, session->openTerminal({}, {}, {.user = "agent"}));
        }
        const auto terminal = SP_MUST(session->openTerminal({}, {}, {"/bin/sh", choosesUser ? "agent" : ""}));
        SP_MUST(terminal->write("echo $0:$(id -un):$((6*7))x\n", {}));
        SP_CONTAINS(readUntil(*terminal, ":42x"), choosesUser ? "/bin/sh:agent:42x" : "/bin/sh:");
        QCOMPARE(SP_MUST(terminal->close({})), std::nullopt);
    }

    void controlCInterruptsTheForegroundJob()
    {
        const auto terminal = SP_MUST(session->openTerminal({}, {}));
        // Digits alone could be in the prompt, which has the sandbox's random name.
        SP_MUST(terminal->write("sh -c 'echo $((6*7))x; exec sleep 500'\n", {}));
        SP_CONTAINS(readUntil(*terminal, "42x"), "42x");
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

SP_REGISTER_TEST(TerminalContract)

} // namespace sandpiper::test

#include "terminal_contract.moc"
