#include "core/base/system/disk.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"

namespace sandpiper::test {

class RuntimeTest : public QObject
{
    Q_OBJECT

private Q_SLOTS:
    void yoursStandBesideAndInPlaceOfTheBuiltInOnes()
    {
        Desk desk;
        const RuntimeStore store = desk.fleet().runtimes();
        QCOMPARE(SP_MUST(store.list()).size(), 15U);
        const Runtime shipped = SP_MUST(store.load(" Rust "));
        const Runtime mine{"rust", "", "rust:1.80", {"g++"}, {"httpx[http2]>=0.27,<1"}, {"@types/node@20"}};
        SP_REFUSED(Conflict, store.save(mine, std::nullopt, {}));
        SP_MUST(store.save(mine, shipped, {}));
        SP_REFUSED(Conflict, store.save(shipped, shipped, {}));
        SP_MUST(store.save({"other", "", "registry.example:5000/a/b"}, std::nullopt, {}));
        QCOMPARE(SP_MUST(store.load("rust")), mine);
        QCOMPARE(SP_MUST(store.list()).size(), 16U);
        SP_MUST(store.remove("rust", {}));
        QCOMPARE(SP_MUST(store.load("rust")), shipped);
        SP_REFUSED(NotFound, store.remove("rust", {}));
    }

    void aNameIsOnlyEverAName()
    {
        for (const char *unfit :
             {"", "-r", "--index-url=x", "a b", "a;b", "$(a)", "a\nRUN b", "./a", "git+https://a/b"}) {
            QVERIFY2(!checkRuntime({.name = "r", .base = "b", .system = {unfit}}), unfit);
            QVERIFY2(!checkRuntime({.name = "r", .base = "b", .pip = {unfit}}), unfit);
            QVERIFY2(!checkRuntime({.name = "r", .base = "b", .npm = {unfit}}), unfit);
            QVERIFY2(!checkRuntime({.name = "r", .base = unfit}), unfit);
            QVERIFY2(!checkRuntime({.name = unfit, .base = "b"}), unfit);
        }
        QVERIFY(!checkRuntime({.name = "r", .base = "b", .system = {"bash-"}}));
    }

    void aFileThatCannotBeUsedIsNamedAndLeftAlone()
    {
        Desk desk;
        const RuntimeStore store = desk.fleet().runtimes();
        const std::string file = desk.fleet().folders().settings + "/runtimes.json";
        writeFile(file,
                  json("\xef\xbb\xbf{'Version': 1,\r\n'Runtimes': [{'Name': ' Mine ', 'BASE': 'b ', 'pip': [' a']}]}"));
        QCOMPARE(SP_MUST(store.load("mine")), (Runtime{.name = "mine", .base = "b", .pip = {"a"}}));

        for (const std::string &unfit : {json("{'version': 2, 'runtimes': []}"),
                                         json("{'version': 1, 'runtimes': [{'name': 'a', 'base': 'b', 'pip': [1]}]}"),
                                         json("{'version': 1, 'runtimes': [{'name': 'a', 'base': 'b', 'apt': []}]}")}) {
            writeFile(file, unfit);
            SP_CONTAINS(errorText(store.save({"new", "", "b"}, std::nullopt, {})), "runtimes.json");
            QCOMPARE(SP_MUST(readFile(file, mebibyte)), unfit);
        }
    }
};

SP_REGISTER_TEST(RuntimeTest)

} // namespace sandpiper::test

#include "runtime_test.moc"
