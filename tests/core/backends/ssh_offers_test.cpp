#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/units.h"
#include "tests/core/backends/ssh_fixture.h"
#include "tests/support/onlooker.h"
#include "tests/support/outsider.h"
#include "tests/support/relay.h"

#include <unistd.h>

namespace sandpiper::test {

/// What an SSH host has besides what the contracts cover.
class SshOffersTest : public SshFixture
{
    Q_OBJECT

private Q_SLOTS:
    void listsEachSubfolderAndFollowsThem()
    {
        start();
        for (const char *file : {"one/a", "host/b", ".hidden/c", "plain"})
            writeFile(sshd->home() + "/my work/" + file, file);
        const auto host = SP_MUST(save("ssh://box/~/my%20work"));
        QCOMPARE(SP_MUST(host->list({})).size(), 3U);
        QCOMPARE(SP_MUST(host->find("host", {}))->info().workDir, sshd->home());
        QCOMPARE(SP_MUST(host->find("folder.host", {}))->info().workDir, sshd->home() + "/my work/host");
        SP_REFUSED(NotFound, host->find("plain", {}));

        const Onlooker onlooker(desk->fleet());
        SP_EVENTUALLY(onlooker.row("one").info.state == SessionState::Folder);
        SP_MUST(removeTree(sshd->home() + "/my work"));
        SP_EVENTUALLY(contains(onlooker.host("box").note, "my work does not exist"));
        QVERIFY(onlooker.isLive("box") && onlooker.row("one").info.id.empty());
    }

    void listsTheStoredWorkspacesOfASandboxd()
    {
        SP_SKIP_IF(desk->addHost("sandboxd-run"));
        start();
        desk->service().open("last-night");
        desk->service().run("last-night", "echo done >plan.md");
        desk->service().stop();
        const std::string workspace = desk->service().workspace("last-night");
        const auto session =
            SP_MUST(SP_MUST(save("ssh://box" + path::parent(path::parent(workspace))))->find("last-night", {}));
        QCOMPARE(session->info().workDir, workspace);
        QCOMPARE(SP_MUST(contentsOf(*session, workspace + "/plan.md")), "done\n"s);
    }

    void reachesTheEngineOfAnAddressThatNamesItsSocket_data() { addTransports(); }

    void reachesTheEngineOfAnAddressThatNamesItsSocket()
    {
        QFETCH(bool, systemSsh);
        SP_SKIP_IF(whyNoEngine("podman"));
        startFor(systemSsh);
        Outsider agent("podman");
        const std::string name = uniqueName();
        SP_MUST(agent.start(name));
        const auto host = SP_MUST(save(replacedAll(engineUrl("podman"), "unix://", "ssh://box")));
        const auto container = SP_MUST(host->find(name, {}));
        std::string output;
        const Command command{
            .argv = {"cat"}, .input = Content::of("through").source(), .output = collectInto(output, 99)};
        QCOMPARE(SP_MUST(container->run(command, {})).exitCode, 0);
        QCOMPARE(output, "through"s);
        SP_REFUSED(Exists, host->create({.name = "host", .image = testImage()}, {}));
    }

    void staysUsableWhileItsEngineIsAway()
    {
        SP_SKIP_IF(whyNoEngine("docker") + Relay::whyUnavailable());
        start();
        const std::string socket = sshd->file("engine.sock");
        Relay engine("UNIX-LISTEN:" + socket + ",unlink-early", engineUrl("docker"));
        Outsider agent("docker");
        const std::string name = uniqueName();
        SP_MUST(agent.start(name));
        SP_MUST(save("ssh://box" + socket));
        const Onlooker onlooker(desk->fleet());
        SP_EVENTUALLY(!onlooker.row(name).info.id.empty());

        engine.cut();
        SP_EVENTUALLY(contains(onlooker.host("box").note, "Its containers are not listed."));
        QVERIFY(onlooker.isLive("box") && onlooker.row(name).info.id.empty());
        QCOMPARE(onlooker.row("host").info.state, SessionState::Running);
        engine.start();
        SP_EVENTUALLY(!onlooker.row(name).info.id.empty() && onlooker.host("box").note.empty());
    }

