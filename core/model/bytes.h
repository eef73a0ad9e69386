#pragma once

#include "core/base/call.h"

#include <span>
#include <string_view>

namespace sandpiper {

/// Takes bytes as they arrive. A failure ends the call that feeds it.
using ByteSink = std::function<Result<void>(std::string_view bytes)>;

/// Writes all that it has to a sink.
using ByteProducer = std::function<Result<void>(const ByteSink &sink)>;

/// Fills some of the buffer, waiting as long as the call allows. Returns the number of bytes, or zero at the end.
using ByteSource = std::function<Result<size_t>(std::span<char> buffer, const Call &call)>;

/// Bytes of a known size that can be read again, so that a write can try another way.
struct Content
{
    std::uint64_t size = 0;
    bool executable = false;
    std::function<Result<size_t>(std::uint64_t offset, std::span<char> buffer)> readAt;

    [[nodiscard]] static Content of(std::string bytes);

    /// Returns a source that reads from the start and reports progress. The source fails if there are fewer than `size`
    /// bytes.
    [[nodiscard]] ByteSource source() const;

    /// Reads all of it into memory.
    [[nodiscard]] Result<std::string> bytes() const;
};

/// Appends to `bytes`, and fails rather than let it grow beyond `limit`.
[[nodiscard]] ByteSink collectInto(std::string &bytes, size_t limit);

/// Drops the first `offset` bytes, passes on the next `limit`, and drops the rest.
[[nodiscard]] ByteSink sliceInto(ByteSink sink, std::uint64_t offset, std::uint64_t limit);

/// Moves as much of the start of `bytes` as fits into the buffer.
[[nodiscard]] size_t moveInto(std::span<char> buffer, std::string &bytes);

/// Keeps the first `limit` bytes that its sinks get, and drops the rest.
struct TruncatingSink
{
    size_t limit = 0;
    std::string bytes;
    bool isTruncated = false;

    [[nodiscard]] ByteSink sink();
};

/// Moves bytes until the source ends or `limit` have gone.
[[nodiscard]] Result<void> pump(const ByteSource &source, const ByteSink &sink, const Call &call,
                                std::uint64_t limit = UINT64_MAX);

} // namespace sandpiper
