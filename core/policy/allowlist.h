#pragma once

#include "core/base/result.h"
#include "core/model/sessions/exposure.h"
#include "core/model/sessions/network.h"

#include <optional>
#include <vector>

namespace sandpiper {

/// A network destination, normalised so that two can be compared.
struct Destination
{
    std::string host; ///< A name in lower case, or an address without brackets.
    std::optional<int> port;

    /// Reads "example.com", "10.0.0.5:5432" or "[::1]:80".
    [[nodiscard]] static Result<Destination> parse(std::string_view text);

    [[nodiscard]] std::string text() const;

    /// Returns the entry that would allow it: the host alone if the port is a usual one.
    [[nodiscard]] std::string entry() const;

    /// Returns whether the host is an address, and not one on the internet.
    [[nodiscard]] bool isPrivateAddress() const;
};

/// Parses an allowlist entry into its stored form. "*.example.com" stands for every name below that one.
[[nodiscard]] Result<std::string> parseAllowlistEntry(std::string_view text);

enum class NetworkVerdict { Allowed, Denied, Unlisted };

/// Applies the last rule that matches. Without a port, a rule allows 80 and 443, or denies every port.
[[nodiscard]] NetworkVerdict verdictOn(const Destination &destination, const NetworkRules &network);

/// Returns the entry that would allow a destination. It covers both usual ports, unless that would undo a denial of the
/// other one.
[[nodiscard]] std::string placeToAllow(const Destination &destination, const NetworkRules &network);

/// Returns false for loopback, private networks, the clouds' metadata services and whatever else is not the internet.
[[nodiscard]] bool isPublicAddress(const std::string &address);

/// Returns an exposure if the list has addresses that are not public.
[[nodiscard]] std::optional<Exposure> exposureByAllowing(const std::vector<std::string> &entries);

} // namespace sandpiper
