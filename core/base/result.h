#pragma once

#include <tl/expected.hpp>

#include <string>
#include <utility>

namespace sandpiper {

enum class ErrorKind {
    Invalid,     ///< The request or a file that the user wrote makes no sense.
    NotFound,    ///< No such host, session or file.
    Exists,      ///< The name is taken.
    Conflict,    ///< The session or file is not in the state that this needs.
    Denied,      ///< The remote side, or a rule of ours, forbids it.
    ReadOnly,    ///< The host is marked read-only.
    Unsupported, ///< This host or session does not have the ability.
    Unreachable, ///< No connection, or it broke.
    TimedOut,
    Cancelled,
    TooLarge,  ///< A stated limit was exceeded.
    Malformed, ///< The remote side's answer, or a stored file, could not be understood.
    Failed,
};

/// Refines an error's kind for callers that need to know more. No code reads an error's sentences to decide anything.
enum class ErrorReason {
    None,
    Refused,             ///< A rule or a person decided against an agent's call.
    NotApproved,         ///< An agent's call needed a decision, and none could be had.
    NeedsConsent,        ///< The user must confirm the action, and could not be asked.
    WouldResetIdleTimer, ///< Only the live files could answer, and the user has not chosen to read those.
    NeedsHelperPod,      ///< A stopped sandbox's files can be read only after Ability::MountVolume.
    NeverSent,           ///< The host certainly did not get the request.
    NoAnswer,            ///< The host stayed silent until the timeout.
    MayHaveRun,          ///< The command or change may have taken effect, or may still be running.
};

struct Error
{
    ErrorKind kind = ErrorKind::Failed;
    std::string message; ///< One sentence for the operator.
    std::string detail;  ///< What the remote side said. Untrusted.
    std::string remedy;  ///< How to fix the problem, if that is possible.
    ErrorReason reason = ErrorReason::None;
    std::string path; ///< The file that failed, if the error was made by failOnFile().

    /// Returns the message, detail and remedy as one paragraph.
    [[nodiscard]] std::string text() const;

    bool operator==(const Error &) const = default;
};

template <typename T>
using Result = tl::expected<T, Error>;

using Failure = tl::unexpected<Error>;

[[nodiscard]] Failure fail(ErrorKind kind, std::string message, std::string detail = {}, std::string remedy = {});

[[nodiscard]] Failure withReason(ErrorReason reason, Failure failure);

/// Returns a failure whose message is the path followed by `predicate`, such as "does not exist.".
[[nodiscard]] Failure failOnFile(ErrorKind kind, const std::string &path, std::string_view predicate);

/// Returns an error from failOnFile(), reworded to name the same file by another path.
[[nodiscard]] Error withPath(Error error, const std::string &path);

/// Returns a failure of a system call, as "WHAT: No such file or directory." with the kind that fits `code`.
[[nodiscard]] Failure failSystem(const std::string &what, int code);

template <typename T>
[[nodiscard]] bool failedWith(const Result<T> &result, ErrorKind kind)
{
    return !result && result.error().kind == kind;
}

template <typename T>
[[nodiscard]] bool failedWith(const Result<T> &result, ErrorReason reason)
{
    return !result && result.error().reason == reason;
}

/// Discards a result on purpose, for clean-up and other steps whose outcome changes nothing.
template <typename T>
void ignoreFailure(const Result<T> &)
{}

namespace detail {

template <typename T>
T unwrap(Result<T> &result)
{
    return std::move(*result);
}

inline void unwrap(Result<void> &) {}

} // namespace detail
} // namespace sandpiper

/// Evaluates to a Result's value, or returns its error from the enclosing function: `const auto size =
/// SP_TRY(parseSize(text));`
#define SP_TRY(...) SP_TRY_AS(SP_PASTE(outcome, __COUNTER__), __VA_ARGS__)

#define SP_PASTE(left, right) SP_PASTE_EXPANDED(left, right)
#define SP_PASTE_EXPANDED(left, right) left##right
// NOLINTBEGIN(bugprone-macro-parentheses): `outcome` is a name being declared.
#define SP_TRY_AS(outcome, ...)                                                                                        \
    __extension__({                                                                                                    \
        auto outcome = (__VA_ARGS__);                                                                                  \
        if (!outcome)                                                                                                  \
            return ::sandpiper::Failure(std::move(outcome.error()));                                                   \
        ::sandpiper::detail::unwrap(outcome);                                                                          \
    })
// NOLINTEND(bugprone-macro-parentheses)
