#include "core/base/formats/binary_format.h"

#include <utility>

namespace sandpiper {

BinaryWriter &BinaryWriter::byte(std::uint8_t value)
{
    m_bytes.push_back(static_cast<char>(value));
    return *this;
}

BinaryWriter &BinaryWriter::uint32(std::uint32_t value)
{
    return byte(value >> 24).byte(value >> 16).byte(value >> 8).byte(value);
}

BinaryWriter &BinaryWriter::uint64(std::uint64_t value)
{
    return uint32(value >> 32).uint32(value);
}

BinaryWriter &BinaryWriter::string(std::string_view bytes)
{
    return uint32(bytes.size()).raw(bytes);
}

BinaryWriter &BinaryWriter::raw(std::string_view bytes)
{
    m_bytes.append(bytes);
    return *this;
}

std::string BinaryWriter::packet() const
{
    BinaryWriter framed;
    framed.string(m_bytes);
    return std::move(framed.m_bytes);
}

std::uint8_t BinaryReader::byte()
{
    const std::string_view taken = take(1);
    return taken.empty() ? 0 : taken.front();
}

std::uint32_t BinaryReader::uint32()
{
    std::uint32_t value = 0;
    for (const unsigned char part : take(4))
        value = value << 8 | part;
    return value;
}

std::uint64_t BinaryReader::uint64()
{
    const std::uint64_t high = uint32();
    return high << 32 | uint32();
}

std::string_view BinaryReader::string()
{
    return take(uint32());
}

std::string_view BinaryReader::take(size_t count)
{
    if (count > m_rest.size()) {
        m_overran = true;
        m_rest = {};
        return {};
    }
    return std::exchange(m_rest, m_rest.substr(count)).substr(0, count);
}

} // namespace sandpiper
