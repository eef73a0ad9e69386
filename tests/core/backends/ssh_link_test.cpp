#include "core/base/system/disk.h"
#include "core/base/units.h"
#include "core/workspace/transfer.h"
#include "tests/core/backends/ssh_fixture.h"
#include "tests/support/onlooker.h"
#include "tests/support/outsider.h"
#include "tests/support/relay.h"

#include <QDir>

#include <future>
#include <semaphore>

namespace sandpiper::test {

/// One connection carrying many things at once, and what becomes of them when it breaks.
class SshLinkTest : public SshFixture
{
    Q_OBJECT

    static bool answers(TerminalChannel &terminal)
    {
        return terminal.write("echo $((6*7))x\n", {}) && contains(readUntil(terminal, "42x"), "42x");
    }

    std::string namesInHome() const
    {
        return QDir(sshd->home().c_str()).entryList(QDir::Files | QDir::Hidden).join(' ').toStdString();
    }

private Q_SLOTS:
    void aStalledTransferHoldsUpNothingElse_data() { addTransports(); }

    void aStalledTransferHoldsUpNothingElse()
    {
        QFETCH(bool, systemSsh);
        startFor(systemSsh);
        const auto session = SP_MUST(machine());
        SP_MUST(shell(*session, "truncate -s 64M large"));
        std::counting_semaphore stalled(0);
        std::stop_source resume;
        std::uint64_t received = 0;
        const auto stall = [&](std::string_view bytes) -> Result<void> {
            received += bytes.size();
            if (received > 16 * mebibyte && !resume.stop_requested()) {
                stalled.release();
                sleepFor(Milliseconds(2 * waitTimeout), resume.get_token());
            }
            return {};
        };
        auto download = std::async([&] { return session->read(sshd->home() + "/large", Files::wholeFile, stall, {}); });
        QVERIFY(stalled.try_acquire_for(Milliseconds(waitTimeout)));

        const auto unread = SP_MUST(session->openTerminal({}, {}));
        SP_MUST(unread->write("yes\n", {}));
        QVERIFY(answers(*SP_MUST(session->openTerminal({}, {}))));
        QCOMPARE(SP_MUST(session->stat(sshd->home() + "/large", {})).size, 64 * mebibyte);
        resume.request_stop();
        SP_MUST(download.get());
        QCOMPARE(received, 64 * mebibyte);
        QCOMPARE(sshd->logged("Accepted publickey"), 1);
    }

    void goesBeyondTheServersLimitOnChannels_data() { addTransports(); }

    void goesBeyondTheServersLimitOnChannels()
    {
        QFETCH(bool, systemSsh);
        startFor(systemSsh, "MaxSessions 2");
        const auto session = SP_MUST(machine());
        std::vector<std::unique_ptr<TerminalChannel>> terminals;
        terminals.reserve(4);
        for (int count = 0; count < 4; ++count)
            terminals.push_back(SP_MUST(session->openTerminal({}, {})));
        QVERIFY(std::ranges::all_of(terminals, [](const auto &terminal) { return answers(*terminal); }));
        QVERIFY(!SP_MUST(session->run({.argv = {"sleep", "500"}, .timeout = 200ms}, {})).mayStillRun);

        terminals.clear();
        SP_EVENTUALLY(shell(*session, "pgrep -c -f '^sshd: root'") == "2\n");
    }

    void saysSoIfTheServerAllowsNoChannel()
    {
        start({.lines = "MaxSessions 0"});
        const auto session = SP_MUST(machine());
        SP_CONTAINS(errorText(session->openTerminal({}, {})), "allows no more shells");
    }

    void outlivesNewKeysAndTheServersOwnKeepAlives()
    {
        start({.lines = "RekeyLimit 256K\nClientAliveInterval 1\nClientAliveCountMax 1"});
        const auto session = SP_MUST(machine());
        const std::string bytes = arbitraryBytes(8 * mebibyte);
        std::string output;
        const Command command{.argv = {"sh", "-c", "cat; sleep 3"},
                              .input = Content::of(bytes).source(),
                              .output = collectInto(output, 9 * mebibyte)};
        QCOMPARE(SP_MUST(session->run(command, {})).exitCode, 0);
        QVERIFY(output == bytes);
        QCOMPARE(sshd->logged("Accepted publickey"), 1);
    }

