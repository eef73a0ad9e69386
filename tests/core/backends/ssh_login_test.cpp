#include "core/base/system/disk.h"
#include "core/base/units.h"
#include "tests/core/backends/ssh_fixture.h"
#include "tests/support/fault_proxy.h"
#include "tests/support/onlooker.h"

#include <sys/stat.h>

namespace sandpiper::test {

class SshLoginTest : public SshFixture
{
    Q_OBJECT

    static inline const std::string takesPasswords = "PasswordAuthentication yes\nPubkeyAuthentication no\n";

private Q_SLOTS:
    void logsInWithAKeyFile_data()
    {
        QTest::addColumn<QString>("options");
        QTest::addColumn<bool>("isLocked");
        for (const char *options : {"-t ed25519", "-t ecdsa -b 384", "-t ecdsa -m PEM", "-t rsa -b 2048",
                                    "-t rsa -b 2048 -m PEM", "-t rsa -b 2048 -m PKCS8"}) {
            QTest::addRow("%s", options) << options << false;
            QTest::addRow("%s, passphrase", options) << options << true;
        }
    }

    void logsInWithAKeyFile()
    {
        QFETCH(QString, options);
        QFETCH(bool, isLocked);
        start();
        sshd->makeKey("my key", (options + " -a 1").split(' ') << "-N" << (isLocked ? "sésame ouvre" : ""));
        sshd->authorise("my key");
        QVERIFY(QFile::remove(sshd->file("my key.pub").c_str()));
        sshd->configure("IdentityFile \"" + sshd->file("my key") + "\"", "missing");

        willAnswer({"wrong", "sésame ouvre", "sésame ouvre"});
        SP_MUST(test());
        const bool needsSsh = options.contains("rsa") && steps.contains("Transport");
        SP_CONTAINS(steps[needsSsh ? "Transport" : "Log in"],
                    needsSsh ? "needs libssh2 1.11" : "with the key " + sshd->file("my key"));
        const size_t questions = asked().size();
        QCOMPARE(questions > 1, isLocked);
        SP_MUST(test());
        QCOMPARE(asked().size(), questions);
    }

    void asksForNoPassphraseOfAKeyThatTheServerWouldNotTake()
    {
        start();
        sshd->makeKey("other", {"-t", "ed25519", "-N", "locked", "-a", "1"});
        sshd->configure("IdentityFile " + sshd->file("other"));
        SP_MUST(test());
        QVERIFY(asked().empty());
    }

    void saysWhyAKeyCouldNotBeUsed()
    {
        start();
        chmod(sshd->file("id").c_str(), 0644);
        SP_REFUSED(Denied, test());
        SP_CONTAINS(steps["Log in"], "others can read it");
    }

    void logsInWithAnAgent()
    {
        start();
        QProcess agent;
        const QString socket = sshd->file("agent").c_str();
        agent.start("ssh-agent", {"-D", "-a", socket});
        const auto endAgent = qScopeGuard([&agent] {
            agent.terminate();
            agent.waitForFinished();
        });
        QVERIFY(agent.waitForReadyRead());
        sshd->configure("IdentityAgent " + socket.toStdString(), "missing");
        for (const auto &[type, family] :
             std::map<std::string, std::string>{{"ed25519", "ED25519"}, {"ecdsa", "ECDSA"}, {"rsa", "RSA"}}) {
            sshd->makeKey(type, {"-t", type.c_str(), "-b", type == "rsa" ? "2048" : "256"});
            writeFile(sshd->file("authorized_keys"), sshd->publicKey(type));
            SP_MUST(runProgram("env", {"SSH_AUTH_SOCK=" + socket, "ssh-add", sshd->file(type).c_str()}));
            SP_MUST(test());
            const bool needsSsh = type == "rsa" && steps.contains("Transport");
            SP_CONTAINS(steps[needsSsh ? "Transport" : "Log in"],
                        needsSsh ? "needs libssh2 1.11" : "the agent's " + family + " key");
        }

        sshd->configure("IdentitiesOnly yes\nIdentityAgent " + socket.toStdString(), "missing");
        SP_REFUSED(Denied, test());
    }

