#include "core/backends/local/bubblewrap.h"
#include "core/backends/local/sandbox_folder.h"
#include "core/base/system/child_process.h"
#include "core/base/system/disk.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"
#include "tests/support/onlooker.h"

#include <QDir>
#include <QProcess>

#include <csignal>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>

namespace sandpiper::test {

/// What is particular to built-in sandboxes.
class LocalTest : public QObject
{
    Q_OBJECT

    std::unique_ptr<Desk> m_desk;
    std::shared_ptr<SessionHandle> m_session;

private Q_SLOTS:
    void init()
    {
        m_desk = std::make_unique<Desk>();
        SP_SKIP_IF(m_desk->addHost("local"));
        m_session = SP_MUST(m_desk->create("local"));
    }

    void cleanup()
    {
        m_session.reset();
        m_desk.reset();
    }

    void seesNothingPrivate()
    {
        const std::string hidden = "/root /run /var /sys /mnt /etc/shadow /etc/ssh /etc/ssl/private /etc/machine-id "
                                   "/etc/resolv.conf /tmp/.X11-unix "
                                   + m_desk->scratch("");
        QCOMPARE(SP_MUST(shell(*m_session, "for p in " + hidden + "; do [ ! -e $p ] || echo $p; done")), ""s);
        QCOMPARE(SP_MUST(shell(*m_session, "find /home")), "/home\n/home/sandbox\n"s);
        QCOMPARE(SP_MUST(shell(*m_session, "cut -d: -f1 /etc/passwd")), "sandbox\nnobody\n"s);
        QCOMPARE(SP_MUST(shell(*m_session, "env | cut -d= -f1 | grep -vx -e PWD -e _ -e SHLVL | sort | xargs")),
                 "HOME LANG PATH USER\n"s);
        QCOMPARE(SP_MUST(shell(*m_session, "ls /proc/self/fd | xargs")), "0 1 2 3\n"s);
    }

    void hasNoPrivilegeAndWritesOnlyWhereItShould()
    {
        QCOMPARE(
            SP_MUST(shell(*m_session, "grep -E '^(CapEff|CapBnd|NoNewPrivs)' /proc/self/status | cut -f2 | xargs")),
            "0000000000000000 0000000000000000 1\n"s);
        QCOMPARE(
            SP_MUST(shell(*m_session, "for d in / /usr /etc /dev /tmp /workspace; do [ ! -w $d ] || echo $d; done")),
            "/tmp\n/workspace\n"s);
        QVERIFY(!shell(*m_session, "unshare --user true"));
        QCOMPARE(SP_MUST(shell(*m_session, "kill -KILL 1; echo 1 | awk '{print $1 + 1}'")), "2\n"s);
    }

