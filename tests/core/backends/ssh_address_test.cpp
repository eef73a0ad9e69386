#include "core/transport/ssh/configured_names.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"

namespace sandpiper::test {

class SshAddressTest : public QObject
{
    Q_OBJECT

private Q_SLOTS:
    void aNameCannotBecomeAnOptionOrACommand()
    {
        Desk desk;
        for (const char *url : {"ssh://-oProxyCommand=id", "ssh://%2DoProxyCommand=id", "ssh://-l@box", "ssh://me@-v",
                                "ssh://a b", "ssh://a;id", "ssh://$(id)", "ssh://`id`@box", "ssh://[-v]", "ssh://",
                                "ssh://box:0", "ssh://box:65536", "ssh://box:srv", "ssh://[::1", "ssh://[::1]x"}) {
            SP_REFUSED(Invalid, desk.fleet().saveHost({"direct", url}, {}, {}));
            SP_REFUSED(Invalid, desk.fleet().saveHost({"service", "http://localhost", false, {{"via", url}}}, {}, {}));
        }
        for (const char *url :
             {"ssh://box", "SSH://me.too@Box-1.example:22/", "ssh://[::1]:2222/a%20b", "ssh://box/~/x"})
            SP_MUST(desk.fleet().saveHost({"fine", url}, "fine", {}));
    }

    void aPasswordInTheAddressIsRefusedAndNotRepeated()
    {
        Desk desk;
        const std::string refusal = errorText(desk.fleet().saveHost({"box", "ssh://me:hunter2@box"}, {}, {}));
        SP_CONTAINS(refusal, "cannot have a password");
        QVERIFY(!contains(refusal, "hunter2"));
    }

    void servicesBehindDifferentHostsKeepDifferentRecords()
    {
        const HostConfig one{"one", "http://127.0.0.1:8080", false, {{"via", "ssh://a"}}};
        const HostConfig other{"other", one.url, false, {{"via", "ssh://b"}}};
        QVERIFY(one.dataFile({}, "policy") != other.dataFile({}, "policy"));
    }

    void offersNamesButNotPatterns()
    {
        const Desk desk;
        const std::string home = desk.scratch("home");
        writeFile(home + "/.ssh/config", "Include conf.d/* ~/more config\r\n"
                                         "  HOST=one \"two\"\t*.example web-? !not # three\r\n"
                                         "HostName no\nMatch host neither\n#Host nor\nHost -v a@b one\n");
        writeFile(home + "/.ssh/conf.d/a", "host = four");
        writeFile(home + "/more", "Host five\nInclude ~/more");
        QCOMPARE(joined(ssh::configuredNames(home + "/.ssh/config", home), " "), "five four one two"s);
        QVERIFY(ssh::configuredNames(home + "/missing", home).empty());
    }
};

SP_REGISTER_TEST(SshAddressTest)

} // namespace sandpiper::test

#include "ssh_address_test.moc"
