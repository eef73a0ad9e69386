#pragma once

#include "core/service/wire.h"

namespace sandpiper::service {

/// Which lines a `read` asks for.
struct LineWindow
{
    size_t offset = 0;
    size_t limit = 0;

    [[nodiscard]] static LineWindow askedIn(Fields &body);

    /// Returns the window's lines of a file, with a note in the protocol's wording if more remain.
    [[nodiscard]] Result<std::string> of(const std::string &bytes, const Call &call) const;
};

/// Converts a POSIX basic regular expression with GNU's additions, as `grep` takes it, to RE2's syntax.
[[nodiscard]] std::string fromBasicExpression(std::string_view basic);

} // namespace sandpiper::service