    void cannotReachThisComputersLoopback()
    {
        const Descriptor listener(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
        sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
        socklen_t size = sizeof(address);
        QCOMPARE(bind(listener.get(), reinterpret_cast<sockaddr *>(&address), size), 0);
        QCOMPARE(listen(listener.get(), 4), 0);
        getsockname(listener.get(), reinterpret_cast<sockaddr *>(&address), &size);

        const std::string knock = "bash -c ': </dev/tcp/127.0.0.1/" + std::to_string(ntohs(address.sin_port)) + "'";
        QCOMPARE(QProcess::execute("sh", {"-c", knock.c_str()}), 0);
        SP_CONTAINS(errorText(shell(*m_session, knock)), "refused");
    }

    void isSharedWithOtherProcessesAndNoticedWhenKilled()
    {
        SP_MUST(shell(*m_session, "echo scratch >/tmp/note"));
        Fleet other(m_desk->environment());
        const Onlooker onlooker(other);
        SP_EVENTUALLY(onlooker.isLive("local"));
        const auto same = SP_MUST(SP_MUST(other.host("local"))->find(m_session->info().name, {}));
        QCOMPARE(SP_MUST(contentsOf(*same, "/tmp/note")), "scratch\n"s);

        const local::SandboxFolder folder(other.folders().data + "/sandboxes/" + same->info().name);
        kill(SP_MUST(folder.connect()).process, SIGKILL);
        SP_EVENTUALLY(onlooker.row(m_session->info().name).info.state == SessionState::Stopped);
    }

    void removesAWorkspaceHoweverItWasLeft()
    {
        writeFile(m_desk->scratch("outside/file"), "mine");
        SP_MUST(shell(*m_session, "ln -s " + m_desk->scratch("outside")
                                      + " link; mkdir -p shut/in; : >shut/in/file;"
                                        "chmod 0 shut/in shut; mkdir -p $(printf 'd/%.0s' $(seq 1500))"));
        SP_MUST(m_session->change(Ability::Remove, {}));
        QVERIFY(QDir(m_desk->scratch("sandpiper/sandboxes").c_str()).isEmpty());
        QVERIFY(fileExists(m_desk->scratch("outside/file")));
    }

    void willNotStartOnAWorkspaceThatBecameALink()
    {
        writeFile(m_desk->scratch("project/file"), "");
        writeFile(m_desk->scratch("other/secret"), "");
        auto session = SP_MUST(m_desk->create("local", {.workspace = m_desk->scratch("project")}));
        SP_MUST(session->change(Ability::Stop, {}));
        SP_MUST(removeTree(m_desk->scratch("project")));
        QVERIFY(QFile::link(m_desk->scratch("other").c_str(), m_desk->scratch("project").c_str()));

        session = SP_MUST(m_desk->reopen(session->info()));
        SP_REFUSED(Denied, session->change(Ability::Start, {}));
        QVERIFY(!contentsOf(*session, "/workspace/secret"));
    }

    void aRecordFromANewerVersionIsShownAndLeftAlone()
    {
        const std::string record = m_desk->scratch("sandpiper/sandboxes/future/sandbox.json");
        writeFile(record, json("{'version': 3}"));
        const auto future = SP_MUST(SP_MUST(m_desk->fleet().host("local"))->find("future", {}));
        SP_CONTAINS(errorText(future->change(Ability::Remove, {})), "newer Sandpiper");
        QCOMPARE(SP_MUST(readFile(record, 100)), json("{'version': 3}"));
    }

    void neverRunsUnsandboxed()
    {
        auto variables = m_desk->variables();
        variables["PATH"] = m_desk->scratch("bin");
        Fleet fleet{Environment(variables)};
        SP_MUST(fleet.reload());
        const auto local = SP_MUST(fleet.host("local"));
        SP_CONTAINS(errorText(local->create({}, {})), "Install the package “bubblewrap”");

        writeFile(m_desk->scratch("bin/bwrap"),
                  "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1");
        QFile::setPermissions(m_desk->scratch("bin/bwrap").c_str(), QFile::ReadOwner | QFile::ExeOwner);
        SP_REFUSED(Unsupported, local->create({}, {}));
        QCOMPARE(SP_MUST(local->list({})).size(), 1U);
        SP_REFUSED(Unsupported, m_desk->create("local", {.image = "any"}));
    }

    void explainsAppArmorsRestriction()
    {
        writeFile(m_desk->scratch("sys/kernel/apparmor_restrict_unprivileged_userns"), "1\n");
        const Failure failure = local::explainLaunchFailure(
            "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted", m_desk->scratch("sys"));
        SP_CONTAINS(failure.value().message, "AppArmor");
        SP_CONTAINS(failure.value().remedy, "allow-sandboxes");
    }

    void appArmorsProfileIsLoadedOnlyAfterAYes()
    {
        const std::string root = m_desk->scratch("root");
        writeFile(root + "/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n");
        writeFile(root + "/usr/share/apparmor/extra-profiles/bwrap-userns-restrict", "profile");
        writeFile(root + "/etc/apparmor.d/other", "");
        for (const auto &[name, script] : {std::pair("sudo", R"("$@")"),
                                           {"apparmor_parser", R"(cp "$2" "$HOME/loaded")"},
                                           {"bwrap", R"(test -e "$HOME/loaded")"}}) {
            writeFile(root + "/bin/" + name, "#!/bin/sh\n"s + script);
            QCOMPARE(chmod((root + "/bin/" + name).c_str(), 0700), 0);
        }
        const Environment environment(
            std::map<std::string, std::string>{{"HOME", root}, {"PATH", root + "/bin:/usr/bin:/bin"}});
        for (const std::string answer : {"", "no\n", "Yes\n"}) {
            const ProgramOutput ran = SP_MUST(
                runForOutput({SANDPIPER_RIG "/../../installer/allow-sandboxes", root}, answer, environment, {}));
            SP_CONTAINS(ran.errors, "AppArmor keeps bubblewrap");
            QCOMPARE(ran.exitCode == 0, answer == "Yes\n");
            QCOMPARE(fileExists(root + "/loaded"), answer == "Yes\n");
        }
    }
};

SP_REGISTER_TEST(LocalTest)

} // namespace sandpiper::test

#include "local_test.moc"