    void logsInWithAPassword_data() { addTransports(); }

    void logsInWithAPassword()
    {
        QFETCH(bool, systemSsh);
        startFor(systemSsh, takesPasswords);
        willAnswer({"wrong", sshd->password()});
        SP_MUST(test());
        QCOMPARE(asked().size(), 2U);
        QCOMPARE(asked().back().kind, Question::Kind::Secret);
        QCOMPARE(sshd->logged("Accepted password"), 1);
    }

    void logsInByKeyboardInteractive_data() { addTransports(); }

    void logsInByKeyboardInteractive()
    {
        QFETCH(bool, systemSsh);
        startFor(systemSsh, "UsePAM yes\nKbdInteractiveAuthentication yes\nPubkeyAuthentication no\n");
        willAnswer({"wrong", sshd->password()});
        SP_MUST(test());
        SP_CONTAINS(asked().back().text, "Password:");
        QCOMPARE(sshd->logged("Accepted keyboard-interactive"), 1);
    }

    void logsInThoughPacketsArriveInPieces_data()
    {
        QTest::addColumn<QString>("method");
        for (const char *method : {"publickey", "password", "keyboard-interactive"})
            QTest::newRow(method) << method;
    }

    void logsInThoughPacketsArriveInPieces()
    {
        QFETCH(QString, method);
        start({.lines = "UsePAM yes\nKbdInteractiveAuthentication yes\nPasswordAuthentication yes\n"
                        "AuthenticationMethods "
                        + method.toStdString()});
        const std::string port = std::to_string(sshd->port());
        FaultProxy proxy("http://127.0.0.1:" + port);
        proxy.inject(Fault::Trickle);
        sshd->configure("Port " + std::to_string(proxy.port()) + "\nHostKeyAlias [127.0.0.1]:" + port);
        willAnswer({sshd->password()});
        SP_MUST(test());
        SP_CONTAINS(steps["Connect"], "libssh2");
        QCOMPARE(asked().size(), method == "publickey" ? 0U : 1U);
        QCOMPARE(sshd->logged("Accepted " + method), 1);
    }

    void givesEveryCredentialThatTheServerWants()
    {
        for (const char *methods : {"publickey,password", "password,publickey"}) {
            start({.lines = "PasswordAuthentication yes\nAuthenticationMethods "s + methods});
            willAnswer({sshd->password()});
            SP_MUST(test());
            SP_CONTAINS(steps["Log in"], "a password");
            SP_CONTAINS(steps["Log in"], "the key");
        }
    }

    void offersAKeptPasswordOnlyToTheMachineThatTookIt()
    {
        start({.lines = takesPasswords});
        willAnswer({sshd->password()});
        SP_MUST(test());
        const RealSshd other({.lines = takesPasswords});
        writeFile(other.file("known_hosts"), "other " + other.publicKey("host-ed25519"));
        sshd->configure("HostKeyAlias other\nUserKnownHostsFile " + other.file("known_hosts")
                        + "\nProxyCommand socat - TCP:127.0.0.1:" + std::to_string(other.port()));
        willAnswer({other.password()});
        SP_MUST(test());
        QCOMPARE(other.logged("Failed password"), 0);
    }

    void survivesATypoAfterKeysThatDidNotWork()
    {
        start({.lines = "PasswordAuthentication yes\nMaxAuthTries 3"});
        writeFile(sshd->file("authorized_keys"), "");
        willAnswer({"wrong", sshd->password()});
        SP_MUST(test());
    }

    void movesOnAfterThreeWrongPassphrases()
    {
        start();
        sshd->makeKey("locked", {"-t", "ed25519", "-N", "forgotten", "-a", "1"});
        sshd->authorise("locked");
        sshd->configure("IdentityFile " + sshd->file("locked"));
        willAnswer({"a", "b", "c", "d"});
        SP_MUST(test());
        QCOMPARE(asked().size(), 3U);
    }

