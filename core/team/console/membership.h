#pragma once

#include "core/gate/fleet.h"
#include "core/team/console/destination.h"

namespace sandpiper::team {

/// The options of a Membership, besides those for its token.
inline const std::string authorityOption = "ca_file";
inline const std::string pinOption = "pin";

/// The team's recorder that this user follows, as saved in team.json.
struct Membership
{
    HostConfig config;
    Timestamp joinedAt; ///< What was done earlier is never reported.

    /// Returns nullopt if the user follows none.
    [[nodiscard]] static Result<std::optional<Membership>> load(const Folders &folders);

    /// Returns where to connect, with no token yet. Does no I/O.
    [[nodiscard]] Result<Destination> destination(const Environment &environment) const;
    [[nodiscard]] Result<std::string> fetchToken(const Fleet &fleet, const Call &call) const;

    bool operator==(const Membership &) const = default;
};

/// Connects once without saving anything, and returns the operator's name. `token`, if not empty, replaces the saved
/// one.
[[nodiscard]] Result<std::string> testMembership(const Fleet &fleet, const HostConfig &config, const std::string &token,
                                                 const Dialer &dial, const Call &call);

/// Saves without connecting. A `token` is kept, or the call fails as Tokens::keep does.
[[nodiscard]] Result<void> join(Fleet &fleet, HostConfig config, const std::optional<NewToken> &token,
                                const Call &call);
/// Forgets the address and the token. What has been fetched stays.
[[nodiscard]] Result<void> leave(Fleet &fleet, const Call &call);

} // namespace sandpiper::team
