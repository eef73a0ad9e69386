#pragma once

#include "core/model/sessions/profile.h"

namespace sandpiper {

struct NetworkRule
{
    enum Source { Creation, Project, Session };

    std::string place; ///< As an entry of an allowlist.
    bool allows = true;
    Source source = Creation;

    bool operator==(const NetworkRule &) const = default;
};

/// Returns "creation", "project" or "session".
[[nodiscard]] std::string_view nameOf(NetworkRule::Source source);

/// What a sandbox may reach through its gateway now.
struct NetworkRules
{
    /// The gateway answers at this port of the sandbox's loopback.
    static constexpr int gatewayPort = 3128;

    NetworkAccess::Kind kind = NetworkAccess::None; ///< Decides about a place that no rule matches.
    std::vector<NetworkRule> rules;                 ///< The last one that matches decides.
    bool isCut = false;                             ///< Everything is refused, whatever the rules say.
    std::string project;                            ///< Empty unless it shares answers with that folder's sandboxes.

    /// Returns the rules that a sandbox is created with.
    [[nodiscard]] static NetworkRules of(const NetworkAccess &access);

    /// Adds a rule, which replaces any earlier one for the same place.
    void add(NetworkRule rule);

    [[nodiscard]] std::vector<std::string> allowedPlaces() const;

    /// Returns a summary, such as "Only its allowlist".
    [[nodiscard]] std::string text() const;
};

/// An API key that a gateway adds to a sandbox's requests for one address. The sandbox has only a placeholder.
struct BrokeredKey
{
    static constexpr std::string_view placeholder = "sandpiper-placeholder-not-a-real-key";
    static constexpr std::string_view pathPrefix = "/keys/";

    std::string name; ///< Of its variable.
    std::string url;
    std::string secret;
    std::string authorityFile; ///< The certificates to trust, if not the system's.

    /// Returns the address that the sandbox uses in place of `url`.
    [[nodiscard]] std::string urlInside() const;
};

struct NetworkChange
{
    enum Kind { Allow, Deny, Cut, Restore };

    Kind kind = Allow;
    std::string place;       ///< As a person would type it.
    bool forProject = false; ///< The rule also holds for the project's other sandboxes.

    /// Returns the change in words, such as "Allow connections to pypi.org".
    [[nodiscard]] std::string text() const;
};

} // namespace sandpiper