    void waitsLongerForALogInThanForAConnection()
    {
        start({.lines = "AuthorizedKeysFile none\nAuthorizedKeysCommandUser root\n"
                        "AuthorizedKeysCommand /bin/sh -c 'sleep 1.5; cat {folder}/id.pub'"});
        sshd->configure("ConnectTimeout 1");
        SP_MUST(test());
    }

    void sendsNothingIfTheOperatorDeclines_data() { addTransports(); }

    void sendsNothingIfTheOperatorDeclines()
    {
        QFETCH(bool, systemSsh);
        startFor(systemSsh, takesPasswords);
        SP_REFUSED(Denied, test());
        SP_CONTAINS(steps["Log in"], "was cancelled");
        SP_EVENTUALLY(sshd->logged("authenticating user root") > 0);
        QCOMPARE(sshd->logged("Failed password"), 0);
    }

    void aRefusedLogInIsNotRepeatedUntilTheOperatorAsks()
    {
        start({.lines = takesPasswords});
        const auto host = SP_MUST(save());
        const Onlooker onlooker(desk->fleet());
        SP_EVENTUALLY(onlooker.host("box").problem.has_value());
        SP_REFUSED(Denied, host->list({}));
        QCOMPARE(asked().size(), 1U);

        willAnswer({sshd->password()});
        host->reconnect();
        SP_EVENTUALLY(onlooker.isLive("box"));

        sshd->kill();
        SP_EVENTUALLY(!onlooker.isLive("box"));
        sshd->start();
        SP_EVENTUALLY(onlooker.isLive("box"));
        QCOMPARE(asked().size(), 2U);
    }

    void usesTheSystemsSshForACertificateAndSaysSo()
    {
        start({.lines = "TrustedUserCAKeys {folder}/authority.pub"});
        sshd->makeKey("authority");
        sshd->makeKey("signed");
        SP_MUST(runProgram("ssh-keygen", {"-s", sshd->file("authority").c_str(), "-I", "test", "-n", "root",
                                          sshd->file("signed.pub").c_str()}));
        sshd->configure({}, "signed");
        const auto session = SP_MUST(machine());
        QCOMPARE(SP_MUST(shell(*session, "echo in")), "in\n"s);
        QCOMPARE(SP_MUST(session->details({})).facts.at(1).value, "The system's ssh. The log-in uses a certificate."s);
        QCOMPARE(sshd->logged("Connection from"), sshd->logged("Accepted publickey"));
    }

    void isNeverWeakerThanSshAndFindsThatOutOnlyOnce()
    {
        start({.lines = RealSshd::beyondLibssh2 + "PasswordAuthentication yes\nPubkeyAuthentication no"s});
        willAnswer({"wrong", sshd->password()});
        for (int round = 0; round < 3; ++round) {
            SP_MUST(test());
            SP_CONTAINS(steps["Transport"], "the key exchange sntrup761x25519");
        }
        QCOMPARE(asked().size(), 2U);
        QCOMPARE(sshd->logged("Connection from"), 4);

        sshd->configure("KexAlgorithms curve25519-sha256");
        willAnswer({sshd->password()});
        SP_MUST(test());
        SP_CONTAINS(steps["Connect"], "and the key exchange curve25519-sha256");
    }

    void aPasswordIsNotOfferedToAnotherPortOfTheSameAddress()
    {
        const RealSshd::Settings settings{.lines = RealSshd::beyondLibssh2
                                                   + "PasswordAuthentication yes\nPubkeyAuthentication no"s};
        for (int machine = 0; machine < 2; ++machine) {
            start(settings);
            willAnswer({sshd->password()});
            SP_MUST(test());
            QCOMPARE(sshd->logged("Failed password"), 0);
        }
    }

    void anyUsualLoginShellWorks_data()
    {
        QTest::addColumn<QString>("program");
        for (const char *program : {"dash", "zsh", "fish", "tcsh"})
            QTest::newRow(program) << "/usr/bin/" + QString(program);
    }

