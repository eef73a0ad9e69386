#pragma once

#include "core/model/bytes.h"

namespace sandpiper::engine {

/// Separates the two streams of a process that has no terminal. The engine sends them as frames, each behind eight
/// bytes that give its stream and length. Frames may be cut anywhere, and are passed on without being gathered.
class FrameSplitter
{
public:
    /// An empty sink discards its stream.
    FrameSplitter(ByteSink output, ByteSink errorOutput);

    /// Splits everything that `source` delivers. Fails if the source ends within a frame.
    [[nodiscard]] Result<void> drain(const ByteSource &source, const Call &call);

private:
    [[nodiscard]] Result<void> feed(std::string_view bytes);

    ByteSink m_output;
    ByteSink m_errorOutput;
    std::string m_header;
    size_t m_left = 0;
    bool m_isOutput = true;
};

} // namespace sandpiper::engine
