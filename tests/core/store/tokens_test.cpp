#include "core/base/system/disk.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"

#include <QScopeGuard>
#include <QStandardPaths>

namespace sandpiper::test {

class TokensTest : public QObject
{
    Q_OBJECT

    const HostConfig m_host{"far", "https://sandboxd.invalid"};

    static Result<std::string> fetch(Desk &desk, const HostConfig &host)
    {
        return Tokens(desk.environment(), desk.fleet().folders().settings).fetch(host, {});
    }

    static HostConfig saved(Desk &desk) { return desk.fleet().members().back().entry.config; }

    static std::string settingsFile(Desk &desk, const std::string &name)
    {
        return readFile(desk.fleet().folders().settings + "/" + name, 100'000).value_or("");
    }

private Q_SLOTS:
    void comesFromAVariableOrACommand()
    {
        Desk desk;
        const auto from = [&](const std::string &option, const std::string &value) {
            return fetch(desk, {"far", m_host.url, false, {{option, value}}});
        };
        QCOMPARE(SP_MUST(from(token_option::variable, serviceTokenVariable)), serviceToken);
        SP_CONTAINS(errorText(from(token_option::variable, "UNSET")), "UNSET, is not set");
        QCOMPARE(SP_MUST(from(token_option::command, R"(printf '\357\273\277 secret \r\nnotes\n'; sleep 3 &)")),
                 "secret"s);
        SP_CONTAINS(errorText(from(token_option::command, "true")), "is empty");
        SP_CONTAINS(errorText(from(token_option::command, R"(printf 'a\rX-Other: b')")), "is not a token");
        SP_REFUSED(TooLarge, from(token_option::command, "yes"));
        const std::string failure = errorText(from(token_option::command, "echo secret; echo secret >&2; exit 4"));
        QVERIFY2(contains(failure, "exit code 4") && !contains(failure, "secret"), failure.c_str());

        Fleet slipped(Environment({{"SANDPIPER_HOME", desk.scratch("other")}, {"TOKEN", "abc123"}}));
        SP_REFUSED(Invalid, slipped.saveHost({"far", m_host.url, false, {{token_option::variable, "abc123"}}}, {}, {}));
        SP_REFUSED(Invalid,
                   desk.fleet().saveHost({"far", m_host.url, false, {{token_option::variable, "$TOKEN"}}}, {}, {}));
        SP_REFUSED(Invalid, desk.fleet().saveHost({"far", m_host.url, false, {{token_option::variable, "A"}}}, {}, {},
                                                  NewToken{"x"}));
    }

    void goesIntoAFileOnlyWhenAllowedAndStaysWithItsAddress()
    {
        Desk desk;
        SP_REFUSED(Unsupported, desk.fleet().saveHost(m_host, {}, {}, NewToken{"first-secret"}));
        QCOMPARE(settingsFile(desk, "tokens.json") + settingsFile(desk, "hosts.json"), ""s);

        SP_MUST(desk.fleet().saveHost(m_host, {}, {}, NewToken{"first-secret", TokenPlace::File}));
        QCOMPARE(SP_MUST(fetch(desk, saved(desk))), "first-secret"s);
        QVERIFY(!(QFile::permissions(desk.fleet().tokensFile().c_str()) & (QFile::ReadGroup | QFile::ReadOther)));
        QVERIFY(!contains(settingsFile(desk, "hosts.json"), "secret"));

        HostConfig moved = saved(desk);
        moved.url = "https://elsewhere.invalid";
        SP_REFUSED(Denied, fetch(desk, moved));
        SP_REFUSED(Invalid, desk.fleet().saveHost(moved, "far", {}));
        SP_REFUSED(Exists, desk.fleet().saveHost(m_host, {}, {}, NewToken{"unused-secret", TokenPlace::File}));
        SP_MUST(desk.fleet().saveHost(moved, "far", {}, NewToken{"second-secret", TokenPlace::File}));
        QCOMPARE(QByteArray::fromStdString(settingsFile(desk, "tokens.json")).count("secret"), 1);
        SP_MUST(desk.fleet().removeHost("far", {}));
        QVERIFY(!contains(settingsFile(desk, "tokens.json"), "secret"));
    }

    void goesIntoARealKeychain()
    {
        for (const char *program : {"dbus-daemon", "gnome-keyring-daemon", "secret-tool"})
            SP_SKIP_IF(QStandardPaths::findExecutable(program).isEmpty() ? program + " is not installed"s : "");
        Desk desk;
        QProcessEnvironment environment;
        for (const auto &[name, value] : desk.variables())
            environment.insert(name.c_str(), value.c_str());
        environment.insert("XDG_RUNTIME_DIR", desk.scratch("home").c_str());

        // A bus that starts nothing by itself, so that the only keychain on it is this one.
        writeFile(desk.scratch("bus.conf"), privateBusConfiguration(desk));
        QProcess bus;
        QProcess keychain;
        const auto stopBoth = qScopeGuard([&] {
            for (QProcess *process : {&keychain, &bus}) {
                process->kill();
                process->waitForFinished();
            }
        });
        bus.start("dbus-daemon", {"--nofork", "--print-address", "--config-file", desk.scratch("bus.conf").c_str()});
        QVERIFY(bus.waitForReadyRead(waitTimeout));
        keychain.setProcessEnvironment(environment);
        keychain.start("gnome-keyring-daemon", {"--foreground", "--unlock", "--components=secrets"});
        keychain.write("passphrase");
        keychain.closeWriteChannel();

        QVERIFY(QTest::qWaitFor(
            [&] {
                return desk.fleet().members().size() > 1 || desk.fleet().saveHost(m_host, {}, {}, NewToken{"a secret"});
            },
            waitTimeout));
        const HostConfig host = saved(desk);
        QCOMPARE(SP_MUST(fetch(desk, host)), "a secret"s);
        QVERIFY(!contains(settingsFile(desk, "tokens.json") + settingsFile(desk, "hosts.json"), "secret"));
        SP_MUST(desk.fleet().removeHost("far", {}));
        SP_CONTAINS(errorText(fetch(desk, host)), "No token is saved");
    }
};

SP_REGISTER_TEST(TokensTest)

} // namespace sandpiper::test

#include "tokens_test.moc"
