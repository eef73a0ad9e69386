#pragma once

#include "core/base/call.h"

#include <cstdint>

/// The encoding that SSH, SFTP, the agent and ssh's control socket share (RFC 4251, section 5).
namespace sandpiper::ssh {

class WireWriter
{
public:
    WireWriter &byte(std::uint8_t value);
    WireWriter &uint32(std::uint32_t value);
    WireWriter &uint64(std::uint64_t value);
    WireWriter &string(std::string_view bytes);
    WireWriter &raw(std::string_view bytes);

    [[nodiscard]] const std::string &bytes() const { return m_bytes; }
    void clear() { m_bytes.clear(); }

    /// With its length in front.
    [[nodiscard]] std::string packet() const;

private:
    std::string m_bytes;
};

/// Reading past the end gives zeros and empty strings, and is remembered.
class WireReader
{
public:
    explicit WireReader(std::string_view bytes)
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

/// Cuts what arrives on a descriptor into packets that have their length in front.
class PacketStream
{
public:
    static constexpr size_t largestPacket = size_t(512) * 1024;

    explicit PacketStream(int descriptor)
        : m_descriptor(descriptor)
    {}

    /// Valid until the next call. A call that times out can be repeated. The end of the stream is Unreachable.
    [[nodiscard]] Result<WireReader> next(const Call &call);

private:
    [[nodiscard]] Result<std::string_view> atLeast(size_t count, const Call &call);

    int m_descriptor;
    std::string m_buffer;
    size_t m_start = 0;
    size_t m_end = 0;
};

} // namespace sandpiper::ssh
