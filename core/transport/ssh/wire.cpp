#include "core/transport/ssh/wire.h"

#include "core/base/descriptor.h"
#include "core/base/text.h"

#include <cstring>
#include <utility>

namespace sandpiper::ssh {

WireWriter &WireWriter::byte(std::uint8_t value)
{
    m_bytes.push_back(static_cast<char>(value));
    return *this;
}

WireWriter &WireWriter::uint32(std::uint32_t value)
{
    return byte(value >> 24).byte(value >> 16).byte(value >> 8).byte(value);
}

WireWriter &WireWriter::uint64(std::uint64_t value)
{
    return uint32(value >> 32).uint32(value);
}

WireWriter &WireWriter::string(std::string_view bytes)
{
    return uint32(bytes.size()).raw(bytes);
}

WireWriter &WireWriter::raw(std::string_view bytes)
{
    m_bytes.append(bytes);
    return *this;
}

std::string WireWriter::packet() const
{
    WireWriter framed;
    framed.string(m_bytes);
    return std::move(framed.m_bytes);
}

std::uint8_t WireReader::byte()
{
    const std::string_view taken = take(1);
    return taken.empty() ? 0 : taken.front();
}

std::uint32_t WireReader::uint32()
{
    std::uint32_t value = 0;
    for (const unsigned char part : take(4))
        value = value << 8 | part;
    return value;
}

std::uint64_t WireReader::uint64()
{
    const std::uint64_t high = uint32();
    return high << 32 | uint32();
}

std::string_view WireReader::string()
{
    return take(uint32());
}

std::string_view WireReader::take(size_t count)
{
    if (count > m_rest.size()) {
        m_overran = true;
        m_rest = {};
        return {};
    }
    return std::exchange(m_rest, m_rest.substr(count)).substr(0, count);
}

Result<WireReader> PacketStream::next(const Call &call)
{
    constexpr size_t lengthSize = 4;
    const std::string_view head = SP_TRY(atLeast(lengthSize, call));
    const size_t length = WireReader(head).uint32();
    if (length > largestPacket)
        return fail(ErrorKind::Malformed, "The answer makes no sense.", printable(head.substr(0, 60)));
    const std::string_view whole = SP_TRY(atLeast(lengthSize + length, call));
    m_start += lengthSize + length;
    return WireReader(whole.substr(lengthSize, length));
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