    void aTunnelListensNowhereThatOthersCouldReach_data() { addTransports(); }

    void aTunnelListensNowhereThatOthersCouldReach()
    {
        QFETCH(bool, systemSsh);
        SP_SKIP_IF(whyNoEngine("docker"));
        start({.lines = systemSsh ? RealSshd::beyondLibssh2 : "", .engineUrl = engineUrl("docker")});
        SP_MUST(SP_MUST(save())->list({}));
        // The kind of each socket that this process or a child of it listens on, and the mode of its folder.
        const QString script = "ss -Hlnp -A tcp,unix | grep -E pid=\\($(pgrep -d '|' -P $0)'|'$0\\), "
                               "| grep -v @sandpiper-busy | while read -r kind _ _ _ place _; do echo $kind $(stat -c "
                               "%a ${place%/*}); done "
                               "| sort -u";
        QCOMPARE(SP_MUST(runProgram("sh", {"-c", script, QString::number(getpid())})), "u_str 700\n"s);
    }

    void offersWhatARestrictedAccountHas()
    {
        start({.lines = "ForceCommand internal-sftp\nDisableForwarding yes"});
        const auto filesOnly = SP_MUST(machine());
        SP_MUST(filesOnly->list(sshd->home(), {}));
        SP_REFUSED(Unsupported, shell(*filesOnly, "true"));

        sitDownAfresh();
        start({.hasSftp = false});
        const auto commandsOnly = SP_MUST(machine());
        QCOMPARE(SP_MUST(shell(*commandsOnly, "pwd")), commandsOnly->info().workDir + "\n");
        SP_CONTAINS(errorText(commandsOnly->list("/", {})), "does not allow SFTP");
    }

    void sendsTheConfiguredVariablesAndUtf8Mode_data() { addTransports(); }

    void sendsTheConfiguredVariablesAndUtf8Mode()
    {
        QFETCH(bool, systemSsh);
        startFor(systemSsh, "AcceptEnv SET SANDPIPER_*");
        sshd->configure("SetEnv REFUSED=no SET=\"a b\"\nSendEnv SANDPIPER_NO_*");
        const auto session = SP_MUST(machine());
        QCOMPARE(SP_MUST(shell(*session, "echo $REFUSED$SET$SANDPIPER_NO_DISCOVERY$SANDPIPER_HOME")), "a b1\n"s);
        const auto terminal = SP_MUST(session->openTerminal({}, {}, {.program = "sh"}));
        SP_MUST(terminal->write("stty -a; exit\n", {}));
        SP_CONTAINS(readUntil(*terminal, "the end of all output"), " iutf8");
    }

    void whatStartUpFilesPrintIsNotOutput()
    {
        start();
        writeFile(sshd->home() + "/.bashrc", "echo welcome");
        const auto session = SP_MUST(machine());
        std::string output;
        SP_MUST(session->run({.argv = {"printf", "%s", "a!\\'b"}, .output = collectInto(output, 99)}, {}));
        QCOMPARE(output, "a!\\'b"s);
        QCOMPARE(SP_MUST(session->run({.argv = {"sh", "-c", "kill -9 $$"}}, {})).exitCode, 137);
    }

    void readsFilesThatLieAboutTheirSizeAndListsLargeFolders()
    {
        start();
        const auto session = SP_MUST(machine());
        SP_CONTAINS(SP_MUST(contentsOf(*session, "/proc/version")), "Linux version");
        SP_MUST(shell(*session, "seq 5000 | xargs touch; ln -s 1 link"));
        QCOMPARE(SP_MUST(session->list(sshd->home(), {})).entries.size(), 5001U);
    }
};

SP_REGISTER_TEST(SshOffersTest)

} // namespace sandpiper::test

#include "ssh_offers_test.moc"
