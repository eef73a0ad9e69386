#pragma once

#include "core/model/bytes.h"

#include <set>

namespace sandpiper {

/// The TCP ports that a session's programs listen at.
class Ports
{
public:
    virtual ~Ports() = default;

    /// Returns the ports that answer on the session's own loopback.
    [[nodiscard]] virtual Result<std::set<int>> listening(const Call &call) = 0;

    /// Connects to a port on the session's loopback, and carries bytes both ways until the server closes.
    [[nodiscard]] virtual Result<void> relay(int port, const ByteSource &input, const ByteSink &output,
                                             const Call &call) = 0;
};

} // namespace sandpiper
