#pragma once

#include "core/base/call.h"
#include "core/base/formats/binary_format.h"

#include <cstdint>

namespace sandpiper::ssh {

/// Cuts what arrives on a descriptor into packets that have their length in front.
class PacketStream
{
public:
    static constexpr size_t maxPacketSize = size_t(512) * 1024;

    explicit PacketStream(int descriptor)
        : m_descriptor(descriptor)
    {}

    /// Returns the next packet, which is valid until the next call. A call that times out can be repeated. Fails as
    /// Unreachable at the end of the stream.
    [[nodiscard]] Result<BinaryReader> next(const Call &call);

private:
    [[nodiscard]] Result<std::string_view> atLeast(size_t count, const Call &call);

    int m_descriptor;
    std::string m_buffer;
    size_t m_start = 0;
    size_t m_end = 0;
};

} // namespace sandpiper::ssh