    void anyUsualLoginShellWorks()
    {
        QFETCH(QString, program);
        SP_SKIP_IF(QFile::exists(program) ? "" : program.toStdString() + " is not installed");
        start();
        sshd->kill();
        writeFile(sshd->file("shell"), program.toStdString());
        sshd->start();
        const std::shared_ptr<SessionHandle> session = SP_MUST(machine());
        const std::string awkward = "it's \\n \"$HOME\" !1 %s\n\\\n*\n";
        std::string output;
        SP_MUST(session->run({.argv = {"printf", "[%s]", awkward, "", "a\\b"}, .output = collectInto(output, kibibyte)},
                             {}));
        QCOMPARE(output, "[" + awkward + "][][a\\b]");
        QCOMPARE(SP_MUST(shell(*session, "echo $SHELL")), program.toStdString() + "\n");
    }

    void goesThroughJumpHosts_data() { addTransports(); }

    void goesThroughJumpHosts()
    {
        QFETCH(bool, systemSsh);
        startFor(systemSsh);
        const RealSshd first({});
        RealSshd second({});
        const auto named = [](const RealSshd &server, const std::string &name) {
            return replacedAll(readFile(server.configFile(), mebibyte).value(), "Host box", "Host " + name);
        };
        writeFile(sshd->file("jumps"), named(first, "first") + named(second, "second"));
        sshd->configure("Include " + sshd->file("jumps") + "\nMatch originalhost box\n ProxyJump first,second");
        SP_MUST(test());
        SP_CONTAINS(steps["Resolve"], "through root@127.0.0.1:" + std::to_string(first.port()) + " and ");
        QVERIFY(first.logged("Accepted publickey") > 0 && second.logged("Accepted publickey") > 0);
        QCOMPARE(sshd->logged("Accepted publickey"), 1);

        writeFile(first.file("known_hosts"), "@revoked * " + first.publicKey("host-ed25519"));
        SP_CONTAINS(errorText(test()), "The host key of first has been revoked");
        writeFile(first.file("known_hosts"), "* " + first.publicKey("host-ed25519"));

        // The machine itself is within reach all the while.
        second.kill();
        SP_REFUSED(Unreachable, test());
        QCOMPARE(sshd->logged("Accepted publickey"), 1);
    }

    void goesThroughAProxyCommand()
    {
        start();
        const std::string marker = sshd->file("proxied-%r");
        sshd->configure("ProxyCommand sh -c 'touch " + marker + "; exec socat - TCP:%h:%p'");
        SP_MUST(test());
        SP_CONTAINS(steps["Connect"], "libssh2");
        QVERIFY(fileExists(sshd->file("proxied-root")));

        sshd->configure("ProxyCommand sh -c 'echo no route today >&2'");
        SP_REFUSED(Unreachable, test());
        SP_CONTAINS(steps["Connect"], "no route today");
        QCOMPARE(sshd->logged("Accepted publickey"), 1);
    }

    void namesTheStepThatFailed()
    {
        start();
        SP_MUST(test());
        SP_CONTAINS(steps["SFTP"], sshd->home());
        SP_CONTAINS(steps["Engine"], "failed: No socket of Docker or Podman");

        sshd->configure("NoSuchKeyword yes");
        SP_REFUSED(Invalid, test());
        SP_CONTAINS(steps["Resolve"], "nosuchkeyword");
        sshd->configure("Host *\n ProxyJump box");
        SP_REFUSED(Invalid, test());
        sshd->configure({});
        SP_REFUSED(Denied, test("ssh://stranger@box"));
        SP_CONTAINS(steps["Log in"], "stranger@127.0.0.1");
        sshd->kill();
        SP_REFUSED(Unreachable, test());
        SP_CONTAINS(steps["Connect"], "Nothing is listening");
        QVERIFY(!steps.contains("Host key"));
    }
};

SP_REGISTER_TEST(SshLoginTest)

} // namespace sandpiper::test

#include "ssh_login_test.moc"
