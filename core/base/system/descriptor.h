#pragma once

#include "core/base/call.h"

#include <poll.h>
#include <span>
#include <string_view>

namespace sandpiper {

/// Owns a file descriptor.
class Descriptor
{
public:
    Descriptor() = default;
    explicit Descriptor(int number)
        : m_number(number)
    {}
    Descriptor(Descriptor &&other) noexcept;
    Descriptor &operator=(Descriptor &&other) noexcept;
    ~Descriptor();

    [[nodiscard]] int get() const { return m_number; }
    explicit operator bool() const { return m_number >= 0; }
    void close();

    /// Returns a path that reaches this very file whatever has been renamed meanwhile, and is short enough for a
    /// socket.
    [[nodiscard]] std::string procPath() const;

private:
    int m_number = -1;
};

struct Pipe
{
    Descriptor readEnd;
    Descriptor writeEnd;
};

[[nodiscard]] Result<Pipe> makePipe();
void makeNonBlocking(int descriptor);

/// Returns a file with these bytes that is never on disk, to be read from its start.
[[nodiscard]] Result<Descriptor> makeFileInMemory(std::string_view bytes);

/// Calls poll() until a descriptor is ready or the call ends.
[[nodiscard]] Result<void> waitUntilReady(std::span<pollfd> descriptors, const Call &call);
[[nodiscard]] Result<void> waitUntilReady(int descriptor, short events, const Call &call);

/// Waits for some bytes and returns how many were read, or zero at the end of the stream.
[[nodiscard]] Result<size_t> readSome(int descriptor, std::span<char> buffer, const Call &call);

/// Writes everything. A closed reader is a failure, never a signal.
[[nodiscard]] Result<void> writeAll(int descriptor, std::string_view bytes, const Call &call);

} // namespace sandpiper
