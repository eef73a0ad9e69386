#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sandpiper {

/// Writes big-endian numbers, and strings with their length in front. SSH uses this layout (RFC 4251, section 5), and
/// so do stored checkpoints, so it never changes.
class BinaryWriter
{
public:
    BinaryWriter &byte(std::uint8_t value);
    BinaryWriter &uint32(std::uint32_t value);
    BinaryWriter &uint64(std::uint64_t value);
    BinaryWriter &string(std::string_view bytes);
    BinaryWriter &raw(std::string_view bytes);

    [[nodiscard]] const std::string &bytes() const { return m_bytes; }
    void clear() { m_bytes.clear(); }

    /// Returns the written bytes with their length in front.
    [[nodiscard]] std::string packet() const;

private:
    std::string m_bytes;
};

/// Reads what BinaryWriter writes. Reading past the end returns zeros and empty strings, and is remembered as an error.
class BinaryReader
{
public:
    explicit BinaryReader(std::string_view bytes)
        : m_rest(bytes)
    {}

    std::uint8_t byte();
    std::uint32_t uint32();
    std::uint64_t uint64();
    std::string_view string();

    [[nodiscard]] std::string_view rest() const { return m_rest; }
    [[nodiscard]] bool overran() const { return m_overran; }

private:
    std::string_view take(size_t count);

    std::string_view m_rest;
    bool m_overran = false;
};

} // namespace sandpiper
