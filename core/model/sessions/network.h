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

struct NetworkChange
{
    enum Kind { Allow, Deny, Cut, Restore };

    Kind kind = Allow;
    std::string place;       ///< As a person would type it.
    bool forProject = false; ///< Also adds the place to the project's list, or takes it off.

    /// Returns the change in words, such as "Allow connections to pypi.org".
    [[nodiscard]] std::string text() const;
};

} // namespace sandpiper
