#pragma once

#include <QObject>

#include <memory>

namespace sandpiper::test {

using TestFactory = std::unique_ptr<QObject> (*)();

bool registerTest(const char *name, TestFactory factory);

/// Runs the test class named by the first argument, passing the rest to QtTest, or every class if there is none.
int runRegisteredTests(const QStringList &arguments);

} // namespace sandpiper::test

#define SP_REGISTER_TEST(Class)                                                                                        \
    const bool registered##Class = ::sandpiper::test::registerTest(                                                    \
        #Class, []() -> std::unique_ptr<QObject> { return std::make_unique<Class>(); });
