#include "tests/support/registry.h"

#include <QTest>

#include <map>

namespace sandpiper::test {
namespace {

std::map<QString, TestFactory> &factories()
{
    static std::map<QString, TestFactory> all;
    return all;
}

} // namespace

bool registerTest(const char *name, TestFactory factory)
{
    return factories().emplace(name, factory).second;
}

int runRegisteredTests(const QStringList &arguments)
{
    if (arguments.size() == 1) {
        int failures = 0;
        for (const auto &[name, factory] : factories())
            failures += QTest::qExec(factory().get(), arguments);
        return failures == 0 ? 0 : 1;
    }

    const auto chosen = factories().find(arguments[1]);
    if (chosen == factories().end()) {
        qCritical() << "There is no test class named" << arguments[1];
        return 2;
    }
    return QTest::qExec(chosen->second().get(), arguments.mid(1));
}

} // namespace sandpiper::test
