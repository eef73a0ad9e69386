#pragma once

#include "core/base/result.h"
#include "core/base/text.h"
#include "tests/support/registry.h"

#include <QTest>

#include <algorithm>

namespace QTest {

template <>
inline char *toString(const std::string &text)
{
    return qstrdup(('"' + sandpiper::printable(text) + '"').c_str());
}

} // namespace QTest

namespace sandpiper::test {

using namespace std::string_literals;

/// How long a test waits for something that should happen, in milliseconds. Generous, because it measures nothing.
constexpr int waitTimeout = 30'000;

/// JSON written with single quotes. Raw string literals would do, but moc misreads the double quotes in them.
inline std::string json(std::string text)
{
    std::ranges::replace(text, '\'', '"');
    return text;
}

/// The text, ready to be shown, if `part` is not in it.
inline std::optional<std::string> ifLacking(std::string_view text, std::string_view part)
{
    return contains(text, part) ? std::nullopt : std::optional(printable(text));
}

/// For a step of setting up, where there is no test to fail.
template <typename T>
void abortUnless(const Result<T> &result)
{
    if (!result)
        qFatal("%s", result.error().text().c_str());
}

template <typename T>
std::string errorText(const Result<T> &result)
{
    return result ? "it succeeded" : result.error().text();
}

} // namespace sandpiper::test

/// The value of a Result, or a failed test.
#define SP_MUST(...) SP_MUST_AS(SP_PASTE(checked, __COUNTER__), __VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses): `checked` is a name being declared.
#define SP_MUST_AS(checked, ...)                                                                                       \
    __extension__({                                                                                                    \
        auto checked = (__VA_ARGS__);                                                                                  \
        if (!checked)                                                                                                  \
            QFAIL(checked.error().text().c_str());                                                                     \
        ::sandpiper::detail::unwrap(checked);                                                                          \
    })
// NOLINTEND(bugprone-macro-parentheses)

/// Checks that a Result is a failure of the given ErrorKind.
#define SP_REFUSED(kind, ...)                                                                                          \
    do {                                                                                                               \
        const auto refused = (__VA_ARGS__);                                                                            \
        QVERIFY2(failedWith(refused, ErrorKind::kind), ::sandpiper::test::errorText(refused).c_str());                 \
    } while (false)

#define SP_CONTAINS(text, part)                                                                                        \
    do {                                                                                                               \
        const std::optional<std::string> lacking = ::sandpiper::test::ifLacking(text, part);                           \
        QVERIFY2(!lacking, lacking.value_or("").c_str());                                                              \
    } while (false)

#define SP_EVENTUALLY(...) QTRY_VERIFY_WITH_TIMEOUT((__VA_ARGS__), ::sandpiper::test::waitTimeout)

/// Skips the test if `reason` is not empty.
#define SP_SKIP_IF(reason)                                                                                             \
    do {                                                                                                               \
        if (const std::string why = (reason); !why.empty())                                                            \
            QSKIP(why.c_str());                                                                                        \
    } while (false)
