#include "core/transport/ssh/packet_stream.h"

#include "core/base/system/descriptor.h"
#include "core/base/text.h"

#include <cstring>
#include <utility>

namespace sandpiper::ssh {

Result<BinaryReader> PacketStream::next(const Call &call)
{
    constexpr size_t lengthSize = 4;
    const std::string_view head = SP_TRY(atLeast(lengthSize, call));
    const size_t length = BinaryReader(head).uint32();
    if (length > maxPacketSize)
        return fail(ErrorKind::Malformed, "The answer could not be understood.", printable(head.substr(0, 60)));
    const std::string_view whole = SP_TRY(atLeast(lengthSize + length, call));
    m_start += lengthSize + length;
    return BinaryReader(whole.substr(lengthSize, length));
}

Result<std::string_view> PacketStream::atLeast(size_t count, const Call &call)
{
    while (m_end - m_start < count) {
        std::memmove(m_buffer.data(), m_buffer.data() + m_start, m_end - m_start);
        m_end -= std::exchange(m_start, 0);
        // Room for several packets like this one, so that a transfer takes few reads.
        m_buffer.resize(std::max({m_buffer.size(), 8 * count, size_t(4096)}));
        const size_t more = SP_TRY(readSome(m_descriptor, std::span(m_buffer).subspan(m_end), call));
        if (more == 0)
            return fail(ErrorKind::Unreachable, "The connection was lost.");
        m_end += more;
    }
    return std::string_view(m_buffer).substr(m_start, m_end - m_start);
}

} // namespace sandpiper::ssh