    void aServerKilledInMidTransferLeavesNoPartialFile_data() { addTransports(); }

    void aServerKilledInMidTransferLeavesNoPartialFile()
    {
        QFETCH(bool, systemSsh);
        startFor(systemSsh);
        const auto session = SP_MUST(machine());
        SP_MUST(shell(*session, "truncate -s 1G large; echo old >kept"));
        const Call killing{.progress = [this](std::uint64_t done) {
            if (done > 12 * mebibyte)
                sshd->kill();
        }};
        SP_MUST(makePrivateFolder(desk->scratch("down")));
        SP_REFUSED(Unreachable, downloadFile(*session, sshd->home() + "/large", desk->scratch("down/large"),
                                             Overwrite::No, killing));
        QVERIFY(QDir(desk->scratch("down").c_str()).isEmpty(QDir::Files | QDir::Hidden));

        sshd->start();
        SP_REFUSED(Unreachable,
                   uploadFile(*session, sshd->home() + "/large", sshd->home() + "/kept", Overwrite::Yes, killing));
        QCOMPARE(SP_MUST(readFile(sshd->home() + "/kept", 100)), "old\n"s);
        SP_CONTAINS(namesInHome(), ".sandpiper-");

        sshd->start();
        QCOMPARE(SP_MUST(contentsOf(*session, sshd->home() + "/kept")), "old\n"s);
        QCOMPARE(namesInHome(), "kept large"s);
    }

    void aLostConnectionIsNeverTakenForAnExit_data() { addTransports(); }

    void aLostConnectionIsNeverTakenForAnExit()
    {
        QFETCH(bool, systemSsh);
        startFor(systemSsh);
        const auto session = SP_MUST(machine());
        const auto terminal = SP_MUST(session->openTerminal({}, {}));
        QVERIFY(answers(*terminal));
        const auto killServer = [this](std::string_view) {
            sshd->kill();
            return Result<void>();
        };
        SP_REFUSED(Unreachable,
                   session->run({.argv = {"sh", "-c", "echo begun; sleep 500"}, .output = killServer}, {}));
        const ByteSource output = std::bind_front(&TerminalChannel::read, terminal.get());
        SP_REFUSED(Unreachable, pump(output, [](std::string_view) { return Result<void>(); }, {}));

        sshd->start();
        QVERIFY(answers(*SP_MUST(session->openTerminal({}, {}))));
    }

    void noticesASilentLineAndKeepsItsContainersMeanwhile()
    {
        SP_SKIP_IF(whyNoEngine("docker") + Relay::whyUnavailable());
        start({.engineUrl = engineUrl("docker")});
        Relay line("TCP-LISTEN:0,bind=127.0.0.1", "tcp://127.0.0.1:" + std::to_string(sshd->port()));
        sshd->configure("ServerAliveInterval 1\nServerAliveCountMax 1\nStrictHostKeyChecking accept-new\nPort "
                        + std::to_string(line.port()));
        Outsider agent("docker");
        const std::string name = uniqueName();
        SP_MUST(agent.start(name));
        SP_MUST(save());
        const Onlooker onlooker(desk->fleet());
        SP_EVENTUALLY(onlooker.row(name).info.state == SessionState::Running);

        line.freeze();
        SP_EVENTUALLY(!onlooker.isLive("box"));
        QVERIFY(onlooker.row(name).staleSince);
        line.thaw();
        SP_EVENTUALLY(onlooker.isLive("box") && !onlooker.row(name).staleSince);
    }
};

SP_REGISTER_TEST(SshLinkTest)

} // namespace sandpiper::test

#include "ssh_link_test.moc"
