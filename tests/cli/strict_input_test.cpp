#include "core/base/system/disk.h"
#include "tests/cli/control_fixture.h"

namespace sandpiper::test {

/// What a person writes is understood in full, or refused with its cause.
class StrictInputTest : public ControlFixture
{
    Q_OBJECT

private Q_SLOTS:
    void aRulesetNamesItsMistake()
    {
        const std::pair<const char *, const char *> cases[] = {
            {"{'read': {'rules': [{'pattern': '**/.env', 'action': 'deny'}]}, 'read': {}}", "“read” is given twice"},
            {"{'read': {'rules': [{'pattern': 'a', 'action': 'deny', 'action': 'allow'}]}}", "“action” is given twice"},
            {"{'read': {}, ' Read': {}}", "is given twice"},
            {"{'default': 'ask',\n}", "line 2, column 1: JSON does not allow a trailing comma"},
            {"{'read': {'rules': [{'pattern': 'a', 'action': 'deny'}, ]}}", "trailing comma"},
            {"{ // mine\n'default': 'ask'}", "does not allow comments"},
            {"{'default': 'ask'} /* mine */", "does not allow comments"},
            {"# mine\n{}", "does not allow comments"}};
        for (const auto &[text, cause] : cases) {
            writeFile(desk->scratch("rules.json"), json(text));
            const Reply reply = control({"policy", "check", "--ruleset", "rules.json", "read", "/w/.env"});
            QCOMPARE(reply.status, 1);
            SP_CONTAINS(reply.errors, cause);
        }
    }

    void aHostIsNotMadeWritableByASecondKey()
    {
        const std::string file = desk->fleet().folders().settings + "/hosts.json";
        for (const std::string second :
             {"'read_only': false", "'Read_Only ': false", "'options': {'a': 'x', 'A': 'y'}"}) {
            const std::string text = json("{'version': 1, 'hosts': [{'name': 'p', 'url': 'file://" + desk->scratch("")
                                          + "', 'read_only': true, " + second + "}]}");
            writeFile(file, text);
            const Reply reply = control({"host", "add", "q", "file:///tmp"});
            QCOMPARE(reply.status, 1);
            SP_CONTAINS(reply.errors, "” is given twice");
            QCOMPARE(SP_MUST(readFile(file, text.size())), text);
        }
    }

    void aProfileRefusesASecondKey()
    {
        for (const std::string second : {"network", "Network"}) {
            writeFile(desk->fleet().folders().settings + "/profiles/mine.json",
                      json("{'version': 1, 'network': 'none', '" + second + "': 'open'}"));
            SP_CONTAINS(errorText(desk->fleet().profiles().load("mine")), "“network” is given twice");
        }
    }

    void psMeasuresForAFilterOrRefusesIt()
    {
        SP_SKIP_IF(desk->addHost("local"));
        SP_MUST(desk->create("local", {.name = "work"}));
        QCOMPARE(control({"ps", "local", "--json", "--filter", "memory>1k cpu<1000"}).array().size(), 1);
        QCOMPARE(control({"ps", "local", "--json", "--filter", "memory>1t"}).array().size(), 0);
        for (const char *filter : {"swap>1g", "cpu>lots", "state=running", "tenant:"})
            QCOMPARE(control({"ps", "local", "--filter", filter}).status, 2);
    }
};

SP_REGISTER_TEST(StrictInputTest)

} // namespace sandpiper::test

#include "strict_input_test.moc"
