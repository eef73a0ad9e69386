#include "core/base/system/disk.h"
#include "core/base/units.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"

#include <thread>

namespace sandpiper::test {

class HostsTest : public QObject
{
    Q_OBJECT

    static std::string fileOf(Desk &desk) { return desk.fleet().folders().settings + "/hosts.json"; }

private Q_SLOTS:
    void savesEditsAndRemoves()
    {
        Desk desk;
        Fleet &fleet = desk.fleet();
        SP_MUST(fleet.saveHost({"one", "unix:///nowhere.sock"}, {}, {}));
        SP_REFUSED(Exists, fleet.saveHost({"one", "file:///tmp"}, {}, {}));
        SP_MUST(fleet.saveHost({"two", "unix:///nowhere.sock", true}, "one", {}));
        SP_REFUSED(NotFound, fleet.host("one"));
        SP_REFUSED(ReadOnly, SP_MUST(fleet.host("two"))->checkWritable());
        QVERIFY(!(QFile::permissions(fileOf(desk).c_str()) & (QFile::ReadGroup | QFile::ReadOther)));
        SP_MUST(fleet.removeHost("two", {}));
        SP_REFUSED(Invalid, fleet.removeHost("local", {}));
        QCOMPARE(fleet.members().size(), 1U);
    }

    void refusesWhatIsNoHost()
    {
        Desk desk;
        const std::vector<HostConfig> bad = {{"", "file:///a"},
                                             {"a/b", "file:///a"},
                                             {"local", "file:///a"},
                                             {"a", "local://"},
                                             {"a", "/var/run/x.sock"},
                                             {"a", "gopher://x"},
                                             {"a", "unix://relative"},
                                             {"a", "file://relative"},
                                             {"a", "tcp://me:pw@h.invalid"},
                                             {"a", "tcp://h.invalid:port"},
                                             {"a", "tcp://"},
                                             {"a", "file:///a", false, {{"tls_folder", "/"}}}};
        for (const HostConfig &config : bad)
            SP_REFUSED(Invalid, desk.fleet().saveHost(config, {}, {}));
        QVERIFY(!fileExists(fileOf(desk)));
    }

    void readsTheFileHoweverItWasSaved()
    {
        const std::string text =
            json("{'Version': 1,\r\n 'HOSTS': [{'Name': ' work ', 'URL': 'FILE:///srv ', 'Read_Only': true}]}\r\n");
        std::string wide = "\xff\xfe";
        for (const char c : text)
            wide += {c, '\0'};
        for (const std::string &saved : {text, "\xef\xbb\xbf" + text, wide}) {
            Desk desk;
            writeFile(fileOf(desk), saved);
            SP_MUST(desk.fleet().reload());
            QVERIFY(SP_MUST(desk.fleet().host("work"))->isUsable());
            SP_REFUSED(ReadOnly, SP_MUST(desk.fleet().host("work"))->checkWritable());
        }
    }

    void aFileThatCannotBeReadIsKeptAndNothingIsChanged()
    {
        const std::vector<std::pair<std::string, std::string>> cases = {
            {json("{'version': 2, 'hosts': []}"), "newer Sandpiper"},
            {json("{'version': 1, 'hosts': [{'name': 'a', 'url': 'file:///a', 'readonly': true}]}"), "“readonly”"},
            {json("{'version': 1, 'hosts': [{'name': 'a', 'url': 'file:///a', 'read_only': 'yes'}]}"), "true or false"},
            {json("{'version': 1,\n'hosts': [,]}"), "line 2"},
            {std::string(2 * mebibyte, ' '), "limit of 1 MiB"}};
        for (const auto &[text, cause] : cases) {
            Desk desk;
            writeFile(fileOf(desk), text);
            SP_CONTAINS(errorText(desk.fleet().reload()), cause);
            SP_REFUSED(ReadOnly, desk.create("local"));
            QVERIFY(!desk.fleet().saveHost({"b", "file:///b"}, {}, {}));
            QVERIFY(SP_MUST(readFile(fileOf(desk), 4 * mebibyte)) == text);
        }
    }

    void savesFromSeveralPlacesAtOnceLoseNothing()
    {
        Desk desk;
        {
            std::vector<std::jthread> savers(8);
            for (size_t saver = 0; saver < savers.size(); ++saver)
                savers[saver] = std::jthread([&desk, saver] {
                    ignoreFailure(
                        Fleet(desk.environment()).saveHost({"h" + std::to_string(saver), "file:///a"}, {}, {}));
                });
        }
        SP_MUST(desk.fleet().reload());
        QCOMPARE(desk.fleet().members().size(), 9U);
    }

    void aFolderHostShowsOnlyWhatIsUnderItsRoot()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("folder"));
        writeFile(desk.scratch("folders/one/file"), "1");
        writeFile(desk.scratch("folders/two/file"), "2");
        QVERIFY(QFile::link(desk.scratch("home").c_str(), desk.scratch("folders/disguise").c_str()));
        const auto host = SP_MUST(desk.fleet().host("folder"));
        QCOMPARE(SP_MUST(host->list({})).size(), 2U);
        SP_REFUSED(NotFound, host->find("..", {}));

        const auto one = SP_MUST(host->find("one", {}));
        QVERIFY(!one->info().isolated);
        SP_REFUSED(Denied, contentsOf(*one, one->info().workDir + "/../two/file"));
        SP_REFUSED(Denied, one->list("/", {}));
        SP_REFUSED(Unsupported, shell(*one, "true"));
        SP_REFUSED(Unsupported, one->change(Ability::Remove, {}));
    }
};

SP_REGISTER_TEST(HostsTest)

} // namespace sandpiper::test

#include "hosts_test.moc"
