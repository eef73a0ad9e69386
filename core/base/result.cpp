#include "core/base/result.h"

#include "core/base/text.h"

#include <cerrno>
#include <system_error>

namespace sandpiper {
namespace {

ErrorKind kindOfSystemError(int code)
{
    switch (code) {
    case ENOENT:
        return ErrorKind::NotFound;
    case EACCES:
    case EPERM:
    case EROFS:
        return ErrorKind::Denied;
    case EEXIST:
        return ErrorKind::Exists;
    case EISDIR:
    case ELOOP:
    case ENAMETOOLONG:
    case ENOTDIR:
        return ErrorKind::Invalid;
    case ECONNREFUSED:
    case ECONNRESET:
    case EPIPE:
        return ErrorKind::Unreachable;
    default:
        return ErrorKind::Failed;
    }
}

} // namespace

std::string Error::text() const
{
    std::string all = message;
    if (!detail.empty())
        all += " (" + detail + ")";
    if (!remedy.empty())
        all += " " + remedy;
    return all;
}

Failure fail(ErrorKind kind, std::string message, std::string detail, std::string remedy)
{
    // The remote side decides how long its message is; nobody reads more than this.
    constexpr size_t maxDetailLength = 600;
    if (detail.size() > maxDetailLength)
        detail = std::string(firstBytes(detail, maxDetailLength)) + "…";
    return Failure(Error{kind, std::move(message), std::move(detail), std::move(remedy)});
}

Failure withReason(ErrorReason reason, Failure failure)
{
    failure.value().reason = reason;
    return failure;
}

Failure failOnFile(ErrorKind kind, const std::string &path, std::string_view predicate)
{
    return Failure(Error{.kind = kind, .message = printable(path).append(" ").append(predicate), .path = path});
}

Error withPath(Error error, const std::string &path)
{
    error.message.replace(0, printable(error.path).size(), printable(path));
    error.path = path;
    return error;
}

Failure failSystem(const std::string &what, int code)
{
    return fail(kindOfSystemError(code), what + ": " + std::generic_category().message(code) + ".");
}

} // namespace sandpiper
