#pragma once

#include "core/base/system/descriptor.h"

namespace sandpiper {

/// A way to a server other than connecting to it. Any thread may use it.
class Tunnel
{
public:
    virtual ~Tunnel() = default;

    /// Describes where the tunnel leads, for an error message.
    [[nodiscard]] virtual std::string place() const = 0;

    /// Does what may take long, such as asking for a password. Call it before setting a request's deadline.
    [[nodiscard]] virtual Result<void> prepare(const Call &call) = 0;

    /// Returns a connected, non-blocking socket.
    [[nodiscard]] virtual Result<Descriptor> open(const Call &call) = 0;
};

} // namespace sandpiper
