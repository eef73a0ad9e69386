#pragma once

#include "core/policy/allowlist.h"

namespace sandpiper {

/// What a program asks of an HTTP proxy.
struct ProxyRequest
{
    Destination destination;   ///< With its port.
    std::string forwardedHead; ///< What to send there first. Empty for a tunnel.

    /// How many bytes follow the head of a request that is no tunnel. It is nullopt unless every server would agree.
    std::optional<std::uint64_t> bodyLength;

    [[nodiscard]] bool isTunnel() const { return forwardedHead.empty(); }

    /// Parses a request. `head` is everything before the blank line.
    [[nodiscard]] static Result<ProxyRequest> parse(std::string_view head);
};

} // namespace sandpiper
