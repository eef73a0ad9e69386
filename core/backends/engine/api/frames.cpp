#include "core/backends/engine/api/frames.h"

namespace sandpiper::engine {

FrameSplitter::FrameSplitter(ByteSink output, ByteSink errorOutput)
    : m_output(std::move(output))
    , m_errorOutput(std::move(errorOutput))
{}

Result<void> FrameSplitter::drain(const ByteSource &source, const Call &call)
{
    SP_TRY(pump(source, [this](std::string_view bytes) { return feed(bytes); }, call));
    if (m_left > 0 || !m_header.empty())
        return fail(ErrorKind::Unreachable, "The engine's output was cut short.");
    return {};
}

Result<void> FrameSplitter::feed(std::string_view bytes)
{
    constexpr size_t headerSize = 8;
    while (!bytes.empty()) {
        const std::string_view piece = bytes.substr(0, m_left > 0 ? m_left : headerSize - m_header.size());
        bytes.remove_prefix(piece.size());
        if (m_left > 0) {
            m_left -= piece.size();
            if (const ByteSink &sink = m_isOutput ? m_output : m_errorOutput)
                SP_TRY(sink(piece));
            continue;
        }

        m_header += piece;
        if (m_header.size() < headerSize)
            break;
        const auto stream = static_cast<unsigned char>(m_header[0]);
        if (stream > 3 || m_header.compare(1, 3, "\0\0\0", 3) != 0)
            return fail(ErrorKind::Malformed, "The engine's output is not in the expected format.");
        m_isOutput = stream <= 1;
        for (const unsigned char byte : m_header.substr(4))
            m_left = m_left << 8 | byte;
        m_header.clear();
    }
    return {};
}

} // namespace sandpiper::engine
