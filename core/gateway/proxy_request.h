#pragma once

#include "core/policy/allowlist.h"

namespace sandpiper {

struct HttpHeader
{
    std::string name; ///< In lower case.
    std::string value;
};

/// Returns the lines of everything before a request's blank line.
[[nodiscard]] std::vector<std::string> linesOfHead(std::string_view head);

/// Returns nullopt unless every server would read the line alike.
[[nodiscard]] std::optional<HttpHeader> parseHeader(const std::string &line);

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
