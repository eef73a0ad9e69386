#include "core/base/system/disk.h"
#include "core/base/units.h"
#include "tests/core/backends/ssh_fixture.h"

#include <fmt/format.h>

namespace sandpiper::test {

class SshHostKeyTest : public SshFixture
{
    Q_OBJECT

    std::string knownHosts() const { return readFile(sshd->file("known_hosts"), mebibyte).value_or(""); }
    std::string name() const { return fmt::format("[127.0.0.1]:{}", sshd->port()); }

    bool sshAccepts() const
    {
        return runProgram("ssh", {"-F", sshd->configFile().c_str(), "-o", "BatchMode=yes", "-o", "UpdateHostKeys=no",
                                  "-o", "KexAlgorithms=curve25519-sha256", "box", "true"})
            .has_value();
    }

private Q_SLOTS:
    void acceptsAndRefusesWhatSshDoes()
    {
        start({.lines = "HostKey {folder}/host-ed25519\nHostKey {folder}/host-ecdsa\nHostKey {folder}/host-rsa"});
        sshd->makeKey("other");
        sshd->makeKey("other-ecdsa", {"-t", "ecdsa"});
        const std::vector<std::pair<const char *, bool>> cases = {
            {"{name} {ed25519}\n", true},
            {"{name} {ecdsa}\n", true},
            {"{name} {rsa}\n", true},
            {"# note\n\n  \t{name}\t{ed25519} a comment\r\n", true},
            {"elsewhere,{name},more {ed25519}", true},
            {"[127.0.0.?]:* {ed25519}\n", true},
            {"127.0.0.1 {ed25519}\n", true},
            {"{name} {other}\n{name} {ed25519}\n", true},
            {"{name} ssh-ed25519 AAAA\nnonsense\n{name} {ed25519}\n", true},
            {"@revoked * {other}\n{name} {ed25519}\n", true},
            {"@cert-authority * {other}\n{name} {ed25519}\n", true},
            {"", false},
            {"#{name} {ed25519}\n", false},
            {"\xef\xbb\xbf{name} {ed25519}\n", false},
            {"[127.0.0.1]:1 {ed25519}\n", false},
            {"*,!{name},!127.0.0.1 {ed25519}\n", false},
            {"{name} {other}\n", false},
            {"{name} {other-ecdsa}\n", false},
            {"{name} {other}\n{name} {ecdsa}\n", false},
            {"{name} {other}\n127.0.0.1 {ed25519}\n", false},
            {"{name} {ed25519}\n@revoked * {ed25519}\n", false},
            {"@revoked 127.0.0.1 {ed25519}\n127.0.0.1 {ed25519}\n", false},
            {"@cert-authority {name} {ed25519}\n", false},
        };
        for (const auto &[pattern, isAccepted] : cases) {
            std::string lines = replacedAll(pattern, "{name}", name());
            for (const std::string key : {"ed25519", "ecdsa", "rsa", "other", "other-ecdsa"})
                lines = replacedAll(lines, "{" + key + "}", sshd->publicKey(key[0] == 'o' ? key : "host-" + key));
            writeFile(sshd->file("known_hosts"), lines);
            QVERIFY2(sshAccepts() == isAccepted, pattern);
            const qsizetype offers = sshd->logged("key ED25519");
            const Result<std::string> outcome = test();
            QVERIFY2(isAccepted ? outcome.has_value() : failedWith(outcome, ErrorKind::Denied),
                     (pattern + errorText(outcome)).c_str());
            QVERIFY2((sshd->logged("key ED25519") > offers) == isAccepted, pattern);
            QCOMPARE(knownHosts(), lines);
        }
    }

    void asksAboutAnUnknownKeyAndSavesIt_data() { addTransports(); }

    void asksAboutAnUnknownKeyAndSavesIt()
    {
        QFETCH(bool, systemSsh);
        startFor(systemSsh);
        sshd->configure("HashKnownHosts yes\nUpdateHostKeys no");
        const std::string others = "# mine\r\nelsewhere " + sshd->publicKey("id");
        writeFile(sshd->file("known_hosts"), others);
        SP_REFUSED(Denied, test());
        QCOMPARE(knownHosts(), others);
        QCOMPARE(asked().size(), 1U);
        QCOMPARE(asked().front().kind, Question::Kind::Trust);
        const std::string listed = SP_MUST(runProgram("ssh-keygen", {"-lf", sshd->file("host-ed25519.pub").c_str()}));
        SP_CONTAINS(asked().front().text, split(listed, ' ').at(1));

        willAnswer({""});
        SP_MUST(test());
        QVERIFY(knownHosts().starts_with(others + "\n|1|"));
        QVERIFY(sshAccepts());
        SP_MUST(test());
        QCOMPARE(asked().size(), 2U);
    }

    void refusesAChangedKeyWhateverTheConfiguration_data() { addTransports(); }

    void refusesAChangedKeyWhateverTheConfiguration()
    {
        QFETCH(bool, systemSsh);
        startFor(systemSsh);
        sshd->configure("StrictHostKeyChecking no");
        writeFile(sshd->file("known_hosts"), name() + " " + sshd->publicKey("id") + "\n");
        SP_REFUSED(Denied, test());
        SP_CONTAINS(steps["Host key"], "has changed");
        SP_CONTAINS(steps["Host key"], "ssh-keygen -f");
        QVERIFY(asked().empty());
        QCOMPARE(sshd->logged("publickey"), 0);
    }

    void heedsStrictnessAndAliases()
    {
        start();
        sshd->configure("StrictHostKeyChecking yes\nHostKeyAlias pet");
        SP_REFUSED(Denied, test());
        sshd->configure("StrictHostKeyChecking accept-new\nHostKeyAlias pet");
        SP_MUST(test());
        SP_CONTAINS(knownHosts(), "\npet " + sshd->publicKey("host-ed25519") + "\n");
        QVERIFY(asked().empty());
    }

    void reachesAServerWithOnlyAnRsaKey()
    {
        start({.lines = "HostKey {folder}/host-rsa"});
        writeFile(sshd->file("known_hosts"), "");
        willAnswer({""});
        SP_MUST(test());
        SP_CONTAINS(knownHosts(), sshd->publicKey("host-rsa"));
    }
};

SP_REGISTER_TEST(SshHostKeyTest)

} // namespace sandpiper::test

#include "ssh_host_key_test.moc"
