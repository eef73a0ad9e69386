#pragma once

#include "core/base/result.h"

#include <optional>

namespace sandpiper::ssh {

/// A destination to pass to ssh. Nothing in it can be taken for an option, or for more than one word by a shell.
struct Address
{
    std::string host; ///< Perhaps an alias.
    std::string user; ///< If empty, the configuration decides; and so for the port.
    std::optional<int> port;
    std::string configFile; ///< If empty, the user's and the system's.

    /// Returns "user@host:port", with the parts that were given.
    [[nodiscard]] std::string text() const;

    auto operator<=>(const Address &) const = default;
};

/// Reads [user@]host[:port]. An error never quotes what comes before the "@": it may hold a password.
[[nodiscard]] Result<Address> parseAddress(std::string_view text);

} // namespace sandpiper::ssh
