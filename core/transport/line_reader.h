#pragma once

#include "core/model/bytes.h"

#include <optional>

namespace sandpiper {

/// Cuts a stream into lines. A call that times out can be repeated.
class LineReader
{
public:
    LineReader(ByteSource source, size_t maxLineLength);

    /// Returns the next line without its line feed, or nullopt at the end, where an unfinished line is dropped.
    [[nodiscard]] Result<std::optional<std::string>> next(const Call &call);

private:
    ByteSource m_source;
    size_t m_maxLineLength;
    std::string m_unread;
};

} // namespace sandpiper
